// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "files/input.h"
#include "files/stats.h"
#include "model/names.h"
#include "util/array.h"
#include "util/unescape.h"

#define STATS_VERSION	1
#define MAX_LINE	4096
#define MAX_FIELDS	12
#define NR_COUNTS	7
#define BLANKS		" \t\r\n"
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* @bad is the first field that could not be parsed. */
struct parser {
	struct stats *stats;
	char *fields[MAX_FIELDS];
	const char *bad;
	__u64 timestamp;
	__u64 nr_waiting;
	__u64 nr_names;
	bool whole;
};

static __u64 number(struct parser *parser, const char *text, __u64 if_dash)
{
	__u64 value;
	char *end;

	if (!strcmp(text, "-"))
		return if_dash;
	errno = 0;
	value = strtoull(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || errno)
		parser->bad = parser->bad ?: text;
	return value;
}

static struct lockcon_counts counts_at(struct parser *parser, char *const *fields)
{
	return (struct lockcon_counts){
		.acquires = number(parser, fields[0], 0),
		.contended = number(parser, fields[1], 0),
		.failed = number(parser, fields[2], 0),
		.wait_total = number(parser, fields[3], 0),
		.wait_min = number(parser, fields[4], ~0ULL),
		.wait_max = number(parser, fields[5], 0),
		.wait_spin = number(parser, fields[6], 0),
	};
}

/* Returns the value that @name_of calls @text, or @nr if there is none. */
static unsigned int value_of(const char *text, struct name (*name_of)(unsigned int),
			     unsigned int nr)
{
	unsigned int value = 0;

	while (value < nr && strcmp(name_of(value).text, text))
		value++;
	return value;
}

static void parse_timestamp(struct parser *parser, char *const *fields)
{
	parser->timestamp = number(parser, fields[1], 0);
}

static void parse_since(struct parser *parser, char *const *fields)
{
	parser->stats->locks.status.duration = parser->timestamp - number(parser, fields[1], 0);
}

static void parse_enabled(struct parser *parser, char *const *fields)
{
	parser->stats->enabled = number(parser, fields[1], 0);
}

static void parse_halted(struct parser *parser, char *const *fields)
{
	parser->stats->halted = number(parser, fields[1], 0);
}

static void parse_hooks(struct parser *parser, char *const *fields)
{
	parser->stats->patched = !strcmp(fields[1], "patch");
}

static void parse_inlined(struct parser *parser, char *const *fields)
{
	parser->stats->inlined |= value_of(fields[1], type_name, LOCKCON_NR_TYPES) <
				  LOCKCON_NR_TYPES;
}

static void parse_lacks(struct parser *parser, char *const *fields)
{
	parser->stats->lacks.spinning_unlocks |= !strcmp(fields[1], "spinning_unlocks");
	parser->stats->lacks.data_symbols |= !strcmp(fields[1], "data_symbols");
	parser->stats->lacks.task_stacks |= !strcmp(fields[1], "task_stacks");
	parser->stats->lacks.slab_layout |= !strcmp(fields[1], "slab_layout");
}

static void parse_source(struct parser *parser, char *const *fields)
{
	unsigned int source = value_of(fields[1], source_name, LOCKCON_NR_SOURCES);

	if (source == LOCKCON_NR_SOURCES)
		return;
	if (!strcmp(fields[2], "on"))
		parser->stats->locks.status.sources |= BIT(source);
	if (strcmp(fields[2], "unavailable"))
		parser->stats->usable |= BIT(source);
}

static void parse_type(struct parser *parser, char *const *fields)
{
	unsigned int type = value_of(fields[1], type_name, LOCKCON_NR_TYPES);

	if (type == LOCKCON_NR_TYPES)
		return;
	parser->stats->types[type] = counts_at(parser, fields + 2);
	if (strcmp(fields[2], "-"))
		parser->stats->has_acquires |= BIT(type);
	if (!strcmp(fields[3], "-"))
		parser->stats->unmeasured |= BIT(type);
}

static void parse_long_type(struct parser *parser, char *const *fields)
{
	unsigned int type = value_of(fields[1], type_name, LOCKCON_NR_TYPES);
	struct long_waits *waits = &parser->stats->long_waits;

	if (type == LOCKCON_NR_TYPES || !strcmp(fields[2], "-"))
		return;
	waits->measured |= BIT(type);
	for (unsigned int i = 0; i < NR_THRESHOLDS; i++)
		waits->over[type][i] = number(parser, fields[2 + i], 0);
}

