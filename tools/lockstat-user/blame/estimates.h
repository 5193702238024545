/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_ESTIMATES_H
#define LOCKSTAT_ESTIMATES_H

#include "blame/scaler.h"

/**
 * struct estimates - makes up for what a reader that cannot keep up has missed
 * @profile: whose rows
 * @holders: for the waits that came in the journal's gaps
 * @chains: likewise
 * @stacks: for the rows whose user stacks were not unwound
 * @gaps: the longest gap since the last estimates_settle(), and in the stretch before that
 * @nr_gaps: how many gaps there have been since the reader last kept up
 * @samples_stacks: each wait is to have a user stack
 * @settling: the scaler that is adding rows to @profile now, or NULL
 */
struct estimates {
	struct profile *profile;
	struct scaler holders;
	struct scaler chains;
	struct scaler stacks;
	__u64 gaps[2];
	unsigned int nr_gaps;
	bool samples_stacks;
	const struct scaler *settling;
};

void estimates_start(struct estimates *estimates, struct profile *profile, bool samples_stacks);
void estimates_note_gap(struct estimates *estimates, const struct lockcon_entry2 *gap);
void estimates_add_unjournalled(struct estimates *estimates, const struct row *waits);
void estimates_settle(struct estimates *estimates);
void estimates_finish(struct estimates *estimates);

/* Whether the journal has had a gap lately. */
static inline bool estimates_are_behind(const struct estimates *estimates)
{
	return estimates->nr_gaps;
}

#endif /* LOCKSTAT_ESTIMATES_H */
