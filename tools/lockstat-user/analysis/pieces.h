/* SPDX-License-Identifier: GPL-2.0 */
/* How the sampled waits divide among their chains, as the files that make rows share it. */
#ifndef LOCKSTAT_PIECES_H
#define LOCKSTAT_PIECES_H

#include "analysis/analysis.h"
#include "analysis/chain.h"

/* If the samples fall short by more than this factor, they are not a fair sample of the lock. */
#define MOST_SCALING	4

/**
 * struct extent - how much time a sample of a wait stands for
 * @length: the wait's own, within the run
 * @time: @length if @is_certain, and else the weight of its instants
 * @is_certain: no wait of its length can have been missed
 * @first: its first instant
 * @end: the instant after its last
 */
struct extent {
	__u64 length;
	__u64 time;
	bool is_certain;
	size_t first;
	size_t end;
};

/**
 * struct piece - the part of one wait that has one chain and one culprit
 * @wait: its sample
 * @time: in nanoseconds; 0 if the piece only names the culprit of a wait with no instant
 * @is_certain: as in struct extent
 * @chain: the id of its first link
 * @culprit: the first holder or waker in that chain
 */
struct piece {
	const struct lockcon_sample *wait;
	__u64 time;
	bool is_certain;
	__u32 chain;
	struct culprit culprit;
};

/**
 * struct walk - visits some of the instants of a wait, each of which stands for its neighbours
 * @instants: all there are
 * @extent: the wait's
 * @stride: how many instants one stands for
 * @next: the first of the next such group
 * @seen: the weight of the groups so far
 * @given: the part of the extent's time that they have had
 * @time: the instant that is being visited
 * @share: the part of the extent's time that it has
 */
struct walk {
	const struct instants *instants;
	struct extent extent;
	size_t stride;
	size_t next;
	__u64 seen;
	__u64 given;
	__u64 time;
	__u64 share;
};

struct extent extent_of(const struct instants *instants, const struct lockcon_sample *wait,
			__u64 origin);
struct walk walk_of(const struct instants *instants, struct extent extent, size_t max);
bool walk_on(struct walk *walk);
size_t instants_per_wait(size_t nr_waits);
bool is_innermost(const struct index *index, const struct lockcon_sample *wait, __u64 time);
void add_pieces(struct chains *chains, const struct lockcon_sample *wait, struct extent extent,
		size_t max, UT_array *pieces);

/* In analysis.c and activity.c. */
__u64 interval_of(const struct about *about, const struct analysis *analysis, __u64 stamp,
		  const struct lockcon_sample *sample);
void add_activity(struct profile *profile, const struct analysis *analysis, struct chains *chains);

/* In slices.c. */
void add_slice(const struct chains *chains, const struct lockcon_sample *sample, unsigned int type,
	       __u32 chain, const struct culprit *culprit, __u64 time);

/* In waiters.c. */
void divide_among_waiters(struct profile *profile, const struct chains *chains,
			  const UT_array *samples);

/* In states.c. */
void refine_exact_holders(struct profile *profile, const UT_array *pieces, bool is_live);

#endif /* LOCKSTAT_PIECES_H */
