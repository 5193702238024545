// SPDX-License-Identifier: GPL-2.0
/* A few lines for each stall that say who waited, who held the lock, and why. */
#include <string.h>

#include "print/details.h"
#include "print/print.h"
#include "print/words.h"

/* The stack of a task with less of the time than this would distract. */
#define LEAST_USER_PERCENT 10

/* What to call the tasks that ended the waits of @line. */
static const struct ending {
	const char *topic;
	const char *worst;
} *ended_by(const struct line *line)
{
	static const struct ending holders = { "holders", " behind " };
	static const struct ending wakers = { "wakers", ", woken by " };
	/* Any task may release a semaphore, and nothing records which task took it. */
	static const struct ending releasers = { "up() by", ", released by " };

	if (line->class == CLASS_BLOCKED && line->kind != BLOCKED_RTNL_RETRY &&
	    line->kind != BLOCKED_UNTRACKED)
		return &wakers;
	return line->kind == LOCKCON_KIND_SEMAPHORE ? &releasers : &holders;
}

static void print_task(FILE *out, const char *before, const struct label *label)
{
	print_name(out, before, label->name);
	if (label->number > 0)
		fprintf(out, " (%lld)", label->number);
}

/* As in "writer in vfs_write+0x10 during write()". The caller frees the text. */
static char *who(const struct line *line, enum party party)
{
	const struct label *labels = line->labels + party * HOLDER_SHIFT;
	char *function = label_text(&labels[BY_CALLER], BY_CALLER), *text;
	size_t size;
	FILE *out = must(open_memstream(&text, &size));

	print_task(out, "", &labels[BY_TASK]);
	if (strcmp(labels[BY_TASK].name, function) && strcmp(function, UNKNOWN_FRAME))
		fprintf(out, " in %s", function);
	print_calls(out, " during ", line, party);
	fclose(out);
	free(function);
	return text;
}

/* The user's functions of the first line of @table that has any, after that task's name. */
static void print_user_side(FILE *out, const struct table *table, enum party party, __u64 total,
			    const struct layout *layout)
{
	for (const struct line *line = table->lines; line < table->lines + table->nr; line++) {
		char *task, *lead;

		if (percent_of(line->figures.waits.wait_total, total) < LEAST_USER_PERCENT)
			return;
		if (!line->details.user_stacks[party])
			continue;
		task = label_text(&line->labels[BY_TASK + party * HOLDER_SHIFT], BY_TASK);
		lead = formatted(TOPIC "  %s: ", "", task);
		print_user_callers(out, lead, TOPIC_WIDTH + 3, line->details.user_stacks[party],
				   layout);
		free(lead);
		free(task);
		return;
	}
}

/* Fills at most @nr_lines lines. */
static void print_top(FILE *out, const char *topic, const struct table *table, enum party party,
		      __u64 total, const struct layout *layout, size_t nr_lines)
{
	size_t used = 0, width = layout->width ?: DEFAULT_WIDTH;

	for (const struct line *line = table->lines; line < table->lines + table->nr; line++) {
		__u64 percent = percent_of(line->figures.waits.wait_total, total);
		char *name, *item;

		if (used && !percent)
			break;
		name = who(line, party);
		item = formatted("%s %llu%%", name, percent);
		if (used && used + strlen(", ") + strlen(item) <= width) {
			used += fprintf(out, ", %s", item);
		} else if (nr_lines) {
			fputs(used ? "\n" : "", out);
			used = fprintf(out, TOPIC "%s", used ? "" : topic, item);
			nr_lines--;
		} else {
			used = width;
		}
		free(item);
		free(name);
	}
	fputs(used ? "\n" : "", out);
	print_user_side(out, table, party, total, layout);
}

static void print_worst(FILE *out, const struct line *lock, const struct table *worst)
{
	fprintf(out, TOPIC, "worst");
	print_duration(out, "", lock->figures.waits.wait_max, "");
	if (!worst->nr ||
	    worst->lines->figures.waits.wait_total < lock->figures.waits.wait_max) {
		fputs(lock->figures.in_flight ? " so far" : "", out);
	} else {
		fputs(" from ", out);
		print_time_of_day(out, worst->lines->figures.began);
		print_task(out, ": ", &worst->lines->labels[BY_TASK]);
		if (lock->class != CLASS_GRACE)
			print_task(out, ended_by(lock)->worst,
				   &worst->lines->labels[BY_HOLDER_TASK]);
	}
	fputc('\n', out);
}

/* Explains line @i of @report. Its waiters, and its holders, may each take @nr_lines. */
void print_explanation(FILE *out, const struct report *report, size_t i,
		       const struct explanation *explanation, const struct layout *layout,
		       size_t nr_lines)
{
	const struct line *line = &report->main.lines[i];
	const struct lockcon_counts *waits = &line->figures.waits;
	const struct report *holders = &explanation->reports[ASPECT_HOLDERS];
	const struct label *lock = &line->labels[BY_LOCK];
	char *name = label_text(lock, BY_LOCK);
	size_t width = layout->width ?: DEFAULT_WIDTH;
	__u64 spin = percent_of(waits->wait_spin, waits->wait_total);

	fprintf(out, "%s%zu. %s%s", bold(layout), i + 1, name, plain(layout));
	if (line->lock)
		fprintf(out, " at %llx", line->lock);
	fprintf(out, ": %llu%% of %s time\n", percent_of(waits->wait_total, active_time(report)),
		report->budget.nr_tasks ? "active" : "wait");
	free(name);

	if (line->details.objects->object) {
		fprintf(out, TOPIC, has_one_object(line) ? "object" : "objects");
		print_objects(out, "", line);
		fputc('\n', out);
	}
	fprintf(out, TOPIC "%llu", "waits", waits->contended);
	print_duration(out, " in ", waits->wait_total, "");
	if (line->figures.in_flight)
		fprintf(out, ", %llu not ended", line->figures.in_flight);
	fprintf(out, "; %.2f waiting on average; %llu%% spinning, %llu%% asleep\n",
		average_waiting(report, line), spin, 100 - spin);
	print_top(out, "waiters", &explanation->reports[ASPECT_WAITERS].main, WAITER,
		  waits->wait_total, layout, nr_lines);
	if (line->class != CLASS_GRACE)
		print_top(out, ended_by(line)->topic, &holders->main, HOLDER, waits->wait_total,
			  layout, nr_lines);
	if (sum_of(holders->states, NR_STATES)) {
		fprintf(out, TOPIC, "doing");
		print_first_states(out, holders->states, width - TOPIC_WIDTH);
		fputc('\n', out);
	}
	print_worst(out, line, &explanation->reports[ASPECT_WORST].main);
	print_causes(out, &explanation->causes, false);
	print_remedy(out, explanation->remedy, layout);
}

void print_explanations_text(FILE *out, const struct profile *profile, const struct query *by_lock,
			     const struct stalls *stalls, const struct layout *layout)
{
	struct explanation *all = explain_lines(profile, &stalls->query, stalls->report.main.lines,
						stalls->nr_shown, EXPLAINED_PARTIES);

	/* Only JSON has the whole table by lock. */
	(void)by_lock;
	fputs(bold(layout), out);
	print_verdict(out, stalls, layout);
	fprintf(out, "%s\n", plain(layout));
	print_about(out, &stalls->report);
	print_budget(out, stalls);
	print_findings(out, stalls, layout);
	for (size_t i = 0; i < stalls->nr_shown; i++) {
		fputc('\n', out);
		print_explanation(out, &stalls->report, i, &all[i], layout, 2);
	}
	explanations_free(all, stalls->nr_shown);
}
