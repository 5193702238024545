// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "cli/values.h"
#include "cli/view.h"

enum {
	OPTION_OUTPUT = UCHAR_MAX + 1,
	OPTION_MAX_STACK,
	OPTION_STACK_SKIP,
	OPTION_CGROUP,
	OPTION_PAIRS,
	OPTION_WORST,
	OPTION_HOLD,
};

static const char short_options[] = "+:abcE:F:hk:L:lM:op:qS:tVvx:Y:";

static const struct option long_options[] = {
	{ "all-cpus",		no_argument,		NULL, 'a' },
	{ "callstack-filter",	required_argument,	NULL, 'S' },
	{ "combine-locks",	no_argument,		NULL, 'c' },
	{ "entries",		required_argument,	NULL, 'E' },
	{ "field",		required_argument,	NULL, 'F' },
	{ "field-separator",	required_argument,	NULL, 'x' },
	{ "help",		no_argument,		NULL, 'h' },
	{ "hold",		no_argument,		NULL, OPTION_HOLD },
	{ "key",		required_argument,	NULL, 'k' },
	{ "lock-addr",		no_argument,		NULL, 'l' },
	{ "lock-cgroup",	no_argument,		NULL, OPTION_CGROUP },
	{ "lock-filter",	required_argument,	NULL, 'L' },
	{ "lock-owner",		no_argument,		NULL, 'o' },
	{ "map-nr-entries",	required_argument,	NULL, 'M' },
	{ "max-stack",		required_argument,	NULL, OPTION_MAX_STACK },
	{ "output",		required_argument,	NULL, OPTION_OUTPUT },
	{ "pairs",		no_argument,		NULL, OPTION_PAIRS },
	{ "pid",		required_argument,	NULL, 'p' },
	{ "quiet",		no_argument,		NULL, 'q' },
	{ "stack-skip",		required_argument,	NULL, OPTION_STACK_SKIP },
	{ "threads",		no_argument,		NULL, 't' },
	{ "type-filter",	required_argument,	NULL, 'Y' },
	{ "use-bpf",		no_argument,		NULL, 'b' },
	{ "verbose",		no_argument,		NULL, 'v' },
	{ "version",		no_argument,		NULL, 'V' },
	{ "worst",		no_argument,		NULL, OPTION_WORST },
	{}
};

static const int view_options[NR_VIEW_FLAGS] = {
	[VIEW_LOCK] = 'l',
	[VIEW_COMBINE] = 'c',
	[VIEW_TASK] = 't',
	[VIEW_CGROUP] = OPTION_CGROUP,
	[VIEW_STACKS] = 'v',
	[VIEW_OWNER] = 'o',
	[VIEW_PAIRS] = OPTION_PAIRS,
	[VIEW_WORST] = OPTION_WORST,
	[VIEW_HOLD] = OPTION_HOLD,
};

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
	struct query *query = &options->query;
	struct filter *filter = &query->filter;
	long number;

	for (enum view_flag flag = 0; flag < NR_VIEW_FLAGS; flag++) {
		if (option == view_options[flag]) {
			options->view |= 1U << flag;
			return 0;
		}
	}

	switch (option) {
	case 'a':
		options->all = true;
		return 0;
	case 'p':
		return parse_pid(options, optarg);
	case 'Y':
		return parse_types(&filter->types, "-Y", argv);
	case 'L':
		return parse_names(&filter->locks, &filter->locks_size, "-L", argv);
	case 'S':
		options->view |= VIEW(STACK_FILTER);
		return parse_names(&filter->functions, &filter->functions_size, "-S", argv);
	case OPTION_MAX_STACK:
		number = parse_number("--max-stack", optarg, 1, LOCKCON_MAX_STACK);
		options->max_stack = number;
		return number < 0 ? -1 : 0;
	case 'F':
		return parse_fields(&options->layout.columns, "-F", argv);
	case 'k':
		options->view |= VIEW(KEY);
		return parse_sort(query, argv);
	case 'E':
		number = parse_number("-E", optarg, 1, INT_MAX);
		query->max_lines = number;
		return number < 0 ? -1 : 0;
	case 'q':
		options->layout.quiet = true;
		return 0;
	case 'x':
		return parse_separator(&options->layout.separator, optarg);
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

/* Takes the next word if it is a verb. */
static bool parse_verb(struct options *options, char *const *argv)
{
	const char *word = argv[optind];

	if (!word || !strcmp(argv[optind - 1], "--") || options->action != ACTION_CONTENTION)
		return false;
	if (!strcmp(word, "waiting"))
		options->view |= VIEW(WAITING);
	else if (strcmp(word, "contention") && strcmp(word, "con"))
		return false;
	optind++;
	return true;
}

static int check_target(const struct options *options)
{
	if (options->action == ACTION_WAITING) {
		if (!options->pid && !options->command)
			return 0;
		warnx("waiting looks at the whole machine, once; drop %s",
		      options->pid ? "-p" : options->command[0]);
		return -1;
	}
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
	*options = (struct options){ .max_stack = DEFAULT_MAX_STACK };

	optind = 0;
	if (parse_run_of_options(options, argc, argv) ||
	    (parse_verb(options, argv) && parse_run_of_options(options, argc, argv)))
		return -1;
	if (options->action != ACTION_CONTENTION)
		return 0;

	if (options->view & VIEW(WAITING))
		options->action = ACTION_WAITING;
	if (optind < argc)
		options->command = &argv[optind];
	return view_apply(options->view, options->max_stack, &options->query,
			  &options->layout.columns) ?: check_target(options);
}
