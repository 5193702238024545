// SPDX-License-Identifier: GPL-2.0
/* Divides a wait among its chains, and makes the wait's rows. past.c explains the instants. */
#include <sys/param.h>

#include "chain/open_wait.h"
#include "model/blocked.h"
#include "model/names.h"

#define CROWD_COARSENING 8
/* A wait with fewer instants than this counts a grain for each, which is right on average. */
#define LEAST_INSTANTS_SCALED 4

/**
 * struct charge - a wait that is being divided
 * @chains: where
 * @wait: which
 * @end: when the wait ended, or the present
 * @wanted: the wait is to have rows
 * @remembered: the wait goes into its task's past, where the waits for that task will find it
 * @failed: it did not end with the lock
 * @shares: how a blocked wait divides among those who ended it
 */
struct charge {
	struct chains *chains;
	struct open_wait *wait;
	__u64 end;
	bool wanted;
	bool remembered;
	bool failed;
	struct shares shares;
};

/* The finest grain at which a wait of @length is followed. */
__u64 least_grain_for(const struct chains *chains, __u64 length)
{
	return chains->nr_waits < CROWD_OF_WAITS ? LEAST_GRAIN :
						   CROWD_COARSENING * grain_of(length);
}

static __u32 cause_at(const struct charge *charge, __u64 instant, __u64 *until)
{
	const struct open_wait *wait = charge->wait;
	struct threads *threads = &charge->chains->threads;
	__u32 own = wait->thread ? thread_kept_off(threads, wait->thread, instant, until) : 0;
	const struct stretch *stretch;

	if (own)
		return own;
	stretch = past_at(wait->lock ? &wait->lock->holds : &wait->causes, instant, until);
	if (stretch)
		return is_reader(wait->key.type) ? stretch->detail : stretch->value;
	if (wait->lock && wait->lock->was_released && instant >= wait->lock->released &&
	    !charge->failed)
		return links_root(&threads->catalog->links, LINK_HANDOVER);
	return wait->otherwise;
}

static __u32 link_of_wait(struct catalog *catalog, const struct open_wait *wait, __u32 cause)
{
	const struct lockcon_key2 *key = &wait->key;

	return links_add(&catalog->links, (struct link){
		.next = cause,
		.kind = LINK_WAIT,
		.flags = memory_work_of(wait->flags),
		.key = {
			.lock = key->lock, .place = key->place, .type = key->type,
			.caller = telling_caller(catalog, key), .object = key->object,
			.call = key->call,
		},
	});
}

/* The state, as the tables of holders give it, of the task whose link comes before @doing. */
static enum state state_of(const struct link *doing)
{
	static const enum state states[NR_LINK_KINDS] = {
		[LINK_PREEMPTED] = STATE_PREEMPTED, [LINK_THROTTLED] = STATE_THROTTLED,
		[LINK_ASLEEP] = STATE_ASLEEP,
	};
	unsigned int type = doing->key.type;

	if (doing->kind != LINK_WAIT)
		return states[doing->kind] ?: doing->kind == LINK_RUNNING ? STATE_RUNNING :
									    STATE_UNKNOWN;
	if (!is_blocked(type))
		return is_grace(type) ? STATE_GRACE : STATE_LOCK;
	return is_for_io(type) ? STATE_IO : STATE_ASLEEP;
}

/* Charges @time of a blocked wait to its waker, or for a retry to the holder in @cause. */
static void add_share(struct charge *charge, __u32 cause, __u64 time)
{
	const struct links *links = &charge->chains->threads.catalog->links;
	const struct link *link = links_at(links, cause);
	const struct open_wait *wait = charge->wait;
	struct lockcon_key2 holder = wait->waker;
	bool known = wait->has_waker || link->kind == LINK_HOLDER;
	__u64 states[NR_STATES] = {};

	if (!wait->has_waker) {
		holder = link->key;
		holder.pid = link->pid;
	}
	holder.type = wait->key.type;
	if (charge->chains->threads.blame->hide_holder_tasks)
		key_forget_task(&holder);

	if (!known)
		states[wait->key.type == BLOCKED_UNTRACKED ? STATE_NO_TAKER : STATE_UNSEEN] = time;
	else if (link->kind == LINK_PREEMPTED || link->kind == LINK_THROTTLED)
		states[STATE_HANDOVER] = time;
	else
		states[is_root(link->kind) ? STATE_UNKNOWN :
					     state_of(links_at(links, link->next))] = time;
	shares_add(&charge->shares, known ? &holder : NULL, states);
}

