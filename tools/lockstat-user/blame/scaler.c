// SPDX-License-Identifier: GPL-2.0
/*
 * A ratio estimator. The count and the time of the missed waits are exact, and only their division
 * is estimated: in proportion to the time of the sampled rows of the same group.
 *
 * A sample of short waits says nothing about a rare long one. So the longest missed wait is left
 * undivided if the sample has none as long, and so is any time beyond MOST_MEAN times the
 * sample's mean wait.
 */
#include <sys/param.h>

#include "blame/scaler.h"

#define LEAST_SAMPLE	4
#define MOST_MEAN	4

/**
 * struct scaled_group - the rows that have one form
 * @hh: by the identity of @missed
 * @missed: the sum of the missed rows
 * @yardstick: the sum of the sample, in rows that count what @missed counts
 * @sampled: the sum of the sampled rows
 * @divided: the part of @missed that goes to those rows
 * @seen: the sampled rows that have had their parts so far
 * @given: those parts
 */
struct scaled_group {
	UT_hash_handle hh;
	struct row missed;
	struct lockcon_counts yardstick;
	struct lockcon_counts sampled;
	struct lockcon_counts divided;
	struct lockcon_counts seen;
	struct lockcon_counts given;
};

static struct scaled_group *group_for(struct scaler *scaler, const struct row *row)
{
	struct row form = scaler->group_of(row);
	struct scaled_group *group;

	HASH_FIND(hh, scaler->groups, &form, ROW_IDENTITY_SIZE, group);
	if (group)
		return group;
	group = zalloc(sizeof(*group));
	memcpy(&group->missed, &form, ROW_IDENTITY_SIZE);
	group->missed.counts = NO_COUNTS;
	group->yardstick = NO_COUNTS;
	HASH_ADD(hh, scaler->groups, missed, ROW_IDENTITY_SIZE, group);
	return group;
}

void scaler_add_missed(struct scaler *scaler, const struct row *row)
{
	struct row *missed = &group_for(scaler, row)->missed;

	counts_add(&missed->counts, &row->counts);
	states_add(missed->states, row->states);
}

void scaler_add_sample(struct scaler *scaler, const struct row *row)
{
	profile_add_as_is(&scaler->sample, row);
}

/* A sampled wait has one @row like the missed ones, however many sampled rows it has. */
void scaler_add_yardstick(struct scaler *scaler, const struct row *row)
{
	counts_add(&group_for(scaler, row)->yardstick, &row->counts);
}

static void leave_one_wait(struct lockcon_counts *part, __u64 length)
{
	part->contended -= MIN(part->contended, 1);
	part->wait_total -= MIN(part->wait_total, length);
}

/* The waits with the extremes stay behind, so that those are exact and go to no wrong row. */
static struct lockcon_counts part_to_divide(const struct scaled_group *group)
{
	const struct lockcon_counts *missed = &group->missed.counts, *like = &group->yardstick;
	struct lockcon_counts part = *missed;

	if (like->contended < LEAST_SAMPLE || !group->sampled.wait_total)
		return (struct lockcon_counts){};
	if (missed->wait_max > like->wait_max)
		leave_one_wait(&part, missed->wait_max);
	if (missed->wait_min < like->wait_min)
		leave_one_wait(&part, missed->wait_min);
	part.wait_total = MIN(part.wait_total, scaled(like->wait_total, MOST_MEAN * part.contended,
						      like->contended));
	part.wait_spin = scaled(missed->wait_spin, part.wait_total, missed->wait_total);
	part.failed = scaled(missed->failed, part.contended, missed->contended);
	return part.wait_total ? part : (struct lockcon_counts){};
}

/* Each part is the rise of a running sum, so that the parts add up to @whole exactly. */
static __u64 next_part(__u64 *given, __u64 whole, __u64 seen, __u64 of)
{
	__u64 part = (of ? scaled(whole, seen, of) : 0) - *given;

	*given += part;
	return part;
}

static void add_part(struct scaled_group *group, struct row row, struct profile *profile)
{
	const struct lockcon_counts *whole = &group->divided, *sampled = &group->sampled;
	struct lockcon_counts *given = &group->given, *seen = &group->seen, *part = &row.counts;
	__u64 nr = scaled(whole->contended, sampled->contended, group->yardstick.contended);

	counts_add(seen, &row.counts);
	part->contended = next_part(&given->contended, nr, seen->contended, sampled->contended);
	part->failed = next_part(&given->failed, whole->failed, given->contended, nr);
	part->wait_total = next_part(&given->wait_total, whole->wait_total, seen->wait_total,
				     sampled->wait_total);
	part->wait_spin = next_part(&given->wait_spin, whole->wait_spin, given->wait_total,
				    whole->wait_total);
	apportion(row.states, NR_STATES, part->wait_total);
	profile_add(profile, &row);
}

static void add_rest(const struct scaled_group *group, struct profile *profile)
{
	struct row rest = group->missed;

	rest.counts.contended -= group->divided.contended;
	rest.counts.wait_total -= group->divided.wait_total;
	rest.counts.wait_spin -= group->divided.wait_spin;
	rest.counts.failed -= group->divided.failed;
	if (group->divided.wait_total && rest.counts.contended <= 1) {
		rest.counts.wait_max = MIN(rest.counts.wait_max, rest.counts.wait_total);
		rest.counts.wait_min = rest.counts.wait_max;
	}
	apportion(rest.states, NR_STATES, rest.counts.wait_total);
	if (rest.counts.contended || rest.counts.wait_total)
		profile_add(profile, &rest);
}

/*
 * Adds the missed rows to @profile, divided if the sample @is_fair, and empties @scaler. Returns
 * how many nanoseconds it has divided.
 */
__u64 scaler_settle(struct scaler *scaler, struct profile *profile, bool is_fair)
{
	__u64 time = 0;

	for_each_in_hash(entry, scaler->sample.entries)
		counts_add(&group_for(scaler, &entry->row)->sampled, &entry->row.counts);
	for_each_in_hash(group, scaler->groups) {
		if (is_fair)
			group->divided = part_to_divide(group);
		time += group->divided.wait_total;
		if (!scaler->drops_rest)
			add_rest(group, profile);
	}
	for_each_in_hash(entry, scaler->sample.entries) {
		struct scaled_group *group = group_for(scaler, &entry->row);

		if (group->divided.wait_total)
			add_part(group, entry->row, profile);
	}
	hash_free(scaler->groups, free);
	profile_drop_rows(&scaler->sample);
	return time;
}
