// SPDX-License-Identifier: GPL-2.0
/*
 * Follows the waits that have not ended. No release or wakeup has named their holders yet, so
 * the chains are made from the locks' owner fields, and from guesses that are marked as such.
 */
#include <string.h>
#include <sys/param.h>

#include "chain/snapshot.h"
#include "model/blocked.h"
#include "model/names.h"
#include "util/clock.h"

#define MAX_READERS	4
#define MAX_HOPS	64
/* The tasks are not all seen at once, so the shorter waits of a cycle may never have met. */
#define LASTING_NS	(100 * NS_PER_MS)

/* A task's innermost wait, and the record of its wait for a CPU. Either may be NULL. */
struct snapshot_task {
	UT_hash_handle hh;
	struct task_id {
		__u64 pid;
		__u64 start;
	} id;
	const struct lockcon_waiter2 *wait;
	const struct lockcon_waiter2 *starved;
};

/**
 * struct snapshot_object - a lock or a folio
 * @hh: among all
 * @address: its address
 * @writer: the longest of the waits for it that are not a reader's; for a folio, for its writeback
 * @readers: the records of its likely readers, those that have waited longest themselves first
 * @nr_readers: how many those are
 */
struct snapshot_object {
	UT_hash_handle hh;
	__u64 address;
	const struct lockcon_waiter2 *writer;
	const struct lockcon_waiter2 *readers[MAX_READERS];
	size_t nr_readers;
};

/* One wait of a chain and the links after it, up to the @next wait or else to the @root. */
struct hop {
	const struct lockcon_waiter2 *wait;
	struct link writer;
	struct link holder;
	const struct lockcon_waiter2 *next;
	struct link root;
};

static struct snapshot_task *task_of(struct snapshot *snapshot, const struct lockcon_key2 *key)
{
	const struct task_id id = { key->pid, key->task_start };
	struct snapshot_task *task;

	HASH_FIND(hh, snapshot->tasks, &id, sizeof(id), task);
	if (!task) {
		task = zalloc(sizeof(*task));
		task->id = id;
		HASH_ADD(hh, snapshot->tasks, id, sizeof(id), task);
	}
	return task;
}

static struct snapshot_object *object_at(struct snapshot *snapshot, __u64 address)
{
	struct snapshot_object *object;

	HASH_FIND(hh, snapshot->objects, &address, sizeof(address), object);
	if (!object) {
		object = zalloc(sizeof(*object));
		object->address = address;
		HASH_ADD(hh, snapshot->objects, address, sizeof(address), object);
	}
	return object;
}

static bool is_wait(const struct lockcon_waiter2 *record)
{
	return !(record->flags & (LOCKCON_WAITER_STARVED | LOCKCON_WAITER_LIKELY));
}

static void index_wait(struct snapshot *snapshot, struct lockcon_waiter2 *wait)
{
	struct lockcon_key2 *key = &wait->key;
	struct snapshot_object *object;

	if (wait->flags & LOCKCON_WAITER_BLOCKED)
		blocked_classify(snapshot->catalog, key, wait->flags & LOCKCON_WAITER_IO);
	if (wait->flags & LOCKCON_WAITER_UNTIMED)
		key->type = BLOCKED_UNTRACKED;
	if (key->context == LOCKCON_CONTEXT_TASK)
		task_of(snapshot, key)->wait = wait;

	if (!key->lock || is_reader(key->type) ||
	    (is_blocked(key->type) && key->type != BLOCKED_WRITEBACK))
		return;
	object = object_at(snapshot, key->lock);
	if (!object->writer || object->writer->time < wait->time)
		object->writer = wait;
}

static __u64 time_waited(struct snapshot *snapshot, const struct lockcon_waiter2 *likely)
{
	const struct lockcon_waiter2 *wait = task_of(snapshot, &likely->holder)->wait;

	return wait ? wait->time : 0;
}