static void add_chain_row(const struct charge *charge, __u32 chain, __u64 time)
{
	struct row row = {
		.sort = ROW_CHAIN,
		.key = key_of_chain(charge->wait->key),
		.chain = chain,
		.counts = counts_of_one(time, charge->end),
	};

	profile_add(charge->chains->threads.blame->profile, &row);
}

static void divide(struct charge *charge)
{
	struct threads *threads = &charge->chains->threads;
	struct open_wait *wait = charge->wait;
	__u64 end = charge->end, length = end - wait->began, until = wait->began, instant;
	__u64 least = least_grain_for(charge->chains, length), grain = MAX(grain_of(length), least);
	__u64 nr_instants = instants_between(wait->began, end, grain);

	if (!charge->remembered)
		least = grain;
	while ((instant = next_instant(until, end, least)) < end) {
		__u32 cause, chain;
		__u64 nr, time;

		until = end;
		/* A wait inside this one has been charged already. */
		if (wait->thread && past_at(&wait->thread->waits, instant, &until))
			continue;
		cause = cause_at(charge, instant, &until);
		chain = link_of_wait(threads->catalog, wait, cause);
		until = MIN(MAX(until, instant + least), end);
		if (charge->remembered)
			past_add(&wait->thread->waits, (struct stretch){ instant, until, chain },
				 &threads->window);

		nr = instants_between(instant, until, grain);
		time = length >= LEAST_INSTANTS_SCALED * grain ? scaled(length, nr, nr_instants) :
								 nr * grain;
		if (time && charge->wanted)
			add_chain_row(charge, chain, time);
		if (time && charge->wanted && is_blocked(wait->key.type))
			add_share(charge, cause, time);
	}
}

/* The module counts no blocked wait, so the rows are made here as if it had. */
static void add_blocked_rows(struct charge *charge)
{
	const struct open_wait *wait = charge->wait;
	struct blame *blame = charge->chains->threads.blame;
	struct lockcon_entry2 end = {
		.time = charge->end,
		.flags = charge->failed ? LOCKCON_ENTRY_FAILED : 0,
		.start = wait->began,
		.key = wait->key,
		.wait_total = charge->end - wait->began,
	};

	if (wait->key.type == BLOCKED_RTNL_RETRY)
		end.wait_spin = end.wait_total;
	if (blame->profile->about.keys & LOCKCON_KEY_LENGTH)
		end.key.length = length_class(end.wait_total);
	if (!charge->shares.nr)
		add_share(charge, 0, 1);
	blame_add_wait(blame, &end, &charge->shares);
}

void charge_ended(struct chains *chains, struct open_wait *wait, __u64 end, bool wanted,
		  bool failed)
{
	/* Only a wait that is in flight can have been waiting for this task meanwhile. */
	bool others = chains->nr_waits > !is_spinning(wait->key.type);
	struct charge charge = { chains, wait, end, wanted, wait->thread && others, failed };

	if (wanted || charge.remembered)
		divide(&charge);
	if (wanted && is_blocked(wait->key.type))
		add_blocked_rows(&charge);
	shares_free(&charge.shares);
}

/* Adds the chains of @wait so far and, if @with_row, the row that says it is in flight. */
void charge_in_flight(struct chains *chains, struct open_wait *wait, __u64 now, bool with_row)
{
	struct charge charge = { chains, wait, now, .wanted = true, .failed = true };
	const struct row row = {
		.sort = ROW_WAITING, .key = wait->key,
		.counts = counts_of_one(now - wait->began, now),
	};

	divide(&charge);
	shares_free(&charge.shares);
	if (with_row)
		profile_add(chains->threads.blame->profile, &row);
}
