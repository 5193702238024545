// SPDX-License-Identifier: GPL-2.0
/*
 * Turns a wait and an instant into a chain, for every verb.
 *
 * A hop leads from a wait to the task that held the lock at that instant, or that ended the wait,
 * and on to what that task was doing at the same instant. If that is another wait, the next hop
 * starts there. Otherwise it is the root.
 */
#include "analysis/hops.h"
#include "model/blocked.h"
#include "model/names.h"

#define MAX_HOPS	64

void chains_init(struct chains *chains, struct profile *profile, enum chain_style style)
{
	*chains = (struct chains){ .profile = profile,
				   .catalog = &profile->catalog,
				   .style = style };
	index_init(&chains->index, &profile->samples);
	chains->shortcuts = zalloc((samples_nr(&profile->samples) + 1) *
				   sizeof(*chains->shortcuts));
}

void chains_free(struct chains *chains)
{
	index_free(&chains->index);
	free(chains->shortcuts);
}

static void hop_from(const struct chains *chains, const struct lockcon_sample *wait, size_t choice,
		     struct hop *hop)
{
	unsigned int type = wait->key.type;

	*hop = (struct hop){ wait, .culprit.state = STATE_UNSEEN };
	if (is_grace(type) && !queued(chains, &wait->key))
		hop->root.kind = LINK_GRACE;
	else if (is_blocked(type) && type != BLOCKED_RTNL_RETRY)
		follow_blocked(chains, hop);
	else
		follow_lock(chains, hop, choice);
}

/*
 * The hops from @first to before @nr make a cycle. Ends the chain at a deadlock, and returns its
 * new number of hops. The tasks are not all seen at once, so short waits may never have met.
 */
static size_t cut_cycle(const struct chains *chains, struct hop *hops, size_t first, size_t nr)
{
	struct link root = { .kind = LINK_DEADLOCK };
	size_t least = first;

	for (size_t i = first; i < nr; i++) {
		const struct lockcon_sample *wait = hops[i].wait;

		if (wait < hops[least].wait)
			least = i;
		root.flags |= hops[i].holder.flags & LINK_GUESS;
		if (length_of(wait) < LASTING_NS || (!(wait->flags & LOCKCON_SAMPLE_ONGOING) &&
						     wait->to - chains->time < LASTING_NS))
			root.kind = LINK_UNKNOWN;
	}
	nr = chains->style == CHAINS_AS_TREE && least > first ? least : nr;
	hops[nr - 1].root = root;
	return nr;
}

static size_t follow(const struct chains *chains, const struct lockcon_sample *wait, size_t choice,
		     struct hop *hops)
{
	size_t nr;

	for (nr = 0; wait && nr < MAX_HOPS; wait = hops[nr++].next) {
		for (size_t i = 0; i < nr; i++) {
			if (hops[i].wait == wait)
				return cut_cycle(chains, hops, i, nr);
		}
		hop_from(chains, wait, nr ? 0 : choice, &hops[nr]);
		if (!hops[nr].next)
			find_resource(chains, &hops[nr], nr ? &hops[nr - 1] : NULL);
	}
	return nr;
}

static bool is_hold_up(const struct link *root)
{
	if (root->kind == LINK_RUNNING)
		return root->flags & LINK_MEMORY_SIGNS;
	return root->kind == LINK_THROTTLED || root->kind == LINK_STOPPED ||
	       (root->kind == LINK_PREEMPTED && !(root->flags & LINK_BRIEF));
}

/*
 * An idle pool and a convoy on a user's mutex look alike. A sleep by choice is a link only while
 * its waker, or that one's waker and so on, is held up. Returns the number of hops that are left.
 */
static size_t drop_idle_sleeps(struct hop *hops, size_t nr)
{
	while (nr && hops[nr - 1].wait->key.type == BLOCKED_EVENT &&
	       !is_hold_up(&hops[nr - 1].root)) {
		if (!--nr)
			break;
		hops[nr - 1].next = NULL;
		hops[nr - 1].root = (struct link){ .kind = LINK_ASLEEP };
		hops[nr - 1].culprit.state = STATE_ASLEEP;
	}
	return nr;
}

static struct link link_of_wait(const struct chains *chains, const struct hop *hop)
{
	const struct lockcon_sample *wait = hop->wait;
	const struct lockcon_key2 *key = &wait->key;
	struct link link = { .kind = LINK_WAIT, .flags = memory_work_of(wait->flags) };

	if (chains->style == CHAINS_BY_NAME) {
		link.key = (struct lockcon_key2){
			.lock = key->lock, .place = key->place, .type = key->type,
			.call = key->call,
		};
	} else {
		/* Like waiters get the same link, whatever their pids. */
		link.key = *key;
		link.key.pid = 0;
		link.key.task_start = 0;
		link.key.user_stack = user_stack_of(chains, wait);
		link.pid = key->pid;
	}
	link.key.caller = telling_caller(chains->catalog, key);
	link.key.object = key->object ?: hop->object;
	if (is_blocked(key->type))
		link.key.lock = 0;
	return link;
}

static enum state state_in(const struct lockcon_sample *wait)
{
	unsigned int type = wait->key.type;

	if (!is_blocked(type) || type == BLOCKED_RTNL_RETRY || type == BLOCKED_UNTRACKED)
		return is_grace(type) ? STATE_GRACE : STATE_LOCK;
	return is_for_io(type) ? STATE_IO : STATE_ASLEEP;
}

/* Makes @time the instant that is being followed. */
void chains_aim(struct chains *chains, __u64 time)
{
	const struct instants *instants = &chains->index.instants;
	size_t at = instants_before(instants, time);

	chains->time = time;
	chains->is_sampled = at < instants->nr && instants->at[at].time == time &&
			     !index_oldest(&chains->index, (struct slot){ .shelf = SHELF_LOST },
					   time);
}

/**
 * chain_at - say why a task was waiting at one time
 * @chains: has the samples
 * @wait: the sample of that wait
 * @time: an instant, or the time of a look. At any other time, only the long waits are known.
 * @choice: if readers hold the lock, which of the likely ones to follow
 * @culprit: unless it is NULL, receives the first holder or waker
 *
 * Return: the id of the chain's first link, which is for @wait; 0 if that was a sleep by choice.
 */
__u32 chain_at(struct chains *chains, const struct lockcon_sample *wait, __u64 time, size_t choice,
	       struct culprit *culprit)
{
	struct links *links = &chains->catalog->links;
	struct hop hops[MAX_HOPS];
	__u32 chain;
	size_t nr;

	chains_aim(chains, time);
	nr = drop_idle_sleeps(hops, follow(chains, wait, choice, hops));
	if (culprit)
		*culprit = hops->culprit;
	/* A holder that is runnable is preempted or throttled, even in a wait of its own. */
	if (culprit && hops->next && culprit->state == STATE_LOCK)
		culprit->state = state_in(hops->next);
	if (!nr)
		return 0;

	chain = prepend(links, hops[nr - 1].root, 0);
	while (nr--) {
		chain = prepend(links, hops[nr].writer, prepend(links, hops[nr].holder, chain));
		chain = prepend(links, link_of_wait(chains, &hops[nr]), chain);
	}
	return chain;
}
