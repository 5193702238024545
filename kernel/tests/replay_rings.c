// SPDX-License-Identifier: GPL-2.0
/* Plays nested writers on several CPUs and their reader in a random order. */
#include "lib/store/rings.h"
#include "test.h"

#define RING_BYTES	32768
#define NR_RECORDS	60000
#define MAX_WORDS	(LOCKCON_MAX_RING_RECORD / sizeof(u64))

static struct lockcon_rings rings;
static struct record {
	enum { DROPPED, BEGUN, WHOLE, READ } state;
	unsigned int cpu, nr_words;
} records[NR_RECORDS];
static u64 nr_records, first_dropped, last_read[nr_cpu_ids];

static bool read_one(void)
{
	u64 words[MAX_WORDS + 1] = {}, nr, i;

	if (!lockcon_rings_next(&rings, words, LOCKCON_MAX_RING_RECORD))
		return false;
	nr = words[0];
	EXPECT(nr && nr <= nr_records, true);
	EXPECT(records[nr].state, WHOLE);
	EXPECT(nr > last_read[records[nr].cpu], true);
	for (i = 0; i <= MAX_WORDS; i++)
		EXPECT(words[i], i < records[nr].nr_words ? nr + i : 0);
	records[nr].state = READ;
	last_read[records[nr].cpu] = nr;
	return true;
}

/* A record's number is also its time. Interrupts and the reader come while it is half written. */
static void write_one(unsigned int depth)
{
	u64 nr = ++nr_records, *words, i;
	struct record *record = &records[nr];
	bool vital = !below(50);

	*record = (struct record){ DROPPED, this_cpu, 1 + below(MAX_WORDS) };
	words = lockcon_rings_claim(&rings, record->nr_words * sizeof(u64), nr, vital);
	if (!words) {
		first_dropped = first_dropped ?: nr;
		return;
	}
	EXPECT(first_dropped && !vital, false);
	record->state = BEGUN;
	if (depth < 3 && !below(4))
		write_one(depth + 1);
	if (!below(20))
		read_one();
	for (i = 0; i < record->nr_words; i++)
		words[i] = nr + i;
	record->state = WHOLE;
	lockcon_rings_commit(&rings);
}

static bool read_all(void)
{
	bool was_closed = first_dropped;
	unsigned int pass;

	/* The first pass may have been begun already. */
	for (pass = 0; pass < 2; pass++)
		while (read_one())
			;
	EXPECT(lockcon_rings_reopen(&rings, nr_records), first_dropped);
	first_dropped = 0;
	return was_closed;
}

static void replay(void)
{
	unsigned int nr_gaps = 0, nr_read = 0, i;

	rings = (struct lockcon_rings){};
	nr_records = 0;
	memset(last_read, 0, sizeof(last_read));
	EXPECT(lockcon_rings_init(&rings, RING_BYTES, true), 0);
	while (nr_records < NR_RECORDS - 5) {
		this_cpu = below(nr_cpu_ids);
		write_one(0);
		if (!below(500))
			nr_gaps += read_all();
	}
	read_all();
	for (i = 1; i <= nr_records; i++) {
		EXPECT(records[i].state == READ || records[i].state == DROPPED, true);
		nr_read += records[i].state == READ;
	}
	EXPECT(nr_gaps > 5 && nr_read > NR_RECORDS / 2, true);
	lockcon_rings_free(&rings);
}

/* Fills one CPU's ring, and reads it after @gap nanoseconds. Returns how many records fitted. */
static unsigned int fill_window(u64 gap)
{
	unsigned int nr;
	u64 *word, copy;

	for (nr = 0; (word = lockcon_rings_claim(&rings, sizeof(*word), 1, false)); nr++) {
		*word = nr;
		lockcon_rings_commit(&rings);
	}
	while (lockcon_rings_next(&rings, &copy, sizeof(copy)))
		;
	EXPECT(lockcon_rings_reopen(&rings, 1 + gap), 1);
	return nr;
}

static void windows(void)
{
	const unsigned int most = RING_BYTES / 16 * 15 / 16, least = RING_BYTES / 64 / 16;
	unsigned int i;

	rings = (struct lockcon_rings){};
	EXPECT(lockcon_rings_init(&rings, RING_BYTES, true), 0);
	EXPECT(fill_window(1000 * NSEC_PER_MSEC), most);
	EXPECT(fill_window(200 * NSEC_PER_MSEC), most / 4);
	for (i = 0; i < 5; i++)
		fill_window(1000 * NSEC_PER_MSEC);
	EXPECT(fill_window(NSEC_PER_MSEC), least);
	EXPECT(fill_window(NSEC_PER_MSEC), 2 * least);
	for (i = 0; i < 5; i++)
		EXPECT(lockcon_rings_reopen(&rings, 1), 0);
	EXPECT(fill_window(0), most);
	lockcon_rings_free(&rings);

	rings = (struct lockcon_rings){};
	EXPECT(lockcon_rings_init(&rings, RING_BYTES, false), 0);
	for (i = 0; i < 2; i++)
		EXPECT(fill_window(1000 * NSEC_PER_MSEC), most);
	lockcon_rings_free(&rings);
}

static void late_writers(void)
{
	u64 *word, copy;

	rings = (struct lockcon_rings){};
	EXPECT(lockcon_rings_init(&rings, RING_BYTES, true), 0);
	while (lockcon_rings_next(&rings, &copy, sizeof(copy)))
		;
	while ((word = lockcon_rings_claim(&rings, sizeof(*word), 5, false)))
		lockcon_rings_commit(&rings);
	EXPECT(lockcon_rings_reopen(&rings, 6), 0);
	while (lockcon_rings_next(&rings, &copy, sizeof(copy)))
		;
	EXPECT(lockcon_rings_reopen(&rings, 7), 5);

	/* This writer saw the rings closed just before that. */
	this_cpu_ptr(rings.rings)->nr_writers++;
	lockcon_rings_close(&rings, 5, 6);
	EXPECT(rings.closed_at, 0);
	lockcon_rings_free(&rings);
}

const struct test ring_tests[] = {
	{ "rings: each record comes once and whole, or lies in a gap", replay, 5 },
	{ "rings: long gaps shrink the window, and short ones let it grow", windows, 1 },
	{ "rings: a gap ends only when all are empty, and then stays ended", late_writers, 1 },
	{}
};
