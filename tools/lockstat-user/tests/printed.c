// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cli/options.h"
#include "printed.h"
#include "test.h"

struct profile profile;

const char *printed(const char *words)
{
	static char *text;
	char *copy = strdup(words), *argv[16] = { "lockstat", "-a" };
	struct options options;
	struct report report;
	int argc = 2;
	size_t size;
	FILE *out;

	for (char *word = strtok(copy, " "); word; word = strtok(NULL, " "))
		argv[argc++] = word;
	CHECK(!options_parse(&options, argc, argv));
	pivot(&profile, &options.query, &report);

	free(text);
	out = open_memstream(&text, &size);
	if (options.layout.separator || options.layout.quiet) {
		print_report(out, out, &report, &options.layout);
	} else {
		print_text(out, &report, &options.layout);
		print_footer(out, &report);
	}
	fclose(out);
	report_free(&report);
	filter_free(&options.query.filter);
	free(copy);
	return text;
}
