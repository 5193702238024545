/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PROFILE_H
#define LOCKSTAT_PROFILE_H

#include "model/budget.h"
#include "model/catalog.h"
#include "model/row.h"
#include "model/samples.h"

/* Past this many, the figures of a new row go to an overflow row. */
#define MAX_ROWS		2000000
/* Past this many overflow rows, new ones are not split by interval, which bounds their number. */
#define MAX_OVERFLOW_ROWS	100000
#define MAX_WORST_ROWS		100000
#define MAX_ROWS_READ		(2 * MAX_ROWS)

struct profile_entry {
	UT_hash_handle hh;
	struct row row;
};

/**
 * struct about - where and how a profile was recorded
 * @began: in nanoseconds since 1970
 * @interval: the rows of each such stretch are kept apart, unless it is 0
 * @nr_foreign: rows left out because their flags were newer than the reader
 * @keys: as in struct lockcon_config
 * @holder_keys: likewise
 * @flags: likewise
 * @max_stack: likewise
 * @worst: how many of the longest waits were kept, of each lock and type
 * @nr_cpus: online
 * @kernel: its release
 * @worst_floor: MAX_WORST_ROWS, or thinning, has dropped worst waits shorter than this
 * @links_lost: how often a chain was cut short because there were MAX_LINKS links
 * @user_stacks_lost: how many copies of user stacks were not made or unwound in time
 * @gap_time: in formats 2 and 3, for how long holders were not seen because the reader was behind
 * @holders_scaled: the wait time in those gaps whose holders have been estimated
 * @user_stacks_scaled: 1 if waits without a user stack have been divided among those with one
 * @user_stacks_unanswered: how many of @user_stacks_lost a helper gave no answer for
 * @watched_none: 1 if it is known that no task was in the target at any time
 * @has_samples: 1 if chains, blocked waits and the budget are to be worked out from samples
 * @origin: @began, on the module's clock
 * @looked: the time of the latest look, likewise
 * @coarse_time: for how long fewer instants were taken, because the reader was behind
 * @lost_time: the sum of the watched waits whose samples found no room
 * @nr_instants: how many the latest analysis had
 * @host: the machine's name; empty before format 4
 */
struct about {
	__u64 began;
	__u64 interval;
	__u64 nr_foreign;
	__u32 keys;
	__u32 holder_keys;
	__u32 flags;
	__u32 max_stack;
	__u32 worst;
	__u32 nr_cpus;
	char kernel[72];
	__u64 worst_floor;
	__u64 links_lost;
	__u64 user_stacks_lost;
	__u64 gap_time;
	__u64 holders_scaled;
	__u64 user_stacks_scaled;
	__u64 user_stacks_unanswered;
	__u64 watched_none;
	__u64 has_samples;
	__u64 origin;
	__u64 looked;
	__u64 coarse_time;
	__u64 lost_time;
	__u64 nr_instants;
	char host[72];
};

/* A stretch of time, in nanoseconds since 1970. */
struct span {
	__u64 from;
	__u64 until;
};

#define MAX_GAPS	8

/**
 * struct window - what a profile has been made from, if it is not of one whole run
 * @source: anything but WHOLE_RUN has only estimates, and no budget of its own
 * @nr_stalls: how many captures of catch's have been added up
 * @missing: the part of the duration for which there is no history
 * @nr_gaps: how many stretches that is
 * @gaps: the first of those
 */
struct window {
	enum { WHOLE_RUN, PART_OF_RUN, HISTORY, STALLS } source;
	size_t nr_stalls;
	__u64 missing;
	size_t nr_gaps;
	struct span gaps[MAX_GAPS];
};

/**
 * struct profile - all that is known of a recording; needs no kernel to read
 * @entries: one for each distinct row, in no order
 * @samples: from which an analysis makes more rows
 * @slices: of struct slice, if an analysis has been asked for those; else NULL
 * @catalog: what their keys refer to
 * @about: the recording
 * @status: its duration, sources and losses
 * @budget: of its tasks
 * @window: what it has been made from, if not from one whole run
 * @stamp: the start of the interval that new rows belong to, or 0
 * @max_rows: if it is not 0, it takes the place of MAX_ROWS and of MAX_OVERFLOW_ROWS
 *
 * An empty profile is all zeroes.
 */
struct profile {
	struct profile_entry *entries;
	struct samples samples;
	UT_array *slices;
	struct catalog catalog;
	struct about about;
	struct lockcon_status status;
	struct budget budget;
	struct window window;
	__u64 stamp;
	unsigned int max_rows;
};

/* Whether a recording with the LOCKCON_RECORD_* @flags takes samples. */
static inline bool takes_samples(__u32 flags)
{
	return flags & (LOCKCON_RECORD_HOLDERS | LOCKCON_RECORD_STALLS | LOCKCON_RECORD_WATCH);
}

void profile_add(struct profile *profile, const struct row *row);
void profile_add_as_is(struct profile *profile, const struct row *row);
void profile_merge_intervals(struct profile *profile);
void profile_settle_keys(const struct profile *profile, struct row *row);
void profile_settle_user_stacks(struct profile *profile);
__u64 profile_nr_in_flight(const struct profile *profile);
UT_array *profile_rows(const struct profile *profile);
void profile_drop_rows(struct profile *profile);
void profile_free(struct profile *profile);

#endif /* LOCKSTAT_PROFILE_H */
