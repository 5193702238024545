// SPDX-License-Identifier: GPL-2.0
/* What the lines of a report leave out, in the same words for every format. */
#include <sys/param.h>

#include "print/details.h"
#include "print/print.h"
#include "print/words.h"
#include "util/array.h"
#include "util/clock.h"

/*
 * Half of the module's task slots. They form a hash table, so inserts can fail before it is
 * full.
 */
#define MANY_IN_FLIGHT 4096
/* On a busy machine, every run ends with some waits in flight. A longer one may be a hang. */
#define ROUTINE_WAIT_NS NS_PER_SECOND

static void print_waiting(FILE *out, const struct line *line, unsigned int dimensions)
{
	const struct lockcon_counts *waits = &line->figures.waits;

	fprintf(out, "still waiting: %llu for ", waits->contended);
	print_duration(out, waits->contended > 1 ? "up to " : "", waits->wait_max, "");

	for_each_dimension(dimension, dimensions) {
		const struct label *label = &line->labels[dimension];
		char *text = label_text(label, dimension);

		if (dimension == BY_LOCK && !label->number)
			fprintf(out, ", %s", text);
		else
			fprintf(out, dimension == BY_CALLER ? ", %s in %s" :
				     dimension == BY_TASK ? ", pid %s %s" :
				     dimension == BY_CGROUP ? ", cgroup %s%s" : ", %s %s",
				label_lead(label, dimension).text, text);
		free(text);
		if (dimension == BY_LOCK)
			print_objects(out, " of ", line);
	}
	fputc('\n', out);
}

/* Whether a loss for @reason leaves every figure of @report as it would have been. */
static bool is_routine(enum lockcon_loss reason, const struct report *report)
{
	switch (reason) {
	case LOCKCON_LOSS_RECURSION:	/* lockcon's own work caused the event */
	case LOCKCON_LOSS_SAMPLE:	/* it was perf's */
	case LOCKCON_LOSS_NO_BEGIN:	/* it is older than the run, or has another loss too */
		return true;
	case LOCKCON_LOSS_HOLD:
		return report->query->rows != ROW_HOLDS;
	case LOCKCON_LOSS_JOURNAL:
		return !takes_samples(report->about.flags);
	default:
		return false;
	}
}

static void print_losses(FILE *out, const struct report *report, bool quiet)
{
	const char *title = "events lost on the whole machine:", *end = "";
	const struct lockcon_status *status = &report->status;

	for (size_t i = 0; i < ARRAY_SIZE(status->losses); i++) {
		if (!status->losses[i] || (quiet && is_routine(i, report)))
			continue;
		fprintf(out, "%s %s=%llu", title, loss_name(i).text, status->losses[i]);
		title = "";
		end = "\n";
	}
	fputs(end, out);
}

void print_missing_paths(FILE *out, size_t nr)
{
	if (nr)
		fprintf(out, "paths missing because " NO_ANSWER ": %zu\n", nr);
}

void print_unanswered_stacks(FILE *out, const struct about *about)
{
	if (about->user_stacks_unanswered)
		fprintf(out, "user stacks missing because " NO_ANSWER ": %llu\n",
			about->user_stacks_unanswered);
}

/*
 * Warns of waits that the module had no task slot for. Those that began before the run are
 * not counted as losses, so many waits in flight are a reason to warn too.
 */
void print_slotless(FILE *out, const struct lockcon_status *status, __u64 nr_in_flight)
{
	if (status->losses[LOCKCON_LOSS_NO_SLOT])
		fputs("some waits are in no row: more tasks waited at once than had slots\n", out);
	if (nr_in_flight >= MANY_IN_FLIGHT)
		fputs("more tasks may be waiting than have slots; 'lockstat waiting' lists all\n",
		      out);
}

/* Says which items of the filter match nothing. Unless @quiet, also if only their sum does. */
void print_unmatched(FILE *out, const struct report *report, bool quiet)
{
	for (const struct unmatched *item = report->unmatched; item; item = item->next) {
		fprintf(out, "-%c", item->option);
		print_name(out, " '", item->word);
		fputs(item->only_blocked ? "' matches only blocked waits; add --blocked" :
					   "' matches no recorded wait", out);
		for (size_t i = 0; item->nearest[i]; i++)
			print_name(out, i ? ", " : "; nearest: ", item->nearest[i]);
		fputc('\n', out);
	}
	if (report->filtered_out && !report->unmatched && !quiet)
		fputs("no recorded wait passes the filters\n", out);
}

static void print_missing_user_stacks(FILE *out, const struct report *report, bool quiet)
{
	const struct query *query = report->query;
	bool by_stack = query->by_user_stack[WAITER] || query->by_user_stack[HOLDER];

	if (by_stack && !(report->about.flags & LOCKCON_RECORD_EVERY_USER_STACK) && !quiet)
		fputs("only some long waits have user stacks; record with --user-stacks for all\n",
		      out);
	if (report->about.user_stacks_lost && (by_stack || query->calls))
		fprintf(out, "user stacks that were not copied or unwound in time: %llu\n",
			report->about.user_stacks_lost);
	if (by_stack || query->calls)
		print_unanswered_stacks(out, &report->about);
	if (report->about.user_stacks_scaled && (by_stack || query->calls))
		fputs("the figures of user stacks are estimates, scaled up from a random sample\n",
		      out);
}

