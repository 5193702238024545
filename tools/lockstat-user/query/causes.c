// SPDX-License-Identifier: GPL-2.0
/* Merges the chains of one stall into a tree, and keeps its large branches. */
#include <stdint.h>
#include <string.h>

#include "query/causes.h"
#include "util/array.h"

/* Besides the largest, a branch is kept if it has this much of the whole stall. */
#define LEAST_PERCENT 12
/* A step names an object or a call only if that has this much of the step's time. */
#define NEARLY_ALL_PERCENT 90
/* A step has one of these flags if links with half of its time have. */
#define BY_MAJORITY (LINK_GUESS | LINK_FULL | LINK_BRIEF | LINK_PINNED)

/* The rest of one chain, from @link on. @next is the id of the link after that. */
struct branch {
	__u32 next;
	const struct link *link;
	const char *function;
	const char *lock;
	__u64 time;
};

/* Branches that are next to each other in an array. */
struct group {
	struct branch *first;
	size_t nr;
	__u64 time;
};

static int by_function(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return strcmp(a->function, b->function);
}

/* That of a limit or of a named task, or else 0. */
static __u64 telling_cgroup(const struct link *link)
{
	if (link->kind == LINK_THROTTLED || link->kind == LINK_MEMORY ||
	    link->kind == LINK_IO_LIMIT)
		return link->quota ?: link->key.cgroup;
	return link->kind != LINK_WAIT && *link->key.comm ? link->key.cgroup : 0;
}

/* Links that a reader would call the same are equal. A task is the same in any function. */
static int by_meaning(const void *left, const void *right)
{
	const struct link *a = ((const struct branch *)left)->link;
	const struct link *b = ((const struct branch *)right)->link;
	const __u16 roles = LINK_READER | LINK_TAKER | LINK_RELEASER | LINK_NEXT;
	bool by_caller = a->kind == LINK_WAIT && !a->key.lock;

	return compare(a->kind, b->kind) ?: compare(a->flags & roles, b->flags & roles) ?:
	       compare(a->key.type, b->key.type) ?: compare(a->key.context, b->key.context) ?:
	       compare(!a->key.lock, !b->key.lock) ?: compare(a->device, b->device) ?:
	       compare(telling_cgroup(a), telling_cgroup(b)) ?:
	       (a->kind == LINK_WAIT ? 0 : strncmp(a->key.comm, b->key.comm, LOCKCON_COMM_LEN)) ?:
	       strcmp(((const struct branch *)left)->lock, ((const struct branch *)right)->lock) ?:
	       (by_caller ? by_function(left, right) : 0);
}

static int by_time(const void *left, const void *right)
{
	const struct group *a = left, *b = right;

	return compare(b->time, a->time) ?: (a->first > b->first) - (a->first < b->first);
}

/* Sorts @all, and returns its groups that are equal in @order: largest first, and one of zeroes. */
static struct group *groups_of(struct group all, int (*order)(const void *, const void *))
{
	struct group *groups = zalloc((all.nr + 1) * sizeof(*groups));
	size_t nr = 0;

	qsort(all.first, all.nr, sizeof(*all.first), order);
	for (struct branch *branch = all.first; branch < all.first + all.nr; branch++) {
		if (!nr || order(branch - 1, branch))
			groups[nr++].first = branch;
		groups[nr - 1].nr++;
		groups[nr - 1].time += branch->time;
	}
	qsort(groups, nr, sizeof(*groups), by_time);
	return groups;
}

static __u64 time_with(struct group group, __u16 flag)
{
	__u64 time = 0;

	for (size_t i = 0; i < group.nr; i++)
		time += group.first[i].link->flags & flag ? group.first[i].time : 0;
	return time;
}

static int by_object(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return compare(a->link->key.object, b->link->key.object);
}

static int by_call(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return compare(a->link->key.call, b->link->key.call);
}

/* A key of the links that are equal in @order and have nearly all of @group's time, or zeroes. */
static struct lockcon_key2 key_of_most(struct group group, int (*order)(const void *, const void *))
{
	struct group *groups = groups_of(group, order);
	struct lockcon_key2 key = {};

	if (groups->time >= scaled(group.time, NEARLY_ALL_PERCENT, 100))
		key = groups->first->link->key;
	free(groups);
	return key;
}

