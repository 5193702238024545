// SPDX-License-Identifier: GPL-2.0
/* The text of explain that comes from chains: the verdict, the budget, and why each stall was. */
#include <string.h>
#include <sys/param.h>

#include "model/blocked.h"
#include "print/details.h"
#include "print/duration.h"
#include "print/escape.h"
#include "print/print.h"
#include "print/steps.h"
#include "print/words.h"

static void print_percent(FILE *out, const char *before, __u64 part, __u64 whole, const char *after)
{
	if (percent_of(part, whole))
		fprintf(out, "%s%llu%%%s", before, percent_of(part, whole), after);
}

static void print_memory_work(FILE *out, const struct cause *cause)
{
	print_percent(out, ", ", cause->reclaim, cause->time, " of it in memory reclaim");
	print_percent(out, ", ", cause->compaction, cause->time, " of it in compaction");
}

static void print_functions(FILE *out, const struct cause *cause, int indent)
{
	for (size_t i = 0; i < MAX_FUNCTIONS && cause->functions[i].name; i++) {
		__u64 percent = percent_of(cause->functions[i].time, cause->time);

		if (i && !percent)
			break;
		if (!i)
			fprintf(out, "\n%*ssampled in ", indent, "");
		print_name(out, i ? ", " : "", cause->functions[i].name);
		fprintf(out, " %llu%%", percent);
	}
}

static void print_wait(FILE *out, const struct cause *wait)
{
	print_inner_wait(out, &wait->step);
	print_memory_work(out, wait);
	if (wait->step.flags & LINK_CUT)
		fputs(" (and more such waits)", out);
}

/* Prints the causes of @parent, each on a line with its share of the whole stall, @total. */
static void print_below(FILE *out, const struct cause *parent, __u64 total, int depth)
{
	for (size_t i = 0; i < parent->nr_causes; i++) {
		const struct cause *cause = &parent->causes[i];

		fprintf(out, TOPIC "%3llu%% %*s", depth || i ? "" : "why",
			percent_of(cause->time, total), 2 * depth, "");
		if (is_root(cause->step.kind)) {
			fputs("root: ", out);
			print_root(out, &cause->step, &parent->step, false);
			print_memory_work(out, cause);
			print_functions(out, cause,
					TOPIC_WIDTH + strlen("100% root: ") + 2 * depth);
		} else if (cause->step.kind == LINK_WAIT) {
			print_wait(out, cause);
		} else {
			print_party_step(out, &cause->step);
			print_function_of(out, &cause->step);
		}
		fputc('\n', out);
		print_below(out, cause, total, depth + 1);
	}
}

void print_causes(FILE *out, const struct cause *top)
{
	print_below(out, top, top->time, 0);
}

/* @remedy may be NULL. */
void print_remedy(FILE *out, const struct remedy *remedy, const struct layout *layout)
{
	char *topic = formatted(TOPIC, "remedy"), *text = remedy ? remedy_text(remedy) : NULL;

	if (text)
		print_wrapped(out, topic, text, layout->width ?: DEFAULT_WIDTH);
	free(text);
	free(topic);
}

static void print_chief_root(FILE *out, const struct cause *top)
{
	struct chief_root chief = chief_root_of(top);
	struct step root;

	if (!chief.root)
		return;
	root = chief.root->step;
	if (chief.guess && root.kind != LINK_UNKNOWN)
		root.flags |= LINK_GUESS;
	fprintf(out, "The root of %llu%% of that: ", percent_of(chief.time, top->time));
	print_root(out, &root, &chief.before->step, false);
	print_memory_work(out, chief.root);
	fputs(".\n", out);
}

static void print_waiters(FILE *out, const struct table *waiters)
{
	const char *chief = waiters->lines->labels[BY_TASK].name;
	char *name = escaped(chief, "");
	bool others = false;

	for (size_t i = 1; i < waiters->nr; i++)
		others |= strcmp(waiters->lines[i].labels[BY_TASK].name, chief) != 0;
	fprintf(out, "%s%s", name, others ? " and others" : "");
	free(name);
}

