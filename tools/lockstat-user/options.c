// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"

#define LIST_SEPARATORS ", \t"

enum {
	OPTION_OUTPUT = UCHAR_MAX + 1,
	OPTION_STACK_SKIP,
};

static const char short_options[] = "+:abE:F:hk:lM:p:qtVx:";

static const struct option long_options[] = {
	{ "all-cpus",		no_argument,		NULL, 'a' },
	{ "entries",		required_argument,	NULL, 'E' },
	{ "field",		required_argument,	NULL, 'F' },
	{ "field-separator",	required_argument,	NULL, 'x' },
	{ "help",		no_argument,		NULL, 'h' },
	{ "key",		required_argument,	NULL, 'k' },
	{ "lock-addr",		no_argument,		NULL, 'l' },
	{ "map-nr-entries",	required_argument,	NULL, 'M' },
	{ "output",		required_argument,	NULL, OPTION_OUTPUT },
	{ "pid",		required_argument,	NULL, 'p' },
	{ "quiet",		no_argument,		NULL, 'q' },
	{ "stack-skip",		required_argument,	NULL, OPTION_STACK_SKIP },
	{ "threads",		no_argument,		NULL, 't' },
	{ "use-bpf",		no_argument,		NULL, 'b' },
	{ "version",		no_argument,		NULL, 'V' },
	{}
};

void print_help(FILE *out)
{
	fputs("usage: lockstat [contention] [OPTION]... [--] COMMAND [ARG]...\n"
	      "       lockstat [contention] [OPTION]... -a|-p PID [[--] COMMAND [ARG]...]\n"
	      "\n"
	      "Shows where the kernel waited for locks, until COMMAND ends or Ctrl-C.\n"
	      "\n"
	      "What to watch (default: COMMAND and its descendants):\n"
	      "  -a, --all-cpus             the whole machine, interrupts included\n"
	      "  -p, --pid PID              a process and its descendants, until it ends\n"
	      "\n"
	      "What a row is (default: the function that waited):\n"
	      "  -l, --lock-addr            a lock\n"
	      "  -t, --threads              a task\n"
	      "\n"
	      "What to show:\n"
	      "  -F, --field FIELD,...      columns: contended, wait_total, wait_max,\n"
	      "                             wait_min, avg_wait (default: all but wait_min)\n"
	      "  -k, --key FIELD            sort by FIELD, largest first (default: wait_total)\n"
	      "  -E, --entries N            only the first N rows\n"
	      "\n"
	      "How to write it:\n"
	      "  -q, --quiet                rows only\n"
	      "  -x, --field-separator SEP  fields parted by SEP, and times in nanoseconds\n"
	      "      --output FILE          to FILE instead of standard output\n"
	      "\n"
	      "Other:\n"
	      "  -M, --map-nr-entries N     rows that the kernel can hold between reads\n"
	      "  -b, --use-bpf, --stack-skip N\n"
	      "                             ignored; for scripts written for perf lock\n"
	      "  -h, --help                 show this help\n"
	      "  -V, --version              show the version\n"
	      "\n"
	      "Example, the five worst locks of the next ten seconds:\n"
	      "  lockstat -a -l -E 5 sleep 10\n", out);
}

/* Returns -1 unless @text is a number from @min to @max, neither negative. */
static long parse_number(const char *option, const char *text, long min, long max)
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

static void reject_field(const char *option, const char *name, int length)
{
	fprintf(stderr, "lockstat: %s: no field is called '%.*s'; choose from",
		option, length, name);
	for (size_t i = 0; i < NR_COLUMNS; i++)
		fprintf(stderr, " %s%c", columns[i].name, i + 1 < NR_COLUMNS ? ',' : '\n');
}

static int add_fields(struct column_list *list, const char *option, const char *text)
{
	text += strspn(text, LIST_SEPARATORS);
	do {
		size_t length = strcspn(text, LIST_SEPARATORS);
		const struct column *column = column_find(text, length);

		if (!column) {
			reject_field(option, text, length);
			return -1;
		}
		column_list_add(list, column);
		text += length;
		text += strspn(text, LIST_SEPARATORS);
	} while (*text);
	return 0;
}

/* The shell splits an unquoted "contended, wait_max" into two words. */
static bool list_continues(const char *word, const char *next)
{
	return word[strlen(word) - 1] == ',' && next &&
	       column_find(next, strcspn(next, LIST_SEPARATORS));
}

/* Parses the argument of the option that getopt has just returned. */
static int parse_fields(struct column_list *list, const char *option, char *const *argv)
{
	list->nr = 0;
	for (const char *word = optarg; ; word = argv[optind++]) {
		if (add_fields(list, option, word))
			return -1;
		if (!list_continues(word, argv[optind]))
			return 0;
	}
}

