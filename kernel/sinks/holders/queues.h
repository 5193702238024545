/* SPDX-License-Identifier: GPL-2.0 */
/* For each lock that has waiters, the wait time that has yet to be charged to a holder. */
#ifndef LOCKCON_SINKS_HOLDERS_QUEUES_H
#define LOCKCON_SINKS_HOLDERS_QUEUES_H

#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/lockcon.h>

/* The low bits of a queue's word. */
#define LOCKCON_COUNT_BITS	14
#define LOCKCON_COUNT_MASK	(BIT_ULL(LOCKCON_COUNT_BITS) - 1)
#define LOCKCON_FORMING		LOCKCON_COUNT_MASK	/* in place of the count */

#define LOCKCON_QUEUE_SET_BITS	12
#define LOCKCON_QUEUE_WAYS	4
#define LOCKCON_NR_QUEUES	(LOCKCON_QUEUE_WAYS << LOCKCON_QUEUE_SET_BITS)

/**
 * struct lockcon_queue - the waits of one type for one lock
 * @word: how many they are, and the sum of the times from which they are uncharged; see queues.c
 * @formed: when the first of them began. This and the next three are set as that one joins.
 * @type: an enum lockcon_type
 * @place: as in a key
 * @object: likewise
 * @nr_old: how many of them began before the recording did
 * @released: the time of the latest release since @formed, or 0
 * @sequence: odd while @last is being written; a writer claims it with cmpxchg()
 * @held_from: the time of the release before that one, or @formed
 * @last: the holder that made the latest release
 */
struct lockcon_queue {
	atomic64_t word;
	u64 formed;
	u32 type;
	u32 place;
	u64 object;
	atomic_t nr_old;
	u32 sequence;
	u64 released;
	u64 held_from;
	struct lockcon_key2 last;
} ____cacheline_aligned;

/**
 * struct lockcon_queues - a set-associative table; a queue with no waiters is free
 * @locks: the lock of each queue, so that a release reads one cache line to find its own
 * @at: the queues
 */
struct lockcon_queues {
	unsigned long locks[LOCKCON_NR_QUEUES];
	struct lockcon_queue at[LOCKCON_NR_QUEUES];
};

/* All of these are safe in any context, with preemption off. */
struct lockcon_queue *lockcon_queue_join(struct lockcon_queues *queues, unsigned long lock,
					 enum lockcon_type type, u64 start);
struct lockcon_queue *lockcon_queue_form(struct lockcon_queues *queues,
					 const struct lockcon_key2 *of, u64 start);
void lockcon_queue_leave(struct lockcon_queue *queue, u64 uncharged_from);
unsigned int lockcon_queue_charge(struct lockcon_queue *queue, u64 now, u64 *time);
void lockcon_queue_set_last(struct lockcon_queue *queue, const struct lockcon_key2 *holder,
			    u64 held_from);
bool lockcon_queue_get_last(const struct lockcon_queue *queue, struct lockcon_key2 *holder,
			    u64 *held_from);

static inline bool lockcon_has_waiters(u64 word)
{
	return (word & LOCKCON_COUNT_MASK) && (word & LOCKCON_COUNT_MASK) != LOCKCON_FORMING;
}

static inline unsigned int lockcon_first_of_set(unsigned long lock)
{
	return hash_long(lock, LOCKCON_QUEUE_SET_BITS) * LOCKCON_QUEUE_WAYS;
}

/*
 * The first queue from the way *@way on that has waiters for @lock, or NULL. Moves *@way past it.
 */
static __always_inline struct lockcon_queue *
lockcon_queue_next(struct lockcon_queues *queues, unsigned long lock, unsigned int *way)
{
	while (*way < LOCKCON_QUEUE_WAYS) {
		unsigned int i = lockcon_first_of_set(lock) + (*way)++;

		/* The acquire pairs with lockcon_queue_form(), which may have changed the lock. */
		if (READ_ONCE(queues->locks[i]) == lock &&
		    lockcon_has_waiters(atomic64_read_acquire(&queues->at[i].word)) &&
		    READ_ONCE(queues->locks[i]) == lock)
			return &queues->at[i];
	}
	return NULL;
}

/* Visits the queues that have waiters for @lock. */
#define lockcon_for_each_queue(queue, queues, lock) \
	for (unsigned int way = 0; (queue = lockcon_queue_next(queues, lock, &way));)

#endif /* LOCKCON_SINKS_HOLDERS_QUEUES_H */
