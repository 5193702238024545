// SPDX-License-Identifier: GPL-2.0
/* Turns an incident into an entry, and into a capture. */
#include <string.h>
#include <sys/param.h>

#include "catch/describe.h"
#include "model/names.h"
#include "util/array.h"
#include "util/clock.h"

static const struct victim *longest_of(const struct incident *incident, __u64 now)
{
	const struct victim *longest = incident->victims;

	for (const struct victim *victim = longest; victim; victim = victim->next) {
		if (victim_length(victim, now) > victim_length(longest, now))
			longest = victim;
	}
	return longest;
}

/*
 * The holder of a lock may be a victim too, so the longest chain says the most. But a much shorter
 * wait must not put another root in the place of the longest wait's.
 */
static const struct victim *chief_of(const struct incident *incident, struct catalog *catalog,
				     __u64 now)
{
	const struct victim *chief = longest_of(incident, now);
	enum link_kind root = root_of_chain(&catalog->links, chief->chain)->kind;
	__u64 half = victim_length(chief, now) / 2;

	for (const struct victim *victim = incident->victims; victim; victim = victim->next) {
		int order = compare(links_at(&catalog->links, victim->chain)->length,
				    links_at(&catalog->links, chief->chain)->length);

		if (root != LINK_UNKNOWN && victim_length(victim, now) < half &&
		    root_of_chain(&catalog->links, victim->chain)->kind != root)
			continue;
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
		HASH_FIND(hh, counts, victim->wait.key.comm, LOCKCON_COMM_LEN, count);
		if (!count) {
			count = zalloc(sizeof(*count));
			memcpy(count->comm, victim->wait.key.comm, LOCKCON_COMM_LEN);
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

/* The entry points into @catalog. Call entry_free() afterwards. */
void incident_describe(const struct incident *incident, struct catalog *catalog,
		       unsigned int max_stack, __u64 now, struct entry *entry)
{
	const struct victim *chief;
	const struct link *link;

	*entry = (struct entry){
		.event = incident->nr_waiting || incident->lingers ? ENTRY_ONGOING : ENTRY_ENDED,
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
	entry->is_series = chief->is_series;
	entry->seen_after = chief->seen - MIN(chief->id.start, chief->seen);
	entry->remedy = remedy_for_chain(catalog, chief->chain);
	link = links_at(&catalog->links, chief->chain);
	for (bool more = link->kind; more && entry->nr_steps < MAX_CHAIN;
	     link = links_at(&catalog->links, link->next)) {
		entry->chain[entry->nr_steps++] = step_of(catalog, link, max_stack);
		more = !is_root(link->kind);
	}
}

void entry_free(struct entry *entry)
{
	while (entry->nr_steps)
		step_free(&entry->chain[--entry->nr_steps]);
}

static bool is_victim(const struct incidents *incidents, const struct incident *incident,
		      const struct lockcon_sample *sample)
{
	const struct victim_id id = { sample->from, sample->key.task_start };
	struct victim *victim;

	HASH_FIND(hh, incidents->victims, &id, sizeof(id), victim);
	return victim && victim->incident == incident;
}

/*
 * A recording of @incident alone: the samples of its time and of the seconds before, in which no
 * other stall's waits are wanted. The result borrows the catalog, and the caller frees its
 * samples.
 */
struct profile incident_profile(const struct incidents *incidents, const struct incident *incident,
				__u64 now)
{
	const struct profile *all = incidents->profile;
	struct profile profile = { .catalog = all->catalog,
				   .about = all->about,
				   .status = all->status };
	__u64 end = incident->nr_waiting ? now : incident->ended.last;
	__u64 from = MAX(incident->began - MIN(LEAD_NS, incident->began), incidents->kept_from);

	from = MIN(from, incident->began);
	profile.about.began = in_realtime(from);
	profile.about.origin = from;
	profile.status.duration = end - from;
	for_each_sample(sample, &all->samples) {
		struct lockcon_sample copy = *sample;

		if (sample->from > end || sample->to < from)
			continue;
		if (sample->kind == LOCKCON_SAMPLE_WAIT && length_of(sample) >= incidents->over &&
		    !(sample->flags & LOCKCON_SAMPLE_RETRY) &&
		    !is_victim(incidents, incident, sample))
			copy.flags &= ~LOCKCON_SAMPLE_WANTED;
		copy.key.user_stack = user_stacks_settled_id(&all->catalog.user_stacks,
							     copy.key.user_stack);
		samples_add(&profile.samples, &copy);
	}
	return profile;
}