static int parse_sort(struct query *query, char *const *argv)
{
	struct column_list list;

	if (parse_fields(&list, "-k", argv))
		return -1;
	if (list.nr > 1) {
		warnx("-k sorts by one field; choose %s or %s", list.at[0]->name, list.at[1]->name);
		return -1;
	}
	query->sort = list.at[0];
	return 0;
}

/* Names are escaped, but numbers, types and the escapes themselves are not. */
static int parse_separator(struct layout *layout, const char *text)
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
	layout->separator = text;
	return 0;
}

static int set_view(struct query *query, enum view view)
{
	if (query->view != VIEW_CALLER && query->view != view) {
		warnx("-l and -t conflict; choose rows by lock or by task");
		return -1;
	}
	query->view = view;
	return 0;
}

static int parse_pid(struct options *options, const char *text)
{
	if (options->pid || strchr(text, ',')) {
		warnx("-p watches one process; give a common ancestor, or use -a -t");
		return -1;
	}
	options->pid = parse_number("-p", text, 1, INT_MAX);
	return options->pid < 0 ? -1 : 0;
}

/* @word is the element of @argv that holds @option. */
static int parse_option(struct options *options, int option, const char *word,
			char *const *argv)
{
	long number;

	switch (option) {
	case 'a':
		options->all = true;
		return 0;
	case 'p':
		return parse_pid(options, optarg);
	case 'l':
		return set_view(&options->query, VIEW_LOCK);
	case 't':
		return set_view(&options->query, VIEW_TASK);
	case 'F':
		return parse_fields(&options->layout.columns, "-F", argv);
	case 'k':
		return parse_sort(&options->query, argv);
	case 'E':
		number = parse_number("-E", optarg, 1, INT_MAX);
		options->query.max_lines = number;
		return number < 0 ? -1 : 0;
	case 'q':
		options->layout.quiet = true;
		return 0;
	case 'x':
		return parse_separator(&options->layout, optarg);
	case OPTION_OUTPUT:
		options->output = strcmp(optarg, "-") ? optarg : NULL;
		return 0;
	case 'M':
		number = parse_number("-M", optarg, 1, LOCKCON_MAX_ROWS);
		options->rows = number;
		return number < 0 ? -1 : 0;
	case 'b':
		return 0;
	case OPTION_STACK_SKIP:
		return parse_number("--stack-skip", optarg, 0, INT_MAX) < 0 ? -1 : 0;
	case 'h':
		options->action = ACTION_HELP;
		return 0;
	case 'V':
		options->action = ACTION_VERSION;
		return 0;
	case ':':
		warnx("%s needs a value; see 'lockstat --help'", word);
		return -1;
	default:
		if (word[1] == '-')
			warnx("unknown option %s; see 'lockstat --help'", word);
		else
			warnx("unknown option -%c; see 'lockstat --help'", optopt);
		return -1;
	}
}

/* Parses options up to the next word that is none. */
static int parse_run_of_options(struct options *options, int argc, char *const *argv)
{
	while (options->action == ACTION_CONTENTION) {
		const char *word = argv[optind ?: 1];
		int option = getopt_long(argc, argv, short_options, long_options, NULL);

		if (option == -1)
			break;
		if (parse_option(options, option, word, argv))
			return -1;
	}
	return 0;
}

static bool at_verb(char *const *argv)
{
	const char *word = argv[optind];

	return word && strcmp(argv[optind - 1], "--") &&
	       (!strcmp(word, "contention") || !strcmp(word, "con"));
}

static int check_target(const struct options *options)
{
	if (options->all && options->pid) {
		warnx("-a and -p conflict; choose the whole machine or one process");
		return -1;
	}
	if (!options->all && !options->pid && !options->command) {
		warnx("nothing to watch; give a command, -a or -p PID, or see 'lockstat --help'");
		return -1;
	}
	return 0;
}

/* Says what is wrong and returns -1 if the command line makes no sense. */
int options_parse(struct options *options, int argc, char *const *argv)
{
	struct column_list *list = &options->layout.columns;

	*options = (struct options){
		.query.sort = &columns[COLUMN_WAIT_TOTAL],
		.query.max_lines = SIZE_MAX,
	};
	column_list_add(list, &columns[COLUMN_CONTENDED]);
	column_list_add(list, &columns[COLUMN_WAIT_TOTAL]);
	column_list_add(list, &columns[COLUMN_WAIT_MAX]);
	column_list_add(list, &columns[COLUMN_AVG_WAIT]);

	optind = 0;
	if (parse_run_of_options(options, argc, argv))
		return -1;
	if (at_verb(argv)) {
		optind++;
		if (parse_run_of_options(options, argc, argv))
			return -1;
	}
	if (options->action != ACTION_CONTENTION)
		return 0;

	if (optind < argc)
		options->command = &argv[optind];
	column_list_add(list, options->query.sort);
	return check_target(options);
}
