/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SHARES_H
#define LOCKSTAT_SHARES_H

#include "model/row.h"

/* The part of one wait that is one holder's doing, or nobody's that is known. */
struct share {
	struct lockcon_key holder;
	bool known;
	struct lockcon_counts counts;
	__u64 states[NR_STATES];
};

/* All zeroes when empty. */
struct shares {
	struct share *at;
	size_t nr;
	size_t room;
};

void shares_add(struct shares *shares, const struct lockcon_key *holder, const __u64 *states);
void shares_lengthen_last(struct shares *shares, enum state state, __u64 length);
void shares_finish(struct shares *shares, const struct lockcon_counts *wait);
void shares_free(struct shares *shares);

#endif /* LOCKSTAT_SHARES_H */
