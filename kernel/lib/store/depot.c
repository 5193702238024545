// SPDX-License-Identifier: GPL-2.0
/*
 * Gives a small id to what is too large for a key: a stack, or a lock's place.
 *
 * A wait has room for one id, so all recordings share one depot. It exists
 * while any of them needs it, and only grows meanwhile. A record is written
 * first and then linked into the index, where it never changes, so saving one
 * that is there already writes nothing. The kernel's stackdepot would not do:
 * it takes a spinlock.
 *
 * An id is a position in the index and the depot's generation, since a wait may
 * outlast the depot that it began under.
 */
#include <linux/hash.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "core/loss.h"
#include "lib/store/depot.h"

#define INDEX_BITS	16
#define INDEX_SIZE	BIT(INDEX_BITS)
#define POOL_WORDS	(SZ_4M / sizeof(long))
#define REACH		32

static_assert(INDEX_SIZE == LOCKCON_DEPOT_FIRST_ID);

struct depot {
	u32 index[INDEX_SIZE];		/* where each record's words start, or 0 */
	unsigned long pool[POOL_WORDS];	/* each record's header, then its words */
	atomic_t used;
};

static DEFINE_MUTEX(depot_mutex);	/* protects changes to the below; users may read them */
static unsigned int users;
static u16 generation;
static struct depot *depot;

static unsigned long header_of(enum lockcon_depot_kind kind, unsigned int nr)
{
	return (unsigned long)kind << 32 | nr;
}

static u32 hash_words(const unsigned long *words, unsigned int nr)
{
	u64 hash = 0;

	while (nr--)
		hash = (rol64(hash, 29) ^ *words++) * GOLDEN_RATIO_64;
	return hash_64(hash, INDEX_BITS);
}

static bool matches(u32 start, unsigned long header, const unsigned long *words)
{
	const unsigned long *record = &depot->pool[start];
	unsigned int nr = lower_32_bits(header);

	if (record[-1] != header)
		return false;
	while (nr--)
		if (*record++ != *words++)
			return false;
	return true;
}

/* Returns where the words start, or 0 if the pool is full. */
static u32 append(unsigned long header, const unsigned long *words)
{
	unsigned int nr = lower_32_bits(header);
	u32 end;

	/* Testing before adding keeps the counter from wrapping once the pool is full. */
	if (atomic_read(&depot->used) >= POOL_WORDS)
		return 0;
	end = atomic_add_return_relaxed(nr + 1, &depot->used);
	if (end > POOL_WORDS)
		return 0;

	depot->pool[end - nr - 1] = header;
	memcpy(&depot->pool[end - nr], words, nr * sizeof(*words));
	return end - nr;
}

/* Returns the id of the @nr words, or 0 if there is no room for them. */
u32 lockcon_depot_save(enum lockcon_depot_kind kind, const unsigned long *words, unsigned int nr)
{
	u32 hash = hash_words(words, nr), new = 0, i;
	unsigned long header = header_of(kind, nr);

	for (i = 0; i < REACH; i++) {
		u32 at = (hash + i) % INDEX_SIZE;
		/* Pairs with the cmpxchg() below, on another CPU. */
		u32 start = smp_load_acquire(&depot->index[at]);

		if (!start) {
			new = new ?: append(header, words);
			if (!new)
				break;
			start = cmpxchg(&depot->index[at], 0, new) ?: new;
		}
		if (matches(start, header, words))
			return (u32)generation << INDEX_BITS | at;
	}
	lockcon_lose(LOCKCON_LOSS_DEPOT);
	return 0;
}

/* NULL if @id is not one of this depot's, or is that of another @kind of record. */
const unsigned long *lockcon_depot_fetch(enum lockcon_depot_kind kind, u32 id, unsigned int *nr)
{
	u32 start;

	if (id >> INDEX_BITS != generation)
		return NULL;
	/* Pairs with lockcon_depot_save(). */
	start = smp_load_acquire(&depot->index[id % INDEX_SIZE]);
	if (!start || upper_32_bits(depot->pool[start - 1]) != kind)
		return NULL;
	*nr = lower_32_bits(depot->pool[start - 1]);
	return &depot->pool[start];
}

int lockcon_depot_get(void)
{
	int err = 0;

	mutex_lock(&depot_mutex);
	if (!users) {
		generation = generation % U16_MAX + 1;
		depot = vzalloc(sizeof(*depot));
		if (!depot)
			err = -ENOMEM;
	}
	users += !err;
	mutex_unlock(&depot_mutex);
	return err;
}

/* No probe may still be using it on the caller's behalf. */
void lockcon_depot_put(void)
{
	mutex_lock(&depot_mutex);
	if (!--users)
		vfree(depot);
	mutex_unlock(&depot_mutex);
}
