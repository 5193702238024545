// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "query/columns.h"
#include "util/array.h"

static __u64 least(const void *at)
{
	const struct lockcon_counts *counts = at;

	return counts->wait_min == ~0ULL ? 0 : counts->wait_min;
}

static __u64 mean(const void *at)
{
	const struct lockcon_counts *counts = at;

	return counts->contended ? counts->wait_total / counts->contended : 0;
}

static __u64 asleep(const void *at)
{
	const struct lockcon_counts *counts = at;

	return counts->wait_total - counts->wait_spin;
}

/* The always-on counters count acquisitions without timing them. */
static __u64 acquired(const void *at)
{
	const struct figures *figures = at;

	return figures->holds.contended + figures->waits.acquires;
}

#define ALL	(BIT(NR_ROW_SORTS) - 1)
#define WAITS	(BIT(ROW_WAITS) | HOLDS)
#define DIFF	BIT(ROW_DIFF)
#define HOLDS	BIT(ROW_HOLDS)
#define SINGLE	(BIT(ROW_WORST) | BIT(ROW_NOW))
#define HOLDERS	(BIT(ROW_BLAME) | BIT(ROW_WORST))

#define COLUMN(id, name, heading, unit, sorts, member, ...) \
	[COLUMN_##id] = { name, heading, UNIT_##unit, sorts, offsetof(struct figures, member), \
			  __VA_ARGS__ },
#define STATE_COLUMN(id, name, words) \
	COLUMN(FIRST_STATE + STATE_##id, name, name, NANOSECONDS, HOLDERS, states[STATE_##id])

const struct column columns[NR_COLUMNS] = {
	COLUMN(CONTENDED,  "contended",  "contended",  COUNT,       ALL,    waits.contended)
	COLUMN(WAIT_TOTAL, "wait_total", "total wait", NANOSECONDS, ALL,    waits.wait_total)
	COLUMN(WAIT_MAX,   "wait_max",   "max wait",   NANOSECONDS, ALL,    waits.wait_max)
	COLUMN(WAIT_MIN,   "wait_min",   "min wait",   NANOSECONDS, ALL,    waits, least)
	COLUMN(AVG_WAIT,   "avg_wait",   "avg wait",   NANOSECONDS, ALL,    waits, mean)
	COLUMN(WAIT_SPIN,  "wait_spin",  "spin wait",  NANOSECONDS, ALL,    waits.wait_spin)
	COLUMN(WAIT_SLEEP, "wait_sleep", "sleep wait", NANOSECONDS, ALL,    waits, asleep)
	COLUMN(FAILED,     "failed",     "failed",     COUNT,       ALL,    waits.failed)
	COLUMN(P50,        "p50",        "p50 wait",   NANOSECONDS, WAITS,  p50)
	COLUMN(P90,        "p90",        "p90 wait",   NANOSECONDS, WAITS,  p90)
	COLUMN(P99,        "p99",        "p99 wait",   NANOSECONDS, WAITS,  p99)
	COLUMN(ACQUIRED,   "acquired",   "acquired",   COUNT,       HOLDS,  waits, acquired)
	COLUMN(HOLD_TOTAL, "hold_total", "total hold", NANOSECONDS, HOLDS,  holds.wait_total)
	COLUMN(HOLD_MAX,   "hold_max",   "max hold",   NANOSECONDS, HOLDS,  holds.wait_max)
	COLUMN(HOLD_MIN,   "hold_min",   "min hold",   NANOSECONDS, HOLDS,  holds, least)
	COLUMN(AVG_HOLD,   "avg_hold",   "avg hold",   NANOSECONDS, HOLDS,  holds, mean)
	COLUMN(BEGAN,      "began",      "began",      TIME_OF_DAY, SINGLE, began)
	COLUMN(WAIT_BEFORE, "wait_before", "wait/s in A", NANOSECONDS, DIFF, wait_rates[0])
	COLUMN(WAIT_AFTER,  "wait_after",  "wait/s in B", NANOSECONDS, DIFF, wait_rates[1])
	COLUMN(CHANGE,      "change",      "change",      CHANGE,      DIFF, change)
	COLUMN(RATE_BEFORE, "rate_before", "waits/s A",   THOUSANDTHS, DIFF, count_rates[0])
	COLUMN(RATE_AFTER,  "rate_after",  "waits/s B",   THOUSANDTHS, DIFF, count_rates[1])
	STATES(STATE_COLUMN)
};

__u64 column_value(const struct column *column, const struct figures *figures)
{
	const void *at = (const char *)figures + column->offset;

	return column->derive ? column->derive(at) : *(const __u64 *)at;
}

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

bool is_percentile(const struct column *column)
{
	return column >= &columns[COLUMN_P50] && column <= &columns[COLUMN_P99];
}

/* Adds every column that @rows have. */
void column_list_add_all(struct column_list *list, enum row_sort rows, bool percentiles)
{
	for (const struct column *column = columns; column < columns + NR_COLUMNS; column++) {
		if (column->sorts & BIT(rows) && (percentiles || !is_percentile(column)))
			column_list_add(list, column);
	}
}
