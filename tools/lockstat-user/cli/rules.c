// SPDX-License-Identifier: GPL-2.0
/* Which options go with which verbs, and with each other. */
#include <assert.h>
#include <linux/const.h>

#include "cli/rules.h"
#include "util/array.h"

#define RECORD	BIT(VERB_RECORD)
#define EXPLAIN	BIT(VERB_EXPLAIN)
#define DIFF	BIT(VERB_DIFF)
#define TOP	BIT(VERB_TOP)
#define CATCH	BIT(VERB_CATCH)
#define STATS	BIT(VERB_STATS)
#define WAITING	BIT(VERB_WAITING)
#define PLAIN	(BIT(VERB_CONTENTION) | BIT(VERB_REPORT))
#define RUNS	(BIT(VERB_CONTENTION) | RECORD | EXPLAIN | TOP)
#define LIVE	(RUNS | CATCH)
#define READS	(PLAIN | EXPLAIN | TOP)
#define TABLES	(PLAIN | DIFF | STATS)
#define STACKED	(PLAIN | DIFF | WAITING)
#define LISTS	(TABLES | WAITING)
#define SORTED	(READS | STATS)
#define FILTERS	(READS | RECORD | DIFF | WAITING | CATCH)
#define PAST	(PLAIN | EXPLAIN | DIFF)
#define ANY	(~0U)

#define RULE(id, name, letter, argument, verbs)	{ name, letter, verbs },
#define FORMAT_RULE(id, name, letter, ...)	{ name, letter, .format = &formats[FORMAT_##id] },

const struct rule rules[] = { OPTIONS(RULE, FORMAT_RULE) };

static_assert(NR_OPTIONS < 64, "each option, and OTHER_FORMATS, needs a bit in a __u64");

const char *const verb_names[NR_VERBS] = {
	"contention", "record", "report", "explain", "diff", "top", "catch", "stats", "waiting",
	"check",
};

#define TARGETS	(GIVEN(ALL) | GIVEN(CPU) | GIVEN(TID) | GIVEN(ROWS))
#define HOLDERS	(GIVEN(OWNER) | GIVEN(PAIRS))

/* In a conflict's @with, this bit stands for the options of all the other formats. */
#define OTHER_FORMATS			_BITULL(NR_OPTIONS)
#define FORMAT_CONFLICT(id, ...)	{ OPTION_##id, OTHER_FORMATS, "each is a format" },

static const struct conflict {
	enum option_id option;
	__u64 with;
	const char *reason;
	unsigned int only;
} conflicts[] = {
	{ OPTION_ALL, GIVEN(PID) | GIVEN(TID), "each says what to watch" },
	{ OPTION_PID, GIVEN(TID), "each says what to watch" },
	{ OPTION_SINCE, TARGETS, "the past has been recorded already" },
	{ OPTION_UNTIL, TARGETS, "the past has been recorded already" },
	{ OPTION_INPUT, TARGETS, "a capture has been recorded already" },
	{ OPTION_INPUT, GIVEN(INTERVAL), "top shows a capture whole", TOP },
	/* The first conflict that applies is reported, and --json is named before -x. */
	FORMAT_CONFLICT(JSON)
	FORMATS(FORMAT_CONFLICT)
	{ OPTION_CSV, GIVEN(HISTOGRAM), "only text and JSON have room for one" },
	{ OPTION_WORST, GIVEN(COMBINE) | GIVEN(PAIRS) | GIVEN(HOLD) | GIVEN(KEY) | GIVEN(INTERVAL) |
			GIVEN(HISTOGRAM) | GIVEN(FOLDED), "it shows single waits, longest first" },
	{ OPTION_BY_PROCESS, GIVEN(BY_TASK) | GIVEN(BY_NAME) | GIVEN(WORST),
	  "each says what a row is" },
	{ OPTION_BY_NAME, GIVEN(BY_TASK) | GIVEN(WORST), "each says what a row is" },
	{ OPTION_USER_STACKS, GIVEN(NO_USER_STACKS), "they ask for opposites" },
	{ OPTION_INPUT, GIVEN(NO_USER_STACKS), "a capture has been recorded already" },
	{ OPTION_HOLD, GIVEN(USER_STACKS), "holds have no stacks", PLAIN },
	{ OPTION_HOLD, HOLDERS, "its rows are the holders already" },
	{ OPTION_HOLD, GIVEN(STACKS) | GIVEN(FUNCTIONS) | GIVEN(FOLDED), "holds have no stacks" },
	{ OPTION_HISTOGRAM, HOLDERS, "holders are charged with parts of waits" },
	{ OPTION_FOLDED, GIVEN(PAIRS) | GIVEN(INTERVAL) | GIVEN(HISTOGRAM) | GIVEN(FIELDS) |
			 GIVEN(DETAILS), "a folded line is one stack and its wait time" },
	{ OPTION_PROMETHEUS, GIVEN(BY_TASK) | GIVEN(BY_NAME) | GIVEN(TYPES) | GIVEN(FIELDS) |
			     GIVEN(DETAILS), "its metrics are fixed, and have bounded labels" },
	{ OPTION_BY_TASK, GIVEN(BY_LOCK) | GIVEN(COMBINE) | GIVEN(TYPES) | GIVEN(LOCKS),
	  "the counters keep tasks apart from locks", STATS },
	{ OPTION_BY_NAME, GIVEN(BY_LOCK) | GIVEN(COMBINE) | GIVEN(TYPES) | GIVEN(LOCKS),
	  "the counters keep tasks apart from locks", STATS },
};

