// SPDX-License-Identifier: GPL-2.0
/* The general help, and that of each verb. The shell completion reads both. */
#include <string.h>

#include "cli/rules.h"
#include "util/array.h"

#define OPTION_WIDTH	28
#define RUN		"[OPTION]... [[--] COMMAND [ARG]...]"

/* In the order of the general help. A line of @examples or @about has at most 80 columns. */
static const struct verb_help {
	enum verb verb;
	const char *summary;
	const char *operands;
	const char *examples;
	const char *about;
} verbs[] = {
	{ VERB_EXPLAIN, "why tasks were not running: each stall, followed to its root",
	  "[OPTION]... [CAPTURE | DIR | [--] COMMAND [ARG]...]",
	  "  lockstat explain -a sleep 10     the whole machine, for ten seconds\n"
	  "  lockstat explain -p 1234         one process, until it ends or Ctrl-C\n"
	  "  lockstat explain make -j8        a command and its descendants\n"
	  "  lockstat explain lockstat.data   a capture from 'lockstat record'\n"
	  "  lockstat explain --html --output stall.html -a sleep 10\n"
	  "                                   a page with charts, to hand a colleague\n"
	  "  lockstat explain --since 03:10 --until 03:15 --unit postgresql\n"
	  "                                   a service, in the history of lockstat-catch\n",
	  "Says who lost time, and follows each wait from the waiter to the holder to the\n"
	  "root, such as a slow disk. DIR is a folder of 'lockstat catch --dir'.\n" },
	{ VERB_WAITING, "who is waiting right now, in a tree under each root", "[OPTION]...",
	  "  lockstat waiting                 who is stuck behind whom\n"
	  "  lockstat waiting -v              the same, with their kernel stacks\n",
	  "Lists every wait that is going on now, and exits. Use it on a hung machine.\n" },
	{ VERB_CATCH, "watch the machine for weeks, and explain each long wait", RUN,
	  "  lockstat catch                   every wait of over 100 ms, until Ctrl-C\n"
	  "  lockstat catch --over 1s --dir /var/tmp/stalls\n"
	  "                                   those of over 1 s, each saved as a capture\n",
	  "Watches the whole machine at little cost, and prints an entry for each stall.\n"
	  "A COMMAND only sets how long the watch lasts.\n" },
	{ VERB_TOP, "a live view", "[OPTION]... [CAPTURE]",
	  "  lockstat top                     the whole machine, second by second\n"
	  "  lockstat top -p 1234 -I 5        one process, every five seconds\n",
	  "Shows the verdict on the latest interval, the last minute of each finding, and\n"
	  "a list of waits. Up and Down choose one, Enter explains it, Esc goes back,\n"
	  "s sorts by the next column, p pauses and q quits.\n" },
	{ VERB_CONTENTION, "a table of waits, when COMMAND ends or at Ctrl-C (the default)",
	  "[OPTION]... [CAPTURE | [--] COMMAND [ARG]...]",
	  "  lockstat make -j8                a command's waits, by calling function\n"
	  "  lockstat -a -l -E 5 sleep 10     the machine's five worst locks\n"
	  "  lockstat -a -o -L 'mmap*' sleep 10\n"
	  "                                   the functions that held those locks\n",
	  "Prints a table of waits, as 'perf lock contention' does. This is the default\n"
	  "verb, so its name may be left out.\n" },
	{ VERB_RECORD, "save a run as a capture", RUN,
	  "  lockstat record -a sleep 10      the whole machine, to lockstat.data\n"
	  "  lockstat record -o build.data make\n"
	  "                                   a command, to another file\n",
	  "Saves a run in one file, which explain, report, top and diff can read on any\n"
	  "machine. '-o -' writes the capture to standard output.\n" },
	{ VERB_REPORT, "a table of waits from a capture", "[OPTION]... [CAPTURE]",
	  "  lockstat report                  lockstat.data, by calling function\n"
	  "  lockstat report build.data -l    another capture, by lock\n"
	  "  lockstat report -o -v -L i_rwsem the stacks of those locks' holders\n",
	  "Prints a table from a capture, which may be compressed with gzip.\n" },
	{ VERB_DIFF, "compare two captures", "[OPTION]... BEFORE AFTER",
	  "  lockstat diff old.data new.data      by calling function\n"
	  "  lockstat diff -c old.data new.data   by the lock's name\n"
	  "  lockstat diff --since 1h             the last hour with the hour before\n",
	  "Compares wait time and waits per second, with the largest change first, and\n"
	  "then the findings. Give --since and --until twice for any two times.\n" },
	{ VERB_STATS, "the counters that run whenever the module is loaded", "[OPTION]... [FILE]",
	  "  lockstat stats -E 10             the ten worst locks since loading\n"
	  "  lockstat stats -t                by task\n"
	  "  lockstat stats --prometheus      as metrics\n",
	  "Shows the always-on counters. FILE is a saved copy of /proc/lockcon/stats.\n" },
	{ VERB_CHECK, "what works on this kernel, and what to do about the rest", "[OPTION]...",
	  "  lockstat check                   in words\n"
	  "  lockstat check --json            for a script\n",
	  "Says which features work on this kernel, and what the others need. The exit\n"
	  "status is 1 if any feature does not work.\n" },
};

