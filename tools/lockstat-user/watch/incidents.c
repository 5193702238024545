// SPDX-License-Identifier: GPL-2.0
/*
 * Two waits belong to one stall if they are for the same lock, or if their chains have the same
 * origin. A wait that no look has seen has no chain, and goes by what it waits for alone.
 */
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "model/names.h"
#include "util/clock.h"
#include "watch/incidents.h"

#define MAX_SEARCHED	64	/* of the newest incidents */
/* A look can pass over a wait whose task has just been woken, but not for this long. */
#define ABSENT_NS	NS_PER_SECOND

static struct origin awaited_by(const struct catalog *catalog, const struct lockcon_key2 *key)
{
	return (struct origin){
		.type = kind_of(key->type), .lock = key->lock,
		.caller = key->lock ? 0 : telling_caller(catalog, key),
	};
}

static struct origin origin_of(const struct catalog *catalog, const struct victim *victim)
{
	const struct link *link = links_at(&catalog->links, victim->cause);
	struct origin origin = awaited_by(catalog, &victim->key);

	for (; !is_root(link->kind); link = links_at(&catalog->links, link->next)) {
		if (link->kind == LINK_WAIT)
			origin = awaited_by(catalog, &link->key);
		else if (link->kind != LINK_WRITER && link->pid)
			origin = (struct origin){ link->pid };
	}
	return link->pid ? (struct origin){ link->pid } : origin;
}

static bool is_same(struct origin a, struct origin b)
{
	return !memcmp(&a, &b, sizeof(a));
}

static struct incident *incident_for(struct incidents *incidents, const struct victim *victim)
{
	struct origin awaited = awaited_by(incidents->catalog, &victim->key);
	struct origin origin = origin_of(incidents->catalog, victim);
	struct incident *incident = incidents->open;

	for (int i = 0; incident && i < MAX_SEARCHED; i++, incident = incident->next) {
		if (!incident->nameless &&
		    (is_same(origin, incident->origin) ||
		     ((awaited.lock || !victim->seen) && is_same(awaited, incident->awaited))))
			return incident;
	}
	incident = zalloc(sizeof(*incident));
	*incident = (struct incident){
		.awaited = awaited, .origin = origin, .began = victim->id.start, .ended = NO_COUNTS,
		.likeness = telling_caller(incidents->catalog, &victim->key),
	};
	DL_PREPEND(incidents->open, incident);
	return incident;
}

/*
 * A chain is taken to last until a look shows another, or until the wait ends. The last chain is
 * often a poor one: the end of one victim's wait causes a look just as the stall clears.
 */
static void end_cause(struct victim *victim, __u64 end)
{
	__u64 time = end - MIN(victim->first_seen, end);

	if (victim->cause && time >= victim->longest.time)
		victim->longest = (struct lasting_cause){ victim->cause, victim->seen, time };
	victim->first_seen = end;
}

/* False if the latest look does not have the wait of @victim. */
static bool find_cause(struct incidents *incidents, struct victim *victim)
{
	__u32 cause;

	if (!snapshot_has(&incidents->look, &victim->key, incidents->looked - victim->id.start))
		return false;
	cause = victim->incident && victim->incident->nameless ? 0 :
		snapshot_cause(&incidents->look, &victim->key);
	if (cause) {
		if (cause != victim->cause)
			end_cause(victim, incidents->looked);
		victim->cause = cause;
		victim->seen = incidents->looked;
	}
	return true;
}

static struct victim *add_victim(struct incidents *incidents, const struct lockcon_notice *notice)
{
	const struct row row = { ROW_WAITS, .key = notice->key };
	struct victim *victim;

	if (!filter_passes(&incidents->filter, incidents->catalog, &row) ||
	    is_vfork(incidents->catalog, &notice->key))
		return NULL;

	victim = zalloc(sizeof(*victim));
	*victim = (struct victim){ .id = { notice->start, notice->pid }, .key = notice->key };
	if (incidents->looked >= notice->start &&
	    (notice->what != LOCKCON_NOTICE_ENDED ||
	     incidents->looked < notice->start + notice->time))
		find_cause(incidents, victim);
	victim->incident = incident_for(incidents, victim);
	victim->incident->began = MIN(victim->incident->began, notice->start);
	victim->incident->nr_waiting++;
	DL_APPEND(victim->incident->victims, victim);
	HASH_ADD(hh, incidents->victims, id, sizeof(victim->id), victim);
	return victim;
}

