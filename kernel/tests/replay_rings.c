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
static u64 nr_records, last_read[nr_cpu_ids];

static bool read_one(void)
{
	u64 words[MAX_WORDS + 1] = {}, nr, i;

	if (!lockcon_rings_next(&rings, words))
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

/* Interrupts and the reader come while it is half written. */
static void write_one(unsigned int depth)
{
	u64 nr = ++nr_records, *words, i;
	struct record *record = &records[nr];
	bool vital = !below(50);

	*record = (struct record){ DROPPED, this_cpu, 1 + below(MAX_WORDS) };
	words = lockcon_rings_claim(&rings, record->nr_words * sizeof(u64), vital);
	if (!words)
		return;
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

static void read_all(void)
{
	unsigned int pass;

	/* The first pass may have been begun already. */
	for (pass = 0; pass < 2; pass++)
		while (read_one())
			;
}

static void replay(void)
{
	unsigned int nr_read = 0, i;

	rings = (struct lockcon_rings){};
	nr_records = 0;
	memset(last_read, 0, sizeof(last_read));
	EXPECT(lockcon_rings_init(&rings, RING_BYTES), 0);
	while (nr_records < NR_RECORDS - 5) {
		this_cpu = below(nr_cpu_ids);
		write_one(0);
		if (!below(500))
			read_all();
	}
	read_all();
	for (i = 1; i <= nr_records; i++) {
		EXPECT(records[i].state == READ || records[i].state == DROPPED, true);
		nr_read += records[i].state == READ;
	}
	EXPECT(nr_read < nr_records && nr_read > NR_RECORDS / 10, true);
	lockcon_rings_free(&rings);
}

static unsigned int fill(bool vital)
{
	unsigned int nr;

	for (nr = 0; lockcon_rings_claim(&rings, sizeof(u64), vital); nr++)
		lockcon_rings_commit(&rings);
	return nr;
}

static void spare_room(void)
{
	u64 word;

	rings = (struct lockcon_rings){};
	EXPECT(lockcon_rings_init(&rings, RING_BYTES), 0);
	EXPECT(lockcon_rings_half_full(&rings), false);
	EXPECT(fill(false), RING_BYTES / 16 / 4 * 3);
	EXPECT(lockcon_rings_half_full(&rings), true);
	EXPECT(fill(true), RING_BYTES / 16 / 4);
	while (lockcon_rings_next(&rings, &word))
		;
	EXPECT(lockcon_rings_half_full(&rings), false);
	lockcon_rings_free(&rings);
}

const struct test ring_tests[] = {
	{ "rings: each record comes once and whole, or is refused", replay, 5 },
	{ "rings: a quarter is kept for vital records", spare_room, 1 },
	{}
};
