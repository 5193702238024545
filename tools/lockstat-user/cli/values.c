// SPDX-License-Identifier: GPL-2.0
#include <argz.h>
#include <ctype.h>
#include <getopt.h>
#include <string.h>

#include "cli/values.h"
#include "model/names.h"
#include "util/memory.h"

#define LIST_SEPARATORS ", \t"

/* @min and @max are not negative. */
long parse_number(const char *option, const char *text, long min, long max)
{
	char *end;
	long long number = strtoll(text, &end, 10);

	if (end == text || end[strspn(end, " \t")] || number < min || number > max) {
		warnx("%s takes one whole number from %ld to %ld, not '%s'",
		      option, min, max, text);
		return -1;
	}
	return number;
}

/* Names are escaped, but numbers, types and the escapes themselves are not. */
int parse_separator(const char **separator, const char *text)
{
	bool usable = *text;

	if (!strcmp(text, "\\t"))
		text = "\t";
	for (const char *at = text; *at; at++) {
		if (isalnum((unsigned char)*at) || strchr(":+-._[]\\\n", *at))
			usable = false;
	}
	if (!usable) {
		warnx("-x needs a separator that no field can hold, such as ',' or '\\t', not '%s'",
		      text);
		return -1;
	}
	*separator = text;
	return 0;
}

/* One sort of list. An item that @add refuses is reported with the @choices. */
struct list {
	const char *what;
	bool (*add)(void *to, const char *item);
	void (*print_choices)(void);
};

static int add_items(const struct list *list, void *to, const char *option, const char *text)
{
	char *copy = formatted("%s", text), *rest;
	const char *item = strtok_r(copy, LIST_SEPARATORS, &rest) ?: "";

	while (item && list->add(to, item))
		item = strtok_r(NULL, LIST_SEPARATORS, &rest);
	if (item) {
		fprintf(stderr, "lockstat: %s: no %s is called '%s'; ", option, list->what, item);
		list->print_choices();
	}
	free(copy);
	return item ? -1 : 0;
}

/*
 * The shell splits an unquoted "mutex, rwsem" into two words. The second is
 * taken if it could belong to the list, and so is not an option or the command.
 */
static bool continues(const struct list *list, void *to, const char *word, const char *next)
{
	char *item;
	bool fits;

	if (word[strlen(word) - 1] != ',' || !next || *next == '-')
		return false;
	item = formatted("%.*s", (int)strcspn(next, LIST_SEPARATORS), next);
	fits = list->add(to, item);
	free(item);
	return fits;
}

static int parse_list(const struct list *list, void *to, const char *option, char *const *argv)
{
	for (const char *word = optarg; ; word = argv[optind++]) {
		if (add_items(list, to, option, word))
			return -1;
		if (!continues(list, to, word, argv[optind]))
			return 0;
	}
}

static bool add_field(void *list, const char *name)
{
	const struct column *column = column_find(name);

	if (column)
		column_list_add(list, column);
	return column;
}

static void print_fields(void)
{
	fputs("choose from", stderr);
	for (size_t i = 0; i < NR_COLUMNS; i++)
		fprintf(stderr, " %s%c", columns[i].name, i + 1 < NR_COLUMNS ? ',' : '\n');
}

int parse_fields(struct column_list *list, const char *option, char *const *argv)
{
	list->nr = 0;
	return parse_list(&(struct list){ "field", add_field, print_fields }, list, option, argv);
}

static bool add_type(void *types, const char *name)
{
	__u32 named = 0;

	for (unsigned int type = 0; type < LOCKCON_NR_TYPES; type++) {
		if (!strcasecmp(name, type_name(type).text) ||
		    !strcasecmp(name, kind_name(type).text))
			named |= 1U << type;
	}
	*(__u32 *)types |= named;
	return named;
}

static void print_types(void)
{
	fputs("choose from", stderr);
	for (unsigned int type = 0; type < LOCKCON_NR_TYPES; type++) {
		if (!type || kind_of(type) != kind_of(type - 1))
			fprintf(stderr, " %s%s,", kind_name(type).text,
				strchr(type_name(type).text, ':') ? "[:R|:W]" : "");
	}
	fputs(" in any case\n", stderr);
}

int parse_types(__u32 *types, const char *option, char *const *argv)
{
	return parse_list(&(struct list){ "type", add_type, print_types }, types, option, argv);
}

struct names {
	char **argz;
	size_t *size;
};

static bool add_name(void *to, const char *name)
{
	const struct names *names = to;

	if (*name && argz_add(names->argz, names->size, name))
		out_of_memory();
	return *name;
}

static void print_names(void)
{
	fputs("give names as a report prints them\n", stderr);
}

int parse_names(char **argz, size_t *size, const char *option, char *const *argv)
{
	return parse_list(&(struct list){ "lock or function", add_name, print_names },
			  &(struct names){ argz, size }, option, argv);
}