static void index_reader(struct snapshot *snapshot, const struct lockcon_waiter2 *likely)
{
	struct snapshot_object *object = object_at(snapshot, likely->key.lock);

	for (size_t i = 0; i < object->nr_readers; i++) {
		const struct lockcon_waiter2 *other = object->readers[i];

		if (time_waited(snapshot, likely) > time_waited(snapshot, other)) {
			object->readers[i] = likely;
			likely = other;
		}
	}
	if (object->nr_readers < MAX_READERS)
		object->readers[object->nr_readers++] = likely;
}

/* Takes over @waiters, which must have come from malloc(). */
void snapshot_init(struct snapshot *snapshot, struct catalog *catalog,
		   struct lockcon_waiter2 *waiters, size_t nr)
{
	*snapshot = (struct snapshot){ catalog, waiters, nr };
	for (size_t i = 0; i < nr; i++) {
		if (is_wait(&waiters[i]))
			index_wait(snapshot, &waiters[i]);
		if (!(waiters[i].flags & LOCKCON_WAITER_STARVED))
			continue;
		task_of(snapshot, &waiters[i].key)->starved = &waiters[i];
		if (!strncmp(waiters[i].key.comm, "kworker/", strlen("kworker/")))
			snapshot->starved_worker = &waiters[i];
	}
	for (size_t i = 0; i < nr; i++) {
		if (waiters[i].flags & LOCKCON_WAITER_LIKELY)
			index_reader(snapshot, &waiters[i]);
	}
}

/* Unlike a link that comes from the journal, this one stands for one task only. */
static struct link link_of(const struct snapshot *snapshot, enum link_kind kind, __u16 flags,
			   const struct lockcon_key2 *key)
{
	struct link link = { .kind = kind, .flags = flags, .key = *key, .pid = key->pid };

	link.key.caller = telling_caller(snapshot->catalog, key);
	link.key.lock = 0;
	link.key.place = 0;
	link.key.type = 0;
	link.key.object = 0;
	return link;
}

static struct link root_of_starved(const struct snapshot *snapshot,
				   const struct lockcon_waiter2 *starved)
{
	if (starved && starved->flags & LOCKCON_WAITER_HOLDER)
		return link_of(snapshot, LINK_PREEMPTED, 0, &starved->holder);
	return (struct link){ .kind = LINK_PREEMPTED };
}

/* @record has the holder, and says in its flags what the holder is doing. */
static void go_to_holder(struct snapshot *snapshot, struct hop *hop,
			 const struct lockcon_waiter2 *record, __u16 flags)
{
	const struct snapshot_task *task = task_of(snapshot, &record->holder);

	hop->holder = link_of(snapshot, LINK_HOLDER, flags, &record->holder);
	if (record->flags & LOCKCON_WAITER_EXITED) {
		hop->holder.flags |= LINK_TAKER;
		hop->root.kind = LINK_EXITED;
	} else if (task->wait) {
		hop->next = task->wait;
	} else if (record->flags & LOCKCON_WAITER_RUNNABLE) {
		hop->root = root_of_starved(snapshot, task->starved);
	} else {
		hop->root.kind = record->flags & LOCKCON_WAITER_RUNNING ? LINK_RUNNING :
									  LINK_ASLEEP;
	}
}

static void go_to_readers(struct snapshot *snapshot, struct hop *hop, size_t choice)
{
	const struct snapshot_object *lock = object_at(snapshot, hop->wait->key.lock);

	if (is_reader(hop->wait->key.type) && lock->writer)
		hop->writer = link_of(snapshot, LINK_WRITER, 0, &lock->writer->key);
	if (choice < lock->nr_readers)
		go_to_holder(snapshot, hop, lock->readers[choice], LINK_READER | LINK_GUESS);
	else
		hop->root.kind = LINK_READERS;
}

/* A task that waits for a folio's writeback often has that folio locked. */
static void follow_folio(struct snapshot *snapshot, struct hop *hop)
{
	const struct lockcon_waiter2 *wait = hop->wait;

	hop->next = wait->key.lock ? object_at(snapshot, wait->key.lock)->writer : NULL;
	if (hop->next)
		hop->holder = link_of(snapshot, LINK_HOLDER, LINK_GUESS, &hop->next->key);
	else if (wait->flags & LOCKCON_WAITER_UNREAD)
		hop->root = (struct link){ .kind = LINK_IO, .flags = LINK_GUESS };
}

