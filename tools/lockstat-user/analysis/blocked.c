// SPDX-License-Identifier: GPL-2.0
/* Follows a blocked wait to its waker, or makes a guess at its cause while it has none. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/hops.h"
#include "model/blocked.h"

#define MAX_AHEAD	1024
#define MAX_IN_VAIN	4

const struct lockcon_sample *waker_of(const struct chains *chains,
				      const struct lockcon_sample *wait)
{
	const struct slot slot = { wait->key.task_start, 0, SHELF_WAKERS };
	const struct ref *ref = index_from(&chains->index, slot, wait->from);
	const struct ref *next = ref ? index_next(&chains->index, ref) : NULL;

	/* A look only guesses at the waker of a wait that has ended since, unless that gave up. */
	if (next && next->time == wait->from && ref->sample->flags & SAMPLE_LOOKED &&
	    !is_signal(chains->catalog, &next->sample->key) &&
	    !is_timeout(chains->catalog, &next->sample->key))
		ref = next;
	return ref && ref->time == wait->from ? ref->sample : NULL;
}

/* Whether @wake is from the completion of an I/O, which its sleeper has said that it waits for. */
static bool is_completion(const struct lockcon_sample *wake)
{
	return wake->value && !(wake->flags & LOCKCON_SAMPLE_EVENT);
}

/* The wait of @wait's waker, if that was ahead in the same kind of queue: only another victim. */
static const struct lockcon_sample *one_ahead(const struct chains *chains,
					      const struct lockcon_sample *wait)
{
	const struct lockcon_sample *wake = waker_of(chains, wait);
	const struct lockcon_sample *ahead = wake && !is_completion(wake) ?
					     wait_of(chains, &wake->key) : NULL;

	return ahead && ahead->key.type == wait->key.type &&
	       telling_caller(chains->catalog, &ahead->key) ==
	       telling_caller(chains->catalog, &wait->key) ? ahead : NULL;
}

/*
 * Extends @way by one step towards the head of that queue; returns false if it is at the head. A
 * shortcut holds for as long as all the waits that it skips are in flight, which saves each of
 * thousands of waiters from walking the whole queue.
 */
static bool go_ahead(const struct chains *chains, struct shortcut *way)
{
	struct shortcut step = chains->shortcuts[index_of(&chains->index, way->head)];

	if (!step.head || step.head == way->head || step.from > chains->time ||
	    step.to < chains->time) {
		step.head = one_ahead(chains, way->head);
		if (!step.head)
			return false;
		step = (struct shortcut){ step.head, step.head->from, step.head->to };
	}
	*way = (struct shortcut){ step.head, MAX(way->from, step.from), MIN(way->to, step.to) };
	return true;
}

/* The index of the last of @ways before a cycle of @length steps, or 0 if none is before it. */
static size_t before_cycle(const struct shortcut *ways, size_t length)
{
	size_t first = 0;

	while (ways[first].head != ways[first + length].head)
		first++;
	return first ? first - 1 : 0;
}

/* A cycle, which Brent's method finds, is a deadlock and no queue: none of its waits is skipped. */
static const struct lockcon_sample *head_of_queue(const struct chains *chains,
						  const struct lockcon_sample *wait)
{
	struct shortcut ways[MAX_AHEAD + 1], way = { wait, wait->from, wait->to };

	ways[0] = way;
	for (size_t i = 1, mark = 0; i <= MAX_AHEAD && go_ahead(chains, &way); i++) {
		ways[i] = way;
		if (way.head == ways[mark].head) {
			way = ways[before_cycle(ways, i - mark)];
			break;
		}
		if (powerof2(i))
			mark = i;
	}
	chains->shortcuts[index_of(&chains->index, wait)] = way;
	return way.head;
}

/*
 * A kernel thread that was idle until it did the wakeup @wake has only passed an event on. The
 * event is known if it was the completion of an I/O.
 */
void pass_over_messenger(struct hop *hop, const struct lockcon_sample *wake)
{
	unsigned int type = hop->wait->key.type;

	if (hop->next || hop->root.kind != LINK_ASLEEP || !(wake->flags & LOCKCON_SAMPLE_KTHREAD))
		return;
	hop->holder = (struct link){};
	hop->root = (struct link){};
	if (wake->value && (!is_blocked(type) || has_trait(type, ON_DISK))) {
		hop->root = root_of_device(wake);
		hop->culprit.state = STATE_IO;
	}
}

static __u16 flags_of_waker(unsigned int type, const struct lockcon_sample *wake)
{
	if (!(wake->flags & SAMPLE_LOOKED))
		return type == BLOCKED_EVENT ? LINK_LIKELY : 0;
	return (has_trait(type, BY_HOLDER) ? 0 : LINK_AWAITED) |
	       (wake->flags & LOCKCON_SAMPLE_GUESS ? LINK_GUESS : 0);
}

