/* SPDX-License-Identifier: GPL-2.0 */
/* What catch prints: one entry at a time. */
#ifndef LOCKSTAT_ENTRY_H
#define LOCKSTAT_ENTRY_H

#include "query/remedies.h"
#include "query/step.h"

#define MAX_NAMED_WAITERS 5

/* X(event, name) */
#define ENTRY_EVENTS(X)										\
	X(ONGOING,	"ongoing")	/* a stall, in which some waits have not ended */	\
	X(ENDED,	"ended")	/* a stall that is over */				\
	X(LEFT_OUT,	"left_out")	/* the stalls that have had no entries */		\
	X(WARNING,	"warning")	/* something has been lost */

#define ENTRY_ID(id, name) ENTRY_##id,

enum entry_event { ENTRY_EVENTS(ENTRY_ID) };

/**
 * struct entry - the fields that an event lacks are zero
 * @event: what it is about
 * @time: when the stall began, or else the present; in nanoseconds since 1970
 * @number: of the stall; for LEFT_OUT, of one that those are like, if there is one
 * @is_sequel: the stall has had an entry before
 * @nr_stalls: how many were left out
 * @waits: their figures, with those of the waits in flight so far
 * @nr_waiting: how many are in flight
 * @end_missed: some wait's end was not seen, so the lengths are estimates
 * @waiters: the commonest names among the waiters, each with its count of waits
 * @chain: that of one wait, from its own link to the root; may be empty
 * @nr_steps: its length
 * @length: of that wait
 * @is_series: that wait stands for many short ones
 * @seen_after: how long that wait had lasted when the chain was seen; 0 if only its end was
 * @remedy: for that chain, or NULL
 * @capture: the stall's file, or NULL
 * @warning: the text of one; for a stall, what is wrong with @capture
 */
struct entry {
	enum entry_event event;
	__u64 time;
	__u64 number;
	bool is_sequel;
	__u64 nr_stalls;
	struct lockcon_counts waits;
	__u64 nr_waiting;
	bool end_missed;
	struct {
		char name[LOCKCON_COMM_LEN + 1];
		__u64 nr;
	} waiters[MAX_NAMED_WAITERS];
	struct step chain[MAX_CHAIN];
	size_t nr_steps;
	__u64 length;
	bool is_series;
	__u64 seen_after;
	const struct remedy *remedy;
	const char *capture;
	const char *warning;
};

#endif /* LOCKSTAT_ENTRY_H */