/* Begins a row of locks or of tasks, whose id is in fields[1]. */
static struct row row_at(struct parser *parser, char *const *fields, size_t first_count, __u64 *id)
{
	struct row row = {
		.key.type = *fields[0] == 'g' ? LOCKCON_TYPE_RCU : LOCKCON_TYPE_SPINLOCK,
		.key.context = value_of(fields[1], context_name, LOCKCON_NR_CONTEXTS) %
			       LOCKCON_NR_CONTEXTS,
		.counts = counts_at(parser, fields + first_count),
	};

	*id = 0;
	if (!strcmp(fields[1], "retired"))
		row.flags = ROW_RETIRED | ROW_TYPELESS;
	else if (!strcmp(fields[1], "overflow"))
		row.flags = ROW_OVERFLOW | ROW_TYPELESS;
	else if (!row.key.context)
		*id = number(parser, fields[1], 0);
	return row;
}

static void add_unless_empty(struct profile *profile, const struct row *row)
{
	if (row->counts.contended || row->counts.acquires)
		profile_add_as_is(profile, row);
}

static void name_lock(struct catalog *catalog, const struct lockcon_key2 *key, const char *name,
		      const char *caller)
{
	if (catalog_lock(catalog, key))
		return;
	catalog_add_lock(catalog, key)->name =
		strcmp(name, "-") ? formatted("%s", name) :
		strcmp(caller, "-") ? formatted("lock@%.*s", (int)strcspn(caller, "+"), caller) :
		formatted(UNKNOWN_FRAME);
}

static void parse_lock(struct parser *parser, char *const *fields)
{
	struct profile *profile = &parser->stats->locks;
	__u64 id;
	struct row row = row_at(parser, fields, 5, &id);

	if (!row.flags) {
		row.key.lock = id;
		row.key.type = value_of(fields[2], type_name, LOCKCON_NR_TYPES);
		name_lock(&profile->catalog, &row.key, fields[3], fields[4]);
	}
	add_unless_empty(profile, &row);
}

static void parse_name(struct parser *parser, char *const *fields)
{
	struct profile *profile = &parser->stats->names;
	struct row row = { .counts = counts_at(parser, fields + 3) };

	parser->stats->has_names = true;
	if (!strcmp(fields[1], "overflow"))
		return;
	row.key.lock = ++parser->nr_names;
	row.key.type = value_of(fields[1], type_name, LOCKCON_NR_TYPES);
	name_lock(&profile->catalog, &row.key, fields[2], "-");
	add_unless_empty(profile, &row);
}

static void parse_task(struct parser *parser, char *const *fields)
{
	__u64 id;
	struct row row = row_at(parser, fields, 4, &id);

	row.key.task_start = id;
	row.key.pid = number(parser, fields[2], 0);
	unescape(fields[3]);
	memcpy(row.key.comm, fields[3], strnlen(fields[3], sizeof(row.key.comm)));
	add_unless_empty(&parser->stats->tasks, &row);
}

static void parse_waiting(struct parser *parser, char *const *fields)
{
	struct row row = {
		.sort = ROW_WAITING,
		.key.lock = ~parser->nr_waiting++,
		.key.type = value_of(fields[1], type_name, LOCKCON_NR_TYPES),
		.key.pid = number(parser, fields[2], 0),
		.counts = counts_of_one(number(parser, fields[4], 0), 0),
	};

	name_lock(&parser->stats->locks.catalog, &row.key, fields[3], "-");
	profile_add_as_is(&parser->stats->locks, &row);
	profile_add_as_is(&parser->stats->tasks, &row);
}

static void parse_loss(struct parser *parser, char *const *fields)
{
	unsigned int loss = value_of(fields[1], loss_name, LOCKCON_NR_LOSSES);

	if (loss < LOCKCON_NR_LOSSES)
		parser->stats->locks.status.losses[loss] = number(parser, fields[2], 0);
	/*
	 * "loss hold" is the last line that every version 1 file has, so the file is not
	 * truncated.
	 */
	parser->whole |= loss == LOCKCON_LOSS_HOLD;
}

