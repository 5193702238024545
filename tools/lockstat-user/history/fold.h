/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_FOLD_H
#define LOCKSTAT_FOLD_H

#include "model/profile.h"

#define ALL_TIME	((struct span){ 0, ~0ULL })

void fold(struct profile *into, const struct profile *from, struct span span, __u64 interval);
void fold_figures_of_disks(struct profile *profile);
void trim(struct profile *profile);

#endif /* LOCKSTAT_FOLD_H */
