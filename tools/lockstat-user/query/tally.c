// SPDX-License-Identifier: GPL-2.0
/* Sums by the names of tasks. A table of them is a pointer to the first, and NULL when empty. */
#include "model/names.h"
#include "query/tally.h"
#include "util/array.h"

struct tally_id tally_id_of(const struct lockcon_key2 *key, __u64 number)
{
	struct tally_id id = { .number = number };

	if (key->context != LOCKCON_CONTEXT_TASK)
		snprintf(id.name, sizeof(id.name), "[%.16s]", context_name(key->context).text);
	else
		snprintf(id.name, sizeof(id.name), "%.*s", LOCKCON_COMM_LEN, key->comm);
	return id;
}

struct tally *tally_find(struct tally *all, struct tally_id id)
{
	struct tally *tally;

	HASH_FIND(hh, all, &id, sizeof(id), tally);
	return tally;
}

/* Makes the tally if need be. */
struct tally *tally_at(struct tally **all, struct tally_id id)
{
	struct tally *tally = tally_find(*all, id);

	if (!tally) {
		tally = zalloc(sizeof(*tally));
		tally->id = id;
		HASH_ADD(hh, *all, id, sizeof(id), tally);
	}
	return tally;
}

/* Keeps the pid of @key only as long as all that is added has the same one. */
void tally_add(struct tally **all, const struct lockcon_key2 *key, __u64 number, __u64 amount)
{
	struct tally *tally = tally_at(all, tally_id_of(key, number));

	tally->pid = !tally->nr_tasks || tally->pid == key->pid ? key->pid : 0;
	tally->nr_tasks = 1;
	tally->amount += amount;
}

static int by_rank(const struct tally *a, const struct tally *b)
{
	return compare(b->matters, a->matters) ?: compare(a->is_cause, b->is_cause) ?:
	       compare(b->amount, a->amount);
}

/* The largest first, but the innocent victims that matter before all. */
void tallies_sort(struct tally **all)
{
	HASH_SORT(*all, by_rank);
}

__u64 tallies_sum(const struct tally *all)
{
	__u64 sum = 0;

	for_each_in_hash(each, all)
		sum += each->amount;
	return sum;
}

void tallies_free(struct tally **all)
{
	hash_free(*all, free);
}
