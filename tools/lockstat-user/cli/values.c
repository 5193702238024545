// SPDX-License-Identifier: GPL-2.0
#include <argz.h>
#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "cli/values.h"
#include "model/blocked.h"
#include "model/names.h"
#include "util/clock.h"
#include "util/unescape.h"

#define LIST_SEPARATORS	", \t\n"
#define MAX_CPU		8191
#define MIN_INTERVAL_MS	100
#define MAX_INTERVAL_MS	86400000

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

struct suffix {
	const char *name;
	double factor;
};

/* The value of a number that ends in one of @suffixes, whose last has no name; -1 if it is none. */
static double parse_quantity(const char *text, const struct suffix *suffixes)
{
	char *copy = formatted("%s", text), *unit;
	double number;

	/* "1,000" could be one or a thousand. */
	if (strchr(copy, ',') && strspn(strchr(copy, ',') + 1, "0123456789") < 3)
		*strchr(copy, ',') = '.';
	number = strtod(copy, &unit);
	unit += strspn(unit, " ");
	while (suffixes->name && strcasecmp(unit, suffixes->name))
		suffixes++;
	free(copy);
	return suffixes->name ? number * suffixes->factor : -1;
}

/* Seconds, to the millisecond, with a point or a comma. The unit s or ms may follow. */
int parse_interval(__u64 *interval, const char *text)
{
	static const struct suffix units[] = { { "", 1000 }, { "s", 1000 }, { "ms", 1 }, {} };
	double milliseconds = parse_quantity(text, units);

	if (milliseconds >= MIN_INTERVAL_MS && milliseconds <= MAX_INTERVAL_MS) {
		*interval = (__u64)(milliseconds + 0.5) * NS_PER_MS;
		return 0;
	}
	warnx("-I takes seconds from 0.1 to 86400, such as 1 or 0.5, not '%s'", text);
	return -1;
}

/* A bare number is refused: taken in the wrong unit, it would catch nothing for weeks. */
int parse_threshold(__u64 *threshold, const char *text)
{
	static const struct suffix units[] = {
		{ "us", 1e3 }, { "ms", 1e6 }, { "s", 1e9 }, { "min", 60e9 }, {}
	};
	double nanoseconds = parse_quantity(text, units);

	if (nanoseconds >= LOCKCON_MIN_OVER && nanoseconds <= LOCKCON_MAX_OVER) {
		*threshold = nanoseconds + 0.5;
		return 0;
	}
	warnx("--over takes 1ms to 86400s, with its unit, such as 50ms or 2s; not '%s'", text);
	return -1;
}

/* Gives millionths. */
int parse_overhead(__u32 *overhead, const char *text)
{
	static const struct suffix units[] = { { "%", 1e4 }, { "", 1e4 }, {} };
	double millionths = parse_quantity(text, units);

	if (millionths >= 100 && millionths <= LOCKCON_MAX_BUDGET) {
		*overhead = millionths + 0.5;
		return 0;
	}
	warnx("--overhead takes a percentage from 0.01 to 50, such as 2%%; not '%s'", text);
	return -1;
}

int parse_size(__u64 *size, const char *text)
{
	static const struct suffix units[] = {
		{ "K", 1 << 10 }, { "KB", 1 << 10 }, { "KiB", 1 << 10 },
		{ "M", 1 << 20 }, { "MB", 1 << 20 }, { "MiB", 1 << 20 },
		{ "G", 1 << 30 }, { "GB", 1 << 30 }, { "GiB", 1 << 30 }, {}
	};
	double bytes = parse_quantity(text, units);

	if (bytes >= 1 << 10 && bytes <= 1ULL << 40) {
		*size = bytes;
		return 0;
	}
	warnx("--dir-size takes 1K to 1024G, with its unit, such as 50M; not '%s'", text);
	return -1;
}

/*
 * Refuses a separator that could occur in a number, a type or an escape, as only names are
 * escaped.
 */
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

/* The parser for one kind of list. If @add refuses an item, the error shows @print_choices. */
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

static unsigned int type_after(unsigned int type)
{
	return type + 1 == LOCKCON_NR_TYPES ? BLOCKED_OTHER : type + 1;
}

static bool add_type(void *types, const char *name)
{
	__u64 named = strcasecmp(name, class_name(CLASS_BLOCKED)) ? 0 : ALL_BLOCKED_TYPES;

	for (unsigned int type = 0; type < END_OF_TYPES; type = type_after(type)) {
		if (!strcasecmp(name, type_name(type).text) ||
		    !strcasecmp(name, kind_name(type).text))
			named |= 1ULL << type;
	}
	*(__u64 *)types |= named;
	return named;
}

static void print_types(void)
{
	fputs("choose from", stderr);
	for (unsigned int type = 0; type < END_OF_TYPES; type = type_after(type)) {
		if (!type || kind_of(type) != kind_of(type - 1))
			fprintf(stderr, " %s%s,", kind_name(type).text,
				strchr(type_name(type).text, ':') ? "[:R|:W]" : "");
	}
	fputs(" or blocked, in any case\n", stderr);
}

