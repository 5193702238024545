/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_COLUMNS_H
#define LOCKSTAT_COLUMNS_H

#include <stddef.h>
#include <linux/lockcon.h>

enum column_id {
	COLUMN_CONTENDED,
	COLUMN_WAIT_TOTAL,
	COLUMN_WAIT_MAX,
	COLUMN_WAIT_MIN,
	COLUMN_AVG_WAIT,
	COLUMN_WAIT_SPIN,
	COLUMN_WAIT_SLEEP,
	COLUMN_FAILED,
	NR_COLUMNS
};

enum unit {
	UNIT_COUNT,
	UNIT_NANOSECONDS,
};

struct column {
	const char *name;
	const char *heading;
	enum unit unit;
	__u64 (*value)(const struct lockcon_counts *counts);
};

extern const struct column columns[NR_COLUMNS];

struct column_list {
	const struct column *at[NR_COLUMNS];
	size_t nr;
};

const struct column *column_find(const char *name);
void column_list_add(struct column_list *list, const struct column *column);

#endif /* LOCKSTAT_COLUMNS_H */
