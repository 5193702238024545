// SPDX-License-Identifier: GPL-2.0
/*
 * The well-known stalls, and what usually helps against each. A wrong remedy is worse than none,
 * so a chain matches only if none of the links that lead to the match is a guess.
 *
 * selftests/remedies.sh provokes each stall, applies its remedy, and sees that the stall is gone.
 * A text never has a name from the machine in it, since people paste such commands.
 */
#include <fnmatch.h>

#include "model/blocked.h"
#include "query/remedies.h"
#include "query/step.h"
#include "util/array.h"

#define ROOT(kind) (1U << LINK_##kind)

/**
 * struct known_stall - a pattern of chains
 * @remedy: for the chains that match
 * @roots: the chain ends at one of these; a bit for each enum link_kind
 * @type: the name of the type of some wait in the chain; NULL if the root alone is the sign
 * @object: the type of object that has that wait's lock, or 0 for any
 * @caller: an extended shell pattern for the function that made that wait, or NULL for any
 * @limit: how the root's limit starts, or NULL for any
 * @flags: those that the root must have
 */
static const struct known_stall {
	struct remedy remedy;
	unsigned int roots;
	const char *type;
	enum lockcon_object_type object;
	const char *caller;
	const char *limit;
	__u16 flags;
} known[] = {
	{
		{ "thaw",
		  { "The filesystem was frozen.",
		    "If it still is, run 'fsfreeze -u' on its mount point.",
		    "Otherwise have the backup or snapshot that froze it thaw it sooner." } },
		ROOT(EXITED) | ROOT(KEPT) | ROOT(NO_TAKER) | ROOT(ASLEEP),
		"pcpu-sem:R",
		.object = LOCKCON_OBJECT_SUPERBLOCK,
	},
	{
		{ "grow_descriptor_table",
		  { "A process with threads waits for RCU whenever its descriptor table doubles.",
		    "Grow the table before starting threads:",
		    "dup2() to the highest descriptor that will be needed, and close that." } },
		ROOT(GRACE),
		"rcu",
		.caller = "expand_@(fdtable|files)?(.*)",
	},
	{
		{ "move_off_busy_disk",
		  { "A change to a file updates its inode,",
		    "which had to wait while ext4 wrote its journal to a slow or busy disk.",
		    "Move that file, such as a log, to a filesystem on another disk." } },
		ROOT(IO),
		"journal",
		.caller = "*(_)ext4_@(reserve_inode_write|dirty_inode)?(.*)",
	},
	{
		{ "raise_memory_high",
		  { "The kernel delayed a task because its cgroup was above memory.high.",
		    "Raise that limit, or have the cgroup use less memory." } },
		ROOT(DELAY) | ROOT(MEMORY),
		"other",
		.caller = "*(_)mem_cgroup_handle_over_high?(.*)",
	},
	{
		{ "raise_cpu_max",
		  { "The task at the root had used up its cgroup's CPU quota.",
		    "Raise cpu.max of that cgroup." } },
		ROOT(THROTTLED),
	},
	{
		{ "raise_memory_max",
		  { "The cgroup at the root was at its memory.max.",
		    "Raise that limit, or have the cgroup use less memory." } },
		ROOT(MEMORY),
		.limit = "memory.max",
	},
	{
		{ "raise_io_max",
		  { "The disk is not at fault: the cgroup at the root had used up its I/O quota.",
		    "Raise io.max of that cgroup." } },
		ROOT(IO_LIMIT),
	},
	{
		{ "widen_affinity",
		  { "A CPU was idle, but the task's affinity or cpuset kept it to a busy one.",
		    "Allow it more CPUs." } },
		ROOT(PREEMPTED),
		.flags = LINK_PINNED,
	},
	{
		{ "resume",
		  { "The task at the root was stopped or frozen.",
		    "If it still is, send it SIGCONT, detach its debugger or thaw its cgroup." } },
		ROOT(STOPPED),
	},
};

static bool is_sign(const struct known_stall *stall, const struct catalog *catalog,
		    const struct link *link)
{
	if (stall->limit && strncmp(links_like(&catalog->links, limit_of(link), link)->limit,
				    stall->limit, strlen(stall->limit)))
		return false;
	if (!stall->type)
		return is_root(link->kind) && (link->flags & stall->flags) == stall->flags;
	return link->kind == LINK_WAIT && !strcmp(type_name(link->key.type).text, stall->type) &&
	       (!stall->object || object_type(link->key.object) == stall->object) &&
	       (!stall->caller ||
		!fnmatch(stall->caller, function_of(catalog, link), FNM_EXTMATCH));
}

static bool matches(const struct known_stall *stall, const struct catalog *catalog, __u32 chain)
{
	const struct link *link = links_at(&catalog->links, chain);
	bool found = false;

	for (;; link = links_at(&catalog->links, link->next)) {
		if (!found && link->flags & LINK_GUESS)
			return false;
		found = found || is_sign(stall, catalog, link);
		if (is_root(link->kind))
			return found && stall->roots & 1U << link->kind;
	}
}

/* Returns an index in known[], or the size of that array. */
static size_t match_of(const struct catalog *catalog, __u32 chain)
{
	size_t i = 0;

	while (i < ARRAY_SIZE(known) && !matches(&known[i], catalog, chain))
		i++;
	return i;
}

const struct remedy *remedy_for_chain(const struct catalog *catalog, __u32 chain)
{
	size_t i = match_of(catalog, chain);

	return i < ARRAY_SIZE(known) ? &known[i].remedy : NULL;
}

/* A remedy must apply to more than half of the time of the chains of @rows, which are pointers. */
const struct remedy *remedy_for_rows(const struct catalog *catalog, const UT_array *rows)
{
	__u64 times[ARRAY_SIZE(known) + 1] = {};

	for_each_in_array(const struct row *, row, rows)
		times[match_of(catalog, (*row)->chain)] += (*row)->counts.wait_total;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (times[i] > sum_of(times, ARRAY_SIZE(times)) / 2)
			return &known[i].remedy;
	}
	return NULL;
}

/* The caller frees the text. */
char *remedy_text(const struct remedy *remedy)
{
	const char *const *parts = remedy->parts;

	return formatted(parts[2] ? "%s %s %s" : "%s %s", parts[0], parts[1], parts[2]);
}
