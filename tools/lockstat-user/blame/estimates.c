// SPDX-License-Identifier: GPL-2.0
/*
 * Scales up what an overloaded reader has seen.
 *
 * The module counts every wait in a gap of the journal, but its holders and its chain are lost.
 * Those are estimated from the windows between the gaps. Likewise, the unwinder gets a random
 * sample of the user stacks, which stands for the other waits. Each second of a run is scaled by
 * itself. Otherwise a calm stretch, of which all is seen, would outweigh a busy one.
 */
#include <sys/param.h>

#include "blame/estimates.h"
#include "blame/shares.h"
#include "util/clock.h"

/* One gap is a hiccup, and a long one a reader that was stopped. Neither makes a fair sample. */
#define LEAST_GAPS	2
#define LONGEST_GAP_NS	NS_PER_SECOND

static struct row without_holder(const struct row *row)
{
	struct row form = { ROW_BLAME, row->flags & ROW_OVERFLOW, row->key };

	form.key.length = 0;
	form.holder.type = row->key.type;
	return form;
}

static struct row without_chain(const struct row *row)
{
	return (struct row){ ROW_CHAIN, .key = key_of_chain(row->key) };
}

/* A holder's row is scaled by the holder's stack alone. Few waits have both stacks sampled. */
static struct row without_stacks(const struct row *row)
{
	struct row form = *row;

	form.key.user_stack = 0;
	form.holder.user_stack = 0;
	return form;
}

static void sample_holders(struct estimates *estimates, const struct row *row)
{
	if (row->sort == ROW_WAITS) {
		scaler_add_yardstick(&estimates->holders, row);
		scaler_add_yardstick(&estimates->chains, row);
	} else if (row->sort == ROW_CHAIN) {
		scaler_add_sample(&estimates->chains, row);
	} else if (row->sort == ROW_BLAME && !row->states[STATE_LOST]) {
		scaler_add_sample(&estimates->holders, row);
	}
}

/* Returns true if @row has missed its user stack, and has been kept back. */
static bool sample_stacks(struct estimates *estimates, const struct row *row)
{
	__u32 id = row->sort == ROW_BLAME ? row->holder.user_stack :
		   row->sort == ROW_WAITS ? row->key.user_stack : 0;

	if (id == LOCKCON_USER_STACK_MISSED) {
		scaler_add_missed(&estimates->stacks, row);
	} else if (id) {
		scaler_add_sample(&estimates->stacks, row);
		scaler_add_yardstick(&estimates->stacks, row);
	}
	return id == LOCKCON_USER_STACK_MISSED;
}

static __u32 stack_or_missed(const struct estimates *estimates, __u32 id)
{
	const struct user_stacks *stacks = &estimates->profile->catalog.user_stacks;

	return estimates->samples_stacks && id && !user_stacks_was_sent(stacks, id) ?
	       LOCKCON_USER_STACK_MISSED : user_stacks_settled_id(stacks, id);
}

static bool intercept(void *context, const struct row *recorded)
{
	struct estimates *estimates = context;
	struct row row;

	if (estimates->settling == &estimates->stacks ||
	    (!estimates_are_behind(estimates) && !estimates->samples_stacks))
		return false;
	row = *recorded;
	row.key.user_stack = stack_or_missed(estimates, row.key.user_stack);
	row.holder.user_stack = stack_or_missed(estimates, row.holder.user_stack);
	if (estimates_are_behind(estimates) && !estimates->settling)
		sample_holders(estimates, &row);
	return estimates->samples_stacks && sample_stacks(estimates, &row);
}

/* From now on, @estimates sees each row that is added to @profile. */
void estimates_start(struct estimates *estimates, struct profile *profile, bool samples_stacks)
{
	*estimates = (struct estimates){
		profile, { without_holder }, { without_chain, .drops_rest = true },
		{ without_stacks }, .samples_stacks = samples_stacks,
	};
	profile->intercept = intercept;
	profile->interceptor = estimates;
}

/* To be called as @gap is fetched. The sorter still has the entries of the window before it. */
void estimates_note_gap(struct estimates *estimates, const struct lockcon_entry2 *gap)
{
	__u64 length = gap->until - MIN(gap->time, gap->until);

	estimates->gaps[0] = MAX(estimates->gaps[0], MAX(length, 1));
	estimates->nr_gaps++;
	estimates->profile->about.gap_time += length;
}

/* Adds the rows of @waits that found the journal closed. Their holders come later. */
void estimates_add_unjournalled(struct estimates *estimates, const struct row *waits)
{
	const struct share share = { .states[STATE_LOST] = waits->counts.wait_total };
	struct row lost = share_as_row(&share, ROW_BLAME, waits);

	estimates->settling = &estimates->holders;
	profile_add(estimates->profile, waits);
	estimates->settling = NULL;

	lost.key.user_stack = stack_or_missed(estimates, lost.key.user_stack);
	scaler_add_missed(&estimates->holders, &lost);
	scaler_add_missed(&estimates->chains, &lost);
}

static __u64 settle(struct estimates *estimates, struct scaler *scaler, bool is_fair)
{
	__u64 time;

	estimates->settling = scaler;
	time = scaler_settle(scaler, estimates->profile, is_fair);
	estimates->settling = NULL;
	return time;
}

/* Ends a stretch of the run, and adds the rows that have been kept back. */
void estimates_settle(struct estimates *estimates)
{
	__u64 longest = MAX(estimates->gaps[0], estimates->gaps[1]);
	bool is_fair = estimates->nr_gaps >= LEAST_GAPS && longest <= LONGEST_GAP_NS;

	estimates->profile->about.holders_scaled += settle(estimates, &estimates->holders, is_fair);
	settle(estimates, &estimates->chains, is_fair);
	estimates->gaps[1] = estimates->gaps[0];
	estimates->gaps[0] = 0;
	if (!longest)
		estimates->nr_gaps = 0;
	if (settle(estimates, &estimates->stacks, true))
		estimates->profile->about.user_stacks_scaled = true;
}

/* Adds all that has been kept back. @estimates may be all zeroes. */
void estimates_finish(struct estimates *estimates)
{
	if (!estimates->profile)
		return;
	estimates_settle(estimates);
	estimates->profile->intercept = NULL;
}
