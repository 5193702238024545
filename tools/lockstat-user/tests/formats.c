// SPDX-License-Identifier: GPL-2.0
/* The table of formats and the rules for options must agree, as seen from the command line. */
#include <string.h>

#include "cli/rules.h"
#include "test.h"

#define for_each_format_option(each)					\
	for (const struct format *(each) = &formats[FORMAT_TEXT + 1];	\
	     (each) < formats + NR_FORMATS; (each)++)

static char *option_word(const struct format *format)
{
	return formatted("--%s%s", format->option, format->argument ? "=," : "");
}

/* Returns the format that @verb gets from the options of @a and @b, or NULL if it refuses them. */
static const struct format *selected(enum verb verb, const struct format *a, const struct format *b)
{
	char *words[2] = { a ? option_word(a) : NULL, b ? option_word(b) : NULL };
	char *argv[8] = { "lockstat", (char *)verb_names[verb] };
	const struct format *format;
	struct options options;
	int argc = 2;

	for (size_t i = 0; i < 2 && words[i]; i++)
		argv[argc++] = words[i];
	if (verb == VERB_CONTENTION || verb == VERB_RECORD || verb == VERB_EXPLAIN)
		argv[argc++] = "-a";
	if (verb == VERB_DIFF) {
		argv[argc++] = "before";
		argv[argc++] = "after";
	}
	format = options_parse(&options, argc, argv) ? NULL : options.layout.format;
	options_free(&options);
	free(words[0]);
	free(words[1]);
	return format;
}

/* A bit for each verb that finds its printer in @format. */
static unsigned int verbs_of(const struct format *format)
{
	return !!format->report << VERB_CONTENTION | !!format->report << VERB_REPORT |
	       !!format->entry << VERB_CATCH |
	       !!format->waiting << VERB_WAITING | !!format->diff << VERB_DIFF |
	       (format->stats || format->metrics) << VERB_STATS |
	       !!format->explain << VERB_EXPLAIN | !!format->check << VERB_CHECK;
}

TEST(a_verb_takes_a_format_only_if_that_has_its_printer)
{
	for_each_format_option(format) {
		CHECK(format->name && verbs_of(format) && !(format->stats && format->metrics));
		for (enum verb verb = 0; verb < NR_VERBS; verb++) {
			bool has_printer = verbs_of(format) & 1U << verb;

			CHECK(selected(verb, format, NULL) == (has_printer ? format : NULL));
			/* catch has an option of its own with that name. */
			if (!has_printer)
				CHECK_COMPLAINT(format->metrics && verb == VERB_CATCH ?
						"needs a value" : "conflict; drop");
		}
	}
}

TEST(text_is_the_default_and_has_every_printer)
{
	for (enum verb verb = 0; verb < NR_VERBS; verb++) {
		CHECK(selected(verb, NULL, NULL) == &formats[FORMAT_TEXT]);
		CHECK(verbs_of(&formats[FORMAT_TEXT]) & 1U << verb ||
		      verb == VERB_RECORD || verb == VERB_TOP);
	}
}

TEST(released_formats_keep_their_verbs)
{
	const unsigned int reports = 1U << VERB_CONTENTION | 1U << VERB_REPORT;
	const unsigned int lists = reports | 1U << VERB_WAITING | 1U << VERB_DIFF |
				   1U << VERB_STATS;

	CHECK(verbs_of(&formats[FORMAT_CSV]) == lists);
	CHECK(verbs_of(&formats[FORMAT_JSON]) ==
	      (lists | 1U << VERB_EXPLAIN | 1U << VERB_CHECK | 1U << VERB_CATCH));
	CHECK(verbs_of(&formats[FORMAT_FOLDED]) == reports);
	CHECK(verbs_of(&formats[FORMAT_PROMETHEUS]) == 1U << VERB_STATS);
}

TEST(any_two_formats_conflict)
{
	for_each_format_option(a) {
		for_each_format_option(b) {
			unsigned int common = verbs_of(a) & verbs_of(b);

			if (a == b || !common)
				continue;
			CHECK(!selected(__builtin_ctz(common), a, b));
			CHECK_COMPLAINT("since each is a format");
		}
	}
}

TEST(the_help_lists_every_format)
{
	char *help;
	size_t size;
	FILE *out = open_memstream(&help, &size);

	print_help(out, NR_VERBS);
	fclose(out);
	for_each_format_option(format)
		CHECK(strstr(help, format->option) && strstr(help, format->help));
	free(help);
}
