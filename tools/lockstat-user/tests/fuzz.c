// SPDX-License-Identifier: GPL-2.0
/*
 * Mutates the samples at random, and runs every report on whatever is accepted.
 * The sanitizers are the judges. FUZZ_ROUNDS and FUZZ_SEED make a longer run.
 */
#include <unistd.h>
#include <zlib.h>

#include "files/capture.h"
#include "printed.h"
#include "test.h"
#include "util/array.h"

static void mutate(char *data, size_t *size, bool text)
{
	static const char *const words[] = {
		" ", "\n", "-", "\\", "\\777", "18446744073709551615", "retired", "nmi", "rcu",
	};
	const char *word = words[random() % ARRAY_SIZE(words)];
	size_t at = random() % (*size - 32), from = random() % (*size - 32), length = random() % 32;

	switch (random() % 8) {
	case 0:
		memmove(data + at, data + from, length);
		break;
	case 1:
		memset(data + at, random() % 2 ? 0xff : 0, length % 9);
		break;
	case 2:
		if (text && *size > 256) {
			memmove(data + at, data + at + length, *size - at - length);
			*size -= length;
		}
		break;
	default:
		if (text)
			memcpy(data + at, word, strlen(word));
		else
			data[at] = random();
	}
}

static void fuzz(const char *sample, bool text, const char *const *reports, size_t nr_reports)
{
	long rounds = atol(getenv("FUZZ_ROUNDS") ?: "3000"), accepted = 0;
	size_t whole;
	char *clean, *data;

	enter_scratch();
	if (getenv("FUZZ_ROUNDS"))
		alarm(0);
	clean = read_file(sample, &whole);
	data = zalloc(whole);
	srandom(atol(getenv("FUZZ_SEED") ?: "1"));

	for (long round = 0; round < rounds; round++) {
		size_t size = whole;
		const char *report;
		__u32 crc;

		memcpy(data, clean, size);
		for (int i = random() % 4; i >= 0; i--)
			mutate(data, &size, text);
		/* Or the checksum would turn everything away. */
		crc = crc32(0, (void *)data, size - sizeof(crc));
		if (!text)
			memcpy(data + size - sizeof(crc), &crc, sizeof(crc));
		write_file("f", data, size);
		report = lockstat(reports[round % nr_reports]);
		CHECK(*take_complaints() || report);
		accepted += !!report;
	}
	CHECK(accepted > rounds / 10 && accepted < rounds);
	free(data);
	free(clean);
}

TEST(mutated_captures_do_no_harm)
{
	static const char *const reports[] = {
		"report f -v -S traffic", "report f -lt --histogram", "report f --worst",
		"report f -ov --lock-cgroup -G /", "report f --json --pairs -lv",
		"report f --folded -c", "report f -I 1 -x,", "report f --hold", "explain -i f",
		"explain -i f -c --json", "diff f samples/format-1.data -v",
	};

	fuzz("samples/format-1.data", false, reports, ARRAY_SIZE(reports));
}

TEST(mutated_chains_do_no_harm)
{
	static const char *const reports[] = {
		"explain -i f", "explain -i f -E 9 --json", "report f --blocked -l -o",
	};

	setenv("FUZZ_ROUNDS", "150", 0);
	fuzz("samples/format-2.data", false, reports, ARRAY_SIZE(reports));
}

TEST(mutated_objects_and_user_stacks_do_no_harm)
{
	static const char *const reports[] = {
		"explain -i f -E 9", "explain -i f -E 9 --json",
		"report f -l --user-stacks --folded",
		"report f --by-process -p 1 -L /tmp --details -x,",
	};

	setenv("FUZZ_ROUNDS", "150", 0);
	fuzz("samples/format-3.data", false, reports, ARRAY_SIZE(reports));
}

TEST(mutated_samples_do_no_harm)
{
	static const char *const reports[] = {
		"explain -i f -E 9", "explain -i f -E 9 --json", "report f --pairs --blocked",
		"report f --worst",
	};

	setenv("FUZZ_ROUNDS", "150", 0);
	fuzz("samples/format-4.data", false, reports, ARRAY_SIZE(reports));
}

TEST(mutated_stats_do_no_harm)
{
	static const char *const reports[] = {
		"stats f", "stats f -t --json", "stats f --prometheus", "stats f -x, -Y rcu -L x",
	};

	fuzz("samples/stats", true, reports, ARRAY_SIZE(reports));
}

/* Random bytes seldom hit a row's few bits of sort and flags, so try all of those. */
TEST(a_row_of_any_sort_with_any_flags_does_no_harm)
{
	static const char *const reports[] = {
		"explain -i f -E 9", "explain -i f -E 9 --json", "report f --pairs -lv",
		"report f --worst", "report f --blocked -t --folded",
	};
	struct profile sample = {};
	unsigned int accepted = 0;

	enter_scratch();
	CHECK(!capture_read("samples/format-3.data", &sample));
	for (unsigned int i = 0; i < NR_ROW_SORTS * 64; i++) {
		FILE *file = fopen("f", "w");

		for_each_in_hash(entry, sample.entries)
			entry->row.flags ^= entry->row.sort == i / 64 ? i % 64 : 0;
		capture_write(file, &sample, MAX_CAPTURE);
		for_each_in_hash(entry, sample.entries)
			entry->row.flags ^= entry->row.sort == i / 64 ? i % 64 : 0;
		CHECK(!fclose(file));
		for (size_t j = 0; j < ARRAY_SIZE(reports) && lockstat(reports[j]); j++)
			accepted++;
		take_complaints();
		unlink("f");
	}
	CHECK(accepted >= NR_ROW_SORTS * ARRAY_SIZE(reports));
	profile_free(&sample);
}
