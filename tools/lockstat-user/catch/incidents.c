// SPDX-License-Identifier: GPL-2.0
/*
 * Two waits belong to one stall if they are for the same lock, or if their chains have the same
 * origin.
 */
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "analysis/pieces.h"
#include "catch/incidents.h"
#include "model/blocked.h"
#include "model/names.h"
#include "util/clock.h"

#define MAX_SEARCHED	64	/* of the newest incidents */
/* A look can pass over a wait whose task has just been woken, but not for this long. */
#define ABSENT_NS	NS_PER_SECOND

/* A wait's chain is chosen among those of this many of its instants. */
#define MAX_VOTES	32

/* A blocked wait for one filesystem or device is not a wait for another. */
static struct origin awaited_by(const struct catalog *catalog, const struct lockcon_key2 *key)
{
	const struct object *object = objects_find(&catalog->objects, key->object);

	if (!is_blocked(key->type) && !is_grace(key->type))
		return (struct origin){ .type = kind_of(key->type), .lock = key->lock };
	return (struct origin){
		.type = kind_of(key->type), .caller = telling_caller(catalog, key),
		.device = object ? object->facts.device : 0,
	};
}

static struct origin origin_of(const struct catalog *catalog, const struct victim *victim)
{
	const struct link *link = links_at(&catalog->links, victim->chain);
	struct origin origin = awaited_by(catalog, &victim->wait.key);

	for (; !is_root(link->kind); link = links_at(&catalog->links, link->next)) {
		if (link->kind == LINK_WAIT)
			origin = awaited_by(catalog, &link->key);
		else if (link->kind != LINK_WRITER && link->pid)
			origin = (struct origin){ link->pid };
	}
	if (limit_of(link).kind == link->kind && link->kind)
		return (struct origin){ .type = END_OF_TYPES + link->kind,
					.lock = limit_of(link).key.cgroup + 1 };
	if (link->device)
		return (struct origin){ .device = link->device };
	/* Waits for I/O whose disk is not yet known are told apart by their filesystems alone. */
	if (link->kind == LINK_IO && origin.device)
		return (struct origin){ .device = origin.device };
	return link->pid ? (struct origin){ link->pid } : origin;
}

static bool is_same(struct origin a, struct origin b)
{
	return !memcmp(&a, &b, sizeof(a));
}

/* A hang with nothing to tell it by must not take in every later wait in the same function. */
static bool belongs_to(const struct incident *incident, bool has_ended,
		       struct origin awaited, struct origin origin)
{
	if (incident->nameless)
		return false;
	if (awaited.lock && is_same(awaited, incident->awaited))
		return true;
	return is_same(origin, incident->origin) && (origin.pid || origin.lock || origin.device ||
						     !has_ended || !incident->nr_waiting);
}

/* Is the same for tasks of one name that wait in one function, for one disk or limit. */
static __u64 likeness_of(const struct catalog *catalog, const struct victim *victim)
{
	const struct link *root = root_of_chain(&catalog->links, victim->chain);
	unsigned int name;

	HASH_VALUE(victim->wait.key.comm, LOCKCON_COMM_LEN, name);
	return telling_caller(catalog, &victim->wait.key) + ((__u64)name << 32) +
	       (root->device << 8) + (limit_of(root).kind == root->kind ? root->kind : 0);
}

static struct incident *incident_for(struct incidents *incidents, const struct victim *victim,
				     bool has_ended)
{
	const struct catalog *catalog = &incidents->profile->catalog;
	struct origin awaited = awaited_by(catalog, &victim->wait.key);
	struct origin origin = origin_of(catalog, victim);
	struct incident *incident = incidents->open;

	for (int i = 0; incident && i < MAX_SEARCHED; i++, incident = incident->next) {
		if (belongs_to(incident, has_ended, awaited, origin))
			return incident;
	}
	incident = zalloc(sizeof(*incident));
	*incident = (struct incident){
		.awaited = awaited, .origin = origin, .began = victim->id.start, .ended = NO_COUNTS,
		.likeness = likeness_of(catalog, victim),
	};
	DL_PREPEND(incidents->open, incident);
	return incident;
}

/* Chains that differ only in their functions and stacks get one vote. */
static bool are_alike(const struct links *links, __u32 left, __u32 right)
{
	const struct link *a = links_at(links, left), *b = links_at(links, right);

	for (; a->kind == b->kind && a->pid == b->pid;
	     a = links_at(links, a->next), b = links_at(links, b->next)) {
		if (is_root(a->kind))
			return true;
	}
	return false;
}

