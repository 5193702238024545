/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which stalls get an entry, and counts the others. */
#ifndef LOCKSTAT_LIMITER_H
#define LOCKSTAT_LIMITER_H

#include "query/entry.h"
#include "util/clock.h"

#define WINDOW_NS		(60 * NS_PER_SECOND)
#define STALLS_PER_WINDOW	30
/* A stall is a repeat if one like it has ended within this time. */
#define REPEAT_NS		(3600 * NS_PER_SECOND)
#define MAX_LIKENESSES		256

/**
 * struct repeats - like stalls, each less than REPEAT_NS after the one before
 * @likeness: what they have in common
 * @last: when the latest was seen
 * @longest_told: the longest wait in those that have had entries
 * @number: that of the latest of those; 0 if the structure is unused
 * @nr_left_out: how many have had none
 * @left_out: the waits in those
 */
struct repeats {
	__u64 likeness;
	__u64 last;
	__u64 longest_told;
	__u64 number;
	__u64 nr_left_out;
	struct lockcon_counts left_out;
};

/**
 * struct limiter - all zeroes at first
 * @until: the end of the window, or 0 if none is open
 * @last_number: that of the latest stall with an entry
 * @nr_told: how many stalls have had entries in the window
 * @repeats: one for each likeness that has had an entry, and a last one for all other stalls
 */
struct limiter {
	__u64 until;
	__u64 last_number;
	unsigned int nr_told;
	struct repeats repeats[MAX_LIKENESSES + 1];
};

void limiter_open_window(struct limiter *limiter, __u64 now);
__u64 limiter_admit(struct limiter *limiter, __u64 likeness, __u64 longest, __u64 now);
void limiter_note_length(struct limiter *limiter, __u64 likeness, __u64 longest, __u64 now);
void limiter_leave_out(struct limiter *limiter, __u64 likeness, const struct lockcon_counts *waits,
		       __u64 now);
bool limiter_next_count(struct limiter *limiter, __u64 now, struct entry *entry);

#endif /* LOCKSTAT_LIMITER_H */
