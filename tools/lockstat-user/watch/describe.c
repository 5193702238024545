// SPDX-License-Identifier: GPL-2.0
/* Turns an incident into an entry, and into the rows of a capture. */
#include <string.h>
#include <sys/param.h>

#include "model/names.h"
#include "util/array.h"
#include "util/clock.h"
#include "watch/describe.h"

static struct link link_of(const struct catalog *catalog, enum link_kind kind,
			   const struct lockcon_key2 *key)
{
	struct link link = { .kind = kind, .key = *key, .pid = key->pid };

	link.key.caller = telling_caller(catalog, key);
	return link;
}

/* What the end of a wait says of its cause, if no look has found one. */
static __u32 cause_by_waker(struct catalog *catalog, const struct victim *victim)
{
	const struct lockcon_key2 *waker = &victim->waker;
	struct links *links = &catalog->links;

	if (is_grace(victim->key.type))
		return links_root(links, LINK_GRACE);
	if (victim->key.type == BLOCKED_DELAY || (victim->has_waker && is_timeout(catalog, waker)))
		return links_root(links, LINK_DELAY);
	if (!victim->has_waker || is_signal(catalog, waker))
		return 0;
	if (waker->context != LOCKCON_CONTEXT_TASK)
		return links_add(links, link_of(catalog, LINK_INTERRUPT, waker));
	return prepend(links, link_of(catalog, LINK_WAKER, waker),
		       victim->waker_ran ? links_root(links, LINK_RUNNING) : 0);
}

/* A look lacks the stacks of a holder that is not asleep, but the holder's wakeup has them. */
static __u32 cause_of(struct catalog *catalog, const struct victim *victim)
{
	struct link holder = *links_at(&catalog->links, victim->cause);

	if (!victim->cause)
		return cause_by_waker(catalog, victim);
	if (holder.kind != LINK_HOLDER || !victim->has_waker ||
	    holder.key.pid != victim->waker.pid ||
	    holder.key.task_start != victim->waker.task_start)
		return victim->cause;
	if (!holder.key.stack)
		holder.key = link_of(catalog, LINK_HOLDER, &victim->waker).key;
	holder.key.user_stack = holder.key.user_stack ?: victim->waker.user_stack;
	return links_add(&catalog->links, holder);
}

static __u32 chain_of(struct catalog *catalog, const struct victim *victim)
{
	return prepend(&catalog->links, link_of(catalog, LINK_WAIT, &victim->key),
		       cause_of(catalog, victim));
}

/* The holder of a lock may be a victim too, so the longest chain says the most. */
static const struct victim *chief_of(const struct incident *incident, struct catalog *catalog,
				     __u64 now)
{
	const struct victim *chief = incident->victims;

	for (const struct victim *victim = chief; victim; victim = victim->next) {
		int order = compare(links_at(&catalog->links, victim->cause)->length,
				    links_at(&catalog->links, chief->cause)->length);

		if ((order ?: compare(victim_length(victim, now), victim_length(chief, now))) > 0)
			chief = victim;
	}
	return chief;
}

struct name_count {
	UT_hash_handle hh;
	char comm[LOCKCON_COMM_LEN];
	__u64 nr;
};

static int by_count(const struct name_count *a, const struct name_count *b)
{
	return compare(b->nr, a->nr);
}

static void name_waiters(const struct incident *incident, struct entry *entry)
{
	struct name_count *counts = NULL, *count;

	for (const struct victim *victim = incident->victims; victim; victim = victim->next) {
		HASH_FIND(hh, counts, victim->key.comm, LOCKCON_COMM_LEN, count);
		if (!count) {
			count = zalloc(sizeof(*count));
			memcpy(count->comm, victim->key.comm, LOCKCON_COMM_LEN);
			HASH_ADD(hh, counts, comm, LOCKCON_COMM_LEN, count);
		}
		count->nr++;
	}
	HASH_SORT(counts, by_count);
	count = counts;
	for (size_t i = 0; count && i < MAX_NAMED_WAITERS; i++, count = count->hh.next) {
		memcpy(entry->waiters[i].name, count->comm, LOCKCON_COMM_LEN);
		entry->waiters[i].nr = count->nr;
	}
	hash_free(counts, free);
}

