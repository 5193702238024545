// SPDX-License-Identifier: GPL-2.0
#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "cli/operand.h"
#include "cli/values.h"
#include "cli/view.h"
#include "files/capture.h"
#include "history/folder.h"
#include "model/owner.h"
#include "util/array.h"
#include "util/clock.h"

#define DEFAULT_OVER			(100 * NS_PER_MS)
#define DEFAULT_FOLDER_SIZE		(100 << 20)
#define PERIOD				(GIVEN(SINCE) | GIVEN(UNTIL))
#define FIRST_LONG			(UCHAR_MAX + 1)
#define LONG(id, name, letter, has, ...) { name, has##_argument, NULL, FIRST_LONG + OPTION_##id },

static const struct option long_options[] = {
	OPTIONS(LONG, LONG)
	{}
};

/* @letter is one that list_letters() has listed. */
static enum option_id option_of(int letter, enum verb verb)
{
	enum option_id option = 0;

	while (letter_of(option, verb) != letter)
		option++;
	return option;
}

static void list_letters(char *list, enum verb verb)
{
	list = stpcpy(list, "+:");
	for (enum option_id option = 0; option < NR_OPTIONS; option++) {
		if (letter_of(option, verb))
			list += sprintf(list, long_options[option].has_arg ? "%c:" : "%c",
					letter_of(option, verb));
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

static int parse_value(struct options *options, enum option_id option, char *const *argv)
{
	struct query *query = &options->query;
	struct filter *filter = &query->filter;
	long number = 0;

	switch (option) {
	case OPTION_CPU:
		return parse_cpus(&options->target.cpus, argv);
	case OPTION_PID:
		return parse_processes(&options->target.pids, filter, argv);
	case OPTION_TID:
		return parse_pids(&options->target.tids, "--tid", argv);
	case OPTION_TYPES:
		return parse_types(&filter->types, "-Y", argv);
	case OPTION_LOCKS:
		return parse_locks(&filter->locks, &filter->locks_size, argv);
	case OPTION_FUNCTIONS:
		return parse_names(&filter->functions, &filter->functions_size, "-S", argv);
	case OPTION_CGROUPS:
		return parse_names(&filter->cgroups, &filter->cgroups_size, "-G", argv);
	case OPTION_UNIT:
		return parse_owners(filter, UNIT_ITEM, "--unit", argv);
	case OPTION_CONTAINER:
		return parse_owners(filter, CONTAINER_ITEM, "--container", argv);
	case OPTION_SINCE:
		options->periods[options->verb == VERB_DIFF && options->periods->since].since =
			optarg;
		break;
	case OPTION_UNTIL:
		options->periods[options->verb == VERB_DIFF && options->periods->until].until =
			optarg;
		break;
	case OPTION_METRICS:
		options->metrics = optarg;
		break;
	case OPTION_FIELDS:
		return parse_fields(&options->layout.columns, "-F", argv);
	case OPTION_KEY:
		return parse_sort(query, argv);
	case OPTION_CSV:
		return parse_separator(&options->layout.separator, optarg);
	case OPTION_INTERVAL:
		return parse_interval(&options->interval, optarg);
	case OPTION_OVER:
		return parse_threshold(&options->over, optarg);
	case OPTION_OVERHEAD:
		return parse_overhead(&options->overhead, optarg);
	case OPTION_DIR_SIZE:
		return parse_size(&options->folder_size, optarg);
	case OPTION_DIR:
		options->folder = optarg;
		break;
	case OPTION_INPUT:
		options->input = optarg;
		break;
	case OPTION_OUTPUT:
		options->output = strcmp(optarg, "-") ? optarg : NULL;
		break;
	case OPTION_MAX_STACK:
		number = parse_number("--max-stack", optarg, 1, LOCKCON_MAX_STACK);
		options->max_stack = number;
		break;
	case OPTION_ENTRIES:
		number = parse_number("-E", optarg, 1, INT_MAX);
		query->max_lines = number;
		break;
	case OPTION_ROWS:
		number = parse_number("-M", optarg, 1, LOCKCON_MAX_ROWS);
		options->rows = number;
		break;
	case OPTION_STACK_SKIP:
		number = parse_number("--stack-skip", optarg, 0, INT_MAX);
		break;
	default:
		break;
	}
	return number < 0 ? -1 : 0;
}

static bool asks_about_lockstat(const struct options *options)
{
	return options->given & (GIVEN(HELP) | GIVEN(VERSION));
}

/* Parses options up to the first argument that is not an option. */
static int parse_run_of_options(struct options *options, int argc, char *const *argv)
{
	struct option longs[ARRAY_SIZE(long_options)];
	char list[2 * NR_OPTIONS];

	/* Two options have one name, and no verb takes both. */
	memcpy(longs, long_options, sizeof(longs));
	longs[options->verb == VERB_CATCH ? OPTION_PROMETHEUS : OPTION_METRICS].name = " ";
	list_letters(list, options->verb);
	while (!asks_about_lockstat(options)) {
		const char *word = argv[optind ?: 1];
		int got = getopt_long(argc, argv, list, longs, NULL);
		enum option_id option;

		if (got == -1)
			break;
		if (got == ':')
			warnx("%s needs a value; see 'lockstat --help'", word);
		else if (got == '?' && word[1] == '-')
			warnx("ambiguous or unknown option %s; see 'lockstat --help'", word);
		else if (got == '?')
			warnx("unknown option -%c; see 'lockstat --help'", optopt);
		if (got == ':' || got == '?')
			return -1;

		option = got < FIRST_LONG ? option_of(got, options->verb) :
					    (enum option_id)(got - FIRST_LONG);
		options->given |= 1ULL << option;
		if (parse_value(options, option, argv))
			return -1;
	}
	return 0;
}

/* The next word, unless "--" has said that it is a command. */
static const char *next_word(char *const *argv)
{
	return strcmp(argv[optind - 1], "--") ? argv[optind] : NULL;
}

/* Takes the next word if it is a verb, or one of perf's short forms. */
static bool parse_verb(struct options *options, char *const *argv)
{
	const char *word = next_word(argv);

	for (enum verb verb = 0; word && verb < NR_VERBS; verb++) {
		bool short_form = verb <= VERB_REPORT && strlen(word) == 3;

		if (!strncmp(word, verb_names[verb], short_form ? 3 : strlen(word) + 1)) {
			options->verb = verb;
			options->topic = verb;
			optind++;
			return true;
		}
	}
	return false;
}

/* Returns 0, or says which verb the next word is a mistake for and returns a status. */
static int check_spelling(char *const *argv)
{
	const char *word = next_word(argv), *meant = word ? verb_meant_by(word) : NULL;

	if (!meant)
		return 0;
	warnx("'%s' is neither a verb nor a command; did you mean 'lockstat %s'?", word, meant);
	return STATUS_NOT_FOUND;
}

/* As in "lockstat help" and "lockstat help VERB". */
static int parse_help(struct options *options, char *const *argv)
{
	const char *word = argv[++optind];

	options->given |= GIVEN(HELP);
	if (!word || *word == '-' || !strcmp(word, "help") || parse_verb(options, argv))
		return 0;
	if (!check_spelling(argv))
		warnx("there is no verb '%s'; 'lockstat help' lists the verbs", word);
	return -1;
}

/* How many files may come next. Some verbs take either a capture or a command. */
static size_t nr_files(const struct options *options, char *const *argv)
{
	switch (options->verb) {
	case VERB_CONTENTION:
	case VERB_EXPLAIN:
		return next_word(argv) && names_capture(next_word(argv));
	case VERB_TOP:
		return argv[optind] && names_capture(argv[optind]);
	case VERB_REPORT:
	case VERB_STATS:
		return 1;
	case VERB_DIFF:
		return 2;
	default:
		return 0;
	}
}

/* Options may follow a file operand. After a command, they belong to the command. */
static int parse_operands(struct options *options, size_t max, int argc, char *const *argv)
{
	for (size_t nr = 0; nr < max && optind < argc && !asks_about_lockstat(options); nr++) {
		options->operands[nr] = argv[optind++];
		if (parse_run_of_options(options, argc, argv))
			return -1;
	}
	return 0;
}

static int check_operands(const struct options *options)
{
	enum verb verb = options->verb;
	bool runs = verb == VERB_CONTENTION || verb == VERB_RECORD || verb == VERB_EXPLAIN;

	if (options->command && options->operands[0] && runs)
		warnx("%s is a capture, so drop %s; to run a command, put -- before it",
		      options->operands[0], options->command[0]);
	else if (options->command && options->given & PERIOD)
		warnx("--since and --until are about the past; drop the command %s",
		      options->command[0]);
	else if (options->command && options->input && runs)
		warnx("-i and the command %s conflict; drop one", options->command[0]);
	else if (options->command && !runs && verb != VERB_CATCH)
		warnx("%s runs no command, and takes no more files; drop %s", verb_names[verb],
		      options->command[0]);
	else if (options->operands[0] && options->given & GIVEN(INPUT))
		warnx("-i and the file %s conflict; drop one", options->operands[0]);
	else if (options->given & GIVEN(DIR_SIZE) && !options->folder)
		warnx("--dir-size limits the folder of --dir; give that too");
	else if (verb == VERB_DIFF && !options->operands[1])
		warnx("diff takes two captures, as in 'lockstat diff a.data b.data', or --since");
	else if (runs && !options->command && !options->input && !target_is_set(&options->target))
		warnx("nothing to watch; give a command, a capture, -a, -p or -G, or see --help");
	else
		return 0;
	return -1;
}

static void set_defaults(struct options *options)
{
	struct target *target = &options->target;

	target->all = options->given & GIVEN(ALL);
	if (options->verb == VERB_RECORD && !(options->given & GIVEN(OUTPUT)))
		options->output = DEFAULT_CAPTURE;
	if (options->verb != VERB_DIFF && options->verb != VERB_STATS)
		options->input = options->input ?: options->operands[0];
	if (options->verb == VERB_DIFF && options->given & GIVEN(SINCE)) {
		options->operands[0] = options->operands[0] ?: SERVICE_FOLDER;
		options->operands[1] = options->operands[1] ?: options->operands[0];
	} else if (options->verb != VERB_DIFF && options->given & PERIOD) {
		options->input = options->input ?: SERVICE_FOLDER;
	}
	if (options->verb == VERB_REPORT)
		options->input = options->input ?: DEFAULT_CAPTURE;
	if (options->input || options->verb == VERB_DIFF)
		options->query.filter.pids = target->pids;
	else if (options->query.filter.cgroups && !target_is_set(target))
		target->all = true;
	if (options->verb == VERB_CATCH) {
		target->all = !target_is_set(target) || target->all;
		options->over = options->over ?: DEFAULT_OVER;
		options->folder_size = options->folder_size ?: DEFAULT_FOLDER_SIZE;
	}
	if (options->verb == VERB_TOP && !options->input) {
		target->all = !target_is_set(target) || target->all;
		options->interval = options->interval ?: NS_PER_SECOND;
	}
}

/* Parses up to the end of the options that follow the verb. Returns as options_parse() does. */
static int parse_up_to_operands(struct options *options, int argc, char *const *argv)
{
	if (parse_run_of_options(options, argc, argv))
		return -1;
	if (!strcmp(next_word(argv) ?: "", "help"))
		return parse_help(options, argv);
	if (parse_verb(options, argv))
		return parse_run_of_options(options, argc, argv);
	return asks_about_lockstat(options) || nr_files(options, argv) ? 0 : check_spelling(argv);
}

/*
 * Returns 0 if the command line makes sense. Otherwise says what is wrong and returns -1, or
 * STATUS_NOT_FOUND for a mistyped verb, as for any other command that does not exist.
 */
int options_parse(struct options *options, int argc, char *const *argv)
{
	int status;

	*options = (struct options){ .topic = NR_VERBS };
	optind = 0;
	status = parse_up_to_operands(options, argc, argv) ?:
		 parse_operands(options, nr_files(options, argv), argc, argv);
	if (status)
		return status;
	if (asks_about_lockstat(options)) {
		options->verb = options->given & GIVEN(HELP) ? VERB_HELP : VERB_VERSION;
		return 0;
	}

	if (optind < argc)
		options->command = &argv[optind];
	set_defaults(options);
	return view_apply(options) ?: check_operands(options) ?:
	       period_check(&options->periods[0]) ?: period_check(&options->periods[1]);
}

void options_free(struct options *options)
{
	target_free(&options->target);
	filter_free(&options->query.filter);
}
