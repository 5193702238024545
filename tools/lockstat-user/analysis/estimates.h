/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_ESTIMATES_H
#define LOCKSTAT_ESTIMATES_H

#include "model/profile.h"

/**
 * struct estimates - a stage before a profile whose every wait is to have a user stack
 * @profile: where the rows go. Set this, and zero the rest.
 * @groups: the rows since estimates_settle(), by all but their user stacks
 * @sample: those of them that have user stacks
 */
struct estimates {
	struct profile *profile;
	struct scaled_group *groups;
	struct profile sample;
};

void estimates_add(struct estimates *estimates, const struct row *row);
void estimates_settle(struct estimates *estimates);

#endif /* LOCKSTAT_ESTIMATES_H */
