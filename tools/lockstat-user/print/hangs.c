// SPDX-License-Identifier: GPL-2.0
/* The text of waiting: each root, and under it the waits that the root holds up. */
#include "model/blocked.h"
#include "print/details.h"
#include "print/print.h"
#include "print/steps.h"
#include "print/words.h"
#include "query/hangs.h"

#define INDENT 3

/* A blocked wait's start is not timed, so its length is since the task last got a CPU. */
static void print_length(FILE *out, const struct hang *hang)
{
	const struct lockcon_counts *waits = &hang->waits;

	if (!waits->wait_max)
		return;
	fputs(waits->contended > 1 ? " up to" : "", out);
	print_duration(out, is_blocked(hang->step.type) ? " about " : " ", waits->wait_max, "");
}

static void print_wait(FILE *out, const struct hang *hang, int indent, const struct layout *layout)
{
	const struct step *wait = &hang->step;

	fprintf(out, "%*s", indent, "");
	if (hang->waits.contended > 1)
		fprintf(out, "%llu x ", hang->waits.contended);
	print_task_of(out, wait);
	fputs(hang->waits.contended > 1 ? " have waited" : " has waited", out);
	print_length(out, hang);
	fputs(" for ", out);
	print_awaited(out, wait);
	if (wait->address)
		fprintf(out, " at %llx", wait->address);
	print_function_of(out, wait);
	print_cgroup_of(out, wait);
	fputc('\n', out);

	if (hang->writer.kind || hang->holder.kind) {
		fprintf(out, "%*s(", indent + 1, "");
		if (hang->writer.kind)
			print_party_step(out, &hang->writer);
		fputs(hang->writer.kind && hang->holder.kind ? "; " : "", out);
		if (hang->holder.kind)
			print_party_step(out, &hang->holder);
		fputs(")\n", out);
	}
	print_stacks(out, wait, indent + 2 * INDENT, layout);
}

static void print_below(FILE *out, const struct hang *above, int indent,
			const struct layout *layout)
{
	for (const struct hang *hang = above->below; hang; hang = hang->next) {
		print_wait(out, hang, indent, layout);
		print_below(out, hang, indent + INDENT, layout);
	}
}

void print_hangs(FILE *out, const struct report *report, const struct layout *layout)
{
	for (const struct hang *root = report->hangs; root; root = root->next) {
		bool about_holder = root->holder.kind && root->step.kind != LINK_DEADLOCK;

		if (root != report->hangs && !layout->quiet)
			fputc('\n', out);
		fprintf(out, "%sroot: ", bold(layout));
		print_root(out, &root->step, &root->holder, true);
		if (about_holder && root->holder.function) {
			fputs(root->step.kind == LINK_EXITED ? ", which it took" : ",", out);
			print_function_of(out, &root->holder);
		}
		if (about_holder)
			print_cgroup_of(out, &root->holder);
		fprintf(out, "%s\n", plain(layout));
		if (about_holder)
			print_stacks(out, &root->holder, 2 * INDENT, layout);
		print_below(out, root, INDENT, layout);
	}
}
