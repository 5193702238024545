// SPDX-License-Identifier: GPL-2.0
/* The text of a tree of chains. */
#include <string.h>

#include "print/print.h"
#include "print/steps.h"
#include "print/words.h"

/* Without -v, the function in which a root was running is shown from this share on. */
#define TELLING_PERCENT	10

static void print_percent(FILE *out, const char *before, __u64 part, __u64 whole, const char *after)
{
	if (percent_of(part, whole))
		fprintf(out, "%s%llu%%%s", before, percent_of(part, whole), after);
}

static void print_memory_work(FILE *out, const struct cause *cause)
{
	if (cause->step.kind == LINK_MEMORY)
		return;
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

static void print_wait(FILE *out, const struct cause *wait, bool is_first)
{
	if (is_first) {
		fputs("waited for ", out);
		print_awaited(out, &wait->step);
		print_function_of(out, &wait->step);
	} else {
		print_inner_wait(out, &wait->step);
	}
	print_memory_work(out, wait);
	if (wait->step.flags & LINK_CUT)
		fputs(" (and more such waits)", out);
}

/* One link, which comes after @parent, or is the first of its chain. */
void print_cause(FILE *out, const struct cause *cause, const struct cause *parent, bool is_first)
{
	if (is_root(cause->step.kind)) {
		print_root(out, &cause->step, &parent->step, false);
		print_memory_work(out, cause);
	} else if (cause->step.kind == LINK_WAIT) {
		print_wait(out, cause, is_first);
	} else {
		print_party_step(out, &cause->step);
		print_function_of(out, &cause->step);
	}
}

/*
 * Prints the causes of @parent, each on a line with its share of the whole stall, @total. If
 * @is_brief, only the largest is followed, and a root is left to the heading if it says no more.
 */
static void print_below(FILE *out, const struct cause *parent, __u64 total, int depth,
			bool is_brief)
{
	for (size_t i = 0; i < (is_brief ? !!parent->nr_causes : parent->nr_causes); i++) {
		const struct cause *cause = &parent->causes[i];

		if (is_brief && is_root(cause->step.kind) &&
		    percent_of(cause->functions->time, cause->time) < TELLING_PERCENT)
			return;
		fprintf(out, TOPIC "%3llu%% %*s", depth || i ? "" : "why",
			percent_of(cause->time, total), 2 * depth, "");
		fputs(is_root(cause->step.kind) ? "root: " : "", out);
		print_cause(out, cause, parent, !depth);
		print_functions(out, cause, TOPIC_WIDTH + strlen("100% root: ") + 2 * depth);
		fputc('\n', out);
		print_below(out, cause, total, depth + 1, is_brief);
	}
}

void print_causes(FILE *out, const struct cause *top, bool is_brief)
{
	print_below(out, top, top->time, 0, is_brief);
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

/* The root with the most time under @top. */
void print_chief_root(FILE *out, const struct cause *top)
{
	struct chief_root chief = chief_root_of(top);
	struct step root;

	if (!chief.root)
		return;
	root = chief.root->step;
	if (chief.guess && root.kind != LINK_UNKNOWN)
		root.flags |= LINK_GUESS;
	print_root(out, &root, &chief.before->step, false);
	print_memory_work(out, chief.root);
}
