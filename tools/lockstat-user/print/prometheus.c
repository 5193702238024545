// SPDX-License-Identifier: GPL-2.0
/* The always-on counters, and those of catch, for node_exporter's textfile collector. */
#include "print/escape.h"
#include "print/print.h"
#include "util/array.h"
#include "util/clock.h"

static const struct metric {
	const char *name;
	const char *help;
	enum column_id column;
	bool by_lock;
} metrics[] = {
	{ "acquires_total", "Calls to a blocking lock function", COLUMN_ACQUIRED },
	{ "waits_total", "Waits that have ended", COLUMN_CONTENDED, true },
	{ "failed_waits_total", "Waits that ended without the lock", COLUMN_FAILED },
	{ "wait_seconds_total", "Time spent in waits that have ended", COLUMN_WAIT_TOTAL, true },
	{ "spin_seconds_total", "The part of the wait time spent spinning", COLUMN_WAIT_SPIN },
};

static void declare(FILE *out, const char *prefix, const char *name, const char *type,
		    const char *help, const char *scope)
{
	fprintf(out, "# HELP lockcon_%s%s %s%s.\n", prefix, name, help, scope);
	fprintf(out, "# TYPE lockcon_%s%s %s\n", prefix, name, type);
}

static void print_value(FILE *out, enum unit unit, __u64 value)
{
	if (unit == UNIT_NANOSECONDS)
		fprintf(out, " %llu.%09llu\n", value / NS_PER_SECOND, value % NS_PER_SECOND);
	else
		fprintf(out, " %llu\n", value);
}

static void print_by_type(FILE *out, const struct metric *metric, const struct stats *stats)
{
	const struct column *column = &columns[metric->column];
	__u32 types = metric->column == COLUMN_ACQUIRED ? stats->has_acquires : ~stats->unmeasured;

	if (!(stats->locks.status.sources & BIT(LOCKCON_SOURCE_RCU)) && stats->enabled)
		types &= ~LOCKCON_GRACE_TYPES;
	if (types & (LOCK_TYPES | LOCKCON_GRACE_TYPES))
		declare(out, "", metric->name, "counter", metric->help, "");
	for (unsigned int type = 0; type < LOCKCON_NR_TYPES; type++) {
		if (!(types & BIT(type)))
			continue;
		fprintf(out, "lockcon_%s{type=\"%s\"}", metric->name, type_name(type).text);
		print_value(out, column->unit,
			    column_value(column, &(struct figures){ stats->types[type] }));
	}
}

/* Prometheus requires a backslash in a label's value to be doubled. */
static void print_label(FILE *out, const char *name)
{
	char *text = escaped(name, "");

	for (const char *at = text; *at; at++)
		fprintf(out, *at == '\\' ? "\\%c" : "%c", *at);
	free(text);
}

static void print_by_lock(FILE *out, const struct metric *metric, const struct table *locks)
{
	const struct column *column = &columns[metric->column];

	declare(out, "lock_", metric->name, "counter", metric->help, ", for the worst locks");
	for (const struct line *line = locks->lines; line < locks->lines + locks->nr; line++) {
		if (line->flags & ROW_TYPELESS)
			continue;
		fprintf(out, "lockcon_lock_%s{lock=\"", metric->name);
		print_label(out, line->labels[BY_LOCK].name);
		fprintf(out, "\",type=\"%s\"}", label_kind(&line->labels[BY_LOCK]).text);
		print_value(out, column->unit, column_value(column, &line->figures));
	}
}

/* Counts of 0 are printed too, since increase() misses a rise in a series' first sample. */
static void print_long_waits(FILE *out, const struct long_waits *waits)
{
	if (waits->measured)
		declare(out, "", "long_waits_total", "counter",
			"Waits that have ended, and were longer than over_seconds", "");
	for (unsigned int type = 0; type < LOCKCON_NR_TYPES; type++) {
		if (!(waits->measured & BIT(type)))
			continue;
		for (unsigned int i = 0; i < NR_THRESHOLDS; i++) {
			fprintf(out, "lockcon_long_waits_total{class=\"%s\",type=\"%s\",",
				class_name(class_of(type)), type_name(type).text);
			fprintf(out, "over_seconds=\"%s\"} %llu\n", thresholds[i].seconds,
				waits->over[type][i]);
		}
	}
}

static void print_gauge(FILE *out, const char *name, const char *help, enum unit unit, __u64 value)
{
	declare(out, "", name, "gauge", help, "");
	fprintf(out, "lockcon_%s", name);
	print_value(out, unit, value);
}

void print_prometheus(FILE *out, const struct stats *stats, const struct report *report,
		      const struct table *names)
{
	struct lockcon_counts waiting = {};

	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		print_by_type(out, &metrics[i], stats);
		if (metrics[i].by_lock)
			print_by_lock(out, &metrics[i], names);
	}
	print_long_waits(out, &stats->long_waits);

	declare(out, "", "lost_events_total", "counter", "Events that were dropped", "");
	for (unsigned int loss = 0; loss < LOCKCON_NR_LOSSES; loss++)
		fprintf(out, "lockcon_lost_events_total{reason=\"%s\"} %llu\n",
			loss_name(loss).text, report->status.losses[loss]);

	for (size_t i = 0; i < report->waiting.nr; i++)
		counts_add(&waiting, &report->waiting.lines[i].figures.waits);
	print_gauge(out, "waiting", "Waits in flight", UNIT_COUNT, waiting.contended);
	print_gauge(out, "longest_waiting_seconds", "The longest of them so far", UNIT_NANOSECONDS,
		    waiting.wait_max);
	print_gauge(out, "enabled", "Whether the counters are running", UNIT_COUNT, stats->enabled);
}

/* A new series begins at 0, and has its value from the next time on; see print_long_waits(). */
static void print_stalled(FILE *out, const struct stalled_cgroup *cgroup)
{
	for (enum link_kind kind = 0; kind < NR_LINK_KINDS; kind++) {
		if (!cgroup->times[kind])
			continue;
		fputs("lockcon_stalled_seconds_total{cgroup=\"", out);
		print_label(out, cgroup->path);
		fprintf(out, "\",root=\"%s\"}", link_kind_name(kind));
		print_value(out, UNIT_NANOSECONDS,
			    cgroup->is_shown & BIT(kind) ? cgroup->times[kind] : 0);
	}
}

void print_stall_metrics(FILE *out, const struct stall_metrics *stalls)
{
	declare(out, "", "stalled_seconds_total", "counter",
		"Time for which tasks were held up, by the kind of the root cause", "");
	for_each_in_hash(cgroup, stalls->cgroups)
		print_stalled(out, cgroup);
	declare(out, "", "stalls_total", "counter", "Stalls over the threshold that have ended",
		"");
	for (enum link_kind kind = 0; kind < NR_LINK_KINDS; kind++) {
		if (is_root(kind))
			fprintf(out, "lockcon_stalls_total{root=\"%s\"} %llu\n",
				link_kind_name(kind), stalls->nr_stalls[kind]);
	}
	print_gauge(out, "stalls_ongoing", "Stalls that are going on", UNIT_COUNT, stalls->nr_open);
	declare(out, "", "watched_seconds_total", "counter", "Time that catch has watched", "");
	fputs("lockcon_watched_seconds_total", out);
	print_value(out, UNIT_NANOSECONDS, stalls->watched);
}
