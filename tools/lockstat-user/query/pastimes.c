// SPDX-License-Identifier: GPL-2.0
/* Says where the tasks that ran the most did so, and where those that slept the most did. */
#include <string.h>

#include "query/pastimes.h"

/**
 * struct search - the rows of one sort
 * @profile: has them
 * @query: selects them
 * @sort: ROW_RUNNING or ROW_ASLEEP
 */
struct search {
	const struct profile *profile;
	const struct query *query;
	enum row_sort sort;
};

/* Any task's if @name is NULL. */
static bool is_found(const struct search *search, const struct row *row, const char *name)
{
	return row->sort == search->sort &&
	       is_of_watched(row, search->query, &search->profile->catalog) &&
	       (!name || !strcmp(tally_id_of(&row->key, 0).name, name));
}

/* What tells the rows of one task apart in a tally; 0 to leave a row out. */
typedef __u64 detail_fn(const struct catalog *catalog, const struct lockcon_key2 *key);

/* Outside any call, a task may be in user space or in the kernel. The low half is the call. */
static __u64 by_call(const struct catalog *catalog, const struct lockcon_key2 *key)
{
	(void)catalog;
	return key->call | (key->call || key->caller ? 1ULL << 32 : 1ULL << 33);
}

/* The module gives the start of the function that a task was running in. */
static __u64 by_function(const struct catalog *catalog, const struct lockcon_key2 *key)
{
	return catalog_frame(catalog, key->caller) ? key->caller : 0;
}

static __u64 by_user_stack(const struct catalog *catalog, const struct lockcon_key2 *key)
{
	return user_stacks_find(&catalog->user_stacks, key->user_stack) ? key->user_stack : 0;
}

/* The sorted tallies of the tasks with @name: in the @call of by_call(), unless that is 0. */
static struct tally *tallies_by(const struct search *search, const char *name, __u64 call,
				detail_fn *detail)
{
	const struct catalog *catalog = &search->profile->catalog;
	struct tally *all = NULL;

	for_each_in_hash(entry, search->profile->entries) {
		const struct lockcon_key2 *key = &entry->row.key;

		if (is_found(search, &entry->row, name) && detail(catalog, key) &&
		    (!call || by_call(catalog, key) == call))
			tally_add(&all, key, detail(catalog, key), entry->row.counts.wait_total);
	}
	tallies_sort(&all);
	return all;
}

static __u64 commonest(const struct search *search, const char *name, __u64 call, detail_fn *detail)
{
	struct tally *all = tallies_by(search, name, call, detail);
	__u64 number = all ? all->id.number : 0;

	tallies_free(&all);
	return number;
}

static void find_places(const struct search *search, struct pastime *pastime)
{
	struct tally *calls = tallies_by(search, pastime->name, 0, by_call), *call = calls;
	const struct catalog *catalog = &search->profile->catalog;

	for (size_t i = 0; call && i < MAX_PLACES; i++, call = call->hh.next) {
		__u64 function = commonest(search, pastime->name, call->id.number, by_function);
		const struct frame *frame = catalog_frame(catalog, function);

		pastime->places[i] = (struct place){
			frame && *frame->function ? frame->function : NULL,
			catalog_call(catalog, (__u32)call->id.number), call->amount,
		};
	}
	pastime->user_stack = user_stacks_find(&catalog->user_stacks,
					       commonest(search, pastime->name, calls->id.number,
							 by_user_stack));
	tallies_free(&calls);
}

/* Fills the MAX_PASTIMES at @pastimes, which are all zeroes, from the rows of @sort. */
void pastimes_of(const struct profile *profile, const struct query *query, enum row_sort sort,
		 struct pastime *pastimes)
{
	const struct search search = { profile, query, sort };
	struct tally *names = NULL, *name;

	for_each_in_hash(entry, profile->entries) {
		if (is_found(&search, &entry->row, NULL) && entry->row.counts.wait_total)
			tally_add(&names, &entry->row.key, 0, entry->row.counts.wait_total);
	}
	tallies_sort(&names);
	name = names;
	for (size_t i = 0; name && i < MAX_PASTIMES; i++, name = name->hh.next) {
		stpcpy(pastimes[i].name, name->id.name);
		pastimes[i].pid = name->pid;
		pastimes[i].time = name->amount;
		find_places(&search, &pastimes[i]);
	}
	tallies_free(&names);
}
