// SPDX-License-Identifier: GPL-2.0
/* What the lines of a report leave out, in the same words for every format. */
#include <limits.h>

#include "print/duration.h"
#include "print/print.h"
#include "util/array.h"

#define for_each_source(source, set)						\
	for (unsigned int source = 0; source < sizeof(set) * CHAR_BIT; source++)	\
		if ((set) & 1U << source)

static void print_duration(FILE *out, const char *before, __u64 nanoseconds, const char *after)
{
	struct duration duration = duration_of(nanoseconds);

	fprintf(out, "%s%s %s%s", before, duration.number, duration.unit, after);
}

/* For people: the sums of all the lines, and what fed them. */
void print_summary(FILE *out, const struct report *report)
{
	const struct lockcon_counts *locks = &report->locks, *grace = &report->grace;

	fprintf(out, "waits for locks: %llu", locks->contended);
	print_duration(out, " in ", locks->wait_total, "");
	print_duration(out, ", ", locks->wait_spin, " spinning");
	print_duration(out, " and ", locks->wait_total - locks->wait_spin, " asleep\n");
	if (grace->contended) {
		fprintf(out, "waits for grace periods: %llu", grace->contended);
		print_duration(out, " in ", grace->wait_total, "\n");
	}

	fputs("sources:", out);
	for_each_source(source, report->status.sources)
		fprintf(out, " %s", source_name(source).text);
	fputc('\n', out);
}

static void print_waiting(FILE *out, const struct line *line, unsigned int dimensions)
{
	fprintf(out, "still waiting: %llu for %s", line->counts.contended,
		line->counts.contended > 1 ? "up to " : "");
	print_duration(out, "", line->counts.wait_max, "");

	for_each_dimension(dimension, dimensions) {
		const struct label *label = &line->labels[dimension];
		char *text = label_text(label);

		fprintf(out, dimension == BY_CALLER ? ", %s in %s" :
			     dimension == BY_TASK ? ", pid %s %s" : ", %s %s",
			label->lead.text, text);
		free(text);
	}
	fputc('\n', out);
}

static void print_losses(FILE *out, const struct lockcon_status *status)
{
	const char *title = "events lost on the whole machine:", *end = "";

	for (size_t i = 0; i < ARRAY_SIZE(status->losses); i++) {
		if (!status->losses[i])
			continue;
		fprintf(out, "%s %s=%llu", title, loss_name(i).text, status->losses[i]);
		title = "";
		end = "\n";
	}
	fputs(end, out);
}

static const char *missed_without(unsigned int source)
{
	static const char *const missed[] = {
		[LOCKCON_SOURCE_SPINLOCK] = "a spinlock's first waiter",
		[LOCKCON_SOURCE_RWLOCK] = "an rwlock's reader in an interrupt",
		[LOCKCON_SOURCE_RWSEM] = "an rwsem writer's spinning",
		[LOCKCON_SOURCE_PCPU_SEM] = "a percpu-rwsem writer's wait for readers",
		[LOCKCON_SOURCE_RCU] = "a wait for a grace period",
	};

	return source < ARRAY_SIZE(missed) && missed[source] ? missed[source] : "what it reports";
}

void print_footer(FILE *out, const struct report *report)
{
	for (size_t i = 0; i < report->waiting.nr; i++)
		print_waiting(out, &report->waiting.lines[i], report->dimensions);
	if (report->unmatched_lock)
		fprintf(out, "nothing waited for a lock called '%s'; -l lists the names\n",
			report->unmatched_lock);
	if (report->nr_overflowed)
		fprintf(out, "waits that found the table full: %llu; raise -M to name them\n",
			report->nr_overflowed);
	if (report->nr_foreign)
		fprintf(out, "rows of an unknown sort left out: %llu; upgrade lockstat\n",
			report->nr_foreign);
	print_losses(out, &report->status);
	for_each_source(source, report->status.unavailable)
		fprintf(out, "source unavailable: %s; %s is not seen on this kernel\n",
			source_name(source).text, missed_without(source));
}
