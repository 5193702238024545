// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "query/columns.h"

static __u64 contended(const struct lockcon_counts *counts)
{
	return counts->contended;
}

static __u64 wait_total(const struct lockcon_counts *counts)
{
	return counts->wait_total;
}

static __u64 wait_max(const struct lockcon_counts *counts)
{
	return counts->wait_max;
}

static __u64 wait_min(const struct lockcon_counts *counts)
{
	return counts->wait_min == ~0ULL ? 0 : counts->wait_min;
}

static __u64 avg_wait(const struct lockcon_counts *counts)
{
	return counts->contended ? counts->wait_total / counts->contended : 0;
}

static __u64 wait_spin(const struct lockcon_counts *counts)
{
	return counts->wait_spin;
}

static __u64 wait_sleep(const struct lockcon_counts *counts)
{
	return counts->wait_total - counts->wait_spin;
}

static __u64 failed(const struct lockcon_counts *counts)
{
	return counts->failed;
}

const struct column columns[NR_COLUMNS] = {
	[COLUMN_CONTENDED]  = { "contended",  "contended",  UNIT_COUNT,       contended },
	[COLUMN_WAIT_TOTAL] = { "wait_total", "total wait", UNIT_NANOSECONDS, wait_total },
	[COLUMN_WAIT_MAX]   = { "wait_max",   "max wait",   UNIT_NANOSECONDS, wait_max },
	[COLUMN_WAIT_MIN]   = { "wait_min",   "min wait",   UNIT_NANOSECONDS, wait_min },
	[COLUMN_AVG_WAIT]   = { "avg_wait",   "avg wait",   UNIT_NANOSECONDS, avg_wait },
	[COLUMN_WAIT_SPIN]  = { "wait_spin",  "spin wait",  UNIT_NANOSECONDS, wait_spin },
	[COLUMN_WAIT_SLEEP] = { "wait_sleep", "sleep wait", UNIT_NANOSECONDS, wait_sleep },
	[COLUMN_FAILED]     = { "failed",     "failed",     UNIT_COUNT,       failed },
};

/* The column called @name, in any case. */
const struct column *column_find(const char *name)
{
	for (size_t i = 0; i < NR_COLUMNS; i++) {
		if (!strcasecmp(columns[i].name, name))
			return &columns[i];
	}
	return NULL;
}

/* A column that is there already keeps its place. */
void column_list_add(struct column_list *list, const struct column *column)
{
	for (size_t i = 0; i < list->nr; i++) {
		if (list->at[i] == column)
			return;
	}
	list->at[list->nr++] = column;
}
