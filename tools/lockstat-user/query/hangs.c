// SPDX-License-Identifier: GPL-2.0
/* Turns the chains of the waits in flight upside down, so that each root has a tree of waits. */
#include <sys/param.h>
#include <utlist.h>

#include "query/hangs.h"
#include "util/array.h"

struct forest {
	const struct catalog *catalog;
	const struct query *query;
	struct hang *by_id;
	struct hang *roots;
};

static struct hang *find(const struct forest *forest, __u32 id)
{
	struct hang *hang;

	HASH_FIND(hh, forest->by_id, &id, sizeof(id), hang);
	return hang;
}

static struct step step_at(const struct forest *forest, __u32 id, enum party party)
{
	return step_of(forest->catalog, links_at(&forest->catalog->links, id),
		       forest->query->max_stack[party]);
}

static struct hang *add(struct forest *forest, __u32 id, struct hang **siblings)
{
	struct hang *hang = zalloc(sizeof(*hang));

	hang->id = id;
	hang->waits = NO_COUNTS;
	HASH_ADD(hh, forest->by_id, id, sizeof(id), hang);
	LL_PREPEND(*siblings, hang);
	return hang;
}

/* A root such as "running" is about the @holder before it, so each holder gets its own tree. */
static struct hang *root_at(struct forest *forest, __u32 root, __u32 holder)
{
	struct hang *hang = find(forest, holder ?: root);

	if (!hang) {
		hang = add(forest, holder ?: root, &forest->roots);
		hang->step = step_at(forest, root, HOLDER);
		hang->holder = step_at(forest, holder, HOLDER);
	}
	return hang;
}

/* The node for the link @id, which is a wait's. It is made if need be, with those above it. */
static struct hang *wait_at(struct forest *forest, __u32 id)
{
	const struct links *links = &forest->catalog->links;
	__u32 next = links_at(links, id)->next, writer = 0, holder = 0;
	struct hang *hang = find(forest, id), *above;
	enum link_kind kind;

	if (hang)
		return hang;
	while ((kind = links_at(links, next)->kind) != LINK_WAIT && !is_root(kind)) {
		*(kind == LINK_WRITER ? &writer : &holder) = next;
		next = links_at(links, next)->next;
	}
	above = kind == LINK_WAIT ? wait_at(forest, next) : root_at(forest, next, holder);

	hang = add(forest, id, &above->below);
	hang->step = step_at(forest, id, WAITER);
	hang->writer = step_at(forest, writer, HOLDER);
	hang->holder = step_at(forest, holder, HOLDER);
	return hang;
}

static int by_length(const struct hang *a, const struct hang *b)
{
	return compare(b->longest, a->longest);
}

/* Sorts the trees from *@first on, and returns the length of their longest wait. */
static __u64 sort_trees(struct hang **first)
{
	struct hang *hang;

	LL_FOREACH(*first, hang)
		hang->longest = sort_trees(&hang->below);
	LL_FOREACH(*first, hang)
		hang->longest = MAX(hang->longest, hang->waits.wait_max);
	LL_SORT(*first, by_length);
	return *first ? (*first)->longest : 0;
}

/*
 * Returns the first of the trees. They have the waits that pass the filter of @query, blocked
 * ones too unless the filter names types, and every wait that those are held up by.
 */
struct hang *hangs_of(const struct profile *profile, const struct query *query)
{
	struct forest forest = { &profile->catalog, query };
	struct filter filter = with_blocked(query->filter);
	struct hang *hang;

	for_each_in_hash(entry, profile->entries) {
		if (entry->row.sort == ROW_CHAIN && entry->row.chain &&
		    filter_passes(&filter, forest.catalog, &entry->row))
			wait_at(&forest, entry->row.chain);
	}
	for_each_in_hash(entry, profile->entries) {
		hang = entry->row.sort == ROW_CHAIN ? find(&forest, entry->row.chain) : NULL;
		if (hang)
			counts_add(&hang->waits, &entry->row.counts);
	}
	HASH_CLEAR(hh, forest.by_id);
	sort_trees(&forest.roots);

	hang = forest.roots;
	for (size_t nr = 1; hang && nr < query->max_lines; nr++)
		hang = hang->next;
	if (hang) {
		hangs_free(hang->next);
		hang->next = NULL;
	}
	return forest.roots;
}

void hangs_free(struct hang *first)
{
	struct hang *hang, *next;

	LL_FOREACH_SAFE(first, hang, next) {
		hangs_free(hang->below);
		step_free(&hang->step);
		step_free(&hang->writer);
		step_free(&hang->holder);
		free(hang);
	}
}