/* Unknown tags and extra fields come from a newer module, and are ignored. */
static const struct tag {
	const char *name;
	size_t nr_fields;
	void (*parse)(struct parser *parser, char *const *fields);
} tags[] = {
	{ "timestamp",	2,		parse_timestamp },
	{ "since",	2,		parse_since },
	{ "enabled",	2,		parse_enabled },
	{ "halted",	2,		parse_halted },
	{ "hooks",	2,		parse_hooks },
	{ "inlined",	2,		parse_inlined },
	{ "lacks",	2,		parse_lacks },
	{ "source",	3,		parse_source },
	{ "type",	2 + NR_COUNTS,	parse_type },
	{ "long_type",	2 + NR_THRESHOLDS, parse_long_type },
	{ "lock",	5 + NR_COUNTS,	parse_lock },
	{ "grace",	5 + NR_COUNTS,	parse_lock },
	{ "task",	4 + NR_COUNTS,	parse_task },
	{ "grace_task",	4 + NR_COUNTS,	parse_task },
	{ "lock_name",	3 + NR_COUNTS,	parse_name },
	{ "grace_name",	3 + NR_COUNTS,	parse_name },
	{ "waiting",	5,		parse_waiting },
	{ "loss",	3,		parse_loss },
};

/* Returns how many fields there are; 0 for a comment. */
static size_t split(char *line, char **fields)
{
	size_t nr = 0;

	for (char *rest, *field = strtok_r(line, BLANKS, &rest); field && nr < MAX_FIELDS;
	     field = strtok_r(NULL, BLANKS, &rest))
		fields[nr++] = field;
	return nr && *fields[0] == '#' ? 0 : nr;
}

static int parse_version(struct parser *parser, const struct input *input, size_t nr)
{
	__u64 version = nr == 2 && !strcmp(parser->fields[0], "version") ?
			number(parser, parser->fields[1], 0) : 0;

	if (!strncmp(parser->fields[0], "LOCKSTAT", strlen("LOCKSTAT")))
		return input_refuse(input, "is a capture; use 'lockstat report FILE'");
	if (!strncmp(parser->fields[0], "\x1f\x8b", 2))
		return input_refuse(input, "is compressed; use 'zcat FILE | lockstat stats -'");
	if (!version || parser->bad)
		return input_refuse(input, "is not lockcon's stats; save " STATS_FILE " as it is");
	if (version > STATS_VERSION)
		return input_refuse(input, "is of a newer format, %llu; upgrade lockstat", version);
	return 0;
}

static int parse_fields(struct parser *parser, const struct input *input, size_t nr, size_t line)
{
	if (!strcmp(parser->fields[0], "version"))
		return input_refuse(input, "has a second copy from line %zu; keep just one", line);

	for (const struct tag *tag = tags; tag < tags + ARRAY_SIZE(tags); tag++) {
		if (strcmp(tag->name, parser->fields[0]))
			continue;
		if (nr < tag->nr_fields)
			return input_refuse(input, "is truncated in line %zu; save it again", line);
		tag->parse(parser, parser->fields);
		if (parser->bad)
			return input_refuse(input,
					    "has a damaged number in line %zu; save it again",
					    line);
	}
	return 0;
}

static int parse(struct parser *parser, struct input *input)
{
	char text[MAX_LINE];
	bool begun = false;

	for (size_t line = 1; fgets(text, sizeof(text), input->file); line++) {
		size_t skip = strncmp(text, BYTE_ORDER_MARK, 3) ? 0 : 3, nr;

		/* A line with a NUL in it may be longer than it seems. */
		if (input_use(input, strchr(text, '\n') ? strlen(text) : sizeof(text)))
			return -1;
		nr = split(text + skip, parser->fields);
		if (!nr)
			continue;
		if (begun ? parse_fields(parser, input, nr, line) :
			    parse_version(parser, input, nr))
			return -1;
		begun = true;
	}
	if (!parser->whole)
		return input_refuse(input, "is %s; save it again", begun ? "truncated" : "empty");
	return 0;
}

/* Fills @stats, which is all zeroes. If the file is not whole, says why and returns -1. */
int stats_read(const char *path, struct stats *stats)
{
	struct parser parser = { stats };
	struct input input;
	int status;

	if (input_open(&input, path, MAX_STATS, "give a saved copy of " STATS_FILE))
		return -1;
	status = parse(&parser, &input);
	input_close(&input);
	stats->tasks.status = stats->locks.status;
	return status;
}

void stats_free(struct stats *stats)
{
	profile_free(&stats->locks);
	profile_free(&stats->tasks);
	profile_free(&stats->names);
}
