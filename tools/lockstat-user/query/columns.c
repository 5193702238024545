// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "query/columns.h"
#include "util/array.h"

static __u64 least(const struct lockcon_counts *counts)
{
	return counts->wait_min == ~0ULL ? 0 : counts->wait_min;
}

static __u64 mean(const struct lockcon_counts *counts)
{
	return counts->contended ? counts->wait_total / counts->contended : 0;
}

static __u64 asleep(const struct lockcon_counts *counts)
{
	return counts->wait_total - counts->wait_spin;
}

#define ALL	(~0U)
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
	COLUMN(ACQUIRED,   "acquired",   "acquired",   COUNT,       HOLDS,  holds.contended)
	COLUMN(HOLD_TOTAL, "hold_total", "total hold", NANOSECONDS, HOLDS,  holds.wait_total)
	COLUMN(HOLD_MAX,   "hold_max",   "max hold",   NANOSECONDS, HOLDS,  holds.wait_max)
	COLUMN(HOLD_MIN,   "hold_min",   "min hold",   NANOSECONDS, HOLDS,  holds, least)
	COLUMN(AVG_HOLD,   "avg_hold",   "avg hold",   NANOSECONDS, HOLDS,  holds, mean)
	COLUMN(BEGAN,      "began",      "began",      TIME_OF_DAY, SINGLE, began)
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
