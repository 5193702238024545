// SPDX-License-Identifier: GPL-2.0
/* The lines of a text report that are about the run as a whole. */
#include <string.h>

#include "print/print.h"
#include "print/words.h"
#include "util/clock.h"

static void print_blame(FILE *out, const __u64 *states)
{
	__u64 part[NR_STATES] = {};

	for (enum state state = 0; state < NR_STATES; state++)
		part[state] = has_holder(state) ? states[state] : 0;
	if (sum_of(part, NR_STATES)) {
		print_duration(out, "charged to holders: ", sum_of(part, NR_STATES), "; ");
		print_states(out, part);
		fputc('\n', out);
	}

	for (enum state state = 0; state < NR_STATES; state++)
		part[state] = states[state] - part[state];
	if (sum_of(part, NR_STATES)) {
		print_duration(out, "holder unknown: ", sum_of(part, NR_STATES), "; ");
		print_states(out, part);
		fputc('\n', out);
	}
}

/* Prints one line on the recording's machine and time. */
void print_about(FILE *out, const struct report *report)
{
	const struct about *about = &report->about;

	print_duration(out, "", report->status.duration, " from ");
	fprintf(out, "%s, on ", date_of(about->began).text);
	if (*about->host && strcmp(about->host, "(none)")) {
		print_name(out, "", about->host);
		fputs(", ", out);
	}
	print_name(out, "Linux ", about->kernel);
	fprintf(out, " with %u CPUs\n", about->nr_cpus);
}

static void print_long_waits_of(FILE *out, const char *title, const struct long_waits *waits,
				enum wait_class class)
{
	__u32 types = long_waits_types(waits, class);

	if (!types)
		return;
	fprintf(out, "  %-24s", title);
	for (unsigned int i = 0; i < NR_THRESHOLDS; i++)
		fprintf(out, " %9llu", long_waits_sum(waits, types, i));
	fputc('\n', out);
}

static void print_long_waits(FILE *out, const struct long_waits *waits)
{
	fprintf(out, "%-26s", "whole machine, waits over:");
	for (unsigned int i = 0; i < NR_THRESHOLDS; i++)
		fprintf(out, " %9s", thresholds[i].text);
	fputc('\n', out);
	print_long_waits_of(out, "for locks", waits, CLASS_LOCK);
	print_long_waits_of(out, "for grace periods", waits, CLASS_GRACE);
}

/* Prints the totals of all the lines and the sources of events, for the text format. */
void print_summary(FILE *out, const struct report *report)
{
	const struct lockcon_counts *locks = &report->sums[CLASS_LOCK];
	const struct lockcon_counts *grace = &report->sums[CLASS_GRACE];
	const struct lockcon_counts *blocked = &report->sums[CLASS_BLOCKED];

	if (report->query->rows == ROW_NOW) {
		if (!report->hangs)
			fputs("nothing is waiting\n", out);
		if (report->nr_untimed)
			fprintf(out, "\nuntracked waiters: %llu; %s\n",
				report->nr_untimed,
				"they began before lockcon was counting, or found no free slot");
		return;
	}

	if (locks->contended || LOCK_TYPES & ~report->unmeasured) {
		fprintf(out, "waits for locks: %llu", locks->contended);
		print_duration(out, " in ", locks->wait_total, "");
		print_duration(out, ", ", locks->wait_spin, " spinning");
		print_duration(out, " and ", locks->wait_total - locks->wait_spin, " asleep\n");
	}
	print_blame(out, report->states);
	if (grace->contended) {
		fprintf(out, "waits for grace periods: %llu", grace->contended);
		print_duration(out, " in ", grace->wait_total, "\n");
	}
	if (blocked->contended) {
		fprintf(out, "blocked waits: %llu", blocked->contended);
		print_duration(out, " in ", blocked->wait_total, "\n");
	}
	if (report->long_waits && report->long_waits->measured)
		print_long_waits(out, report->long_waits);

	fputs("sources:", out);
	for_each_source(source, report->status.sources)
		fprintf(out, " %s", source_name(source).text);
	fputc('\n', out);
}