static void follow_blocked(struct snapshot *snapshot, struct hop *hop)
{
	const struct lockcon_waiter2 *worker = snapshot->starved_worker;
	unsigned int type = hop->wait->key.type;

	if (type == BLOCKED_FOLIO_LOCK) {
		follow_folio(snapshot, hop);
	} else if (type == BLOCKED_UNTRACKED || type == BLOCKED_DELAY) {
		hop->root.kind = type == BLOCKED_DELAY ? LINK_DELAY : LINK_NO_TAKER;
	} else if (hop->wait->flags & LOCKCON_WAITER_IO) {
		hop->root.kind = LINK_IO;
		hop->root.flags = type == BLOCKED_WRITEBACK ? 0 : LINK_GUESS;
	} else if (type == BLOCKED_WORK && worker) {
		hop->holder = link_of(snapshot, LINK_WAKER, LINK_GUESS, &worker->key);
		hop->root = root_of_starved(snapshot, worker);
	}
}

/* If readers hold the lock, the hop leads to the likely one with the index @choice. */
static struct hop hop_from(struct snapshot *snapshot, const struct lockcon_waiter2 *wait,
			   size_t choice)
{
	const struct lockcon_waiter2 *starved = task_of(snapshot, &wait->key)->starved;
	struct hop hop = { wait };

	if (starved)
		hop.root = root_of_starved(snapshot, starved);
	else if (is_blocked(wait->key.type))
		follow_blocked(snapshot, &hop);
	else if (is_grace(wait->key.type))
		hop.root.kind = LINK_GRACE;
	else if (wait->flags & LOCKCON_WAITER_HOLDER)
		go_to_holder(snapshot, &hop, wait, 0);
	else if (wait->flags & LOCKCON_WAITER_READERS)
		go_to_readers(snapshot, &hop, choice);
	else if (wait->flags & LOCKCON_WAITER_EXITED && wait->time >= LASTING_NS)
		hop.root.kind = LINK_EXITED;
	else if (!is_spinning(wait->key.type))
		hop.root.kind = LINK_NO_TAKER;
	return hop;
}

/*
 * The hops from @first to before @nr make a cycle. Ends the chain at a deadlock, and returns its
 * new number of hops. For a @tree, every chain into one cycle is cut at the same wait, so that
 * all of them share a root.
 */
static size_t cut_cycle(struct hop *hops, size_t first, size_t nr, bool tree)
{
	struct link root = { .kind = LINK_DEADLOCK };
	size_t least = first;

	for (size_t i = first; i < nr; i++) {
		if (hops[i].wait < hops[least].wait)
			least = i;
		root.flags |= hops[i].holder.flags & LINK_GUESS;
		if (hops[i].wait->time < LASTING_NS || hops[i].wait->flags & LOCKCON_WAITER_ENDED)
			root.kind = LINK_UNKNOWN;
	}
	nr = tree && least > first ? least : nr;
	hops[nr - 1].root = root;
	return nr;
}

static size_t follow(struct snapshot *snapshot, const struct lockcon_waiter2 *wait, size_t choice,
		     bool tree, struct hop *hops)
{
	size_t nr;

	for (nr = 0; wait && nr < MAX_HOPS; wait = hops[nr++].next) {
		for (size_t i = 0; i < nr; i++) {
			if (hops[i].wait == wait)
				return cut_cycle(hops, i, nr, tree);
		}
		hops[nr] = hop_from(snapshot, wait, nr ? 0 : choice);
	}
	return nr;
}

/* Like waiters get the same link, whatever their pids. */
static struct link link_of_wait(const struct snapshot *snapshot, const struct lockcon_key2 *key)
{
	struct link link = { .kind = LINK_WAIT, .key = *key, .pid = key->pid };

	link.key.caller = telling_caller(snapshot->catalog, key);
	link.key.pid = 0;
	link.key.task_start = 0;
	if (is_blocked(key->type))
		link.key.lock = 0;
	return link;
}

