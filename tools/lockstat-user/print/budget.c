// SPDX-License-Identifier: GPL-2.0
/* The text of a budget: one line, or a table. */
#include <string.h>
#include <sys/param.h>

#include "print/duration.h"
#include "print/print.h"
#include "print/words.h"
#include "util/clock.h"

/* /proc/stat counts in ticks of 10 ms. */
#define LEAST_MACHINE_NS	(100 * NS_PER_MS)
#define NOTABLE_PERCENT		10

#define WORDS(id, name, words) words,

static const char *const words[] = { BUDGET_LINES(WORDS) };

/* The scheduler takes that time for the running task's, and so do the samples. */
static void print_machine(FILE *out, const struct budget *budget, __u64 least_percent)
{
	__u64 stolen = percent_of(budget->stolen, budget->busy);
	__u64 interrupts = percent_of(budget->interrupts, budget->busy);

	if (stolen >= least_percent && budget->stolen >= LEAST_MACHINE_NS)
		fprintf(out,
			"The hypervisor stole %llu%% of the CPUs' busy time, which counts as running.\n",
			stolen);
	if (interrupts >= least_percent && budget->interrupts >= LEAST_MACHINE_NS)
		fprintf(out,
			"Interrupts took %llu%% of the CPUs' busy time, which counts as running.\n",
			interrupts);
}

static void print_table(FILE *out, const struct stalls *stalls)
{
	const struct budget *budget = &stalls->report.budget;
	__u64 spin = MIN(stalls->waits.wait_spin, budget->lines[BUDGET_RUNNING]);
	__u64 active = sum_of(budget->lines, BUDGET_ASLEEP);

	if (stalls->report.window.source)
		fputs("\nThe tasks' time, and its share of their active time:\n", out);
	else
		fprintf(out,
			"\nThe time of %llu watched task%s, and its share of their active time:\n",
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

static void print_line(FILE *out, const struct stalls *stalls)
{
	const struct budget *budget = &stalls->report.budget;
	__u64 active = sum_of(budget->lines, BUDGET_ASLEEP), likely = 0;
	const char *comma = "";

	for_each_finding(finding, stalls->findings) {
		for_each_in_hash(victim, finding->victims)
			likely += victim->likely;
	}
	if (stalls->report.window.source)
		fputs("The tasks were ", out);
	else
		fprintf(out, "%llu task%s ", budget->nr_tasks,
			budget->nr_tasks == 1 ? " was" : "s were");
	print_duration(out, "active for ", active + likely, ":");
	for (enum budget_line line = 0; line <= BUDGET_ASLEEP; line++) {
		__u64 percent = percent_of(line == BUDGET_ASLEEP ? likely : budget->lines[line],
					   active + likely);

		if (!percent)
			continue;
		fprintf(out, "%s %s %llu%%", comma,
			line == BUDGET_ASLEEP ? "likely held up" : words[line], percent);
		comma = ",";
	}
	fputs(*comma ? "\n" : " idle\n", out);
}

void print_budget(FILE *out, const struct stalls *stalls)
{
	if (!stalls->report.budget.nr_tasks)
		return;
	(stalls->is_listed ? print_table : print_line)(out, stalls);
	print_machine(out, &stalls->report.budget, stalls->is_listed ? 1 : NOTABLE_PERCENT);
}
