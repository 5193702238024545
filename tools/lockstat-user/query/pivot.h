/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PIVOT_H
#define LOCKSTAT_PIVOT_H

#include "model/long_waits.h"
#include "model/names.h"
#include "model/profile.h"
#include "query/details.h"
#include "query/unmatched.h"

/* The holder's name for a grace-period wait, which has no holder. */
#define NO_HOLDER "[grace]"

/**
 * struct label - what a line is about in one dimension
 * @name: may hold any bytes, so a printer must escape it
 * @number: a lock's address, or a pid; 0 if the line stands for several, and -1 for no known task
 * @type: of the wait, for a lock or a caller
 * @has_type: false if that is not known, or is not what the line is about
 */
struct label {
	char *name;
	__s64 number;
	__u8 type;
	bool has_type;
};

/**
 * struct line - one row of a report
 * @flags: those of the profile's rows
 * @class: of its waits
 * @kind: of its lock, if it has one
 * @lock: and its address
 * @labels: for the dimensions of its table
 * @frames: for each party, a list of names that ends in NULL; its table's
 * @histogram: NR_BINS counts, if they were asked for
 * @figures: the sums
 * @details: as far as the query asks for those
 * @lacks_holds: its acquisitions and holds were not measured
 */
struct line {
	__u32 flags;
	enum wait_class class;
	__u32 kind;
	__u64 lock;
	struct label labels[NR_DIMENSIONS];
	char **frames[NR_PARTIES];
	__u64 *histogram;
	struct figures figures;
	struct line_details details;
	bool lacks_holds;
};

/* Lines with the same stack share its names, which are in @stacks. */
struct table {
	unsigned int dimensions;
	struct line *lines;
	size_t nr;
	struct named_stack *stacks;
};

/**
 * struct report - a profile as one query sees it, ready to print
 * @query: that query
 * @main: its answer, sorted and cut as it asks
 * @overview: if that has only holders' stacks, the same without them
 * @waiting: all the waits still in flight, longest first
 * @sums: of the finished waits of each class, before the cut
 * @in_flight: the sum of the waits of all classes that had not ended
 * @blocked_left_out: the time of the blocked waits that the query has not asked for
 * @hangs: of a report on the present: the first of its trees
 * @states: how the waits for locks divide, if holders were recorded
 * @unmatched: the items of the filter that match no wait
 * @filtered_out: there is a filter, and no wait passes it
 * @nr_overflowed: finished waits and holds that found the kernel's table full
 * @nr_untimed: waiters whose lock is not known, before the cut
 * @nr_untimed_left_out: those that only the filters by lock and by type have left out
 * @nr_in_flight: the waits that had not ended, whatever the filter
 * @nr_unanswered_paths: the files whose mount points a helper has failed to give
 * @unmeasured: a bit for each type whose waits were not counted
 * @about: as in the profile, or as for the interval
 * @status: likewise
 * @budget: as in the profile
 * @window: likewise
 * @long_waits: of the always-on counters, whatever the filter; borrowed, and NULL for a run
 * @findings: of one side of a diff; borrowed
 */
struct report {
	const struct query *query;
	struct table main;
	struct table overview;
	struct table waiting;
	struct lockcon_counts sums[NR_CLASSES];
	struct lockcon_counts in_flight;
	__u64 blocked_left_out;
	struct hang *hangs;
	__u64 states[NR_STATES];
	struct unmatched *unmatched;
	bool filtered_out;
	__u64 nr_overflowed;
	__u64 nr_untimed;
	__u64 nr_untimed_left_out;
	__u64 nr_in_flight;
	size_t nr_unanswered_paths;
	__u32 unmeasured;
	struct about about;
	struct lockcon_status status;
	struct budget budget;
	struct window window;
	const struct long_waits *long_waits;
	struct finding *findings;
};

bool row_passes(const struct row *row, const struct query *query, const struct catalog *catalog);
void pivot(const struct profile *profile, const struct query *query, struct report *report);
void pivot_rows(const struct profile *profile, const UT_array *rows, const struct query *query,
		struct report *report);
struct name label_lead(const struct label *label, enum dimension dimension);
struct name label_kind(const struct label *label);
bool uses_samples(const struct report *report);
bool line_has_figure(const struct line *line, const struct column *column);
double share_of(const struct report *report, const struct line *line);
double average_waiting(const struct report *report, const struct line *line);
void table_free(struct table *table);
void report_free(struct report *report);

#endif /* LOCKSTAT_PIVOT_H */
