// SPDX-License-Identifier: GPL-2.0
/* Finds the items of -L, -S and -G that match nothing, and the names that may have been meant. */
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "query/spelling.h"
#include "query/unmatched.h"

/* A name that some wait has, and how unlike the item it is. */
struct candidate {
	UT_hash_handle hh;
	const char *name;
	size_t distance;
};

struct search {
	const struct catalog *catalog;
	const char *word;
	struct candidate *candidates;
};

/* A name that contains the item is nearest. A lock is also as near as its field is. */
static size_t distance_to(const char *word, const char *name)
{
	const char *dot = is_path_item(word) ? NULL : strrchr(name, '.');
	const char *field = dot ? dot + 1 : name;
	/* lockdep writes a lock as "&mm->mmap_lock". */
	const char *wanted = strrchr(word, '>') ? strrchr(word, '>') + 1 : word;

	if (strcasestr(name, word))
		return 0;
	return MIN(edit_distance(word, name), edit_distance(wanted, field));
}

static void consider(struct search *search, const char *name)
{
	struct candidate *candidate;

	HASH_FIND_STR(search->candidates, name, candidate);
	if (candidate || !*name)
		return;
	candidate = zalloc(sizeof(*candidate));
	candidate->name = name;
	candidate->distance = distance_to(search->word, name);
	HASH_ADD_KEYPTR(hh, search->candidates, name, strlen(name), candidate);
}

static void consider_lock(struct search *search, const struct lockcon_key2 *key)
{
	const struct object *object = objects_find(&search->catalog->objects, key->object);
	bool has_path = object && object->facts.flags & OBJECT_MOUNTED;

	if (is_path_item(search->word))
		consider(search, has_path ? object->path : "");
	else if (is_blocked(key->type))
		consider(search, blocked_name(search->catalog, key));
	else
		consider(search, full_name_of(catalog_lock(search->catalog, key)));
}

static void consider_functions(struct search *search, const struct lockcon_key2 *key)
{
	const struct stack *stack = catalog_stack(search->catalog, key->stack);

	for (__u32 i = 0; i < (stack ? stack->nr : 1); i++) {
		const struct frame *frame = catalog_frame(search->catalog,
							  stack ? stack->ips[i] : key->caller);

		consider(search, frame ? frame->function : "");
	}
}

static void consider_cgroup(struct search *search, const struct lockcon_key2 *key)
{
	const struct cgroup *cgroup = catalog_cgroup(search->catalog, key->cgroup);

	consider(search, cgroup ? cgroup->path : "");
}

/* A row that has no names passes every filter, and so proves nothing. Nor is every row a wait's. */
static bool matches(const struct filter *filter, const struct catalog *catalog,
		    const struct row *row)
{
	return row->sort < NR_ROW_SORTS && !(row->flags & (ROW_OVERFLOW | ROW_TYPELESS)) &&
	       filter_passes(filter, catalog, row);
}

bool filter_matches_any(const struct profile *profile, const struct filter *filter)
{
	for_each_in_hash(entry, profile->entries) {
		if (matches(filter, &profile->catalog, &entry->row))
			return true;
	}
	return false;
}

static int by_distance(const struct candidate *a, const struct candidate *b)
{
	return a->distance != b->distance ? (a->distance > b->distance) * 2 - 1 :
					    strcmp(a->name, b->name);
}

static void find_nearest(const struct profile *profile, bool blocked, struct unmatched *unmatched)
{
	struct search search = { &profile->catalog, unmatched->word };
	const struct filter all = { .blocked = blocked };
	size_t nr = 0;

	for_each_in_hash(entry, profile->entries) {
		if (matches(&all, &profile->catalog, &entry->row))
			(unmatched->option == 'L' ? consider_lock :
			 unmatched->option == 'S' ? consider_functions :
					       consider_cgroup)(&search, &entry->row.key);
	}
	HASH_SORT(search.candidates, by_distance);
	for_each_in_hash(candidate, search.candidates) {
		if (nr < MAX_NEAREST)
			unmatched->nearest[nr++] = candidate->name;
	}
	hash_free(search.candidates, free);
}

/* Returns a filter that has only the item @word of @option. */
static struct filter filter_of(char option, const char *word, bool blocked)
{
	struct filter filter = { .blocked = blocked };
	char **items = option == 'L' ? &filter.locks : option == 'S' ? &filter.functions :
								       &filter.cgroups;
	size_t *size = option == 'L' ? &filter.locks_size : option == 'S' ? &filter.functions_size :
									    &filter.cgroups_size;

	*items = (char *)word;
	*size = strlen(word) + 1;
	return filter;
}

static void check(struct unmatched **list, const struct profile *profile, bool blocked, char option,
		  const char *word)
{
	struct filter alone = filter_of(option, word, blocked);
	struct unmatched *item;

	if (filter_matches_any(profile, &alone))
		return;
	item = zalloc(sizeof(*item));
	*item = (struct unmatched){ NULL, option, word };
	alone.blocked = true;
	item->only_blocked = filter_matches_any(profile, &alone);
	if (!item->only_blocked)
		find_nearest(profile, blocked, item);
	LL_APPEND(*list, item);
}

struct unmatched *unmatched_find(const struct profile *profile, const struct filter *filter)
{
	bool blocked = wants_blocked(filter);
	struct unmatched *list = NULL;

	for_each_word(word, filter->locks, filter->locks_size)
		check(&list, profile, blocked, 'L', word);
	for_each_word(word, filter->functions, filter->functions_size)
		check(&list, profile, blocked, 'S', word);
	for_each_word(word, filter->cgroups, filter->cgroups_size)
		check(&list, profile, blocked, 'G', word);
	return list;
}

void unmatched_free(struct unmatched *list)
{
	struct unmatched *item, *next;

	LL_FOREACH_SAFE(list, item, next)
		free(item);
}
