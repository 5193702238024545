// SPDX-License-Identifier: GPL-2.0
/* Separated fields, in the order of perf lock contention -x. */
#include "print/escape.h"
#include "print/print.h"
#include "print/words.h"

static void print_field(FILE *out, const char *name, const char *separator)
{
	char *text = escaped(name, separator);

	fputs(text, out);
	free(text);
}

static void print_header(FILE *out, const struct query *query, const struct layout *layout)
{
	const char *separator = layout->separator;

	fputs("# output: ", out);
	if (layout->intervals)
		fprintf(out, "interval%s ", separator);
	fputs(layout->columns.at[0]->heading, out);
	for (size_t i = 1; i < layout->columns.nr; i++)
		fprintf(out, "%s %s", separator, layout->columns.at[i]->heading);

	for_each_dimension(dimension, query->dimensions) {
		if (headings[dimension].lead)
			fprintf(out, "%s %s", separator, headings[dimension].lead);
		fprintf(out, "%s %s", separator, headings[dimension].name);
		if (dimension == BY_LOCK)
			fprintf(out, "%s type", separator);
	}
	if (query->max_stack[WAITER])
		fprintf(out, "%s stacktrace", separator);
	if (query->max_stack[HOLDER])
		fprintf(out, "%s owner stacktrace", separator);
	if (query->objects && query->dimensions & DIMENSION(LOCK))
		fprintf(out, "%s full name%s object", separator, separator);
	for_each_party(party) {
		const char *whose = party == HOLDER ? "owner " : "";

		if (has_calls(query, party))
			fprintf(out, "%s %scall%s %suser stacktrace", separator, whose, separator,
				whose);
	}
	fputc('\n', out);
}

static void print_stack(FILE *out, char *const *frames, const char *separator)
{
	fprintf(out, "%s ", separator);
	for (char *const *frame = frames; *frame; frame++) {
		if (frame != frames)
			fputc(':', out);
		print_field(out, *frame, separator);
	}
}

/* Two fields: the chief call, and the functions of the user stack. */
static void print_user_side(FILE *out, const struct line *line, enum party party,
			    const char *separator)
{
	char *special = formatted("%s:", separator);
	const char *colon = "";

	fprintf(out, "%s ", separator);
	print_field(out, line->details.calls[party][0] ?: "", separator);
	fprintf(out, "%s ", separator);
	for_each_user_frame(frame, line->details.user_stacks[party]) {
		char *name = user_frame_name(&frame);

		fputs(colon, out);
		print_field(out, name, special);
		colon = ":";
		free(name);
	}
	free(special);
}

/* The fields that --details adds come last, so that all the others keep their places. */
static void print_details(FILE *out, const struct line *line, const struct query *query,
			  const char *separator)
{
	if (query->objects && query->dimensions & DIMENSION(LOCK)) {
		const struct object *chief = line->details.objects->object;
		char *object = chief ? object_text(chief) : NULL;

		fprintf(out, "%s ", separator);
		print_field(out, line->details.full_name ?: "", separator);
		fprintf(out, "%s ", separator);
		print_field(out, object ?: "", separator);
		free(object);
	}
	for_each_party(party) {
		if (has_calls(query, party))
			print_user_side(out, line, party, separator);
	}
}

static void print_figure(FILE *out, enum unit unit, __u64 value)
{
	if (unit == UNIT_THOUSANDTHS)
		fprintf(out, "%llu.%03llu", value / 1000, value % 1000);
	else
		fprintf(out, unit == UNIT_CHANGE ? "%lld" : "%llu", value);
}

static void print_line(FILE *out, const struct line *line, const struct query *query,
		       const struct layout *layout)
{
	const char *separator = layout->separator;

	if (layout->intervals && query->until)
		fprintf(out, "%llu%s ", query->from, separator);
	else if (layout->intervals)
		fprintf(out, "total%s ", separator);

	for (size_t i = 0; i < layout->columns.nr; i++) {
		const struct column *column = layout->columns.at[i];

		if (i)
			fprintf(out, "%s ", separator);
		if (line_has_figure(line, column))
			print_figure(out, column->unit, column_value(column, &line->figures));
	}

	for_each_dimension(dimension, query->dimensions) {
		const struct label *label = &line->labels[dimension];

		if (headings[dimension].lead)
			fprintf(out, "%s %s", separator, label_lead(label, dimension).text);
		fprintf(out, "%s ", separator);
		print_field(out, label->name, separator);
		if (dimension == BY_LOCK)
			fprintf(out, "%s %s", separator, label_kind(label).text);
	}

	for_each_party(party) {
		if (query->max_stack[party])
			print_stack(out, line->frames[party], separator);
	}
	print_details(out, line, query, separator);
	fputc('\n', out);
}

static void print_table(FILE *out, const struct table *table, const struct query *query,
			const struct layout *layout)
{
	if (!layout->quiet && !layout->continued)
		print_header(out, query, layout);
	for (size_t i = 0; i < table->nr; i++)
		print_line(out, &table->lines[i], query, layout);
}

void print_csv(FILE *out, const struct report *report, const struct layout *layout)
{
	print_table(out, &report->main, report->query, layout);
}

void print_diff_csv(FILE *out, const struct report *sides, const struct table *table,
		    const struct layout *layout)
{
	print_table(out, table, sides->query, layout);
}
