// SPDX-License-Identifier: GPL-2.0
/*
 * Finds who held a lock at an instant. The best evidence is the lock's owner field, or its taker.
 * Otherwise the holder is whoever released the lock next, or else woke one of its waiters next. A
 * spinning lock has no such field and wakes nobody, but each CPU notes the last one that it got.
 */
#include "analysis/hops.h"
#include "model/blocked.h"
#include "model/names.h"

#define MAX_READERS	4
/* So many samples are passed over at most in search of the right one. */
#define MAX_SKIPPED	16

static struct slot slot_for(enum shelf shelf, const struct hop *hop)
{
	return slot_of_lock(shelf, &hop->wait->key);
}

static bool is_percpu(unsigned int type)
{
	return kind_of(type) == LOCKCON_KIND_PCPU_SEM;
}

/* Whether @ending shows that its task had the lock until then. */
static bool is_by_holder(const struct chains *chains, const struct lockcon_sample *ending)
{
	return ending->kind == LOCKCON_SAMPLE_RELEASE ||
	       (!is_signal(chains->catalog, &ending->key) &&
		!is_timeout(chains->catalog, &ending->key));
}

/* The first release or wakeup from the instant on, if the wait lasted until then. */
static const struct lockcon_sample *next_ending(const struct chains *chains, const struct hop *hop)
{
	int skipped = 0;

	for_each_ref_from(ref, &chains->index, slot_for(SHELF_ENDINGS, hop), chains->time) {
		const struct lockcon_sample *ending = ref->sample;

		if (ending->to > hop->wait->to || skipped++ == MAX_SKIPPED)
			break;
		if (ending->kind == LOCKCON_SAMPLE_RELEASE && chains->is_sampled &&
		    ending->from > chains->time)
			break;
		if (is_by_holder(chains, ending))
			return ending;
	}
	return NULL;
}

/* What the lock recorded at the instant. A later look will do if no release has ended the wait. */
static const struct lockcon_sample *owner_of(const struct chains *chains, const struct hop *hop,
					     const struct lockcon_sample *ending)
{
	const struct ref *ref = index_from(&chains->index, slot_for(SHELF_OWNERS, hop),
					   chains->time);

	if (!ref || ref->time > (ending ? ending->to : hop->wait->to))
		return NULL;
	if (ref->time == chains->time || !chains->is_sampled ||
	    ref->sample->flags & SAMPLE_LOOKED || length_of(hop->wait) >= LASTING_NS)
		return ref->sample;
	return NULL;
}

static bool is_for_same_lock(const struct lockcon_sample *a, const struct lockcon_sample *b)
{
	return a->key.lock == b->key.lock && kind_of(a->key.type) == kind_of(b->key.type);
}

/* The lock is on its way to @next, which may be NULL or may be kept from its CPU. */
static void hand_over(const struct chains *chains, struct hop *hop, const struct lockcon_key2 *next)
{
	const struct lockcon_sample *off_cpu = next ? queued(chains, next) : NULL;

	*hop = (struct hop){ hop->wait, .root.kind = LINK_HANDOVER,
			     .culprit.state = STATE_HANDOVER };
	if (next && !is_same_task(next, &hop->wait->key))
		hop->culprit = (struct culprit){ *next, true, .state = STATE_HANDOVER };
	if (off_cpu) {
		hop->holder = link_of_task(chains, LINK_HOLDER, LINK_NEXT, next);
		hop->root = root_of_queued(chains, off_cpu);
	}
}

/* The waiter itself has been woken, or has been preempted while it spun. */
static void wait_for_cpu(const struct chains *chains, struct hop *hop,
			 const struct lockcon_sample *off_cpu)
{
	hop->root = root_of_queued(chains, off_cpu);
	hop->culprit = (struct culprit){ .has_released = true, .state = STATE_HANDOVER };
}

/* As in the module's rows, a handover is charged to the next release, or else to the last. */
static void charge_handover(const struct chains *chains, struct hop *hop,
			    const struct lockcon_sample *ending)
{
	const struct ref *last = index_until(&chains->index, slot_for(SHELF_ENDINGS, hop),
					     chains->time);

	if (!ending && last && last->time >= hop->wait->from &&
	    is_by_holder(chains, last->sample)) {
		ending = last->sample;
		hop->culprit.has_released = true;
	}
	if (ending && !(ending->flags & LOCKCON_SAMPLE_TAKER) && !is_percpu(hop->wait->key.type)) {
		hop->culprit.key = ending->key;
		hop->culprit.known = true;
	}
}

