// SPDX-License-Identifier: GPL-2.0
/*
 * Looks up the limits at the roots of chains, while those still exist. None of the files that are
 * read here takes a lock that a stalled task is likely to hold.
 */
#include <string.h>
#include <sys/param.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "device/cgroups.h"
#include "symbols/disks.h"
#include "symbols/link_names.h"
#include "util/array.h"
#include "util/file.h"
#include "util/size.h"

/*
 * A cgroup whose limit has been reached before is taken to have been at it: if it is this near now,
 * or if the machine as a whole is not.
 */
#define NEAR_PERCENT	75
/* A process is named if it has this part of the machine's memory. */
#define FILLER_PART	10
#define MAX_PROCESSES	20000

/* Whether the cgroup in @folder has set the limit of @link. If so, describes that limit there. */
typedef bool limit_finder(const char *folder, struct link *link);

/* The rest of the first line of a file that starts with the word @key; empty if none does. */
static struct file_line line_with(const char *folder, const char *name, const char *key)
{
	char *path = formatted("%s/%s", folder, name);
	struct file_line line, rest = {};
	FILE *file = fopen(path, "re");
	size_t length = strlen(key);

	while (file && !*rest.text && fgets(line.text, sizeof(line.text), file)) {
		if (!strncmp(line.text, key, length) && line.text[length] == ' ')
			sscanf(line.text + length, " %255[^\n]", rest.text);
	}
	if (file)
		fclose(file);
	free(path);
	return rest;
}

static bool has_cpu_limit(const char *folder, struct link *link)
{
	double quota, period;

	if (sscanf(first_line("%s/cpu.max", folder).text, "%lf %lf", &quota, &period) != 2)
		return false;
	snprintf(link->limit, sizeof(link->limit), "cpu.max of %.3g CPUs", quota / period);
	return true;
}

static bool was_throttled(const char *folder, struct link *link)
{
	if (!atoll(line_with(folder, "cpu.stat", "nr_throttled").text))
		return false;
	has_cpu_limit(folder, link);
	return true;
}

static bool machine_is_short(void)
{
	__u64 all = atoll(line_with("/proc", "meminfo", "MemTotal:").text);

	return (__u64)atoll(line_with("/proc", "meminfo", "MemFree:").text) <
	       all / 100 * (100 - NEAR_PERCENT);
}

static bool has_memory_limit(const char *folder, struct link *link)
{
	__u64 used = atoll(first_line("%s/memory.current", folder).text), limit;

	for (const char *const *name = NAMES("high", "max"); *name; name++) {
		limit = atoll(first_line("%s/memory.%s", folder, *name).text);
		if (!limit || (used < limit / 100 * NEAR_PERCENT && machine_is_short()) ||
		    !atoll(line_with(folder, "memory.events.local", *name).text))
			continue;
		snprintf(link->limit, sizeof(link->limit), "memory.%s of %s", *name,
			 size_of(limit).text);
		return true;
	}
	return false;
}

static bool has_io_limit(const char *folder, struct link *link)
{
	char *device = formatted("%u:%u", major(link->device), minor(link->device)), *rest, *word;
	struct file_line line = line_with(folder, "io.max", device);
	size_t length;

	free(device);
	if (!*line.text)
		return false;
	stpcpy(link->limit, "io.max of");
	for (rest = line.text; (word = strsep(&rest, " "));) {
		length = strlen(link->limit);
		if (!strstr(word, "=max"))
			snprintf(link->limit + length, sizeof(link->limit) - length, " %s", word);
	}
	return true;
}

/* Sets the quota only if just one cgroup, of the task's and those above it, can be the one. */
static void find_limit(struct catalog *catalog, struct link *link, limit_finder *has_limit)
{
	const struct cgroup *cgroup = catalog_cgroup(catalog, link->key.cgroup);
	char *root = cgroup_mount_point(), *path = formatted("%s", cgroup ? cgroup->path : "");
	unsigned int nr_found = 0;

	link->quota = 0;
	for (char *end = strchr(path, '\0'); root && end && end > path; end = strrchr(path, '/')) {
		char *folder;

		*end = '\0';
		folder = formatted("%s%s", root, path);
		if (has_limit(folder, link)) {
			link->quota = nr_found++ ? 0 : cgroup_id_at(folder);
			if (link->quota && !catalog_cgroup(catalog, link->quota))
				catalog_add_cgroup(catalog, link->quota, path);
		}
		free(folder);
	}
	if (!link->quota)
		memset(link->limit, 0, sizeof(link->limit));
	free(path);
	free(root);
}

