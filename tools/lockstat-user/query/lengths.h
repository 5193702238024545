/* SPDX-License-Identifier: GPL-2.0 */
/* How long a line's waits were, from rows that each hold one class of length. */
#ifndef LOCKSTAT_LENGTHS_H
#define LOCKSTAT_LENGTHS_H

#include "model/row.h"

/* Bin N counts the waits from 2^N ns up to twice that. The first has those of 0 too. */
#define NR_BINS 64

/* @classes are in rising order. */
__u64 percentile(const struct lockcon_counts *classes, size_t nr, unsigned int percent);
__u64 *histogram_of(const struct lockcon_counts *classes, size_t nr);

#endif /* LOCKSTAT_LENGTHS_H */