/* A semaphore, or a read lock of an rwsem, belongs to its waiter from the wakeup on. */
static bool is_granted_at_wakeup(unsigned int type)
{
	return type == LOCKCON_TYPE_SEMAPHORE || type == LOCKCON_TYPE_RWSEM_R;
}

/* Returns false if @task was itself still waiting for the lock. */
static bool go_to_holder(const struct chains *chains, struct hop *hop, __u16 flags,
			 const struct lockcon_key2 *task)
{
	go_to_task(chains, hop, LINK_HOLDER, flags, *task);
	if (hop->next && is_for_same_lock(hop->next, hop->wait)) {
		struct culprit culprit = hop->culprit;
		bool is_holder = is_granted_at_wakeup(hop->next->key.type) && queued(chains, task);

		hand_over(chains, hop, task);
		if (is_holder)
			hop->culprit = culprit;
		return false;
	}
	/* The holder of a spinning lock is on a CPU, although a run queue's lock changes tasks. */
	if (is_spinning(hop->wait->key.type) && (!hop->next || !is_spinning(hop->next->key.type))) {
		hop->next = NULL;
		hop->culprit.state = STATE_RUNNING;
		if (hop->root.kind != LINK_RUNNING)
			hop->root = (struct link){ .kind = LINK_RUNNING };
	}
	return true;
}

/* One task took the lock, and another may release it. The releaser is never blamed. */
static void go_to_taker(const struct chains *chains, struct hop *hop,
			const struct lockcon_key2 *taker, enum link_kind root)
{
	*hop = (struct hop){ hop->wait, .root.kind = root, .culprit.state = STATE_NO_TAKER };
	if (*taker->comm) {
		hop->holder = link_of_task(chains, LINK_HOLDER, LINK_TAKER, taker);
		hop->culprit = (struct culprit){ *taker, true, .state = STATE_UNKNOWN };
	} else if (root != LINK_EXITED) {
		hop->root.kind = LINK_NO_TAKER;
	}
}

/* Readers keep another reader out only because a writer is queued between them. */
static void add_writer(const struct chains *chains, struct hop *hop)
{
	const struct lockcon_sample *writer;

	if (!is_reader(hop->wait->key.type))
		return;
	writer = index_oldest(&chains->index, slot_for(SHELF_WRITERS, hop), chains->time);
	if (writer)
		hop->writer = link_of_task(chains, LINK_WRITER, 0, &writer->key);
}

static __u64 time_waited(const struct chains *chains, const struct lockcon_sample *reader)
{
	const struct lockcon_sample *wait = wait_of(chains, &reader->key);

	return wait ? length_of(wait) : 0;
}

/* The likely readers of the next look, those that have waited longest themselves first. */
static size_t likely_readers(const struct chains *chains, const struct lockcon_sample *wait,
			     const struct lockcon_sample **readers)
{
	size_t nr = 0;

	for_each_ref_from(ref, &chains->index, slot_of_lock(SHELF_LIKELY, &wait->key),
			  chains->time) {
		const struct lockcon_sample *reader = ref->sample, *other;

		if (ref->time > wait->to || (nr && ref->time != readers[0]->from))
			break;
		for (size_t i = 0; i < nr; i++) {
			other = readers[i];
			if (time_waited(chains, reader) > time_waited(chains, other)) {
				readers[i] = reader;
				reader = other;
			}
		}
		if (nr < MAX_READERS)
			readers[nr++] = reader;
	}
	return nr;
}

/* How many chains @wait has at the @time of a look: one for each likely reader, or else one. */
size_t chains_nr_choices(struct chains *chains, const struct lockcon_sample *wait, __u64 time)
{
	const struct lockcon_sample *readers[MAX_READERS];

	chains->time = time;
	return is_blocked(wait->key.type) ? 1 : likely_readers(chains, wait, readers) ?: 1;
}

