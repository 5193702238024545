// SPDX-License-Identifier: GPL-2.0
/* Follows a blocked wait to its waker, or makes a guess at its cause while it has none. */
#include <sys/param.h>

#include "analysis/hops.h"
#include "model/blocked.h"

#define MAX_AHEAD	1024

static const struct lockcon_sample *waker_of(const struct chains *chains,
					     const struct lockcon_sample *wait)
{
	const struct slot slot = { wait->key.task_start, 0, SHELF_WAKERS };
	const struct ref *ref = index_from(&chains->index, slot, wait->from);

	return ref && ref->time == wait->from ? ref->sample : NULL;
}

/* The wait of @wait's waker, if that was ahead in the same kind of queue: only another victim. */
static const struct lockcon_sample *one_ahead(const struct chains *chains,
					      const struct lockcon_sample *wait)
{
	const struct lockcon_sample *wake = waker_of(chains, wait);
	const struct lockcon_sample *ahead = wake && !wake->value ? wait_of(chains, &wake->key) :
								    NULL;

	return ahead && ahead->key.type == wait->key.type &&
	       telling_caller(chains->catalog, &ahead->key) ==
	       telling_caller(chains->catalog, &wait->key) ? ahead : NULL;
}

/*
 * The wait at the head of that queue. A shortcut holds for as long as all the waits that it skips
 * are in flight, which saves each of thousands of waiters from walking the whole queue.
 */
static const struct lockcon_sample *head_of_queue(const struct chains *chains,
						  const struct lockcon_sample *wait)
{
	struct shortcut way = { wait, wait->from, wait->to }, step;

	for (int i = 0; i < MAX_AHEAD; i++) {
		step = chains->shortcuts[index_of(&chains->index, way.head)];
		if (!step.head || step.head == way.head || step.from > chains->time ||
		    step.to < chains->time) {
			step.head = one_ahead(chains, way.head);
			if (!step.head)
				break;
			step = (struct shortcut){ step.head, step.head->from, step.head->to };
		}
		way = (struct shortcut){ step.head, MAX(way.from, step.from),
					 MIN(way.to, step.to) };
	}
	chains->shortcuts[index_of(&chains->index, wait)] = way;
	return way.head;
}

static void follow_waker(const struct chains *chains, struct hop *hop,
			 const struct lockcon_sample *wait, const struct lockcon_sample *wake)
{
	hop->culprit = (struct culprit){ wake->key, true, .state = STATE_UNKNOWN };
	/* A timed delay that a signal cuts short was a timed delay until then. */
	if (wait->key.type == BLOCKED_DELAY || is_timeout(chains->catalog, &wake->key)) {
		hop->root.kind = LINK_DELAY;
	} else if (wake->value) {
		hop->root = root_of_device(wake);
		hop->culprit.state = STATE_IO;
	} else if (wake->key.context != LOCKCON_CONTEXT_TASK) {
		hop->root = link_of_task(chains, LINK_INTERRUPT, 0, &wake->key);
	} else {
		go_to_task(chains, hop, LINK_WAKER, 0, wake->key);
	}
	if (hop->next || hop->root.kind != LINK_ASLEEP)
		return;

	/* A waker that slept may have been idle, until the event that was really waited for. */
	hop->root.flags = LINK_GUESS;
	if (is_for_io(wait->key.type)) {
		hop->root.kind = LINK_IO;
		hop->holder = (struct link){};
	}
}

/* A task that waits for a folio's writeback often has that folio locked. */
static void guess_at_folio(const struct chains *chains, struct hop *hop,
			   const struct lockcon_sample *wait)
{
	if (wait->key.lock)
		hop->next = index_oldest(&chains->index, slot_of_lock(SHELF_WRITERS, &wait->key),
					 chains->time);
	if (hop->next)
		hop->holder = link_of_task(chains, LINK_HOLDER, LINK_GUESS, &hop->next->key);
	else if (wait->flags & SAMPLE_UNREAD)
		hop->root = (struct link){ .kind = LINK_IO, .flags = LINK_GUESS };
}

static void guess(const struct chains *chains, struct hop *hop, const struct lockcon_sample *wait)
{
	const struct lockcon_sample *worker;
	unsigned int type = wait->key.type;

	if (type == BLOCKED_FOLIO_LOCK) {
		guess_at_folio(chains, hop, wait);
	} else if (type == BLOCKED_DELAY) {
		hop->root.kind = LINK_DELAY;
	} else if (wait->flags & LOCKCON_SAMPLE_IO) {
		hop->root.kind = LINK_IO;
		hop->root.flags = type == BLOCKED_WRITEBACK ? 0 : LINK_GUESS;
	} else if (type == BLOCKED_WORK) {
		worker = index_oldest(&chains->index, (struct slot){ .shelf = SHELF_WORKERS },
				      chains->time);
		if (!worker)
			return;
		hop->holder = link_of_task(chains, LINK_WAKER, LINK_GUESS, &worker->key);
		hop->root = root_of_queued(chains, worker);
	}
}

void follow_blocked(const struct chains *chains, struct hop *hop)
{
	const struct lockcon_sample *wait, *wake;

	/* The waker may only have released a lock that another task had left held. */
	if (hop->wait->key.type == BLOCKED_UNTRACKED) {
		hop->root.kind = LINK_NO_TAKER;
		hop->culprit.state = STATE_NO_TAKER;
		return;
	}
	wait = head_of_queue(chains, hop->wait);
	wake = waker_of(chains, wait);
	if (wake && (wait->key.type == BLOCKED_DELAY || !is_signal(chains->catalog, &wake->key)))
		follow_waker(chains, hop, wait, wake);
	else
		guess(chains, hop, wait);
}
