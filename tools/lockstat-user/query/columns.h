/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_COLUMNS_H
#define LOCKSTAT_COLUMNS_H

#include "model/row.h"

/* What a line's rows add up to. The rates are of two runs, and per second. */
struct figures {
	struct lockcon_counts waits;
	struct lockcon_counts holds;
	__u64 states[NR_STATES];
	__u64 began;
	__u64 in_flight;	/* how many of the waits have not ended */
	__u64 p50, p90, p99;
	__u64 wait_rates[2], count_rates[2], change;
};

enum column_id {
	COLUMN_CONTENDED,
	COLUMN_WAIT_TOTAL,
	COLUMN_WAIT_MAX,
	COLUMN_WAIT_MIN,
	COLUMN_AVG_WAIT,
	COLUMN_WAIT_SPIN,
	COLUMN_WAIT_SLEEP,
	COLUMN_FAILED,
	COLUMN_P50,
	COLUMN_P90,
	COLUMN_P99,
	COLUMN_ACQUIRED,
	COLUMN_HOLD_TOTAL,
	COLUMN_HOLD_MAX,
	COLUMN_HOLD_MIN,
	COLUMN_AVG_HOLD,
	COLUMN_BEGAN,
	COLUMN_WAIT_BEFORE,
	COLUMN_WAIT_AFTER,
	COLUMN_CHANGE,
	COLUMN_RATE_BEFORE,
	COLUMN_RATE_AFTER,
	COLUMN_FIRST_STATE,
	NR_COLUMNS = COLUMN_FIRST_STATE + NR_STATES
};

enum unit {
	UNIT_COUNT,
	UNIT_NANOSECONDS,
	UNIT_TIME_OF_DAY,
	UNIT_CHANGE,		/* in nanoseconds, with a sign */
	UNIT_THOUSANDTHS,
};

/**
 * struct column - one figure
 * @name: for -F and -k
 * @heading: above it
 * @unit: of its value
 * @sorts: a bit for each sort of row that has it
 * @offset: in struct figures, of the value or of what @derive takes
 * @derive: or NULL
 */
struct column {
	const char *name;
	const char *heading;
	enum unit unit;
	unsigned int sorts;
	size_t offset;
	__u64 (*derive)(const void *at);
};

extern const struct column columns[NR_COLUMNS];

struct column_list {
	const struct column *at[NR_COLUMNS];
	size_t nr;
};

__u64 column_value(const struct column *column, const struct figures *figures);
const struct column *column_find(const char *name);
void column_list_add(struct column_list *list, const struct column *column);
void column_list_add_all(struct column_list *list, enum row_sort rows, bool percentiles);
bool is_percentile(const struct column *column);

#endif /* LOCKSTAT_COLUMNS_H */