static void follow_waker(const struct chains *chains, struct hop *hop,
			 const struct lockcon_sample *wait, const struct lockcon_sample *wake)
{
	bool by_task = wake->key.context == LOCKCON_CONTEXT_TASK;
	unsigned int type = wait->key.type;

	hop->culprit = (struct culprit){ wake->key, true, .state = STATE_UNKNOWN };
	/* A timed delay that a signal cuts short was a timed delay until then. */
	if (type == BLOCKED_DELAY || is_timeout(chains->catalog, &wake->key)) {
		hop->root.kind = LINK_DELAY;
	} else if (is_completion(wake) || (wake->value && !by_task && has_trait(type, ON_DISK))) {
		hop->root = root_of_device(wake);
		hop->culprit.state = STATE_IO;
	} else if (!by_task) {
		hop->root = link_of_task(chains, LINK_INTERRUPT, 0, &wake->key);
	} else {
		go_to_task(chains, hop, has_trait(type, BY_HOLDER) ? LINK_HOLDER : LINK_WAKER,
			   flags_of_waker(type, wake), wake->key);
		pass_over_messenger(hop, wake);
	}
	if (hop->next || has_trait(type, BY_PARTY))
		return;

	/* A waker that slept may have been idle, until the event that was really waited for. */
	if (hop->root.kind == LINK_ASLEEP)
		hop->root.flags = LINK_GUESS;
	if (is_for_io(type) &&
	    (hop->root.kind == LINK_ASLEEP || !(hop->root.kind | hop->holder.kind))) {
		hop->root = (struct link){ .kind = LINK_IO, .flags = LINK_GUESS };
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

/* ext4 has a thread for each journal. The other filesystems' waits are for their own I/O. */
static void guess_at_journal(const struct chains *chains, struct hop *hop,
			     const struct lockcon_sample *wait)
{
	const struct object *journal = objects_find(&chains->catalog->objects, wait->key.object);
	const struct ref *ref;
	char name[LOCKCON_COMM_LEN * 4];

	if (!journal || object_type(wait->key.object) != LOCKCON_OBJECT_JOURNAL) {
		hop->root = (struct link){ .kind = LINK_IO, .flags = LINK_GUESS };
		return;
	}
	snprintf(name, sizeof(name), JOURNAL_THREAD "%s-", journal->facts.name);
	for (__u64 id = 0; (ref = index_next_slot(&chains->index, SHELF_JOURNALS, id)); id++) {
		const struct lockcon_key2 *thread = &ref->sample->key;

		id = ref->slot.id;
		if (!strncmp(thread->comm, name, MIN(strlen(name), LOCKCON_COMM_LEN - 1)) &&
		    !is_same_task(thread, &wait->key) && wait_of(chains, thread)) {
			go_to_task(chains, hop, LINK_WAKER, LINK_GUESS,
				   key_with(*thread, LOCKCON_KEY_TASK));
			return;
		}
	}
}

static void guess(const struct chains *chains, struct hop *hop, const struct lockcon_sample *wait)
{
	const struct lockcon_sample *worker;
	unsigned int type = wait->key.type;

	if (type == BLOCKED_FOLIO_LOCK) {
		guess_at_folio(chains, hop, wait);
	} else if (type == BLOCKED_JOURNAL) {
		guess_at_journal(chains, hop, wait);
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

/*
 * A wait for a disk has no timeout, but a timer may wake its task in vain, as that of a journal's
 * commits does. The task then goes back to sleep, and the waker of that sleep is the true one.
 */
static const struct lockcon_sample *true_waker(const struct chains *chains,
					       const struct lockcon_sample *wait)
{
	const struct lockcon_sample *wake = waker_of(chains, wait);
	const struct ref *again;

	if (wait->key.type != BLOCKED_BUFFER && wait->key.type != BLOCKED_WRITEBACK &&
	    wait->key.type != BLOCKED_FOLIO_LOCK && wait->key.type != BLOCKED_JOURNAL)
		return wake;
	for (int i = 0; wake && is_timeout(chains->catalog, &wake->key); i++) {
		again = index_from(&chains->index, slot_of_task(SHELF_WAITS, &wait->key), wait->to);
		if (i == MAX_IN_VAIN || !again || again->sample->key.stack != wait->key.stack)
			return NULL;
		wait = again->sample;
		wake = waker_of(chains, wait);
	}
	return wake;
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
	if (wait->key.type == BLOCKED_FILE_LOCK)
		hop->object = wait->key.object;
	wake = true_waker(chains, wait);
	if (wake && (wait->key.type == BLOCKED_DELAY || !is_signal(chains->catalog, &wake->key)))
		follow_waker(chains, hop, wait, wake);
	else
		guess(chains, hop, wait);

	/* A server's answer comes by way of any kernel thread, whatever that was doing before. */
	if (root_without_task(wait->key.type) &&
	    (!hop->holder.kind || !has_trait(wait->key.type, BY_PARTY)))
		*hop = (struct hop){ hop->wait, .root.kind = root_without_task(wait->key.type),
				     .culprit = hop->culprit };
}