static void go_to_readers(const struct chains *chains, struct hop *hop,
			  const struct lockcon_sample *ending, size_t choice)
{
	const struct lockcon_sample *readers[MAX_READERS];

	if (ending && !(ending->flags & LOCKCON_SAMPLE_TAKER)) {
		if (!go_to_holder(chains, hop, LINK_READER, &ending->key))
			return;
	} else if (choice < likely_readers(chains, hop->wait, readers)) {
		go_to_task(chains, hop, LINK_HOLDER, LINK_READER | LINK_GUESS,
			   readers[choice]->key);
		hop->culprit = (struct culprit){ .state = STATE_UNSEEN };
	} else {
		hop->root.kind = LINK_READERS;
	}
	add_writer(chains, hop);
}

/* Whether @owner still had the lock when another task's @ending came. */
static bool has_left_held(const struct chains *chains, const struct hop *hop,
			  const struct lockcon_sample *owner, const struct lockcon_sample *ending)
{
	const struct ref *last;

	if (!ending || ending->flags & LOCKCON_SAMPLE_TAKER)
		return ending;
	if (is_same_task(&ending->key, &owner->key) || ending->kind == LOCKCON_SAMPLE_RELEASE)
		return false;
	/* A holder that releases a lock wakes a waiter, unless all of those are spinning. */
	last = index_until(&chains->index, slot_for(SHELF_OWNERS, hop), ending->to);
	return last && is_same_task(&last->sample->key, &owner->key) &&
	       last->time - ending->from >= LASTING_NS && last->time > ending->from &&
	       !index_innermost(&chains->index, slot_of_task(SHELF_RUNNING, &hop->wait->key),
				last->time);
}

/* A task that is being reaped may still run, and release its locks. */
static bool stays_dead(const struct chains *chains, const struct hop *hop)
{
	const struct ref *later = index_from(&chains->index, slot_for(SHELF_OWNERS, hop),
					     chains->time + 1);

	return length_of(hop->wait) >= LASTING_NS && (!later || later->time > hop->wait->to ||
						      later->sample->flags & LOCKCON_SAMPLE_EXITED);
}

/* The writer that is awake in its wait for the lock, if that is the oldest. */
static const struct lockcon_key2 *woken_writer(const struct chains *chains, const struct hop *hop)
{
	const struct lockcon_sample *writer =
		index_oldest(&chains->index, slot_for(SHELF_WRITERS, hop), chains->time);

	return writer && (queued(chains, &writer->key) || running(chains, &writer->key)) ?
	       &writer->key : NULL;
}

static void go_to_owner(const struct chains *chains, struct hop *hop,
			const struct lockcon_sample *owner, const struct lockcon_sample *ending,
			size_t choice)
{
	const struct lockcon_sample *wait = hop->wait, *own = wait_of(chains, &owner->key);
	bool is_asleep = own && is_for_same_lock(own, wait) && !queued(chains, &owner->key) &&
			 !running(chains, &owner->key);
	bool percpu = is_percpu(wait->key.type);
	/* These two types of lock name a writer as soon as it begins to wait for the readers. */
	bool awaits_readers = is_asleep && (percpu || own->key.type == LOCKCON_TYPE_RWLOCK_RT_W);

	/* A percpu-rwsem stays closed for its next writer. */
	if (owner->flags & LOCKCON_SAMPLE_FREE ||
	    (percpu && owner->flags & LOCKCON_SAMPLE_TAKER && woken_writer(chains, hop))) {
		hand_over(chains, hop, woken_writer(chains, hop));
	} else if (owner->flags & LOCKCON_SAMPLE_READERS || awaits_readers) {
		go_to_readers(chains, hop, ending, choice);
	} else if (owner->flags & LOCKCON_SAMPLE_EXITED) {
		if (owner->flags & LOCKCON_SAMPLE_TAKER || stays_dead(chains, hop))
			go_to_taker(chains, hop, &owner->key, LINK_EXITED);
	} else if (!*owner->key.comm || has_left_held(chains, hop, owner, ending)) {
		go_to_taker(chains, hop, &owner->key, LINK_KEPT);
	} else if (is_asleep && own->flags & LOCKCON_SAMPLE_ONGOING) {
		/* The owner sleeps on its own lock. */
		go_to_task(chains, hop, LINK_HOLDER, 0, owner->key);
	} else {
		go_to_holder(chains, hop, 0, ending && is_same_task(&ending->key, &owner->key) ?
					     &ending->key : &owner->key);
	}
}

