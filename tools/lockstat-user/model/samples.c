// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the samples of a run within a fixed limit, however long the run is.
 *
 * At the limit, neighbouring instants are merged into groups of about equal weight. One instant of
 * each group survives with the weight of all, and its chance is its share of that weight, so sums
 * stay unbiased. Then the samples go that span no surviving instant, except those of long waits.
 */
#include <sys/param.h>

#include "model/samples.h"
#include "util/array.h"

void samples_keep(struct samples *samples,
		  bool (*keep)(struct lockcon_sample *sample, void *context), void *context)
{
	struct lockcon_sample *first = samples_first(samples);
	size_t nr = 0;

	for_each_sample(sample, samples) {
		if (keep(sample, context))
			first[nr++] = *sample;
	}
	if (first)
		utarray_resize(samples->all, nr);
}

static bool is_recent(struct lockcon_sample *sample, void *time)
{
	return sample->to >= *(__u64 *)time;
}

/* Drops the samples that end before @time, unless they may explain a wait that is in flight. */
void samples_forget_before(struct samples *samples, __u64 time)
{
	for_each_sample(sample, samples) {
		if (sample->flags & LOCKCON_SAMPLE_ONGOING)
			time = MIN(time, sample->from);
	}
	samples_keep(samples, is_recent, &time);
}

static int by_time(const void *left, const void *right)
{
	return compare(((const struct instant *)left)->time, ((const struct instant *)right)->time);
}

struct instants instants_of(const struct samples *samples)
{
	struct instants instants = { .until = samples->until ?: ~0ULL };
	size_t nr = 0;

	for_each_sample(sample, samples)
		nr += sample->kind == LOCKCON_SAMPLE_INSTANT;
	instants.at = zalloc((nr + 1) * sizeof(*instants.at));
	nr = 0;
	for_each_sample(sample, samples) {
		if (sample->kind == LOCKCON_SAMPLE_INSTANT)
			instants.at[nr++] = (struct instant){ sample->from, sample->value };
	}
	qsort(instants.at, nr, sizeof(*instants.at), by_time);

	for (size_t i = 0; i < nr; i++) {
		if (i && instants.at[i].time == instants.at[instants.nr - 1].time)
			instants.at[instants.nr - 1].weight += instants.at[i].weight;
		else
			instants.at[instants.nr++] = instants.at[i];
	}
	instants.at[instants.nr] = (struct instant){};
	for (size_t i = 0; i < instants.nr; i++)
		instants.at[i + 1].before = instants.at[i].before + instants.at[i].weight;
	return instants;
}

/* How many instants are earlier than @time. */
size_t instants_before(const struct instants *instants, __u64 time)
{
	size_t low = 0, high = instants->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (instants->at[middle].time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The weight of the instants from @from to @to, both included. */
__u64 weight_between(const struct instants *instants, __u64 from, __u64 to)
{
	size_t first = instants_before(instants, from), end = instants_before(instants, to + 1);

	return end > first ? instants->at[end].before - instants->at[first].before : 0;
}

/* Halves the number of @instants, but for the latest quarter, which may be of a stall going on. */
static void merge_instants(struct instants *instants, unsigned short *random)
{
	size_t old = instants->nr - instants->nr / 4;
	__u64 least = 2 * instants->at[old].before / MAX(old, 1), before = 0;
	struct instant group = {};
	size_t nr = 0;

	for (size_t i = 0; i < instants->nr; i++) {
		const struct instant each = instants->at[i];

		group.weight += each.weight;
		if (erand48(random) * group.weight <= each.weight)
			group.time = each.time;
		if (group.weight + each.weight / 2 < least && i + 1 < old)
			continue;
		instants->at[nr++] = (struct instant){ group.time, group.weight, before };
		before += group.weight;
		group.weight = 0;
	}
	instants->nr = nr;
	instants->at[nr] = (struct instant){ .before = before };
}

struct sieve {
	struct instants instants;
	__u64 kept_from;
};

/* Whether @sample is one that a wait has even if it spans no instant. */
static bool is_of_wait(const struct lockcon_sample *sample)
{
	return sample->kind == LOCKCON_SAMPLE_WAIT ?
	       sample->flags & (LOCKCON_SAMPLE_LONG | LOCKCON_SAMPLE_WORST) :
	       sample->kind == LOCKCON_SAMPLE_WAKE || sample->kind == LOCKCON_SAMPLE_RELEASE ||
	       sample->kind == LOCKCON_SAMPLE_USER_STACK || sample->kind == LOCKCON_SAMPLE_SLEEP;
}

static bool survives(struct lockcon_sample *sample, void *context)
{
	const struct sieve *sieve = context;

	if (sample->kind == LOCKCON_SAMPLE_INSTANT)
		return false;
	if (sample->flags & SAMPLE_LOOKED ||
	    (is_of_wait(sample) && length_of(sample) >= sieve->kept_from))
		return true;
	sample->flags &= ~(LOCKCON_SAMPLE_LONG | LOCKCON_SAMPLE_WORST);
	return instants_before(&sieve->instants, sample->from) <
	       instants_before(&sieve->instants, sample->to + 1);
}

/* Raises the length from which waits are kept, until those take a quarter of @max at most. */
static void limit_long_waits(struct samples *samples, size_t max)
{
	size_t by_bits[64] = {}, nr = 0;
	int bits = 63;

	for_each_sample(sample, samples) {
		if (is_of_wait(sample))
			by_bits[63 - __builtin_clzll(length_of(sample) | 1)]++;
	}
	while (bits >= 0 && (nr += by_bits[bits]) <= max / 4)
		bits--;
	if (bits >= 0)
		samples->kept_from = MAX(samples->kept_from, (2ULL << bits) - 1);
}

/* Leaves at most three quarters of @max samples. */
void samples_thin(struct samples *samples, size_t max)
{
	struct sieve sieve = { instants_of(samples) };
	size_t nr;

	limit_long_waits(samples, max);
	sieve.kept_from = samples->kept_from;
	do {
		nr = sieve.instants.nr;
		merge_instants(&sieve.instants, samples->random);
		samples_keep(samples, survives, &sieve);
	} while (samples_nr(samples) + sieve.instants.nr > max / 4 * 3 && sieve.instants.nr < nr);

	for (const struct instant *at = sieve.instants.at;
	     at < sieve.instants.at + sieve.instants.nr; at++) {
		const struct lockcon_sample sample = {
			LOCKCON_SAMPLE_INSTANT, .from = at->time, .to = at->time,
			.value = at->weight,
		};

		utarray_push_back(samples->all, &sample);
	}
	free(sieve.instants.at);
	/* Only the tasks of a huge machine can fill the room at one instant. */
	if (samples_nr(samples) > max / 4 * 3)
		samples->max = 2 * max;
}

/* Pointers to the other samples do not last across this. */
void samples_add(struct samples *samples, const struct lockcon_sample *sample)
{
	samples->all = samples->all ?: array_of(sizeof(*sample));
	if (samples_nr(samples) >= (samples->max ?: MAX_SAMPLES))
		samples_thin(samples, samples->max ?: MAX_SAMPLES);
	utarray_push_back(samples->all, sample);
}

void samples_free(struct samples *samples)
{
	if (samples->all)
		utarray_free(samples->all);
	*samples = (struct samples){ .max = samples->max };
}