/* Sets the chain of @victim to the one that has the most of the time of @wait, which has ended. */
static void vote(struct chains *chains, struct victim *victim, const struct lockcon_sample *wait)
{
	const struct instants *instants = &chains->index.instants;
	struct walk walk = walk_of(instants, extent_of(instants, wait, 0), MAX_VOTES);
	struct { __u32 chain; __u64 seen, time; } votes[MAX_VOTES] = {}, *best = votes, *each;

	while (walk_on(&walk)) {
		__u32 chain = chain_at(chains, wait, walk.time, 0, NULL);

		for (each = votes;
		     each->chain && !are_alike(&chains->catalog->links, each->chain, chain);)
			each++;
		*each = (typeof(*each)){ chain, walk.time, each->time + walk.share };
		if (each->time > best->time)
			best = each;
	}
	victim->chain = best->chain ?: chain_at(chains, wait, wait->from, 0, NULL);
	victim->seen = best->seen;
}

static void find_chain(struct chains *chains, struct victim *victim,
		       const struct lockcon_sample *wait)
{
	victim->wait = *wait;
	victim->wait.key.user_stack = user_stack_of(chains, wait);
	if (wait->flags & SAMPLE_LOOKED) {
		victim->chain = chain_at(chains, wait, wait->to, 0, NULL);
		victim->seen = wait->to;
	} else {
		vote(chains, victim, wait);
	}
}

static void drop_victim(struct incidents *incidents, struct victim *victim)
{
	DL_DELETE(victim->incident->victims, victim);
	HASH_DEL(incidents->victims, victim);
	free(victim);
}

static void end_victim(struct incidents *incidents, struct victim *victim)
{
	struct lockcon_counts counts = counts_of_one(length_of(&victim->wait), victim->wait.to);
	struct incident *incident = victim->incident;

	victim->ended = true;
	incident->nr_waiting--;
	counts_add(&incident->ended, &counts);
	if (incident->ended.contended > MAX_ENDED_VICTIMS)
		drop_victim(incidents, victim);
}

static void place_victim(struct incidents *incidents, struct victim *victim, bool has_ended)
{
	victim->incident = incident_for(incidents, victim, has_ended);
	victim->incident->began = MIN(victim->incident->began, victim->id.start);
	victim->incident->nr_waiting++;
	victim->incident->root =
		root_of_chain(&incidents->profile->catalog.links, victim->chain)->kind;
	DL_APPEND(victim->incident->victims, victim);
}

/* Only its end shows which disk a wait was for. It then leaves a hang that goes on without it. */
static void leave_hang(struct incidents *incidents, struct victim *victim)
{
	struct incident *hang = victim->incident;

	if (hang->nameless || hang->origin.pid || hang->origin.lock || hang->victims->ended ||
	    hang->victims->wait.to <= victim->wait.to)
		return;
	DL_DELETE(hang->victims, victim);
	hang->nr_waiting--;
	place_victim(incidents, victim, true);
}

/* NULL if @wait is not wanted. The caller gives the victim a chain, and then a place. */
static struct victim *new_victim(struct incidents *incidents, const struct lockcon_sample *wait)
{
	const struct catalog *catalog = &incidents->profile->catalog;
	const struct row row = { ROW_WAITS, .key = wait->key };
	struct victim *victim;

	if (!filter_passes(&incidents->filter, catalog, &row) || is_vfork(catalog, &wait->key))
		return NULL;
	victim = zalloc(sizeof(*victim));
	victim->id = (struct victim_id){ wait->from, wait->key.task_start };
	HASH_ADD(hh, incidents->victims, id, sizeof(victim->id), victim);
	return victim;
}

static struct victim *add_victim(struct incidents *incidents, struct chains *chains,
				 const struct lockcon_sample *wait)
{
	struct victim *victim = new_victim(incidents, wait);

	if (victim) {
		find_chain(chains, victim, wait);
		place_victim(incidents, victim, !(wait->flags & SAMPLE_LOOKED));
	}
	return victim;
}

/* A series is in flight until it stops growing. */
static void take_series(const struct series *series, void *context)
{
	const struct victim_id id = { series->wait.from, series->wait.key.task_start };
	struct incidents *incidents = context;
	struct victim *victim;

	HASH_FIND(hh, incidents->victims, &id, sizeof(id), victim);
	victim = victim ?: new_victim(incidents, &series->wait);
	if (!victim || victim->ended)
		return;
	victim->wait = series->wait;
	victim->is_series = true;
	victim->chain = series->chain;
	victim->absent = 0;
	if (!victim->incident)
		place_victim(incidents, victim, false);
}

/* Whether @sample is of a wanted wait that has not been taken in. Retries make a series. */
static bool is_news(const struct lockcon_sample *sample)
{
	return sample->kind == LOCKCON_SAMPLE_WAIT && sample->flags & LOCKCON_SAMPLE_WANTED &&
	       !(sample->flags & (SAMPLE_TOLD | LOCKCON_SAMPLE_RETRY)) &&
	       (!(sample->flags & SAMPLE_LOOKED) || sample->flags & LOCKCON_SAMPLE_ONGOING);
}

/* Whether any long wait has yet to be taken in. */
bool incidents_are_behind(const struct incidents *incidents)
{
	for_each_sample(sample, &incidents->profile->samples) {
		if (is_news(sample) && length_of(sample) >= incidents->over)
			return true;
	}
	return series_are_behind(incidents->profile, incidents->over);
}