/* A CPU that got the lock after this wait began has it still, or has just handed it to the next. */
static const struct lockcon_sample *last_winner(const struct chains *chains, const struct hop *hop)
{
	const struct slot slot = { hop->wait->key.lock, 0, SHELF_WINNERS };
	const struct lockcon_sample *winner = NULL, *each;
	const struct ref *ref = index_until(&chains->index, slot, chains->time);

	for (; ref && ref->reach >= chains->time; ref = index_previous(&chains->index, ref)) {
		each = ref->sample;
		if (each->to >= chains->time && each->value >= hop->wait->from &&
		    each->value <= chains->time && (!winner || each->value > winner->value))
			winner = each;
	}
	return winner;
}

/* Otherwise, if only one CPU is in the kernel and not waiting for the lock, that may have it. */
static const struct lockcon_sample *only_suspect(const struct chains *chains, const struct hop *hop)
{
	const struct lockcon_sample *suspect = NULL, *each, *wait;
	const struct ref *ref;

	for (__u64 cpu = 0; (ref = index_next_slot(&chains->index, SHELF_CPUS, cpu)); cpu++) {
		cpu = ref->slot.id;
		each = index_innermost(&chains->index, ref->slot, chains->time);
		wait = each ? wait_of(chains, &each->key) : NULL;
		if (!each || !each->key.caller || cpu == hop->wait->cpu ||
		    (wait && is_for_same_lock(wait, hop->wait)))
			continue;
		if (suspect)
			return NULL;
		suspect = each;
	}
	return suspect;
}

static void go_to_spinner(const struct chains *chains, struct hop *hop)
{
	const struct lockcon_sample *winner = last_winner(chains, hop);
	const struct lockcon_sample *holder = winner ?: only_suspect(chains, hop);
	struct lockcon_key2 key;

	if (!holder)
		return;
	/* The sample has the function that the task was in, and not the one that took the lock. */
	key = holder->key;
	key.caller = 0;
	key.type = hop->wait->key.type;
	go_to_holder(chains, hop, winner ? 0 : LINK_GUESS, &key);
}

static void go_to_releaser(const struct chains *chains, struct hop *hop,
			   const struct lockcon_sample *ending)
{
	unsigned int type = hop->wait->key.type;
	bool is_release = ending->kind == LOCKCON_SAMPLE_RELEASE;

	if (ending->flags & LOCKCON_SAMPLE_TAKER) {
		go_to_taker(chains, hop, &ending->key, LINK_KEPT);
	} else if (is_percpu(type) && !is_release) {
		/* One task may freeze and another thaw, so a wakeup proves nothing. */
		go_to_taker(chains, hop, &(struct lockcon_key2){}, LINK_KEPT);
	} else if (is_release && is_reader(ending->key.type)) {
		go_to_readers(chains, hop, ending, 0);
	} else {
		go_to_holder(chains, hop,
			     type == LOCKCON_TYPE_SEMAPHORE ? LINK_RELEASER | LINK_GUESS : 0,
			     &ending->key);
		pass_over_messenger(hop, ending);
	}
}

void follow_lock(const struct chains *chains, struct hop *hop, size_t choice)
{
	const struct lockcon_sample *wait = hop->wait, *off_cpu = queued(chains, &wait->key);
	const struct lockcon_sample *ending = next_ending(chains, hop);
	const struct lockcon_sample *owner = owner_of(chains, hop, ending);

	if (off_cpu && !is_spinning(wait->key.type) && wait->key.type != BLOCKED_RTNL_RETRY)
		wait_for_cpu(chains, hop, off_cpu);
	else if (owner)
		go_to_owner(chains, hop, owner, ending, choice);
	else if (ending)
		go_to_releaser(chains, hop, ending);
	else if (is_spinning(wait->key.type))
		go_to_spinner(chains, hop);
	else if (wait->flags & LOCKCON_SAMPLE_ONGOING)
		hop->root.kind = LINK_NO_TAKER;
	else if (wait->flags & LOCKCON_SAMPLE_FAILED)
		hop->culprit.state = STATE_GAVE_UP;
	else if (running(chains, &wait->key))
		hand_over(chains, hop, NULL);
	if (hop->culprit.state == STATE_HANDOVER && !hop->culprit.known)
		charge_handover(chains, hop, ending);
}