struct largest {
	pid_t pid;
	__u64 pages;
	unsigned int nr_seen;
};

static void weigh_processes(const char *list, struct largest *largest)
{
	FILE *file = fopen(list, "re");
	__u64 resident, shared;
	pid_t pid;

	while (file && largest->nr_seen++ < MAX_PROCESSES && fscanf(file, "%d", &pid) == 1) {
		if (sscanf(first_line("/proc/%d/statm", pid).text, "%*u %llu %llu", &resident,
			   &shared) == 2 && resident - MIN(shared, resident) > largest->pages)
			*largest = (struct largest){ pid, resident - shared, largest->nr_seen };
	}
	if (file)
		fclose(file);
}

/*
 * The process with the most anonymous memory, in the cgroup with the limit or else on the machine.
 */
static void find_filler(const struct catalog *catalog, struct link *link)
{
	const struct cgroup *cgroup = catalog_cgroup(catalog, link->quota);
	char *root = cgroup_mount_point();
	char *folder = formatted("%s%s", root ?: "", cgroup ? cgroup->path : "");
	FTS *tree = root ? walk_folder(folder) : NULL;
	struct largest largest = {};
	const FTSENT *entry;

	while (tree && largest.nr_seen < MAX_PROCESSES && (entry = fts_read(tree))) {
		if (!strcmp(entry->fts_name, "cgroup.procs"))
			weigh_processes(entry->fts_path, &largest);
	}
	if (largest.pid &&
	    (cgroup || largest.pages >= (__u64)sysconf(_SC_PHYS_PAGES) / FILLER_PART))
		snprintf(link->user, sizeof(link->user), "%.15s (pid %d) has %s",
			 first_line("/proc/%d/comm", largest.pid).text, largest.pid,
			 size_of(largest.pages * getpagesize()).text);
	if (tree)
		fts_close(tree);
	free(folder);
	free(root);
}

static void find_dirty_limit(struct link *link)
{
	__u64 bytes = atoll(first_line("/proc/sys/vm/dirty_bytes").text);

	if (bytes)
		snprintf(link->limit, sizeof(link->limit), "vm.dirty_bytes of %s",
			 size_of(bytes).text);
	else
		snprintf(link->limit, sizeof(link->limit), "vm.dirty_ratio of %d%%",
			 atoi(first_line("/proc/sys/vm/dirty_ratio").text));
}

/* The machine's processes are weighed once for all the cgroups that have no limit of their own. */
static void name_memory(struct catalog *catalog, struct link *link, struct link *machine)
{
	find_limit(catalog, link, has_memory_limit);
	if (link->quota) {
		find_filler(catalog, link);
		return;
	}
	if (!machine->kind++)
		find_filler(catalog, machine);
	memcpy(link->user, machine->user, sizeof(link->user));
}

/* The kernel counts a throttled period only at its end, and keeps the count of a lifted quota. */
static void name_cpu_limit(struct catalog *catalog, struct link *link)
{
	find_limit(catalog, link, has_cpu_limit);
	if (!link->quota)
		find_limit(catalog, link, was_throttled);
}

static void name_link(struct catalog *catalog, struct link *link, struct link *machine)
{
	if (link->kind == LINK_IO)
		name_disk(link);
	else if (link->kind == LINK_THROTTLED)
		name_cpu_limit(catalog, link);
	else if (link->kind == LINK_IO_LIMIT)
		find_limit(catalog, link, has_io_limit);
	else if (link->kind == LINK_MEMORY)
		name_memory(catalog, link, machine);
	else if (link->kind == LINK_DIRTY)
		find_dirty_limit(link);
}

/* Completes the links after the first *@nr_named, and counts them in. */
void name_links(struct catalog *catalog, __u32 *nr_named)
{
	struct links *links = &catalog->links;
	struct link machine = {};

	while (*nr_named < links_nr(links)) {
		struct link *link = links_at(links, ++*nr_named);
		__u32 disk = prepend(links, disk_of(link), 0);
		__u32 limit = prepend(links, limit_of(link), 0);

		if (disk == *nr_named || limit == *nr_named)
			name_link(catalog, link, &machine);
	}
}

/* Looks up the limit at the root of @chain again, since a watch may have named it long ago. */
void rename_limit(struct catalog *catalog, __u32 chain)
{
	const struct link *root = root_of_chain(&catalog->links, chain);
	__u32 limit = prepend(&catalog->links, limit_of(root), 0);

	if (limit)
		name_link(catalog, links_at(&catalog->links, limit), &(struct link){});
}
