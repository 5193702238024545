// SPDX-License-Identifier: GPL-2.0
/*
 * Charges each wait to the holders of its lock.
 *
 * The time up to a release goes to whoever made that release, so concurrent
 * readers are charged in the order in which they leave. The time from the last
 * release until the waiter has the lock is that holder's handover.
 */
#include <sys/param.h>
#include <utlist.h>

#include "blame/blame.h"
#include "blame/shares.h"
#include "model/names.h"

/* A lock that tasks are waiting for. Of its @nr_waits, @waiters are those to be charged. */
struct contended {
	UT_hash_handle hh;
	struct contended_id {
		__u64 lock;
		__u64 kind;
	} id;
	unsigned int nr_waits;
	struct evidence evidence;
	struct wait *waiters;
	bool released;
	struct lockcon_key last_holder;
};

/**
 * struct wait - a wait that has begun and not ended
 * @hh: among all the waits
 * @by_pid: among the sleepers, unless it has an @inner
 * @id: tells it from the others
 * @type: an enum lockcon_type
 * @wanted: it is to be charged to its holders
 * @outer: the wait that it is nested in, if both can sleep
 * @inner: the one that is nested in it, likewise
 * @lock: NULL for a grace period
 * @witness: what it has shown about @lock
 * @prev: among the waiters of @lock, if it is @wanted
 * @next: likewise
 * @charged: the time up to which it has been charged
 * @shares: and to whom
 */
struct wait {
	UT_hash_handle hh;
	UT_hash_handle by_pid;
	struct wait_id {
		__u64 pid;
		__u64 lock;
		__u64 start;
	} id;
	unsigned int type;
	bool wanted;
	struct wait *outer, *inner;
	struct contended *lock;
	struct witness witness;
	struct wait *prev, *next;
	__u64 charged;
	struct shares shares;
};

static struct contended *find_lock(const struct blame *blame, const struct lockcon_entry *entry)
{
	const struct contended_id id = { entry->lock, kind_of(entry->type) };
	struct contended *lock;

	HASH_FIND(hh, blame->locks, &id, sizeof(id), lock);
	return lock;
}

static struct wait *find_wait(const struct blame *blame, const struct lockcon_entry *entry)
{
	const struct wait_id id = { entry->pid, entry->lock, entry->start };
	struct wait *wait;

	HASH_FIND(hh, blame->waits, &id, sizeof(id), wait);
	return wait;
}

static struct wait *find_sleeper(const struct blame *blame, __u64 pid)
{
	struct wait *wait;

	HASH_FIND(by_pid, blame->sleepers, &pid, sizeof(pid), wait);
	return wait;
}

static bool can_sleep(const struct wait *wait)
{
	return wait->id.pid && !is_spinning(wait->type);
}

static void add_sleeper(struct blame *blame, struct wait *wait)
{
	wait->outer = find_sleeper(blame, wait->id.pid);
	if (wait->outer) {
		wait->outer->inner = wait;
		HASH_DELETE(by_pid, blame->sleepers, wait->outer);
	}
	HASH_ADD(by_pid, blame->sleepers, id.pid, sizeof(wait->id.pid), wait);
}

static void remove_sleeper(struct blame *blame, struct wait *wait)
{
	if (wait->outer)
		wait->outer->inner = wait->inner;
	if (wait->inner) {
		wait->inner->outer = wait->outer;
		return;
	}
	HASH_DELETE(by_pid, blame->sleepers, wait);
	if (wait->outer)
		HASH_ADD(by_pid, blame->sleepers, id.pid, sizeof(wait->id.pid), wait->outer);
}

static void schedule(struct blame *blame, const struct lockcon_entry *entry)
{
	const __u16 not_asleep = LOCKCON_ENTRY_RUNNABLE | LOCKCON_ENTRY_THROTTLED |
				 LOCKCON_ENTRY_DEAD;
	struct wait *wait = find_sleeper(blame, entry->pid);

	activity_schedule(&blame->activity, entry);
	if (!wait || !wait->lock)
		return;
	if (entry->what == LOCKCON_ENTRY_OFF_CPU && !(entry->flags & not_asleep))
		evidence_sleep(&wait->lock->evidence, &wait->witness, entry->time);
	else if (entry->what == LOCKCON_ENTRY_WAKEUP)
		evidence_wakeup(&wait->lock->evidence, &wait->witness, entry->time);
}

