// SPDX-License-Identifier: GPL-2.0
/*
 * A busy unwinder gets only a random sample of the user stacks, which stands for the other waits.
 * Each second of a run is scaled by itself, or a calm stretch would outweigh a busy one.
 *
 * This is a ratio estimator. The count and the time of the missed waits are exact, and only their
 * division is estimated: in proportion to the time of the sampled rows of the same group.
 *
 * A sample of short waits says nothing about a rare long one. So the longest missed wait is left
 * undivided if the sample has none as long, and so is any time beyond MOST_MEAN times the
 * sample's mean wait.
 */
#include <sys/param.h>

#include "analysis/estimates.h"

#define LEAST_SAMPLE	4
#define MOST_MEAN	4

/**
 * struct scaled_group - the rows that have one form
 * @hh: by the identity of @missed
 * @missed: the sum of the missed rows
 * @division: of a part of @missed, among the sampled rows
 */
struct scaled_group {
	UT_hash_handle hh;
	struct row missed;
	struct division division;
};

/* A holder's row is scaled by the holder's stack alone. Few waits have both stacks sampled. */
static struct scaled_group *group_for(struct estimates *estimates, const struct row *row)
{
	struct scaled_group *group;
	struct row form = *row;

	form.key.user_stack = 0;
	form.holder.user_stack = 0;
	HASH_FIND(hh, estimates->groups, &form, ROW_IDENTITY_SIZE, group);
	if (group)
		return group;
	group = zalloc(sizeof(*group));
	memcpy(&group->missed, &form, ROW_IDENTITY_SIZE);
	group->missed.counts = NO_COUNTS;
	group->division.weights = NO_COUNTS;
	HASH_ADD(hh, estimates->groups, missed, ROW_IDENTITY_SIZE, group);
	return group;
}

static __u32 stack_or_missed(const struct estimates *estimates, __u32 id)
{
	const struct user_stacks *stacks = &estimates->profile->catalog.user_stacks;

	return id && !user_stacks_was_sent(stacks, id) ? LOCKCON_USER_STACK_MISSED :
							 user_stacks_settled_id(stacks, id);
}

/* Adds @recorded to the profile, or keeps it back if it has missed its user stack. */
void estimates_add(struct estimates *estimates, const struct row *recorded)
{
	struct row row = *recorded;
	__u32 *id = row.sort == ROW_BLAME ? &row.holder.user_stack : &row.key.user_stack;
	struct row *missed;

	*id = stack_or_missed(estimates, *id);
	if (*id == LOCKCON_USER_STACK_MISSED) {
		missed = &group_for(estimates, &row)->missed;
		counts_add(&missed->counts, &row.counts);
		states_add(missed->states, row.states);
		return;
	}
	if (*id)
		profile_add_as_is(&estimates->sample, &row);
	profile_add(estimates->profile, recorded);
}

static void leave_one_wait(struct lockcon_counts *part, __u64 length)
{
	part->contended -= MIN(part->contended, 1);
	part->wait_total -= MIN(part->wait_total, length);
}

/* The waits with the extremes stay behind, so that those are exact and go to no wrong row. */
static struct lockcon_counts part_to_divide(const struct scaled_group *group)
{
	const struct lockcon_counts *missed = &group->missed.counts,
				    *like = &group->division.weights;
	struct lockcon_counts part = *missed, all = part;

	if (like->contended < LEAST_SAMPLE || !group->division.weights.wait_total)
		return (struct lockcon_counts){};
	if (missed->wait_max > like->wait_max)
		leave_one_wait(&part, missed->wait_max);
	if (missed->wait_min < like->wait_min)
		leave_one_wait(&part, missed->wait_min);
	part.wait_total = MIN(part.wait_total, scaled(like->wait_total, MOST_MEAN * part.contended,
						      like->contended));
	return part.wait_total ? counts_take(&all, part.contended, part.wait_total) :
				 (struct lockcon_counts){};
}

static void add_part(struct scaled_group *group, struct row row, struct profile *profile)
{
	row.counts = division_next(&group->division, row.counts);
	apportion(row.states, NR_STATES, row.counts.wait_total);
	profile_add(profile, &row);
}

static void add_rest(const struct scaled_group *group, struct profile *profile)
{
	struct row rest = group->missed;

	counts_take(&rest.counts, group->division.whole.contended,
		    group->division.whole.wait_total);
	if (group->division.whole.wait_total && rest.counts.contended <= 1) {
		rest.counts.wait_max = MIN(rest.counts.wait_max, rest.counts.wait_total);
		rest.counts.wait_min = rest.counts.wait_max;
	}
	apportion(rest.states, NR_STATES, rest.counts.wait_total);
	if (rest.counts.contended || rest.counts.wait_total)
		profile_add(profile, &rest);
}

/* Ends a stretch of the run, and adds the rows that have been kept back. */
void estimates_settle(struct estimates *estimates)
{
	struct profile *profile = estimates->profile;

	for_each_in_hash(entry, estimates->sample.entries)
		counts_add(&group_for(estimates, &entry->row)->division.weights,
			   &entry->row.counts);
	for_each_in_hash(group, estimates->groups) {
		group->division.whole = part_to_divide(group);
		if (group->division.whole.wait_total)
			profile->about.user_stacks_scaled = true;
		add_rest(group, profile);
	}
	for_each_in_hash(entry, estimates->sample.entries) {
		struct scaled_group *group = group_for(estimates, &entry->row);

		if (group->division.whole.wait_total)
			add_part(group, entry->row, profile);
	}
	hash_free(estimates->groups, free);
	profile_drop_rows(&estimates->sample);
}
