// SPDX-License-Identifier: GPL-2.0
/* The text of --worst, where each wait takes several lines. */
#include <string.h>

#include "print/details.h"
#include "print/print.h"
#include "print/words.h"

#define INDENT "          "

static void print_party(FILE *out, const struct line *line, enum party party)
{
	const struct label *labels = line->labels + party * HOLDER_SHIFT;
	const __u64 *states = line->figures.states;

	fputs(party == WAITER ? "  waiter" : "  holder", out);
	print_name(out, "  ", labels[BY_TASK].name);
	if (party == WAITER || line->flags & ROW_HAS_HOLDER) {
		fprintf(out, ", pid %lld", labels[BY_TASK].number);
		print_name(out, ", cgroup ", labels[BY_CGROUP].name);
		if (strcmp(labels[BY_CALLER].name, UNKNOWN_FRAME))
			print_name(out, ", in ", labels[BY_CALLER].name);
		print_calls(out, " during ", line, party);
	}
	fputc('\n', out);

	if (party == HOLDER && sum_of(states, NR_STATES)) {
		print_duration(out, INDENT "for ", sum_of(states, NR_STATES), " of it: ");
		print_states(out, states);
		fputc('\n', out);
	}
	print_frames(out, INDENT "  ", line->frames[party]);
	if (line->details.user_stacks[party])
		fputs(INDENT "  --- user\n", out);
	print_user_frames(out, INDENT "  ", line->details.user_stacks[party]);
}

static void print_wait(FILE *out, const struct line *line)
{
	const struct label *lock = &line->labels[BY_LOCK];

	print_duration(out, "waited ", line->figures.waits.wait_total, " from ");
	print_time_of_day(out, line->figures.began);
	print_name(out, " for ", lock->name);
	if (lock->has_type)
		fprintf(out, " (%s)", type_name(lock->type).text);
	if (line->lock)
		fprintf(out, " at %llx", line->lock);
	fputs(line->figures.waits.failed ? ", in vain\n" : "\n", out);
	if (line->details.objects->object) {
		print_objects(out, "  object  ", line);
		fputc('\n', out);
	}
	print_party(out, line, WAITER);
	if (strcmp(line->labels[BY_HOLDER_TASK].name, NO_HOLDER))
		print_party(out, line, HOLDER);
}

void print_single_waits(FILE *out, const struct report *report, const struct layout *layout)
{
	for (size_t i = 0; i < report->main.nr; i++) {
		if (i && !layout->quiet)
			fputc('\n', out);
		print_wait(out, &report->main.lines[i]);
	}
}