#define HEADING(text)			{ NR_OPTIONS, NULL, text }
#define OPTION(id, argument, text)	{ OPTION_##id, argument, text }
#define FORMAT(id, ...)			{ OPTION_##id },

/* A format's option has its words in formats[]. A newline in @text continues below. */
static const struct option_help {
	enum option_id option;
	const char *argument;
	const char *text;
} options[] = {
	HEADING("What to watch"),
	OPTION(ALL, NULL, "the whole machine, interrupts included"),
	OPTION(CPU, "CPU,FROM-TO,...", "only the waits that begin on these CPUs"),
	OPTION(PID, "PID|NAME,...", "processes and their descendants"),
	OPTION(TID, "TID,...", "threads"),
	OPTION(CGROUPS, "PATH,...", "the tasks in or below these cgroups, or patterns"),
	OPTION(UNIT, "NAME,...", "the tasks of these systemd units"),
	OPTION(CONTAINER, "ID,...", "those of these containers; a prefix will do"),
	OPTION(INPUT, "FILE", "read FILE instead; - is standard input"),
	OPTION(SINCE, "TIME",
	       "read the history, or a capture, from TIME on,\nsuch as 03:10, yesterday or 10min"),
	OPTION(UNTIL, "TIME", "and up to TIME"),

	HEADING("Which waits"),
	OPTION(TYPES, "TYPE,...", "of these types, such as mutex, rwsem:W or rcu"),
	OPTION(BLOCKED, NULL, "also other forced sleeps, as for a folio"),
	OPTION(LOCKS, "LOCK,...",
	       "for these locks: by name, field (i_rwsem),\npattern ('mmap*'), address or path"),
	OPTION(FUNCTIONS, "FUNCTION,...", "with one of these anywhere in the waiter's stack"),

	HEADING("What a row stands for"),
	OPTION(BY_LOCK, NULL, "a lock"),
	OPTION(COMBINE, NULL, "all the locks of one name"),
	OPTION(BY_TASK, NULL, "a thread"),
	OPTION(BY_PROCESS, NULL, "all the threads of a process"),
	OPTION(BY_NAME, NULL, "all the tasks of one name"),
	OPTION(BY_CGROUP, NULL, "a cgroup"),

	HEADING("Stacks"),
	OPTION(STACKS, NULL, "show kernel stacks; in explain, list the waits too"),
	OPTION(MAX_STACK, "N", "frames in a stack (default: 8; 64 for record)"),
	OPTION(USER_STACKS, NULL, "take the user's stack at every wait"),
	OPTION(NO_USER_STACKS, NULL, "take no user stack, even at a long wait"),

	HEADING("Who held the lock"),
	OPTION(OWNER, NULL, "charge the waits to the holders instead"),
	OPTION(PAIRS, NULL, "a row for each waiter and holder together"),
	OPTION(WORST, NULL, "the longest waits, one by one (default: -E 10)"),
	OPTION(HOLD, NULL, "time every hold, contended or not"),
	OPTION(NO_HOLDERS, NULL, "record waits alone, at less cost"),

	HEADING("Long waits"),
	OPTION(OVER, "DURATION", "the threshold, such as 50ms or 2s (default: 100ms)"),
	OPTION(DIR, "DIR", "keep a history in DIR, and a capture of each stall"),
	OPTION(DIR_SIZE, "SIZE", "thin or remove the oldest at SIZE (default: 100M)"),
	OPTION(METRICS, "FILE", "keep metrics of the stalls in FILE"),

	HEADING("What to show"),
	OPTION(FIELDS, "FIELD,...",
	       "the columns, such as contended, wait_total,\nwait_max, avg_wait or wait_spin"),
	OPTION(KEY, "FIELD", "sort by FIELD, largest first (default: wait_total)"),
	OPTION(ENTRIES, "N", "only the first N rows"),
	OPTION(HISTOGRAM, NULL, "the lengths of each row's waits"),
	OPTION(DETAILS, NULL, "system calls, and in CSV also locks' objects"),
	OPTION(INTERVAL, "SECONDS", "separate figures for each interval"),

	HEADING("How to write it"),
	OPTION(QUIET, NULL, "no header, and no routine notes"),
	FORMATS(FORMAT)
	OPTION(OUTPUT, "FILE", "write to FILE"),

	HEADING("Other"),
	OPTION(OVERHEAD, "PERCENT",
	       "of all CPUs' time that sampling may take\n(default: 1; for catch, 0.5)"),
	OPTION(ROWS, "N", "rows that the kernel can hold between reads"),
	OPTION(BPF, NULL, "ignored; for scripts written for perf lock"),
	OPTION(STACK_SKIP, "N", "likewise"),
	OPTION(HELP, NULL, "show this help"),
	OPTION(VERSION, NULL, "show the version"),
};

