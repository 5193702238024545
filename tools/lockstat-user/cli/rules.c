// SPDX-License-Identifier: GPL-2.0
/* Which options go with which verbs, and with each other. */
#include "cli/rules.h"
#include "util/array.h"

#define RECORD	BIT(VERB_RECORD)
#define EXPLAIN	BIT(VERB_EXPLAIN)
#define DIFF	BIT(VERB_DIFF)
#define TOP	BIT(VERB_TOP)
#define STATS	BIT(VERB_STATS)
#define WAITING	BIT(VERB_WAITING)
#define PLAIN	(BIT(VERB_CONTENTION) | BIT(VERB_REPORT))
#define LIVE	(BIT(VERB_CONTENTION) | RECORD | EXPLAIN | TOP)
#define READS	(PLAIN | EXPLAIN | TOP)
#define TABLES	(PLAIN | DIFF | STATS)
#define STACKED	(PLAIN | DIFF | WAITING)
#define LISTS	(TABLES | WAITING)
#define SORTED	(READS | STATS)
#define FILTERS	(READS | RECORD | DIFF | WAITING)
#define ANY	(~0U)

#define RULE(id, name, letter, argument, verbs) { name, letter, verbs },

static const struct rule {
	const char *name;
	char letter;
	unsigned int verbs;
} rules[] = { OPTIONS(RULE) };

const char *const verb_names[NR_VERBS] = {
	"contention", "record", "report", "explain", "diff", "top", "stats", "waiting", "check",
};

#define TARGETS	(GIVEN(ALL) | GIVEN(CPU) | GIVEN(PID) | GIVEN(TID) | GIVEN(ROWS))
#define HOLDERS	(GIVEN(OWNER) | GIVEN(PAIRS))
#define FORMATS	(GIVEN(SEPARATOR) | GIVEN(FOLDED) | GIVEN(PROMETHEUS))

static const struct conflict {
	enum option_id option;
	__u64 with;
	const char *reason;
	unsigned int only;
} conflicts[] = {
	{ OPTION_ALL, GIVEN(PID) | GIVEN(TID), "each says what to watch" },
	{ OPTION_PID, GIVEN(TID), "each says what to watch" },
	{ OPTION_INPUT, TARGETS, "a capture has been recorded already" },
	{ OPTION_INPUT, GIVEN(INTERVAL), "top shows a capture whole", TOP },
	{ OPTION_JSON, FORMATS, "each is a format" },
	{ OPTION_SEPARATOR, GIVEN(FOLDED) | GIVEN(PROMETHEUS), "each is a format" },
	{ OPTION_SEPARATOR, GIVEN(HISTOGRAM), "only text and JSON have room for one" },
	{ OPTION_WORST, GIVEN(COMBINE) | GIVEN(PAIRS) | GIVEN(HOLD) | GIVEN(KEY) | GIVEN(INTERVAL) |
			GIVEN(HISTOGRAM) | GIVEN(FOLDED), "it shows single waits, longest first" },
	{ OPTION_HOLD, HOLDERS, "its rows are the holders already" },
	{ OPTION_HOLD, GIVEN(STACKS) | GIVEN(FUNCTIONS) | GIVEN(FOLDED), "holds have no stacks" },
	{ OPTION_HISTOGRAM, HOLDERS, "holders are charged with parts of waits" },
	{ OPTION_FOLDED, GIVEN(PAIRS) | GIVEN(INTERVAL) | GIVEN(HISTOGRAM) | GIVEN(FIELDS),
	  "a folded line is one stack and its wait time" },
	{ OPTION_PROMETHEUS, GIVEN(BY_TASK) | GIVEN(TYPES) | GIVEN(FIELDS),
	  "its metrics are fixed, and have bounded labels" },
	{ OPTION_BY_TASK, GIVEN(BY_LOCK) | GIVEN(COMBINE) | GIVEN(TYPES) | GIVEN(LOCKS),
	  "the counters keep tasks apart from locks", STATS },
};

static struct name name_of(enum option_id option)
{
	const struct rule *rule = &rules[option];
	struct name name;

	if (rule->letter)
		snprintf(name.text, sizeof(name.text), "-%c", rule->letter);
	else
		snprintf(name.text, sizeof(name.text), "--%s", rule->name);
	return name;
}

/* @given has a bit for each option. Says what is wrong and returns -1 if they break a rule. */
int check_rules(enum verb verb, __u64 given)
{
	for (enum option_id option = 0; option < NR_OPTIONS; option++) {
		if (given & 1ULL << option && !(rules[option].verbs & BIT(verb))) {
			warnx("%s and %s conflict; drop %s, or see 'lockstat --help'",
			      verb_names[verb], name_of(option).text, name_of(option).text);
			return -1;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++) {
		const struct conflict *conflict = &conflicts[i];
		__u64 others = given & conflict->with;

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
