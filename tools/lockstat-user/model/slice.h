/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SLICE_H
#define LOCKSTAT_SLICE_H

#include "model/row.h"
#include "model/samples.h"

/**
 * struct slice - a stretch of one task's time that has one chain; rows have no such times
 * @from: in nanoseconds since 1970
 * @until: likewise
 * @time: how much time it stands for, which for a short wait is more than its length
 * @chain: the id of its first link; 0 if the task was running
 * @sample: its sample; the slices of one sample are next to each other
 * @wake: the sample of the wakeup that ended the wait, or NULL
 * @key: the task and its wait
 * @holder: the first holder or waker in the chain, with its stacks; or zeroes
 *
 * The two pointers are good until a sample is added or dropped.
 */
struct slice {
	__u64 from;
	__u64 until;
	__u64 time;
	__u32 chain;
	const struct lockcon_sample *sample;
	const struct lockcon_sample *wake;
	struct lockcon_key2 key;
	struct lockcon_key2 holder;
};

/* For the filters. */
static inline struct row row_of_slice(const struct slice *slice)
{
	struct row row = {
		slice->chain ? ROW_CHAIN : ROW_RUNNING, .key = slice->key,
		.counts = counts_of_one(slice->time, 0),
	};

	row.chain = slice->chain;
	row.counts.wait_max = slice->until - slice->from;
	return row;
}

#endif /* LOCKSTAT_SLICE_H */