static struct victim_id *dropped_slot(struct incidents *incidents, struct victim_id id)
{
	return &incidents->dropped[(id.start + id.pid) % NR_DROPPED];
}

static void drop_victim(struct incidents *incidents, struct victim *victim)
{
	*dropped_slot(incidents, victim->id) = victim->id;
	DL_DELETE(victim->incident->victims, victim);
	HASH_DEL(incidents->victims, victim);
	free(victim);
}

static void end_victim(struct incidents *incidents, struct victim *victim, __u64 length, __u64 spin)
{
	struct lockcon_counts counts = counts_of_one(length, victim->id.start + length);
	struct incident *incident = victim->incident;

	end_cause(victim, victim->id.start + length);
	victim->cause = victim->longest.cause;
	victim->seen = victim->longest.seen;
	victim->ended = true;
	victim->length = length;
	victim->spin = spin;
	incident->nr_waiting--;
	counts_add(&incident->ended, &counts);
	if (incident->ended.contended > MAX_ENDED_VICTIMS)
		drop_victim(incidents, victim);
}

/* The waiter itself knows its stacks best, but only a look can find a blocked task's object. */
static void complete_key(const struct catalog *catalog, struct lockcon_key2 *key,
			 const struct lockcon_key2 *at_end)
{
	if (!key->stack) {
		key->stack = at_end->stack;
		key->caller = at_end->caller;
		key->type = at_end->type;
	}
	key->object = key->object ?: at_end->object;
	if (!user_stacks_settled_id(&catalog->user_stacks, key->user_stack))
		key->user_stack = at_end->user_stack;
}

/*
 * A WAKER must come after the other notices of its batch.
 * Returns the incident of the notice's wait, or NULL if the wait is not wanted.
 */
struct incident *incidents_take(struct incidents *incidents, const struct lockcon_notice *notice)
{
	const struct victim_id id = { notice->start, notice->pid };
	struct incident *incident;
	struct victim *victim;

	HASH_FIND(hh, incidents->victims, &id, sizeof(id), victim);
	if (!victim && notice->what != LOCKCON_NOTICE_WAKER &&
	    memcmp(dropped_slot(incidents, id), &id, sizeof(id)))
		victim = add_victim(incidents, notice);
	if (!victim)
		return NULL;

	incident = victim->incident;
	if (notice->what == LOCKCON_NOTICE_WAKER) {
		victim->waker = notice->key;
		victim->has_waker = true;
		victim->waker_ran = notice->flags & LOCKCON_WAITER_RUNNING;
	} else if (notice->what == LOCKCON_NOTICE_ENDED && !victim->ended) {
		complete_key(incidents->catalog, &victim->key, &notice->key);
		end_victim(incidents, victim, notice->time, notice->spin);
	}
	return incident;
}

/*
 * Takes over @look, which was begun at @began, and gives the waits in flight their chains. Returns
 * whether it lacks one of those waits, so that another look should follow.
 */
bool incidents_take_look(struct incidents *incidents, struct snapshot *look, __u64 began)
{
	struct victim *victim, *next;
	bool lacks = false;

	snapshot_free(&incidents->look);
	incidents->look = *look;
	incidents->looked = began;

	HASH_ITER(hh, incidents->victims, victim, next) {
		struct incident *incident = victim->incident;

		if (victim->ended)
			continue;
		victim->absent = find_cause(incidents, victim) ? 0 : victim->absent ?: began;
		if (victim->seen == began && victim == incident->victims)
			incident->origin = origin_of(incidents->catalog, victim);
		if (victim->absent && began - victim->absent >= ABSENT_NS) {
			incident->end_missed = true;
			end_victim(incidents, victim, victim->absent - victim->id.start, 0);
		} else {
			lacks |= victim->absent != 0;
		}
	}
	return lacks;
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
	snapshot_free(&incidents->look);
	incidents->looked = 0;
}

void incidents_free(struct incidents *incidents)
{
	while (incidents->open)
		incident_close(incidents, incidents->open);
	snapshot_free(&incidents->look);
}