/* Moves the waits of @from, which has had no entry. A stall without waits is simply closed. */
static void merge(struct incident *from, struct incident *into)
{
	for (struct victim *victim = from->victims; victim; victim = victim->next)
		victim->incident = into;
	DL_CONCAT(into->victims, from->victims);
	counts_add(&into->ended, &from->ended);
	into->nr_waiting += from->nr_waiting;
	into->began = MIN(into->began, from->began);
	into->end_missed |= from->end_missed;
	*from = (struct incident){ from->prev, from->next, .nameless = true };
}

/* The end of a wait may show that its stall has the root of another. */
static void revise(struct incidents *incidents, struct incident *incident)
{
	const struct catalog *catalog = &incidents->profile->catalog;
	struct origin origin = origin_of(catalog, incident->victims);
	struct incident *other = incidents->open;

	incident->origin = origin;
	incident->root = root_of_chain(&catalog->links, incident->victims->chain)->kind;
	if (!incident->number)
		incident->likeness = likeness_of(catalog, incident->victims);
	for (int i = 0; other && i < MAX_SEARCHED && (origin.pid || origin.lock || origin.device);
	     i++, other = other->next) {
		if (other == incident || other->nameless || !is_same(other->origin, origin) ||
		    (other->number && incident->number))
			continue;
		merge(incident->number ? other : incident, incident->number ? incident : other);
		break;
	}
}

static void take_wait(struct incidents *incidents, struct chains *chains,
		      const struct lockcon_sample *wait)
{
	const struct victim_id id = { wait->from, wait->key.task_start };
	struct victim *victim;

	HASH_FIND(hh, incidents->victims, &id, sizeof(id), victim);
	if (victim && victim->ended)
		return;
	if (victim && victim->incident->nameless)
		victim->wait.to = wait->to;
	else if (victim)
		find_chain(chains, victim, wait);
	if (victim && !(wait->flags & SAMPLE_LOOKED))
		leave_hang(incidents, victim);
	victim = victim ?: add_victim(incidents, chains, wait);
	if (!victim)
		return;
	victim->absent = 0;
	if (victim == victim->incident->victims && !victim->incident->nameless)
		revise(incidents, victim->incident);
	if (!(wait->flags & SAMPLE_LOOKED))
		end_victim(incidents, victim);
}

static void take_waits(struct incidents *incidents)
{
	struct profile *profile = incidents->profile;
	struct chains chains;

	chains_init(&chains, profile, CHAINS_BY_TASK);
	for_each_sample(sample, &profile->samples) {
		if (!is_news(sample) || length_of(sample) < incidents->over)
			continue;
		sample->flags |= SAMPLE_TOLD;
		if (!chains.index.replaced[index_of(&chains.index, sample)])
			take_wait(incidents, &chains, sample);
	}
	series_update(&incidents->series, profile, &chains, incidents->over, take_series,
		      incidents);
	chains_free(&chains);
}

/*
 * Takes in the long waits that have ended, and those of the latest look. Returns when another look
 * is needed to see whether the end of a wait has been lost, or 0.
 */
__u64 incidents_update(struct incidents *incidents)
{
	__u64 looked = incidents->profile->about.looked, due = ~0ULL;
	struct victim *victim, *next;

	if (incidents_are_behind(incidents))
		take_waits(incidents);
	HASH_ITER(hh, incidents->victims, victim, next) {
		if (victim->ended || victim->wait.to >= looked)
			continue;
		if (victim->absent && looked - victim->absent >= ABSENT_NS) {
			victim->incident->end_missed |= !victim->is_series;
			victim->wait.to = victim->is_series ? victim->wait.to : victim->absent;
			end_victim(incidents, victim);
		} else {
			victim->absent = victim->absent ?: looked;
			due = MIN(due, victim->absent + ABSENT_NS);
		}
	}
	return due == ~0ULL ? 0 : due;
}

/* The figures of all the waits of @incident, those in flight included. */
struct lockcon_counts incident_counts(const struct incident *incident, __u64 now)
{
	struct lockcon_counts sum = incident->ended, one;

	for (const struct victim *victim = incident->victims; victim; victim = victim->next) {
		one = counts_of_one(victim_length(victim, now), now);
		if (!victim->ended)
			counts_add(&sum, &one);
	}
	return sum;
}

void incident_close(struct incidents *incidents, struct incident *incident)
{
	while (incident->victims)
		drop_victim(incidents, incident->victims);
	DL_DELETE(incidents->open, incident);
	free(incident);
}

/* The caller is about to empty the catalog. */
void incidents_forget_names(struct incidents *incidents)
{
	for (struct incident *incident = incidents->open; incident; incident = incident->next)
		incident->nameless = true;
	incidents->kept_from = incidents->profile->about.looked;
}

void incidents_free(struct incidents *incidents)
{
	while (incidents->open)
		incident_close(incidents, incidents->open);
	hash_free(incidents->series, free);
}
