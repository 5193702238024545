// SPDX-License-Identifier: GPL-2.0
/* What check has found, as text and as JSON. */
#include <string.h>

#include "print/json_values.h"
#include "print/print.h"
#include "print/words.h"

#define WIDTH 80

static size_t print_those(FILE *out, const struct feature *features, size_t nr, bool works)
{
	size_t found = 0;

	for (const struct feature *feature = features; feature < features + nr; feature++) {
		if (feature->works != works)
			continue;
		if (!found++)
			fputs(works ? "What works:\n" : "\nWhat does not work:\n", out);
		print_wrapped(out, "  - ", feature->description, WIDTH);
		if (!works)
			print_wrapped(out, "    What to do: ", feature->remedy, WIDTH);
	}
	return found;
}

void print_check_text(FILE *out, const struct feature *features, size_t nr, const char *hooks)
{
	fprintf(out, "lockcon is loaded, and uses %s.\n\n",
		strcmp(hooks, "patch") ? "the kernel's own tracepoints, ftrace and kprobes" :
					 "the hooks of its kernel patch");
	print_those(out, features, nr, true);
	if (!print_those(out, features, nr, false))
		fputs("\nEverything works on this kernel.\n", out);
}

void print_check_json(FILE *out, const struct feature *features, size_t nr, const char *hooks)
{
	json_object *top = new_object(), *rows;

	set_number(top, "version", JSON_VERSION);
	set_text(top, "view", "check");
	set_text(top, "hooks", hooks);
	rows = set(top, "rows", new_array());
	for (const struct feature *feature = features; feature < features + nr; feature++) {
		json_object *row = new_object();

		set_text(row, "what", feature->what);
		set_flag(row, "works", feature->works);
		set_text(row, "remedy", feature->works ? "" : feature->remedy);
		set_text(row, "description", feature->description);
		append(rows, row);
	}
	emit(out, "", top);
	fputc('\n', out);
}