/* Returns 0 if @option has no short form. As in perf, the -o of record is its output. */
char letter_of(enum option_id option, enum verb verb)
{
	if (verb == VERB_RECORD && (option == OPTION_OUTPUT || option == OPTION_OWNER))
		return option == OPTION_OUTPUT ? 'o' : 0;
	return rules[option].letter;
}

static struct name name_of(enum option_id option)
{
	const struct rule *rule = &rules[option];
	struct name name;

	if (option == OPTION_INPUT)
		snprintf(name.text, sizeof(name.text), "a file or -i");
	else if (rule->letter)
		snprintf(name.text, sizeof(name.text), "-%c", rule->letter);
	else
		snprintf(name.text, sizeof(name.text), "--%s", rule->name);
	return name;
}

/* Returns a bit for each verb that takes the option of @rule. */
static unsigned int verbs_of(const struct rule *rule)
{
	const struct format *format = rule->format;

	if (!format)
		return rule->verbs;
	return (format->report ? PLAIN : 0) | (format->waiting ? WAITING : 0) |
	       (format->stats || format->metrics ? STATS : 0) | (format->diff ? DIFF : 0) |
	       (format->explain ? EXPLAIN : 0) | (format->entry ? CATCH : 0) |
	       (format->check ? BIT(VERB_CHECK) : 0);
}

bool verb_takes(enum verb verb, enum option_id option)
{
	return verbs_of(&rules[option]) & BIT(verb);
}

/* Returns a bit for each option that the option of @conflict cannot be given with. */
static __u64 excluded_by(const struct conflict *conflict)
{
	__u64 excluded = conflict->with;

	for (enum option_id option = 0; option < NR_OPTIONS; option++) {
		if (conflict->with & OTHER_FORMATS && rules[option].format &&
		    option != conflict->option)
			excluded |= 1ULL << option;
	}
	return excluded;
}

/* @given has a bit for each option. Says what is wrong and returns -1 if they break a rule. */
int check_rules(enum verb verb, __u64 given)
{
	for (enum option_id option = 0; option < NR_OPTIONS; option++) {
		if (given & 1ULL << option && !verb_takes(verb, option)) {
			warnx("%s and %s conflict; drop %s, or see 'lockstat help %s'",
			      verb_names[verb], name_of(option).text, name_of(option).text,
			      verb_names[verb]);
			return -1;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++) {
		const struct conflict *conflict = &conflicts[i];
		__u64 others = given & excluded_by(conflict);

		if (given & 1ULL << conflict->option && others &&
		    (conflict->only ?: ANY) & BIT(verb)) {
			warnx("%s and %s conflict, since %s; drop one",
			      name_of(conflict->option).text, name_of(__builtin_ctzll(others)).text,
			      conflict->reason);
			return -1;
		}
	}
	return 0;
}

/* @given must have passed check_rules(), so it has the option of at most one format. */
const struct format *format_selected(__u64 given)
{
	for (enum option_id option = 0; option < NR_OPTIONS; option++) {
		if (given & 1ULL << option && rules[option].format)
			return rules[option].format;
	}
	return &formats[FORMAT_TEXT];
}
