/* SPDX-License-Identifier: GPL-2.0 */
/* Groups the long waits that a watch reports into incidents: one for each stall. */
#ifndef LOCKSTAT_INCIDENTS_H
#define LOCKSTAT_INCIDENTS_H

#include "analysis/chain.h"
#include "catch/series.h"
#include "model/profile.h"
#include "query/filter.h"

/* An incident keeps this many of its ended waits, and only counts the rest. */
#define MAX_ENDED_VICTIMS	1000
/* A stall is over once it has had no wait for this long. */
#define LINGER_NS		(2 * NS_PER_SECOND)
/* Its capture begins this much earlier than it does. */
#define LEAD_NS			(5 * NS_PER_SECOND)

/**
 * struct victim - one long wait, or one series of short ones
 * @hh: among all
 * @id: tells it from the others
 * @prev: in its incident
 * @next: likewise
 * @incident: that incident
 * @wait: its latest sample
 * @ended: the wait has, or is taken to have
 * @is_series: @wait spans a series; see series.c
 * @chain: the latest one until the wait ends, and then the one that lasted longest
 * @seen: the latest instant with that chain, or 0
 * @absent: since when the looks have not had the wait, or 0
 */
struct victim {
	UT_hash_handle hh;
	struct victim_id {
		__u64 start;
		__u64 task_start;
	} id;
	struct victim *prev, *next;
	struct incident *incident;
	struct lockcon_sample wait;
	bool ended;
	bool is_series;
	__u32 chain;
	__u64 seen;
	__u64 absent;
};

/* A task or a device that is the root of a stall, or else the last wait of the stall's chains. */
struct origin {
	__u64 pid;
	__u64 type;
	__u64 lock;
	__u64 caller;
	__u64 device;
};

/**
 * struct incident - the waits of one stall. Times are on CLOCK_MONOTONIC.
 * @prev: among the open ones, newest first
 * @next: likewise
 * @victims: the waits
 * @awaited: what the first of them waits for
 * @origin: where its chain ends
 * @likeness: is the same for stalls that are repeats of each other
 * @began: the start of the earliest
 * @ended: the figures of those that have ended
 * @nr_waiting: how many have not
 * @end_missed: the end of some wait was not seen, so its length is an estimate
 * @nameless: the catalog has been emptied since, so the keys and chains mean nothing
 * @lingers: it has no wait in flight, but is not over yet
 * @root: the kind of the root of its latest chain
 * @due: when the incident is to have its first entry, if it is still going on
 * @number: that of its entries; 0 until it has had one
 * @time: what its capture is named after, in nanoseconds since 1970; 0 until it has had one
 * @nr_told: how many waits its latest entry has told of
 */
struct incident {
	struct incident *prev, *next;
	struct victim *victims;
	struct origin awaited;
	struct origin origin;
	__u64 likeness;
	__u64 began;
	struct lockcon_counts ended;
	__u64 nr_waiting;
	bool end_missed;
	bool nameless;
	bool lingers;
	enum link_kind root;
	__u64 due;
	__u64 number;
	__u64 time;
	__u64 nr_told;
};

/**
 * struct incidents - all that are open; set the first three, and zero the rest
 * @profile: has the samples and the names, and receives the chains
 * @filter: which waits are wanted
 * @over: the length from which a wait is long
 * @open: the incidents
 * @victims: their waits
 * @series: the short waits that may yet add up to a long one, by task
 * @kept_from: the profile lacks some of the samples from before this time
 */
struct incidents {
	struct profile *profile;
	struct filter filter;
	__u64 over;
	struct incident *open;
	struct victim *victims;
	struct series *series;
	__u64 kept_from;
};

static inline __u64 victim_length(const struct victim *victim, __u64 now)
{
	return victim->ended || victim->is_series ? length_of(&victim->wait) :
						    now - victim->id.start;
}

static inline __u64 incident_nr_waits(const struct incident *incident)
{
	return incident->ended.contended + incident->nr_waiting;
}

bool incidents_are_behind(const struct incidents *incidents);
__u64 incidents_update(struct incidents *incidents);
struct lockcon_counts incident_counts(const struct incident *incident, __u64 now);
void incident_close(struct incidents *incidents, struct incident *incident);
void incidents_forget_names(struct incidents *incidents);
void incidents_free(struct incidents *incidents);

#endif /* LOCKSTAT_INCIDENTS_H */
