// SPDX-License-Identifier: GPL-2.0
/*
 * Divides the watched tasks' time among the lines of a budget. The module adds up their lifetimes
 * exactly. The samples take from that the time running, waiting for a CPU and asleep in waits, and
 * for the rest of it the tasks were asleep by choice.
 */
#include <sys/param.h>

#include "analysis/pieces.h"
#include "model/blocked.h"
#include "model/names.h"

static bool is_awake(const struct index *index, const struct lockcon_key2 *task, __u64 time)
{
	return index_oldest(index, slot_of_task(SHELF_RUNNING, task), time) ||
	       index_oldest(index, slot_of_task(SHELF_QUEUED, task), time);
}

static __u64 time_asleep(const struct index *index, const struct lockcon_sample *wait, __u64 origin,
			 size_t max)
{
	struct walk walk = walk_of(&index->instants, extent_of(&index->instants, wait, origin),
				   max);
	__u64 time = walk.extent.first == walk.extent.end ? walk.extent.time : 0;

	while (walk_on(&walk)) {
		if (is_innermost(index, wait, walk.time) && !is_awake(index, &wait->key, walk.time))
			time += walk.share;
	}
	return time;
}

/* The module's own sample may follow a look's, and the last instant may find a task running. */
static __u64 time_queued(const struct index *index, const struct lockcon_sample *sample)
{
	__u64 to = sample->to;

	if (sample->flags & SAMPLE_LOOKED &&
	    index_innermost(index, slot_of_task(SHELF_QUEUED, &sample->key), to + 1))
		return 0;
	if (index_oldest(index, slot_of_task(SHELF_RUNNING, &sample->key), to))
		to--;
	return weight_between(&index->instants, sample->from, to);
}

static bool is_watched_sleep(const struct lockcon_sample *sample)
{
	return sample->kind == LOCKCON_SAMPLE_WAIT && sample->flags & LOCKCON_SAMPLE_WATCHED &&
	       !is_spinning(sample->key.type) && sample->key.type != BLOCKED_RTNL_RETRY &&
	       sample->key.type != BLOCKED_EVENT;
}

/* Until this is called, the whole of the lifetimes is in the line for the time asleep by choice. */
void analyse_budget(struct profile *profile)
{
	__u64 *lines = profile->budget.lines, whole = lines[BUDGET_ASLEEP];
	size_t nr_waits = 0;
	struct index index;

	if (!profile->budget.nr_tasks)
		return;
	index_init(&index, &profile->samples);
	for_each_sample(sample, &profile->samples)
		nr_waits += is_watched_sleep(sample);
	for_each_sample(sample, &profile->samples) {
		if (!(sample->flags & LOCKCON_SAMPLE_WATCHED) ||
		    index.replaced[index_of(&index, sample)])
			continue;
		if (sample->kind == LOCKCON_SAMPLE_RUNNING)
			lines[BUDGET_RUNNING] += weight_between(&index.instants, sample->from,
								sample->to);
		else if (sample->kind == LOCKCON_SAMPLE_QUEUED)
			lines[BUDGET_CPU_WAIT] += time_queued(&index, sample);
		else if (is_watched_sleep(sample))
			lines[budget_line_of(sample->key.type)] +=
				time_asleep(&index, sample, profile->about.origin,
					    instants_per_wait(nr_waits));
	}
	index_free(&index);

	/* Waits whose samples were lost are in no line. The estimates may overshoot the rest. */
	whole -= MIN(whole, profile->about.lost_time);
	lines[BUDGET_ASLEEP] = whole - MIN(whole, sum_of(lines, BUDGET_ASLEEP));
	apportion(lines, NR_BUDGET_LINES, whole);
}