static void begin(struct blame *blame, const struct lockcon_entry *entry)
{
	struct wait *wait;

	if (find_wait(blame, entry))
		return;
	wait = zalloc(sizeof(*wait));
	wait->id = (struct wait_id){ entry->pid, entry->lock, entry->start };
	wait->type = entry->type;
	wait->charged = entry->time;
	HASH_ADD(hh, blame->waits, id, sizeof(wait->id), wait);
	activity_begin_wait(&blame->activity, entry->pid, entry->type, entry->time);
	if (can_sleep(wait))
		add_sleeper(blame, wait);

	if (is_grace(entry->type))
		return;
	wait->lock = find_lock(blame, entry);
	if (!wait->lock) {
		wait->lock = zalloc(sizeof(*wait->lock));
		wait->lock->id = (struct contended_id){ entry->lock, kind_of(entry->type) };
		HASH_ADD(hh, blame->locks, id, sizeof(wait->lock->id), wait->lock);
	}
	wait->lock->nr_waits++;
	wait->wanted = entry->flags & LOCKCON_ENTRY_WANTED;
	/* The module writes down the releases of a lock only while it has a wanted waiter. */
	if (!wait->lock->waiters)
		evidence_watch(&wait->lock->evidence, entry->time);
	evidence_begin(&wait->lock->evidence, &wait->witness, entry);
	if (wait->wanted)
		DL_APPEND(wait->lock->waiters, wait);
}

static void release(struct blame *blame, const struct lockcon_entry *entry)
{
	struct contended *lock = find_lock(blame, entry);
	struct tenure tenure;
	bool waited = activity_let_go(&blame->activity, entry->pid, entry->lock, &tenure);
	__u64 states[NR_STATES];

	if (!lock || !lock->waiters)
		return;
	tenure = evidence_release(&lock->evidence, entry, waited ? &tenure : NULL);
	lock->released = true;
	lock->last_holder = entry->key;
	if (blame->hide_holder_tasks)
		key_forget_task(&lock->last_holder);

	for (struct wait *wait = lock->waiters; wait; wait = wait->next) {
		/* All but the newcomers have been charged up to the same release. */
		if (wait == lock->waiters || wait->charged != wait->prev->charged)
			activity_of_holder(&blame->activity, entry, tenure, wait->charged, states);
		shares_add(&wait->shares, &lock->last_holder, states);
	}
	for (struct wait *wait = lock->waiters; wait; wait = wait->next)
		wait->charged = entry->time;
}

static void add_share(struct shares *shares, const struct lockcon_key *holder, enum state state,
		      __u64 length)
{
	__u64 states[NR_STATES] = {};

	/* Never empty, so that it can be scaled to the length that the kernel measured. */
	states[state] = MAX(length, 1);
	shares_add(shares, holder, states);
}

/* Charges what is left of @wait after the last release. */
static void charge_tail(struct wait *wait, const struct lockcon_entry *end)
{
	const struct contended *lock = wait->lock;
	__u64 length = MAX(end->time - wait->charged, 1);

	if (end->flags & LOCKCON_ENTRY_FAILED)
		add_share(&wait->shares, NULL, STATE_GAVE_UP, length);
	else if (wait->shares.nr)
		shares_lengthen_last(&wait->shares, STATE_HANDOVER, length);
	else if (lock->released)
		add_share(&wait->shares, &lock->last_holder, STATE_HANDOVER, length);
	else
		add_share(&wait->shares, NULL, STATE_UNSEEN, length);
}

static struct row row_of(enum row_sort sort, const struct row *waits, const struct share *share)
{
	struct row row = *waits;

	row.sort = sort;
	row.key.length = 0;
	row.holder.type = row.key.type;
	if (share->known) {
		row.flags |= ROW_HAS_HOLDER;
		row.holder = share->holder;
	}
	/* A grace period has no holder, known or not. */
	if (!is_grace(row.key.type))
		states_add(row.states, share->states);
	return row;
}

/* Charges @waits whose events are not all in the journal. */
void blame_nobody(struct profile *profile, const struct row *waits)
{
	const struct share share = { .states[STATE_LOST] = waits->counts.wait_total };
	struct row row = row_of(ROW_BLAME, waits, &share);

	profile_add(profile, &row);
}

