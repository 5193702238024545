/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SCALER_H
#define LOCKSTAT_SCALER_H

#include "model/profile.h"

/**
 * struct scaler - divides rows that lack some fact among a sample of rows that have it
 * @group_of: gives a row of any sort the form of a row that lacks the fact
 * @drops_rest: what cannot be divided is to have no row
 * @groups: by that form: the missed rows, and the sample's sums
 * @sample: the rows that have the fact
 *
 * Set the first two, and zero the rest.
 */
struct scaler {
	struct row (*group_of)(const struct row *row);
	bool drops_rest;
	struct scaled_group *groups;
	struct profile sample;
};

void scaler_add_missed(struct scaler *scaler, const struct row *row);
void scaler_add_sample(struct scaler *scaler, const struct row *row);
void scaler_add_yardstick(struct scaler *scaler, const struct row *row);
__u64 scaler_settle(struct scaler *scaler, struct profile *profile, bool is_fair);

#endif /* LOCKSTAT_SCALER_H */
