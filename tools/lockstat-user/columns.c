// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "columns.h"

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

const struct column columns[NR_COLUMNS] = {
	[COLUMN_CONTENDED]  = { "contended",  "contended",  UNIT_COUNT,       contended },
	[COLUMN_WAIT_TOTAL] = { "wait_total", "total wait", UNIT_NANOSECONDS, wait_total },
	[COLUMN_WAIT_MAX]   = { "wait_max",   "max wait",   UNIT_NANOSECONDS, wait_max },
	[COLUMN_WAIT_MIN]   = { "wait_min",   "min wait",   UNIT_NANOSECONDS, wait_min },
	[COLUMN_AVG_WAIT]   = { "avg_wait",   "avg wait",   UNIT_NANOSECONDS, avg_wait },
};

/* The column that the first @length bytes of @name spell, in any case. */
const struct column *column_find(const char *name, size_t length)
{
	for (size_t i = 0; i < NR_COLUMNS; i++) {
		if (strlen(columns[i].name) == length &&
		    !strncasecmp(columns[i].name, name, length))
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
