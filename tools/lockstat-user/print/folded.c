// SPDX-License-Identifier: GPL-2.0
/* Stacks for flame graphs: the frames from the outermost in, and then nanoseconds. */
#include <string.h>

#include "print/details.h"
#include "print/escape.h"
#include "print/print.h"

/* Bytes to escape: a folded line's separators, and SVG markup, which not every tool escapes. */
#define SPECIAL			"; <>&"
/* The names of C++ and Rust need the rest, and the count is what follows a line's last space. */
#define SPECIAL_IN_FUNCTION	";"

static void print_escaped(FILE *out, const char *name, const char *special, bool *first)
{
	char *text = escaped(name, special);

	fprintf(out, "%s%s", *first ? "" : ";", text);
	*first = false;
	free(text);
}

static void print_frame(FILE *out, const char *name, bool *first)
{
	print_escaped(out, name, SPECIAL, first);
}

/* All the calls in one function share a frame. The offset of a lock is part of its name. */
static void print_function(FILE *out, const char *name, bool *first)
{
	char *function = must(strndup(name, (strstr(name, "+0x") ?: strchr(name, '\0')) - name));

	print_frame(out, function, first);
	free(function);
}

/* Prints the frames of @stack that come after @frame, from the outermost in. */
static void print_user_frames_after(FILE *out, const struct user_stack *stack,
				    struct user_frame frame, bool *first)
{
	char *name;

	if (!user_frame_next(stack, &frame))
		return;
	print_user_frames_after(out, stack, frame, first);
	name = user_frame_name(&frame);
	print_escaped(out, name, *frame.function ? SPECIAL_IN_FUNCTION : SPECIAL, first);
	free(name);
}

/* The call is a frame between the user's and the kernel's. */
static void print_user_side(FILE *out, const struct line *line, enum party party, bool *first)
{
	char *call = calls_text(line, party);

	print_user_frames_after(out, line->details.user_stacks[party], (struct user_frame){},
				first);
	for (char *space = call; (space = strchr(space, ' '));)
		*space = '_';
	if (*call)
		print_frame(out, call, first);
	free(call);
}

static void print_line(FILE *out, const struct line *line, const struct query *query)
{
	enum party party = query->max_stack[HOLDER] ? HOLDER : WAITER;
	const struct label *labels = line->labels + party * HOLDER_SHIFT;
	unsigned int dimensions = dimensions_of(query, party);
	char *const *frames = line->frames[party];
	bool first = true;
	size_t nr = 0;

	if (dimensions & DIMENSION(CGROUP))
		print_frame(out, labels[BY_CGROUP].name, &first);
	if (dimensions & DIMENSION(TASK))
		print_frame(out, labels[BY_TASK].name, &first);
	if (query->by_user_stack[party])
		print_user_side(out, line, party, &first);

	while (frames[nr])
		nr++;
	if (!nr)
		print_function(out, dimensions & DIMENSION(CALLER) ? labels[BY_CALLER].name :
								      UNKNOWN_FRAME, &first);
	while (nr--)
		print_function(out, frames[nr], &first);

	if (query->dimensions & DIMENSION(LOCK))
		print_frame(out, line->labels[BY_LOCK].name, &first);
	else if (dimensions & DIMENSION(CALLER))
		print_frame(out, label_lead(&labels[BY_CALLER], BY_CALLER).text, &first);
	fprintf(out, " %llu\n", line->figures.waits.wait_total);
}

void print_folded(FILE *out, const struct report *report, const struct layout *layout)
{
	(void)layout;
	for (size_t i = 0; i < report->main.nr; i++)
		print_line(out, &report->main.lines[i], report->query);
}