static void add_rows(struct blame *blame, const struct lockcon_entry *end, struct shares *shares)
{
	struct row row, wait = {
		.sort = ROW_WAITS,
		.key = end->key,
		.counts = counts_of_one(end->wait_total, end->time),
	};
	const struct share *chief = shares->at;

	wait.counts.wait_spin = end->wait_spin;
	wait.counts.failed = !!(end->flags & LOCKCON_ENTRY_FAILED);
	profile_add(blame->profile, &wait);

	shares_finish(shares, &wait.counts);
	for (const struct share *share = shares->at; share < shares->at + shares->nr; share++) {
		row = row_of(ROW_BLAME, &wait, share);
		row.counts = share->counts;
		profile_add(blame->profile, &row);
		if (share->counts.wait_total > chief->counts.wait_total)
			chief = share;
	}

	if (blame->worst.depth) {
		row = row_of(ROW_WORST, &wait, chief);
		row.began = end->start + blame->epoch;
		worst_offer(&blame->worst, &row);
	}
}

static void free_wait(struct wait *wait)
{
	shares_free(&wait->shares);
	free(wait);
}

static void leave_lock(struct blame *blame, struct wait *wait, const struct lockcon_entry *end)
{
	struct contended *lock = wait->lock;
	struct tenure tenure = evidence_end(&lock->evidence, &wait->witness, end);

	if (wait->wanted)
		DL_DELETE(lock->waiters, wait);
	if (!lock->waiters)
		lock->released = false;
	/* Nothing else can show that the writer of a percpu-rwsem holds it. */
	if (tenure.held != NEVER && (lock->waiters || end->type == LOCKCON_TYPE_PCPU_SEM_W))
		activity_took_over(&blame->activity, end->pid, end->lock, tenure);
	if (!--lock->nr_waits) {
		HASH_DEL(blame->locks, lock);
		free(lock);
	}
}

static void forget_wait(struct blame *blame, struct wait *wait, const struct lockcon_entry *entry)
{
	activity_end_wait(&blame->activity, entry->pid, wait->type, entry->time);
	if (wait->lock)
		leave_lock(blame, wait, entry);
	if (can_sleep(wait))
		remove_sleeper(blame, wait);
	HASH_DEL(blame->waits, wait);
	free_wait(wait);
}

static void end(struct blame *blame, const struct lockcon_entry *entry)
{
	struct wait *wait = find_wait(blame, entry);
	struct shares lost = {};

	if (entry->flags & LOCKCON_ENTRY_WANTED && wait && wait->wanted) {
		charge_tail(wait, entry);
		add_rows(blame, entry, &wait->shares);
	} else if (entry->flags & LOCKCON_ENTRY_WANTED) {
		add_share(&lost, NULL, STATE_LOST, entry->wait_total);
		add_rows(blame, entry, &lost);
		shares_free(&lost);
	}
	if (wait)
		forget_wait(blame, wait, entry);
}

static void forget_all(struct blame *blame)
{
	HASH_CLEAR(by_pid, blame->sleepers);
	hash_free(blame->waits, free_wait);
	hash_free(blame->locks, free);
	activity_free(&blame->activity);
}

/* Tells the timelines how much of the past can still be asked about. */
static void move_horizon(struct blame *blame)
{
	blame->activity.horizon = blame->now;
	for_each_in_hash(lock, blame->locks) {
		if (lock->waiters && lock->waiters->charged < blame->activity.horizon)
			blame->activity.horizon = lock->waiters->charged;
	}
}

/* Entries must come in order of time. One that is late is taken to be on time. */
void blame_feed(struct blame *blame, const struct lockcon_entry *late)
{
	struct activity *activity = &blame->activity;
	struct lockcon_entry entry = *late;

	entry.time = MAX(entry.time, blame->now);
	blame->now = entry.time;
	if (!activity->origin)
		activity->origin = entry.time;

	if (entry.what == LOCKCON_ENTRY_GAP) {
		/* Any release may be missing, and to go on would blame the innocent. */
		forget_all(blame);
		activity->origin = MAX(activity->origin, entry.until);
	} else if (entry.what == LOCKCON_ENTRY_END || entry.what == LOCKCON_ENTRY_CANCEL) {
		end(blame, &entry);
	} else if (entry.time < activity->origin) {
		return;
	} else if (entry.what == LOCKCON_ENTRY_BEGIN) {
		begin(blame, &entry);
	} else if (entry.what == LOCKCON_ENTRY_RELEASE) {
		release(blame, &entry);
	} else if (entry.what == LOCKCON_ENTRY_PASS) {
		move_horizon(blame);
	} else {
		schedule(blame, &entry);
	}
}

/* The worst waits go to the profile first. */
void blame_free(struct blame *blame)
{
	worst_move(&blame->worst, blame->profile);
	forget_all(blame);
}
