// SPDX-License-Identifier: GPL-2.0
/*
 * If n tasks wait for a lock, and S is the sum of the times from which they are uncharged, then the
 * time to be charged now is n * now - S. A release charges that in one step, however long the queue
 * is, and adds it to S. A waiter that leaves takes its own term out of S.
 *
 * Both numbers are in one word, so that no lock is needed: n in the low 14 bits, and S above, in
 * units of 16 ns and modulo 2^50. So one release can charge up to 2^53 ns, which is 18 minutes of
 * 8,192 waiters. Two first waiters that come at once may form two queues. A release serves both.
 */
#include <linux/bitops.h>

#include "sinks/holders/queues.h"

#define UNIT_SHIFT	4
#define TRIES		8

static u64 term_of(u64 time)
{
	return time >> UNIT_SHIFT << LOCKCON_COUNT_BITS;
}

/* Adds a waiter that is uncharged from @start to a queue that exists. NULL if there is none. */
struct lockcon_queue *lockcon_queue_join(struct lockcon_queues *queues, unsigned long lock,
					 enum lockcon_type type, u64 start)
{
	struct lockcon_queue *queue;
	unsigned int tries;
	s64 word;

	lockcon_for_each_queue(queue, queues, lock) {
		for (tries = 0; tries < TRIES; tries++) {
			/* A queue that is formed anew has another word, so the exchange fails. */
			word = atomic64_read_acquire(&queue->word);
			if (!lockcon_has_waiters(word) ||
			    (word & LOCKCON_COUNT_MASK) == LOCKCON_FORMING - 1 ||
			    READ_ONCE(queue->type) != type ||
			    READ_ONCE(queues->locks[queue - queues->at]) != lock)
				break;
			if (atomic64_try_cmpxchg(&queue->word, &word, word + term_of(start) + 1))
				return queue;
		}
	}
	return NULL;
}

/* The same with a new queue, for the lock, the type, the place and the object in @of. */
struct lockcon_queue *lockcon_queue_form(struct lockcon_queues *queues,
					 const struct lockcon_key2 *of, u64 start)
{
	unsigned int first = lockcon_first_of_set(of->lock), i;

	for (i = first; i < first + LOCKCON_QUEUE_WAYS; i++) {
		struct lockcon_queue *queue = &queues->at[i];
		s64 word = atomic64_read(&queue->word);

		if (word & LOCKCON_COUNT_MASK ||
		    !atomic64_try_cmpxchg(&queue->word, &word, LOCKCON_FORMING))
			continue;
		WRITE_ONCE(queues->locks[i], of->lock);
		WRITE_ONCE(queue->formed, start);
		WRITE_ONCE(queue->type, of->type);
		WRITE_ONCE(queue->place, of->place);
		WRITE_ONCE(queue->object, of->object);
		WRITE_ONCE(queue->released, 0);
		atomic64_set_release(&queue->word, term_of(start) + 1);
		return queue;
	}
	return NULL;
}

/* With two queues for a lock, another waiter may have taken this one's place in @queue. */
void lockcon_queue_leave(struct lockcon_queue *queue, u64 uncharged_from)
{
	s64 word = atomic64_read(&queue->word);
	unsigned int tries;

	if ((word & LOCKCON_COUNT_MASK) > TRIES && lockcon_has_waiters(word)) {
		atomic64_sub(term_of(uncharged_from) + 1, &queue->word);
		return;
	}
	for (tries = 0; tries < 8 * TRIES && lockcon_has_waiters(word); tries++)
		if (atomic64_try_cmpxchg(&queue->word, &word, word - term_of(uncharged_from) - 1))
			break;
}

/* Takes the uncharged *@time out of @queue, and returns how many waiters that was of, or 0. */
unsigned int lockcon_queue_charge(struct lockcon_queue *queue, u64 now, u64 *time)
{
	s64 word = atomic64_read(&queue->word), due;
	unsigned int tries, nr;

	for (tries = 0; tries < TRIES && lockcon_has_waiters(word); tries++) {
		nr = word & LOCKCON_COUNT_MASK;
		due = nr * term_of(now) - (word - nr);
		/* A waiter may have come since @now, or another reader have made its release. */
		due = max_t(s64, due, 0);
		if (atomic64_try_cmpxchg(&queue->word, &word, word + due)) {
			*time = (u64)due >> LOCKCON_COUNT_BITS << UNIT_SHIFT;
			return nr;
		}
	}
	return 0;
}

/* If two readers release a lock at once, either may be its last holder. */
void lockcon_queue_set_last(struct lockcon_queue *queue, const struct lockcon_key2 *holder,
			    u64 held_from)
{
	u32 sequence = READ_ONCE(queue->sequence);

	if (sequence & 1 || cmpxchg(&queue->sequence, sequence, sequence + 1) != sequence)
		return;
	queue->last = *holder;
	queue->held_from = held_from;
	/* Pairs with lockcon_queue_get_last(). */
	smp_store_release(&queue->sequence, sequence + 2);
}

/* For a queue whose lock has been released. False if another release is under way. */
bool lockcon_queue_get_last(const struct lockcon_queue *queue, struct lockcon_key2 *holder,
			    u64 *held_from)
{
	/* Pairs with lockcon_queue_set_last(). */
	u32 sequence = smp_load_acquire(&queue->sequence);

	/* The copies are whole if the sequence count does not change meanwhile. */
	*holder = data_race(queue->last);
	*held_from = data_race(queue->held_from);	/* likewise */
	/* Finish the copies before reading the count again. */
	smp_rmb();
	return !(sequence & 1) && READ_ONCE(queue->sequence) == sequence;
}