static __u64 in_realtime(__u64 monotonic)
{
	return monotonic + read_clock(CLOCK_REALTIME) - module_time();
}

/* The entry points into @catalog. Call entry_free() afterwards. */
void incident_describe(const struct incident *incident, struct catalog *catalog,
		       unsigned int max_stack, __u64 now, struct entry *entry)
{
	const struct victim *chief;
	const struct link *link;
	__u32 chain;

	*entry = (struct entry){
		.event = incident->nr_waiting ? ENTRY_ONGOING : ENTRY_ENDED,
		.time = in_realtime(incident->began),
		.number = incident->number,
		.is_sequel = incident->nr_told,
		.waits = incident_counts(incident, now),
		.nr_waiting = incident->nr_waiting,
		.end_missed = incident->end_missed,
	};
	name_waiters(incident, entry);
	if (incident->nameless)
		return;

	chief = chief_of(incident, catalog, now);
	entry->length = victim_length(chief, now);
	entry->seen_after = chief->seen ? chief->seen - chief->id.start : 0;
	chain = chain_of(catalog, chief);
	entry->remedy = remedy_for_chain(catalog, chain);
	link = links_at(&catalog->links, chain);
	for (bool more = link->kind; more && entry->nr_steps < MAX_CHAIN;
	     link = links_at(&catalog->links, link->next)) {
		struct step *step = &entry->chain[entry->nr_steps++];

		*step = step_of(catalog, link, max_stack);
		step->user_stack = user_stacks_find(&catalog->user_stacks, link->key.user_stack);
		more = !is_root(link->kind);
	}
}

void entry_free(struct entry *entry)
{
	while (entry->nr_steps)
		step_free(&entry->chain[--entry->nr_steps]);
}

/* The holder was seen at one moment only, so what it did during the wait is unknown. */
static void add_holder_rows(struct profile *profile, const struct victim *victim, struct row row)
{
	struct catalog *catalog = &profile->catalog;
	const struct link *holder = links_at(&catalog->links, cause_of(catalog, victim));

	if (holder->kind == LINK_WRITER)
		holder = links_at(&catalog->links, holder->next);
	if (!is_root(holder->kind) && !(holder->flags & LINK_GUESS)) {
		row.flags = ROW_HAS_HOLDER;
		row.holder = holder->key;
	}
	row.holder.type = row.key.type;
	row.states[row.flags ? STATE_UNKNOWN : STATE_UNSEEN] = row.counts.wait_total;
	row.sort = ROW_BLAME;
	if (!is_grace(row.key.type))
		profile_add(profile, &row);
	row.sort = ROW_WORST;
	row.began = in_realtime(victim->id.start);
	profile_add(profile, &row);
}

/* Makes @profile, which has no rows, a recording of @incident alone. */
void incident_add_rows(const struct incident *incident, struct profile *profile, __u64 now)
{
	profile->about.began = in_realtime(incident->began);
	profile->status.duration = (incident->nr_waiting ? now : incident->ended.last) -
				   incident->began;

	for (const struct victim *victim = incident->victims; victim; victim = victim->next) {
		__u64 length = victim_length(victim, now);
		struct row row = {
			.sort = victim->ended ? ROW_WAITS : ROW_WAITING,
			.key = victim->key,
			.counts = counts_of_one(length, victim->id.start + length),
		};

		row.key.length = length_class(length);
		row.counts.wait_spin = victim->spin;
		profile_add(profile, &row);
		if (victim->ended)
			add_holder_rows(profile, victim, row);

		row.sort = ROW_CHAIN;
		row.chain = chain_of(&profile->catalog, victim);
		row.key.length = 0;
		row.key.user_stack = 0;
		profile_add(profile, &row);
	}
}
