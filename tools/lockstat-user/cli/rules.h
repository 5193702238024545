/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_RULES_H
#define LOCKSTAT_RULES_H

#include "cli/options.h"

/*
 * X(id, long name, short name, argument, the verbs that take it)
 * FORMAT gets the rows of FORMATS(), which begin with the same four columns.
 */
#define OPTIONS(X, FORMAT)								\
	X(ALL,		"all-cpus",		'a',	no,		LIVE | WAITING)	\
	X(CPU,		"cpu",			'C',	required,	LIVE)		\
	X(PID,		"pid",			'p',	required,	LIVE | READS | DIFF) \
	X(TID,		"tid",			0,	required,	LIVE)		\
	X(ROWS,		"map-nr-entries",	'M',	required,	RUNS)		\
	X(INPUT,	"input",		'i',	required,	READS | STATS)	\
	X(INTERVAL,	"interval",		'I',	required,	PLAIN | RECORD | TOP) \
	X(TYPES,	"type-filter",		'Y',	required,	FILTERS | STATS) \
	X(LOCKS,	"lock-filter",		'L',	required,	FILTERS | STATS) \
	X(FUNCTIONS,	"callstack-filter",	'S',	required,	FILTERS)	\
	X(CGROUPS,	"cgroup-filter",	'G',	required,	FILTERS)	\
	X(UNIT,		"unit",			'u',	required,	FILTERS)	\
	X(CONTAINER,	"container",		0,	required,	FILTERS)	\
	X(SINCE,	"since",		0,	required,	PAST)		\
	X(UNTIL,	"until",		0,	required,	PAST)		\
	X(BLOCKED,	"blocked",		0,	no,		FILTERS)	\
	X(BY_LOCK,	"lock-addr",		'l',	no,		TABLES | EXPLAIN | TOP) \
	X(COMBINE,	"combine-locks",	'c',	no,		TABLES | EXPLAIN | TOP) \
	X(BY_TASK,	"threads",		't',	no,		TABLES)		\
	X(BY_PROCESS,	"by-process",		0,	no,		READS)		\
	X(BY_NAME,	"by-name",		0,	no,		TABLES)		\
	X(BY_CGROUP,	"lock-cgroup",		0,	no,		PLAIN | DIFF)	\
	X(STACKS,	"verbose",		'v',	no,		STACKED | CATCH | EXPLAIN) \
	X(USER_STACKS,	"user-stacks",		0,	no,		READS | RECORD)	\
	X(NO_USER_STACKS, "no-user-stacks",	0,	no,		LIVE | WAITING)	\
	X(DETAILS,	"details",		0,	no,		PLAIN | STATS | WAITING) \
	X(MAX_STACK,	"max-stack",		0,	required,	FILTERS & ~TOP)	\
	X(OWNER,	"lock-owner",		'o',	no,		PLAIN | DIFF)	\
	X(PAIRS,	"pairs",		0,	no,		PLAIN | DIFF)	\
	X(WORST,	"worst",		0,	no,		PLAIN)		\
	X(HOLD,		"hold",			0,	no,		PLAIN | RECORD)	\
	X(NO_HOLDERS,	"no-holders",		0,	no,		RECORD)		\
	X(HISTOGRAM,	"histogram",		0,	no,		PLAIN)		\
	X(FIELDS,	"field",		'F',	required,	LISTS | TOP) \
	X(KEY,		"key",			'k',	required,	SORTED)		\
	X(ENTRIES,	"entries",		'E',	required,	LISTS | EXPLAIN) \
	X(QUIET,	"quiet",		'q',	no,		LISTS | RECORD | CATCH) \
	X(OVER,		"over",			0,	required,	CATCH)		\
	X(OVERHEAD,	"overhead",		0,	required,	LIVE)		\
	X(DIR,		"dir",			0,	required,	CATCH)		\
	X(DIR_SIZE,	"dir-size",		0,	required,	CATCH)		\
	X(METRICS,	"prometheus",		0,	required,	CATCH)		\
	FORMATS(FORMAT)									\
	X(OUTPUT,	"output",		0,	required,	ANY & ~TOP)	\
	X(BPF,		"use-bpf",		'b',	no,		ANY)		\
	X(STACK_SKIP,	"stack-skip",		0,	required,	ANY)		\
	X(HELP,		"help",			'h',	no,		ANY)		\
	X(VERSION,	"version",		'V',	no,		ANY)

#define OPTION_ID(id, ...) OPTION_##id,

enum option_id { OPTIONS(OPTION_ID, OPTION_ID) NR_OPTIONS };

#define GIVEN(id) (1ULL << OPTION_##id)

/* An option that selects a @format has no @verbs: the format's printers decide. */
struct rule {
	const char *name;
	char letter;
	unsigned int verbs;
	const struct format *format;
};

extern const struct rule rules[NR_OPTIONS];
extern const char *const verb_names[NR_VERBS];

char letter_of(enum option_id option, enum verb verb);
bool verb_takes(enum verb verb, enum option_id option);
int check_rules(enum verb verb, __u64 given);
const struct format *format_selected(__u64 given);

#endif /* LOCKSTAT_RULES_H */
