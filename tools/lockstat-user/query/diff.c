// SPDX-License-Identifier: GPL-2.0
/*
 * Compares two reports by rate, since they may differ in length. Lines are
 * matched by names alone: addresses, pids and offsets do not survive a reboot.
 */
#include <string.h>
#include <sys/param.h>

#include "query/diff.h"
#include "query/subject.h"
#include "util/array.h"
#include "util/clock.h"

struct match {
	UT_hash_handle hh;
	char *key;
	struct line line;
	struct lockcon_counts sums[NR_SIDES];
};

static void drop_offset(char *name)
{
	char *offset = strstr(name, "+0x");

	if (offset)
		*offset = '\0';
}

/*
 * Strips from @line's names what changes across boots, and returns them as a hash key of
 * *@size bytes.
 */
static char *lasting_key(struct line *line, unsigned int dimensions, size_t *size)
{
	char *key;
	FILE *out = must(open_memstream(&key, size));

	for_each_dimension(dimension, dimensions) {
		struct label *label = &line->labels[dimension];

		if (dimension == BY_CALLER || dimension == BY_HOLDER_CALLER)
			drop_offset(label->name);
		/* In format 1, a name may have the number of a randomized kmalloc cache. */
		if (dimension == BY_LOCK)
			drop_cache_copy(label->name);
		fprintf(out, "%s%c%s%c%s%c", label_lead(label, dimension).text, 0, label->name, 0,
			dimension == BY_LOCK ? label_kind(label).text : "", 0);
	}
	for_each_party(party) {
		for (char **frame = line->frames[party]; *frame; frame++) {
			drop_offset(*frame);
			fprintf(out, "%s%c", *frame, 0);
		}
		fputc('\n', out);
	}
	fclose(out);
	return key;
}

static void add_lines(struct match **matches, struct table *table, enum side side)
{
	for (struct line *line = table->lines; line < table->lines + table->nr; line++) {
		const struct figures *figures = &line->figures;
		struct match *match;
		size_t size;
		char *key = lasting_key(line, table->dimensions, &size);

		HASH_FIND(hh, *matches, key, size, match);
		if (match) {
			free(key);
			line_free(line);
		} else {
			match = zalloc(sizeof(*match));
			match->key = key;
			match->line = *line;
			HASH_ADD_KEYPTR(hh, *matches, key, size, match);
		}
		counts_add(&match->sums[side], &figures->waits);
	}
	table->nr = 0;
}

static __u64 size_of_change(const struct match *match)
{
	const __u64 *rates = match->line.figures.wait_rates;

	return MAX(rates[BEFORE], rates[AFTER]) - MIN(rates[BEFORE], rates[AFTER]);
}

static int by_change(const struct match *a, const struct match *b)
{
	return compare(size_of_change(b), size_of_change(a));
}

static void free_match(struct match *match)
{
	free(match->key);
	free(match);
}

struct table diff(struct report *reports, size_t max_lines)
{
	struct table table = { .dimensions = reports->main.dimensions };
	struct match *matches = NULL;

	for (enum side side = 0; side < NR_SIDES; side++)
		add_lines(&matches, &reports[side].main, side);

	for_each_in_hash(match, matches) {
		struct figures *figures = &match->line.figures;

		*figures = (struct figures){};
		for (enum side side = 0; side < NR_SIDES; side++) {
			const struct lockcon_counts *sum = &match->sums[side];
			__u64 duration = reports[side].status.duration -
					 reports[side].window.missing;

			figures->wait_rates[side] = scaled(sum->wait_total, NS_PER_SECOND,
							   duration);
			figures->count_rates[side] = scaled(sum->contended, NS_PER_SECOND * 1000,
							    duration);
		}
		figures->change = figures->wait_rates[AFTER] - figures->wait_rates[BEFORE];
	}
	HASH_SORT(matches, by_change);

	table.lines = zalloc((HASH_COUNT(matches) + 1) * sizeof(*table.lines));
	for_each_in_hash(match, matches) {
		if (table.nr < max_lines)
			table.lines[table.nr++] = match->line;
		else
			line_free(&match->line);
	}
	hash_free(matches, free_match);
	return table;
}

static __u64 time_changed(const struct finding_pair *pair)
{
	return MAX(pair->times[BEFORE], pair->times[AFTER]) -
	       MIN(pair->times[BEFORE], pair->times[AFTER]);
}

static int by_time_changed(const void *left, const void *right)
{
	return compare(time_changed(right), time_changed(left));
}

UT_array *pair_findings(const struct report *reports)
{
	UT_array *pairs = array_of(sizeof(struct finding_pair));

	for (enum side side = 0; side < NR_SIDES; side++) {
		for_each_finding(finding, reports[side].findings) {
			const struct finding *other = finding_like(reports[!side].findings,
								   finding);
			struct finding_pair pair = { finding };

			/* A root that matters on both sides is described as it is afterwards. */
			if (side == BEFORE && other && other->rank)
				continue;
			pair.times[side] = finding->time;
			pair.times[!side] = other ? other->time : 0;
			utarray_push_back(pairs, &pair);
		}
	}
	if (utarray_len(pairs))
		utarray_sort(pairs, by_time_changed);
	return pairs;
}
