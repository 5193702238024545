/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_ROW_H
#define LOCKSTAT_ROW_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/lockcon.h>

/* What a holder was doing while a wait went on. X(state, name, in words) */
#define HOLDER_STATES(X)						\
	X(RUNNING,	"running",	"running")			\
	X(PREEMPTED,	"preempted",	"preempted")			\
	X(THROTTLED,	"throttled",	"throttled by its cgroup")	\
	X(IO,		"in_io",	"asleep in I/O")		\
	X(ASLEEP,	"asleep",	"asleep")			\
	X(LOCK,		"in_lock",	"waiting for another lock")	\
	X(GRACE,	"in_grace",	"waiting for a grace period")	\
	X(HANDOVER,	"handover",	"in handover")

/* Why the holder is not known. */
#define UNKNOWN_STATES(X)						\
	X(GAVE_UP,	"gave_up",	"the waiter gave up")		\
	X(UNSEEN,	"unseen",	"no holder was seen")		\
	X(LOST,		"lost",		"events were lost")

/* The task released the lock in the end, but is not known to have held it at that time. */
#define UNPROVEN_STATE(X)	X(UNKNOWN, "unknown", "in an unknown state")

/* One task took the lock and another released it, and the first is not known. */
#define NO_TAKER_STATE(X)	X(NO_TAKER, "taker_unknown", "the lock's taker is unknown")

/* Captures keep the states in this order, so a new one goes last. */
#define STATES(X) \
	HOLDER_STATES(X) UNKNOWN_STATES(X) UNPROVEN_STATE(X) NO_TAKER_STATE(X)
#define STATE_ID(id, ...)	STATE_##id,

enum state { STATES(STATE_ID) NR_STATES };

#define NR_HOLDER_STATES	((enum state)STATE_GAVE_UP)

/* Whether time in @state is charged to a holder. */
static inline bool has_holder(enum state state)
{
	return state < NR_HOLDER_STATES || state == STATE_UNKNOWN;
}

/* What a row counts. */
enum row_sort {
	ROW_WAITS, /* waits that ended */
	ROW_WAITING, /* waits in flight when the recording stopped */
	ROW_HOLDS, /* holds that ended */
	ROW_BLAME, /* the parts of waits that one holder caused */
	ROW_WORST, /* one long wait, with its chief holder */
	ROW_NOW, /* one wait that is going on, with its present holder */
	ROW_CHAIN, /* the parts of waits that one chain explains */
	NR_ROW_SORTS,
	/* These are worked out from samples. Only the history keeps them. */
	ROW_RUNNING, /* a task's time on a CPU that is in no chain */
	ROW_ASLEEP, /* its sleeps by choice */
	ROW_USAGE, /* the bytes that it has read or written, in place of a time */
	ROW_DIRTIED, /* likewise those that it has dirtied in the page cache */
	/*
	 * The time that was watched, from wait_min to last. Its instants are in contended, and the
	 * lost_time and coarse_time of struct about in wait_spin and failed.
	 */
	ROW_COVERED,
	ROW_REQUESTS, /* those that a disk completed; wait_spin is the time for which it was busy */
	ROW_DIFF, /* only for the lines of a diff; never in a profile */
};

#define ROW_OVERFLOW	0x1	/* the keys hold only a type and a context */
#define ROW_HAS_HOLDER	0x2
#define ROW_READERS	0x4	/* unidentified readers hold the lock */
#define ROW_UNTIMED	0x8	/* only the waiter is known */
#define ROW_RETIRED	0x10	/* sums of rows that the always-on table has evicted */
#define ROW_TYPELESS	0x20	/* the type only tells locks from grace periods */

/**
 * struct row - one fact of a profile; the fields before @counts tell it from all others
 * @sort: an enum row_sort
 * @flags: the flags above
 * @key: the lock and the waiter
 * @holder: with ROW_HAS_HOLDER; otherwise only the wait's type, in a sort that has holders
 * @chain: of a ROW_CHAIN: the id of its first link, which is for the wait itself. Of a row of
 *	bytes or requests, the id of the link for the disk.
 * @began: of a single wait, or else of the row's interval or 0; in nanoseconds since 1970
 * @counts: as in the kernel's rows
 * @states: how the holder's part of the time divides
 */
struct row {
	__u32 sort;
	__u32 flags;
	struct lockcon_key2 key;
	union {
		struct lockcon_key2 holder;
		__u32 chain;
	};
	__u64 began;
	struct lockcon_counts counts;
	__u64 states[NR_STATES];
};

/* The name in the key of a row whose waits have no samples. Its pid is 0. */
#define UNKNOWN_WAITER	"Unknown"
/* That of the tasks whose rows were too small for the history to keep them apart. */
#define OTHER_TASKS	"[others]"

#define ROW_IDENTITY_SIZE offsetof(struct row, counts)

/* Whether each such row is one wait. */
static inline bool is_single(enum row_sort sort)
{
	return sort == ROW_WORST || sort == ROW_NOW;
}

/**
 * struct division - divides counts in proportion to some weights; set the first two
 * @whole: what is divided
 * @weights: the sum of all the weights
 * @seen: the sum of those that have had their parts
 * @given: the sum of those parts
 */
struct division {
	struct lockcon_counts whole;
	struct lockcon_counts weights;
	struct lockcon_counts seen;
	struct lockcon_counts given;
};

struct lockcon_counts division_next(struct division *division, struct lockcon_counts weight);
struct lockcon_counts counts_take(struct lockcon_counts *from, __u64 nr, __u64 time);
struct lockcon_key2 key_with(struct lockcon_key2 key, __u32 keys);
struct lockcon_key2 key_of_chain(struct lockcon_key2 key);
void counts_add(struct lockcon_counts *sum, const struct lockcon_counts *counts);
struct lockcon_counts counts_of_one(__u64 length, __u64 end);
__u8 length_class(__u64 length);
void states_add(__u64 *sum, const __u64 *states);
__u64 sum_of(const __u64 *values, size_t nr);
__u64 scaled(__u64 value, __u64 to, __u64 from);
void apportion(__u64 *values, size_t nr, __u64 total);

#define NO_COUNTS ((struct lockcon_counts){ .wait_min = ~0ULL })

#endif /* LOCKSTAT_ROW_H */