/* The links of @group have one meaning. The step is that of the function with the most time. */
static void describe(const struct catalog *catalog, struct group group, struct cause *cause)
{
	static const __u16 signs[] = {
		LINK_RECLAIM, LINK_COMPACT, LINK_REFAULT, LINK_SWAP, LINK_OVER_HIGH,
	};
	struct group *functions = groups_of(group, by_function), *chief = functions;
	size_t nr = 0;

	/* The functions of short holds are not always known. */
	if (!*chief->first->function && chief[1].nr)
		chief++;
	cause->step = step_of(catalog, chief->first->link, 0);
	cause->time = group.time;
	cause->reclaim = time_with(group, LINK_RECLAIM);
	cause->compaction = time_with(group, LINK_COMPACT);
	for (unsigned int flag = 1; flag <= UINT16_MAX; flag <<= 1) {
		if (!(flag & BY_MAJORITY))
			continue;
		cause->step.flags &= ~flag;
		if (2 * time_with(group, flag) >= group.time)
			cause->step.flags |= flag;
	}
	/* Of the ways in which memory was short, the one with the most time is named. */
	for (size_t i = 0; cause->step.kind == LINK_MEMORY && i < ARRAY_SIZE(signs); i++) {
		if (time_with(group, signs[i]) >
		    time_with(group, cause->step.flags & LINK_MEMORY_SIGNS))
			cause->step.flags = (cause->step.flags & ~LINK_MEMORY_SIGNS) | signs[i];
	}
	for (size_t i = 0; i < group.nr; i++) {
		if (group.first[i].link->pid != cause->step.pid)
			cause->step.pid = 0;
		if (group.first[i].link->key.lock != cause->step.address)
			cause->step.address = 0;
	}

	for (const struct group *each = functions; each->nr && nr < MAX_FUNCTIONS; each++) {
		if (cause->step.kind != LINK_RUNNING || !*each->first->function)
			continue;
		cause->functions[nr].name = each->first->function;
		cause->functions[nr++].time = each->time;
	}
	free(functions);
	cause->step.guarded = objects_find(&catalog->objects, key_of_most(group, by_object).object);
	cause->step.call = catalog_call(catalog, key_of_most(group, by_call).call);
}

/* Moves the branches of @group on by one link, and makes those links the causes of @parent. */
static void grow(const struct catalog *catalog, struct group group, __u64 total,
		 struct cause *parent)
{
	struct group *groups;

	for (struct branch *branch = group.first; branch < group.first + group.nr; branch++) {
		branch->link = links_at(&catalog->links, branch->next);
		branch->next = branch->link->next;
		branch->function = function_of(catalog, branch->link);
		branch->lock = lock_name_of(catalog, branch->link);
	}
	groups = groups_of(group, by_meaning);
	parent->causes = zalloc(MAX_CAUSES * sizeof(*parent->causes));
	for (size_t i = 0; i < MAX_CAUSES && groups[i].nr; i++) {
		struct cause *cause = &parent->causes[i];

		if (i && groups[i].time < scaled(total, LEAST_PERCENT, 100))
			break;
		parent->nr_causes++;
		describe(catalog, groups[i], cause);
		if (!is_root(cause->step.kind))
			grow(catalog, groups[i], total, cause);
	}
	free(groups);
}

/*
 * Fills @top, which stands for the chains of @rows, an array of pointers. Its causes are the waits
 * themselves if @from_waits, and else the links after those. The names are @catalog's.
 */
void causes_of(const struct catalog *catalog, const UT_array *rows, bool from_waits,
	       struct cause *top)
{
	struct group all = { zalloc((utarray_len(rows) + 1) * sizeof(*all.first)) };

	*top = (struct cause){ .step.kind = LINK_WAIT };
	for_each_in_array(const struct row *, row, rows) {
		__u32 first = (*row)->chain;

		all.first[all.nr++] = (struct branch){
			from_waits ? first : links_at(&catalog->links, first)->next,
			.time = (*row)->counts.wait_total,
		};
		top->time += (*row)->counts.wait_total;
	}
	if (top->time)
		grow(catalog, all, top->time, top);
	free(all.first);
}

static bool is_same_name(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
}

/* The time of the roots under @parent that would be described in the same words as @like. */
static __u64 time_of_root(const struct cause *parent, const struct chief_root *like)
{
	const struct step *want = &like->root->step;
	bool about_task = want->kind != LINK_IO && want->kind != LINK_GRACE &&
			  want->kind != LINK_DEADLOCK && want->kind != LINK_DELAY &&
			  want->kind < LINK_PEER;
	__u64 time = 0;

	for (const struct cause *at = parent->causes; at < parent->causes + parent->nr_causes;
	     at++) {
		if (at->nr_causes)
			time += time_of_root(at, like);
		else if (at->step.kind == want->kind && is_same_name(at->step.task, want->task) &&
			 is_same_name(at->step.object, want->object) &&
			 (!about_task || is_same_name(parent->step.task, like->before->step.task)))
			time += at->time;
	}
	return time;
}

static void find_chief(const struct cause *top, const struct cause *parent, bool guess,
		       struct chief_root *chief)
{
	for (const struct cause *at = parent->causes; at < parent->causes + parent->nr_causes;
	     at++) {
		struct chief_root each = { at, parent, 0, guess || at->step.flags & LINK_GUESS };

		if (at->nr_causes)
			find_chief(top, at, each.guess, chief);
		else
			each.time = time_of_root(top, &each);
		if (each.time > chief->time)
			*chief = each;
	}
}

/* Its root is NULL if @top has no chains. */
struct chief_root chief_root_of(const struct cause *top)
{
	struct chief_root chief = {};

	find_chief(top, top, false, &chief);
	return chief;
}

void cause_free(struct cause *cause)
{
	for (size_t i = 0; i < cause->nr_causes; i++)
		cause_free(&cause->causes[i]);
	free(cause->causes);
	step_free(&cause->step);
}