int parse_types(__u64 *types, const char *option, char *const *argv)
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
	return parse_list(&(struct list){ "lock, function or cgroup", add_name, print_names },
			  &(struct names){ argz, size }, option, argv);
}

/*
 * Makes @path absolute, without "." or ".." or a final slash. No filesystem is asked. A pattern
 * that begins with a star is for any folder, and stays relative.
 */
static char *tidy_path(const char *path)
{
	char *folder = strchr("/*", *path) ? NULL : getcwd(NULL, 0), *rest;
	char *whole = formatted("%s/%s", folder ?: "", path), *tidy = zalloc(strlen(whole) + 1);

	for (char *part = strtok_r(whole, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
		if (!strcmp(part, ".."))
			*(strrchr(tidy, '/') ?: tidy) = '\0';
		else if (strcmp(part, "."))
			sprintf(strchr(tidy, '\0'), "/%s", part);
	}
	if (!*tidy)
		*tidy = '/';
	else if (*path == '*' && strchr(tidy + 1, '/'))
		memmove(tidy, tidy + 1, strlen(tidy));
	free(whole);
	free(folder);
	return tidy;
}

static bool is_path(const char *item)
{
	return strchr(item, '/') || !strcmp(item, ".") || !strcmp(item, "..");
}

/* A path may have blanks in it, and may be pasted from a report with its \ooo escapes. */
int parse_locks(char **argz, size_t *size, char *const *argv)
{
	struct names names = { argz, size };
	char *copy, *rest, *path;

	if (!is_path(optarg))
		return parse_names(argz, size, "-L", argv);

	copy = formatted("%s", optarg);
	for (char *item = strtok_r(copy, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
		item += strspn(item, " \t");
		path = is_path(item) ? tidy_path(unescape(item)) : NULL;
		add_name(&names, path ?: item);
		free(path);
	}
	free(copy);
	return 0;
}

/* Takes the digits at *@text. Returns -1 if there are none, or they exceed @max. */
static long take_number(const char **text, long max)
{
	long number = isdigit((unsigned char)**text) ? strtol(*text, (char **)text, 10) : -1;

	return number <= max ? number : -1;
}

static void add_once(UT_array **array, __u64 number)
{
	*array = *array ?: array_of(sizeof(number));
	for_each_in_array(const __u64, known, *array) {
		if (*known == number)
			return;
	}
	utarray_push_back(*array, &number);
}

static bool add_pid(void *pids, const char *text)
{
	long pid = take_number(&text, INT_MAX);

	if (pid > 0 && !*text)
		add_once(pids, pid);
	return pid > 0 && !*text;
}

static void print_pids(void)
{
	fputs("give numbers, as ps shows them\n", stderr);
}

static int check_pids(const UT_array *pids, const char *option)
{
	if (utarray_len(pids) <= LOCKCON_MAX_FILTER)
		return 0;
	warnx("%s takes at most %d; give a common ancestor, or use -G", option, LOCKCON_MAX_FILTER);
	return -1;
}

int parse_pids(UT_array **pids, const char *option, char *const *argv)
{
	return parse_list(&(struct list){ "pid", add_pid, print_pids }, pids, option, argv) ?:
	       check_pids(*pids, option);
}

struct processes {
	UT_array **pids;
	struct names names;
};

static bool add_process(void *to, const char *item)
{
	struct processes *processes = to;

	return item[strspn(item, "-0123456789")] ? add_name(&processes->names, item) :
						   add_pid(processes->pids, item);
}

/* Names go to @filter. The list of pids is made even if it stays empty. */
int parse_processes(UT_array **pids, struct filter *filter, char *const *argv)
{
	struct processes to = { pids, { &filter->processes, &filter->processes_size } };

	*pids = *pids ?: array_of(sizeof(__u64));
	return parse_list(&(struct list){ "pid", add_process, print_pids }, &to, "-p", argv) ?:
	       check_pids(*pids, "-p");
}

/* Adds each name to the cgroups of @filter, after @prefix. */
int parse_owners(struct filter *filter, const char *prefix, const char *option, char *const *argv)
{
	char *names = NULL, *item;
	size_t size = 0;
	int status = parse_names(&names, &size, option, argv);

	for_each_word(name, names, size) {
		item = formatted("%s%s", prefix, name);
		add_name(&(struct names){ &filter->cgroups, &filter->cgroups_size }, item);
		free(item);
	}
	free(names);
	return status;
}

static bool add_cpus(void *cpus, const char *text)
{
	long first = take_number(&text, MAX_CPU), last = first;

	if (*text == '-') {
		text++;
		last = take_number(&text, MAX_CPU);
	}
	if (first < 0 || last < first || *text)
		return false;
	while (first <= last)
		add_once(cpus, first++);
	return true;
}

static void print_cpus(void)
{
	fputs("give numbers or ranges, such as 0,2-3\n", stderr);
}

int parse_cpus(UT_array **cpus, char *const *argv)
{
	return parse_list(&(struct list){ "CPU", add_cpus, print_cpus }, cpus, "-C", argv);
}
