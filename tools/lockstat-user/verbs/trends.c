// SPDX-License-Identifier: GPL-2.0
/* Keeps each finding for a minute after its last wait, and draws that minute as a small chart. */
#include <string.h>
#include <sys/param.h>

#include "print/print.h"
#include "print/words.h"
#include "util/array.h"
#include "util/clock.h"
#include "verbs/trends.h"

#define NR_HEIGHTS	8
#define SHOWN_VICTIMS	3

/**
 * struct trend - one finding
 * @hh: by @identity
 * @identity: the finding's
 * @root: in the latest words
 * @victims: likewise
 * @waiting: the mean number of its waiting tasks in the latest interval
 * @cells: the nanoseconds lost in each
 */
struct trend {
	UT_hash_handle hh;
	char *identity;
	char *root;
	char *victims;
	double waiting;
	__u64 cells[TREND_CELLS];
};

static void trend_free(struct trend *trend)
{
	free(trend->identity);
	free(trend->root);
	free(trend->victims);
	free(trend);
}

static void shift(__u64 *cells, __u64 by)
{
	for (size_t i = 0; i < TREND_CELLS; i++)
		cells[i] = by < TREND_CELLS - i ? cells[i + by] : 0;
}

static void move_on(struct trends *trends, __u64 from)
{
	__u64 by = (from - trends->from) / CELL_NS;
	struct trend *trend, *next;

	trends->from = from;
	shift(trends->watched, by);
	HASH_ITER(hh, trends->all, trend, next) {
		trend->waiting = 0;
		shift(trend->cells, by);
		if (sum_of(trend->cells, TREND_CELLS))
			continue;
		HASH_DEL(trends->all, trend);
		trend_free(trend);
	}
}

static void print_victim_names(FILE *out, const struct finding *finding)
{
	size_t nr = 0;

	for_each_in_hash(victim, finding->victims) {
		if (!victim->matters || nr == SHOWN_VICTIMS)
			break;
		fputs(nr++ ? ", " : "", out);
		print_who(out, victim);
	}
}

static struct trend *trend_of(struct trends *trends, const struct finding *finding)
{
	struct trend *trend;

	HASH_FIND_STR(trends->all, finding->identity, trend);
	if (!trend) {
		trend = zalloc(sizeof(*trend));
		trend->identity = formatted("%s", finding->identity);
		HASH_ADD_STR(trends->all, identity, trend);
	}
	free(trend->root);
	free(trend->victims);
	trend->root = text_from(print_chief_root, &finding->causes);
	trend->victims = text_from(print_victim_names, finding);
	return trend;
}

static int by_size(const struct trend *a, const struct trend *b)
{
	return compare(!a->waiting, !b->waiting) ?:
	       compare(sum_of(b->cells, TREND_CELLS), sum_of(a->cells, TREND_CELLS));
}

/* @profile is of the time since the last call. */
void trends_add(struct trends *trends, const struct profile *profile, const struct stalls *stalls)
{
	__u64 end = roundup(profile->about.began + profile->status.duration, CELL_NS);
	const struct axis axis = { end - MIN(TREND_CELLS * CELL_NS, end), CELL_NS, TREND_CELLS };
	struct timeline *timeline = timeline_of(profile, stalls, axis);
	const struct buckets *series = timeline->all.series;

	move_on(trends, axis.from);
	for (size_t i = 0; i < TREND_CELLS; i++)
		trends->watched[i] += timeline->watched.at[i];
	for_each_finding(finding, stalls->findings) {
		struct trend *trend = trend_of(trends, finding);

		for (size_t i = 0; i < TREND_CELLS; i++)
			trend->cells[i] += series->at[i];
		trend->waiting = (double)sum_of(series++->at, TREND_CELLS) /
				 (sum_of(timeline->watched.at, TREND_CELLS) ?: 1);
	}
	HASH_SORT(trends->all, by_size);
	free(timeline);
}

/* A chart's full height is that of its highest cell, or of one waiting task. */
static void print_chart(FILE *out, const struct trends *trends, const struct trend *trend)
{
	double values[TREND_CELLS], top = 1;

	for (size_t i = 0; i < TREND_CELLS; i++) {
		values[i] = (double)trend->cells[i] / (trends->watched[i] ?: 1);
		top = MAX(top, values[i]);
	}
	for (size_t i = 0; i < TREND_CELLS; i++) {
		unsigned int height = MIN(values[i] / top * NR_HEIGHTS, NR_HEIGHTS - 1);

		if (!trend->cells[i])
			fputc(' ', out);
		else if (MB_CUR_MAX > 1)
			fprintf(out, "%lc", L'\u2581' + height);
		else
			fputc("_.:-=+*#"[height], out);
	}
}

/* Two lines for each of the first @max findings. */
void trends_print(FILE *out, const struct trends *trends, size_t max)
{
	for (const struct trend *trend = trends->all; trend && max--; trend = trend->hh.next) {
		fprintf(out, "%s\n  |", trend->root);
		print_chart(out, trends, trend);
		if (trend->waiting)
			fprintf(out, "| %.1f waiting: %s\n", trend->waiting, trend->victims);
		else
			fprintf(out, "| earlier: %s\n", trend->victims);
	}
}

void trends_free(struct trends *trends)
{
	hash_free(trends->all, trend_free);
}