static void print_option(FILE *out, const struct option_help *help, enum verb verb)
{
	const struct rule *rule = &rules[help->option];
	const char *argument = rule->format ? rule->format->argument : help->argument;
	const char *text = rule->format ? rule->format->help : help->text;
	char letter = letter_of(help->option, verb);
	int used = letter ? fprintf(out, "  -%c, ", letter) : fprintf(out, "      ");

	used += fprintf(out, "--%s%s%s", rule->name, argument ? " " : "", argument ?: "");
	if (used > OPTION_WIDTH) {
		fputc('\n', out);
		used = 0;
	}
	for (; *text; text += *text == '\n', used = 0) {
		int length = strcspn(text, "\n");

		fprintf(out, "%*s %.*s\n", OPTION_WIDTH - used, "", length, text);
		text += length;
	}
}

static void print_options(FILE *out, enum verb verb)
{
	const char *heading = NULL;

	for (const struct option_help *help = options; help < options + ARRAY_SIZE(options);
	     help++) {
		if (help->option == NR_OPTIONS) {
			heading = help->text;
		} else if (verb == NR_VERBS || verb_takes(verb, help->option)) {
			if (heading)
				fprintf(out, "\n%s:\n", heading);
			heading = NULL;
			print_option(out, help, verb);
		}
	}
}

static void print_overview(FILE *out)
{
	fputs("Examples:\n"
	      "  lockstat explain -a sleep 10     what is holding up the machine\n"
	      "  lockstat waiting                 who is stuck right now\n"
	      "  lockstat make -j8                a table of one command's waits\n"
	      "  lockstat help catch              the examples and options of one verb\n"
	      "\n"
	      "usage: lockstat [VERB] " RUN "\n"
	      "\n"
	      "Shows where the kernel waited for locks, and who held them. It watches COMMAND\n"
	      "and its descendants, unless an option says what to watch.\n"
	      "\n"
	      "Verbs:\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		fprintf(out, "  %-12s%s\n", verb_names[verbs[i].verb], verbs[i].summary);
}

/* Prints the help of @verb, or the general help if that is NR_VERBS. */
void print_help(FILE *out, enum verb verb)
{
	if (verb == NR_VERBS)
		print_overview(out);
	for (const struct verb_help *help = verbs; help < verbs + ARRAY_SIZE(verbs); help++) {
		if (help->verb == verb)
			fprintf(out, "Examples:\n%s\nusage: lockstat %s %s\n\n%s", help->examples,
				verb_names[verb], help->operands, help->about);
	}
	print_options(out, verb);
}
