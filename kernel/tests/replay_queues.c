// SPDX-License-Identifier: GPL-2.0
/* Plays waiters and releases in a random order, against a model that visits every waiter. */
#include "sinks/holders/queues.h"
#include "test.h"

#define NR_WAITERS	300
#define NR_LOCKS	7

static struct lockcon_queues queues;
static struct waiter {
	struct lockcon_queue *queue;
	unsigned long lock;
	u64 uncharged_from;
} waiters[NR_WAITERS];

static void release(unsigned long lock, u64 now)
{
	u64 wanted = 0, nr_wanted = 0, got = 0, nr = 0, time;
	struct lockcon_queue *queue;
	struct waiter *waiter;

	for (waiter = waiters; waiter < waiters + NR_WAITERS; waiter++) {
		if (waiter->lock != lock)
			continue;
		wanted += now - waiter->uncharged_from;
		waiter->uncharged_from = now;
		nr_wanted++;
	}
	lockcon_for_each_queue(queue, &queues, lock) {
		nr += lockcon_queue_charge(queue, now, &time);
		got += time;
	}
	EXPECT(nr, nr_wanted);
	EXPECT(got, wanted);
}

/* The times are multiples of the unit, and so great that their sum wraps. */
static void replay(void)
{
	u64 now = 1ULL << 54;
	unsigned int i;

	memset(&queues, 0, sizeof(queues));
	memset(waiters, 0, sizeof(waiters));
	for (i = 0; i < 50000; i++) {
		struct waiter *waiter = &waiters[below(i / 10000 % 2 ? NR_WAITERS : 5)];
		const struct lockcon_key2 key = { .lock = 64 * (1 + below(NR_LOCKS)),
						  .type = below(2) };

		now += 16ULL * below(below(100) ? 1000 : 1000000000);
		if (!below(3)) {
			release(key.lock, now);
		} else if (waiter->lock) {
			lockcon_queue_leave(waiter->queue, waiter->uncharged_from);
			waiter->lock = 0;
		} else {
			*waiter = (struct waiter){
				lockcon_queue_join(&queues, key.lock, key.type, now) ?:
				lockcon_queue_form(&queues, &key, now), key.lock, now,
			};
			EXPECT(waiter->queue->type, key.type);
		}
	}
}

static void full_set(void)
{
	struct lockcon_key2 key = { .lock = 64 };
	struct lockcon_queue *first;

	memset(&queues, 0, sizeof(queues));
	first = lockcon_queue_form(&queues, &key, 16);
	for (key.type = 1; key.type < LOCKCON_QUEUE_WAYS; key.type++)
		EXPECT(!lockcon_queue_form(&queues, &key, 16), false);
	EXPECT(!lockcon_queue_form(&queues, &key, 16), true);
	lockcon_queue_leave(first, 16);
	EXPECT(lockcon_queue_form(&queues, &key, 16) == first, true);
}

const struct test queue_tests[] = {
	{ "queues: one step charges what a visit to each waiter would", replay, 5 },
	{ "queues: a full set refuses a queue until another has emptied", full_set, 1 },
	{}
};
