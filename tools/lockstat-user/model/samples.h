/* SPDX-License-Identifier: GPL-2.0 */
/* The samples of a run. Documentation/dev/internals.rst says what they are. */
#ifndef LOCKSTAT_SAMPLES_H
#define LOCKSTAT_SAMPLES_H

#include <stdbool.h>
#include <linux/lockcon_samples.h>

#include "util/memory.h"

#define MAX_SAMPLES	400000

/* Flags that only the reader sets. */
#define SAMPLE_LOOKED	0x01000000	/* it is from a list of the waits in flight */
#define SAMPLE_UNREAD	0x02000000	/* the folio that is waited on has not been read yet */
#define SAMPLE_TOLD	0x04000000	/* catch has taken the wait in, or it has had its rows */

/**
 * struct samples - all zeroes when empty
 * @all: of struct lockcon_sample, in no order; or NULL. A blocked wait's key has its blocked type.
 * @max: if it is not 0, it takes the place of MAX_SAMPLES
 * @kept_from: thinning has dropped the waits that are shorter than this and span no instant
 * @until: unless it is 0, an analysis is to leave out the time after this
 * @random: the state of thinning's random numbers
 */
struct samples {
	UT_array *all;
	unsigned int max;
	__u64 kept_from;
	__u64 until;
	unsigned short random[3];
};

/**
 * struct instant - one instant, among those of a run in their order
 * @time: on the module's clock
 * @weight: how many nanoseconds it stands for
 * @before: the sum of the weights of the instants before it
 */
struct instant {
	__u64 time;
	__u64 weight;
	__u64 before;
};

/*
 * @at has @nr instants, and then an item whose @before is the sum of all the weights. @until is
 * that of struct samples, or ~0 if there is no limit.
 */
struct instants {
	struct instant *at;
	size_t nr;
	__u64 until;
};

static inline size_t samples_nr(const struct samples *samples)
{
	return samples->all ? utarray_len(samples->all) : 0;
}

static inline struct lockcon_sample *samples_first(const struct samples *samples)
{
	return samples->all ? (struct lockcon_sample *)samples->all->d : NULL;
}

#define for_each_sample(sample, samples)					\
	for (struct lockcon_sample *sample = samples_first(samples);		\
	     sample && sample < samples_first(samples) + samples_nr(samples); sample++)

static inline __u64 length_of(const struct lockcon_sample *sample)
{
	return sample->to - sample->from;
}

void samples_thin(struct samples *samples, size_t max);
void samples_add(struct samples *samples, const struct lockcon_sample *sample);
void samples_keep(struct samples *samples,
		  bool (*keep)(struct lockcon_sample *sample, void *context), void *context);
void samples_forget_before(struct samples *samples, __u64 time);
void samples_free(struct samples *samples);

/* The caller frees the result's array. */
struct instants instants_of(const struct samples *samples);
size_t instants_before(const struct instants *instants, __u64 time);
__u64 weight_between(const struct instants *instants, __u64 from, __u64 to);

#endif /* LOCKSTAT_SAMPLES_H */