static __u32 chain_of(struct snapshot *snapshot, const struct lockcon_waiter2 *wait, size_t choice,
		      bool tree)
{
	struct links *links = &snapshot->catalog->links;
	struct hop hops[MAX_HOPS];
	size_t nr = follow(snapshot, wait, choice, tree, hops);
	__u32 chain = prepend(links, hops[nr - 1].root, 0);

	while (nr--) {
		chain = prepend(links, hops[nr].writer, prepend(links, hops[nr].holder, chain));
		chain = prepend(links, link_of_wait(snapshot, &hops[nr].wait->key), chain);
	}
	return chain;
}

/* The chain after the link for @wait, if the task was in that wait at the snapshot; else 0. */
__u32 snapshot_cause(struct snapshot *snapshot, const struct lockcon_key2 *wait)
{
	const struct lockcon_waiter2 *found = task_of(snapshot, wait)->wait;

	if (!found || found->key.type != wait->type ||
	    (wait->lock && found->key.lock != wait->lock))
		return 0;
	return links_at(&snapshot->catalog->links, chain_of(snapshot, found, 0, false))->next;
}

/* A time of 0 is not known. */
static bool has_lasted(const struct lockcon_waiter2 *record, __u64 length)
{
	return !record->time || record->time + LASTING_NS >= length;
}

/* Whether the snapshot may have @wait, which had lasted for @length by then. */
bool snapshot_has(struct snapshot *snapshot, const struct lockcon_key2 *wait, __u64 length)
{
	const struct snapshot_task *task = task_of(snapshot, wait);

	if (task->starved || (task->wait && has_lasted(task->wait, length)))
		return true;
	/* The wait may have another inside it, or be an interrupt's. */
	for (size_t i = 0; wait->lock && i < snapshot->nr; i++) {
		const struct lockcon_waiter2 *record = &snapshot->waiters[i];

		if (is_wait(record) && record->key.lock == wait->lock &&
		    record->key.pid == wait->pid && has_lasted(record, length))
			return true;
	}
	return false;
}

static struct row row_of(const struct lockcon_waiter2 *wait, __u64 now)
{
	struct row row = {
		.sort = ROW_NOW,
		.key = wait->key,
		.holder = wait->holder,
		.began = now - wait->time,
		.counts = counts_of_one(wait->time, 0),
	};

	if (wait->flags & LOCKCON_WAITER_BLOCKED)
		row.key.lock = 0;
	if (wait->flags & LOCKCON_WAITER_HOLDER)
		row.flags |= ROW_HAS_HOLDER;
	if (wait->flags & LOCKCON_WAITER_READERS)
		row.flags |= ROW_READERS;
	if (wait->flags & LOCKCON_WAITER_UNTIMED) {
		row.flags |= ROW_UNTIMED;
		row.key.type = 0;
		row.began = 0;
		row.counts = counts_of_one(0, 0);
	}
	row.holder.type = row.key.type;
	return row;
}

/* Adds a row for each wait, and one for its chain, or for each if it has several likely readers. */
void snapshot_add_rows(struct snapshot *snapshot, struct profile *profile)
{
	__u64 now = read_clock(CLOCK_REALTIME);

	for (size_t i = 0; i < snapshot->nr; i++) {
		const struct lockcon_waiter2 *wait = &snapshot->waiters[i];
		struct row row = row_of(wait, now);
		size_t nr_chains = 1;

		if (!is_wait(wait))
			continue;
		profile_add(profile, &row);

		if (wait->flags & LOCKCON_WAITER_READERS)
			nr_chains = object_at(snapshot, wait->key.lock)->nr_readers ?: 1;
		row = (struct row){ ROW_CHAIN, .key = key_of_chain(row.key) };
		row.counts = counts_of_one(wait->time, 0);
		row.key.type = wait->key.type;
		while (nr_chains--) {
			row.chain = chain_of(snapshot, wait, nr_chains, true);
			profile_add(profile, &row);
		}
	}
}

void snapshot_free(struct snapshot *snapshot)
{
	hash_free(snapshot->tasks, free);
	hash_free(snapshot->objects, free);
	free(snapshot->waiters);
	*snapshot = (struct snapshot){};
}
