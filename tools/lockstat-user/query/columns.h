/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_COLUMNS_H
#define LOCKSTAT_COLUMNS_H

#include "model/row.h"

/* What a line's rows add up to. */
struct figures {
	struct lockcon_counts waits;
	struct lockcon_counts holds;
	__u64 states[NR_STATES];
	__u64 began;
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
	COLUMN_ACQUIRED,
	COLUMN_HOLD_TOTAL,
	COLUMN_HOLD_MAX,
	COLUMN_HOLD_MIN,
	COLUMN_AVG_HOLD,
	COLUMN_BEGAN,
	COLUMN_FIRST_STATE,
	NR_COLUMNS = COLUMN_FIRST_STATE + NR_STATES
};

enum unit {
	UNIT_COUNT,
	UNIT_NANOSECONDS,
	UNIT_TIME_OF_DAY,
};

/**
 * struct column - one figure
 * @name: for -F and -k
 * @heading: above it
 * @unit: of its value
 * @sorts: a bit for each sort of row that has it
 * @offset: in struct figures, of the value or of the counts that @derive takes
 * @derive: or NULL
 */
struct column {
	const char *name;
	const char *heading;
	enum unit unit;
	unsigned int sorts;
	size_t offset;
	__u64 (*derive)(const struct lockcon_counts *counts);
};

extern const struct column columns[NR_COLUMNS];

struct column_list {
	const struct column *at[NR_COLUMNS];
	size_t nr;
};

__u64 column_value(const struct column *column, const struct figures *figures);
const struct column *column_find(const char *name);
void column_list_add(struct column_list *list, const struct column *column);

#endif /* LOCKSTAT_COLUMNS_H */