static void print_first_stall(FILE *out, const struct stalls *stalls)
{
	const struct line *line = stalls->report.main.lines;
	const struct explanation *explanation = stalls->explanations;
	bool by_function = line->class == CLASS_BLOCKED && line->kind != BLOCKED_RTNL_RETRY;
	char *name = label_text(&line->labels[BY_LOCK]);

	print_waiters(out, &explanation->reports[ASPECT_WAITERS].main);
	print_duration(out, " waited ", line->figures.waits.wait_total, " for ");
	fputs(by_function ? blocked_words(line->kind) : name, out);
	if (has_one_object(line))
		print_objects(out, " of ", line);
	if (by_function) {
		free(name);
		name = escaped(line->labels[BY_LOCK].name, "");
		fprintf(out, " in %s", name);
	}
	if (line->figures.in_flight && line->figures.waits.contended == 1)
		fputs(", and the wait has not ended", out);
	else if (line->figures.in_flight)
		fprintf(out, ", and %llu of those waits %s not ended", line->figures.in_flight,
			line->figures.in_flight == 1 ? "has" : "have");
	fputs(".\n", out);
	free(name);
	print_chief_root(out, &explanation->causes);
}

void print_verdict(FILE *out, const struct stalls *stalls)
{
	const struct lockcon_counts *waits = &stalls->waits;
	const char *which = filter_is_set(&stalls->query.filter) ? " that passes the filters" : "";

	if (stalls->matter) {
		print_first_stall(out, stalls);
		return;
	}
	if (!stalls->is_known) {
		fputs(stalls->report.about.watched_none ?
		      "No task was watched: none was in the target during the run.\n" :
		      "Not known: -L needs the paths of files, and " NO_ANSWER ".\n", out);
		return;
	}
	fprintf(out, "No kernel wait%s matters: ", which);
	if (!waits->contended) {
		fputs("there was none.\n", out);
		return;
	}
	print_duration(out, "all of them took ", waits->wait_total, "");
	print_duration(out, ", and the longest ", waits->wait_max, ".\n");
}

void print_budget(FILE *out, const struct stalls *stalls)
{
#define WORDS(id, name, words) words,
	static const char *const words[] = { BUDGET_LINES(WORDS) };
	const struct budget *budget = &stalls->report.budget;
	__u64 spin = MIN(stalls->waits.wait_spin, budget->lines[BUDGET_RUNNING]);
	__u64 active = sum_of(budget->lines, BUDGET_ASLEEP);

	if (!budget->nr_tasks)
		return;
	fprintf(out, "\nThe time of %llu watched task%s, and its share of their active time:\n",
		budget->nr_tasks, budget->nr_tasks == 1 ? "" : "s");
	for (enum budget_line line = 0; line < NR_BUDGET_LINES; line++) {
		struct duration time = duration_of(budget->lines[line]);

		if (!budget_has_line(&stalls->report, line)) {
			fprintf(out, "   %-18s %7s\n", words[line], "-");
			continue;
		}
		fprintf(out, "   %-18s %7s %s", words[line], time.number, time.unit);
		if (line != BUDGET_ASLEEP)
			fprintf(out, "%*llu%%", 7 - (int)strlen(time.unit),
				percent_of(budget->lines[line], active));
		if (line == BUDGET_RUNNING && percent_of(spin, active))
			print_duration(out, "   of which ", spin, " spinning for locks");
		fputc('\n', out);
	}
	if (budget->cpu_wait_unknown)
		fputs("   Without CONFIG_SCHED_INFO, waits for a CPU count as asleep.\n", out);
	if (budget->nr_unsure)
		fprintf(out, "   %llu short-lived tasks may be missing.\n", budget->nr_unsure);
}