static void print_gaps(FILE *out, const struct report *report)
{
	const struct about *about = &report->about;
	__u64 duration = report->status.duration;

	if (!about->gap_time)
		return;
	fprintf(out, "lockstat could not keep up, and saw %s in only %llu%% of the run\n",
		about->flags & LOCKCON_RECORD_STALLS ? "holders and blocked waits" : "holders",
		scaled(duration - MIN(about->gap_time, duration), 100, duration));
	if (about->holders_scaled)
		print_duration(out, "the holders of ", about->holders_scaled,
			       " of waits are estimates, scaled up from that sample\n");
}

static void print_sampling(FILE *out, const struct report *report, bool quiet)
{
	const struct about *about = &report->about;
	bool exact = about->flags & LOCKCON_RECORD_HOLDERS;

	if (!uses_samples(report))
		return;
	if (!quiet && !report->query->until)
		fprintf(out, "estimates from %llu sampled instants: %s\n", about->nr_instants,
			report->window.source ? "all but the lengths of long waits" :
			!wants_blocked(&report->query->filter) ?
				(exact ? "what the holders were doing" :
					 "the holders, and what they were doing") :
			about->flags & LOCKCON_RECORD_BY_LOCK ?
				"waiters, holders, shares, tasks' time and short blocked waits" :
			exact ? "shares, the tasks' time and short blocked waits" :
				"holders, shares, the tasks' time and short blocked waits");
	if (about->coarse_time)
		print_duration(out, "lockstat fell behind, so the samples of ", about->coarse_time,
			       " of the run are coarser\n");
	if (about->lost_time)
		print_duration(out, "waits of ", about->lost_time,
			       " in all found no room for their samples, and have no chains\n");
}

static void print_window(FILE *out, const struct window *window)
{
	if (window->source == STALLS)
		fprintf(out, "the folder has no history, so this is the sum of its %zu stalls\n",
			window->nr_stalls);
	for (size_t i = 0; i < MIN(window->nr_gaps, MAX_GAPS); i++)
		fprintf(out, "gap: no history from %s to %s\n", date_of(window->gaps[i].from).text,
			date_of(window->gaps[i].until).text);
	if (window->nr_gaps > MAX_GAPS || (window->missing && !window->nr_gaps))
		print_duration(out, "gaps: the history lacks ", window->missing, " in all\n");
}

static void print_left_out(FILE *out, const struct report *report)
{
	__u64 shown = report->in_flight.wait_total;

	for (enum wait_class class = 0; class < NR_CLASSES; class++)
		shown += report->sums[class].wait_total;
	if (report->blocked_left_out > shown)
		print_duration(out, "most of the wait time is left out: ", report->blocked_left_out,
			       " in blocked waits, such as for I/O; add --blocked, or use explain\n");
}

/* If @quiet, leaves out the notes that a run without any trouble may have. */
void print_footer(FILE *out, const struct report *report, bool quiet)
{
	for (size_t i = 0; i < report->waiting.nr && !report->query->in_flight; i++) {
		const struct line *line = &report->waiting.lines[i];

		if (!quiet || line->figures.waits.wait_max > ROUTINE_WAIT_NS)
			print_waiting(out, line, report->waiting.dimensions);
	}
	if (report->about.flags & LOCKCON_RECORD_WATCH && !quiet && !report->window.source)
		fprintf(out, "from catch: only the long waits of one stall%s\n",
			report->about.has_samples ? ", and samples of the short waits around it" :
						    ", with chains of one moment");
	/* explain has this in place of its verdict. */
	if (report->about.watched_none && !report->query->in_flight)
		fputs(WATCHED_NONE "\n", out);
	if (!quiet)
		print_left_out(out, report);
	print_unmatched(out, report, quiet);
	print_missing_paths(out, report->nr_unanswered_paths);
	if (report->nr_overflowed)
		fprintf(out, "%s that found the table full: %llu; raise -M to name them\n",
			report->query->rows == ROW_HOLDS ? "waits and holds" : "waits",
			report->nr_overflowed);
	if (report->query->rows == ROW_WORST && report->about.worst_floor &&
	    report->main.nr < report->query->max_lines)
		print_duration(out, "there were too many worst waits to keep those under ",
			       report->about.worst_floor, "\n");
	if (report->about.links_lost && report->query->in_flight)
		fprintf(out,
			"some roots are not known: chains have room for %d links; record less\n",
			MAX_LINKS);
	if (report->about.nr_foreign)
		fprintf(out, "rows of an unknown sort left out: %llu; upgrade lockstat\n",
			report->about.nr_foreign);
	if (report->nr_untimed_left_out)
		fprintf(out, "waiters left out, since -L and -Y need to know their lock: %llu\n",
			report->nr_untimed_left_out);
	print_missing_user_stacks(out, report, quiet);
	print_gaps(out, report);
	print_window(out, &report->window);
	print_sampling(out, report, quiet);
	print_slotless(out, &report->status, report->nr_in_flight);
	print_losses(out, report, quiet);
	for_each_source(source, quiet ? 0 : report->status.unavailable)
		fprintf(out, "source unavailable: %s; %s is not seen on this kernel\n",
			source_name(source).text, missed_without(source));
}
