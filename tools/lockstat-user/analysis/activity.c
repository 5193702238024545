// SPDX-License-Identifier: GPL-2.0
/*
 * Makes rows of the watched tasks' time that is in no wait which the module counts. A wait for a
 * CPU, reclaim, and a sleep by choice behind a task that is held up each get chains. The rest is
 * time on a CPU or asleep. An instant that falls in a wait belongs to that wait alone.
 */
#include <sys/param.h>

#include "analysis/hops.h"
#include "analysis/pieces.h"
#include "model/blocked.h"

struct activity {
	struct profile *profile;
	struct chains *chains;
	size_t max_instants;
};

static struct row row_of(enum row_sort sort, enum blocked_type type,
			 const struct lockcon_sample *sample, __u64 amount)
{
	struct row row = { sort, .counts = counts_of_one(amount, sample->to) };

	row.key = key_with(sample->key, ~LOCKCON_KEY_LOCK);
	row.key.type = type;
	/* No single wait's length is known. */
	row.counts.wait_max = 0;
	return row;
}

static void add_row(const struct activity *activity, const struct lockcon_sample *sample,
		    const struct row *row, const struct culprit *culprit)
{
	profile_add(activity->profile, row);
	add_slice(activity->chains, sample, row->key.type, row->chain, culprit,
		  row->counts.wait_total);
}

static void add_chain(const struct activity *activity, const struct lockcon_sample *sample,
		      enum blocked_type type, struct link root, __u64 time)
{
	struct links *links = &activity->profile->catalog.links;
	struct row row = row_of(ROW_CHAIN, type, sample, time);
	const struct link wait = {
		.kind = LINK_WAIT, .key = { .type = type, .call = sample->key.call },
	};

	row.key.caller = 0;
	row.chain = prepend(links, wait, links_add(links, root));
	add_row(activity, sample, &row, NULL);
}

static void add_running(const struct activity *activity, const struct lockcon_sample *sample,
			__u64 time)
{
	const struct row row = row_of(ROW_RUNNING, BLOCKED_CPU, sample, time);
	const struct link memory = {
		.kind = LINK_MEMORY, .flags = memory_work_of(sample->flags),
		.key.cgroup = sample->key.cgroup,
	};

	if (memory.flags && !(sample->flags & LOCKCON_SAMPLE_KTHREAD))
		add_chain(activity, sample, BLOCKED_RECLAIM, memory, time);
	else
		add_row(activity, sample, &row, NULL);
}

static void add_instant(const struct activity *activity, const struct lockcon_sample *sample,
			__u64 instant, __u64 time)
{
	struct chains *chains = activity->chains;
	struct culprit culprit;
	struct row row;

	chains_aim(chains, instant);
	if (sample->kind == LOCKCON_SAMPLE_WAIT) {
		row = row_of(ROW_CHAIN, BLOCKED_EVENT, sample, time);
		row.key.user_stack = user_stack_of(chains, sample);
		row.chain = chain_at(chains, sample, instant, 0, &culprit);
		if (row.chain)
			add_row(activity, sample, &row, &culprit);
	} else if (wait_of(chains, &sample->key)) {
		return;
	} else if (sample->kind == LOCKCON_SAMPLE_RUNNING) {
		add_running(activity, sample, time);
	} else if (queued(chains, &sample->key) == sample) {
		add_chain(activity, sample, BLOCKED_CPU, root_of_queued(chains, sample), time);
	}
}

static void add_instants(const struct activity *activity, const struct lockcon_sample *sample)
{
	const struct instants *instants = &activity->chains->index.instants;
	struct extent extent = extent_of(instants, sample, activity->profile->about.origin);
	struct walk walk;

	/* The ends of these samples are not those of what the task did. */
	extent.time = instants->at[extent.end].before - instants->at[extent.first].before;
	for (walk = walk_of(instants, extent, activity->max_instants); walk_on(&walk);)
		add_instant(activity, sample, walk.time, walk.share);
}

static void add_usage(const struct activity *activity, const struct lockcon_sample *sample)
{
	struct row row = row_of(sample->flags & LOCKCON_SAMPLE_DIRTIED ? ROW_DIRTIED : ROW_USAGE,
				BLOCKED_IO, sample, sample->value);

	row.chain = prepend(&activity->profile->catalog.links,
			    disk_of(&(struct link){ .device = sample->key.lock }), 0);
	profile_add(activity->profile, &row);
}

/* Within a window, the earlier sleeps that @sample stands for may be outside it. */
static __u64 time_slept(const struct activity *activity, const struct lockcon_sample *sample)
{
	const struct profile *profile = activity->profile;
	__u64 from = MAX(sample->to - MIN(sample->value, sample->to), profile->about.origin);

	if (!profile->samples.until)
		return sample->value;
	return MIN(sample->to, profile->samples.until) - MIN(from, profile->samples.until);
}

/* A capture from catch is about one stall. And kernel threads take their turns as they come. */
static bool has_instants(const struct activity *activity, const struct lockcon_sample *sample)
{
	if (!(sample->flags & LOCKCON_SAMPLE_WATCHED))
		return false;
	if (sample->kind == LOCKCON_SAMPLE_QUEUED)
		return !(activity->profile->about.flags & LOCKCON_RECORD_WATCH) &&
		       !(sample->flags & LOCKCON_SAMPLE_KTHREAD);
	return sample->kind == LOCKCON_SAMPLE_RUNNING ||
	       (sample->kind == LOCKCON_SAMPLE_WAIT && sample->key.type == BLOCKED_EVENT);
}

/* In a live analysis, each sample gets its rows once, however often this is called. */
void add_activity(struct profile *profile, const struct analysis *analysis, struct chains *chains)
{
	struct activity activity = { profile, chains };
	__u64 stamp = profile->stamp, until = chains->index.instants.until;
	struct row row;
	size_t nr = 0;

	for_each_sample(sample, &profile->samples)
		nr += has_instants(&activity, sample);
	activity.max_instants = instants_per_wait(nr);
	for_each_sample(sample, &profile->samples) {
		if (sample->to < profile->about.origin || sample->from > until ||
		    (analysis->is_live && sample->flags & SAMPLE_TOLD))
			continue;
		sample->flags |= analysis->is_live ? SAMPLE_TOLD : 0;
		profile->stamp = interval_of(&profile->about, analysis, stamp, sample);
		if (has_instants(&activity, sample)) {
			add_instants(&activity, sample);
		} else if (sample->kind == LOCKCON_SAMPLE_USAGE) {
			add_usage(&activity, sample);
		} else if (sample->kind == LOCKCON_SAMPLE_SLEEP &&
			   sample->flags & LOCKCON_SAMPLE_WATCHED) {
			row = row_of(ROW_ASLEEP, BLOCKED_EVENT, sample,
				     time_slept(&activity, sample));
			row.key.user_stack = user_stack_of(chains, sample);
			profile_add(profile, &row);
		}
	}
	profile->stamp = stamp;
}
