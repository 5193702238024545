// SPDX-License-Identifier: GPL-2.0
#include "model/own_frames.h"
#include "print/details.h"
#include "print/escape.h"
#include "print/words.h"

#define CALLED_FROM	" < "

/* Replaces *@text by itself and then @more, which is freed. */
static void extend(char **text, const char *between, char *more)
{
	char *old = *text;

	*text = formatted("%s%s%s", old, *old ? between : "", more);
	free(old);
	free(more);
}

/* Whether one object has all of @line's time, once that is rounded. */
bool has_one_object(const struct line *line)
{
	__u64 total = line->figures.waits.wait_total;

	return line->details.objects->object &&
	       (!total || percent_of(line->details.objects->time, total) >= 100);
}

/* The one object of @line, or its chief ones with their shares; empty if it has none. */
static char *objects_text(const struct line *line)
{
	char *text = formatted("%s", "");

	for (size_t i = 0; i < MAX_OBJECTS && line->details.objects[i].object; i++) {
		__u64 percent = percent_of(line->details.objects[i].time,
					   line->figures.waits.wait_total);
		char *name;

		if (i && (!percent || has_one_object(line)))
			break;
		name = object_text(line->details.objects[i].object);
		extend(&text, ", ", escaped(name, ""));
		if (!has_one_object(line))
			extend(&text, " ", formatted("%llu%%", percent));
		free(name);
	}
	return text;
}

/* As in "write()" or "page fault". */
char *call_text(const char *call)
{
	char *name = escaped(call, ""), *text = formatted(strchr(name, ' ') ? "%s" : "%s()", name);

	free(name);
	return text;
}

/* As in "write() or pwrite64()"; empty if no call is known. */
char *calls_text(const struct line *line, enum party party)
{
	char *text = formatted("%s", "");

	for (size_t i = 0; i < MAX_CALLS && line->details.calls[party][i]; i++)
		extend(&text, " or ", call_text(line->details.calls[party][i]));
	return text;
}

static void print_unless_empty(FILE *out, const char *before, char *text)
{
	if (*text)
		fprintf(out, "%s%s", before, text);
	free(text);
}

void print_objects(FILE *out, const char *before, const struct line *line)
{
	print_unless_empty(out, before, objects_text(line));
}

void print_calls(FILE *out, const char *before, const struct line *line, enum party party)
{
	print_unless_empty(out, before, calls_text(line, party));
}

static char *frame_text(const struct user_frame *frame)
{
	char *name = user_frame_text(frame), *text = escaped(name, "");

	free(name);
	return text;
}

/* One frame to a line. */
void print_user_frames(FILE *out, const char *indent, const struct user_stack *stack)
{
	for_each_user_frame(frame, stack) {
		print_unless_empty(out, indent, frame_text(&frame));
		fputc('\n', out);
	}
}

/*
 * Continues a line that starts with @lead with the program's own innermost frames in @stack, and
 * ends that line. Further lines start at @indent. Does nothing if @stack is NULL.
 */
void print_user_callers(FILE *out, const char *lead, size_t indent, const struct user_stack *stack,
			const struct layout *layout)
{
	struct user_frame frames[LOCKCON_MAX_STACK];
	size_t nr = own_frames(stack, frames, layout->max_stack), used = strlen(lead);

	for (size_t i = 0; i < nr; i++) {
		char *text = frame_text(&frames[i]);

		if (i &&
		    used + strlen(CALLED_FROM) + strlen(text) > (layout->width ?: DEFAULT_WIDTH))
			used = fprintf(out, "\n%*s", (int)indent, "") - 1;
		fprintf(out, "%s%s", i ? CALLED_FROM : lead, text);
		used += strlen(text) + (i ? strlen(CALLED_FROM) : 0);
		free(text);
	}
	fputs(nr ? "\n" : "", out);
}

/* The stacks of @step, if it has any. */
void print_stacks(FILE *out, const struct step *step, int indent, const struct layout *layout)
{
	char *lead = formatted("%*s", indent, "");

	print_frames(out, lead, step->frames);
	extend(&lead, "", formatted("from "));
	print_user_callers(out, lead, indent + 2, step->user_stack, layout);
	free(lead);
}
