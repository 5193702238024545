/* SPDX-License-Identifier: GPL-2.0 */
/* One step of a chain, as the files that make chains share it. */
#ifndef LOCKSTAT_HOPS_H
#define LOCKSTAT_HOPS_H

#include "analysis/chain.h"
#include "util/clock.h"

/* A wait of this length has outlasted any race between the samples of one instant. */
#define LASTING_NS	(100 * NS_PER_MS)

/**
 * struct hop - one wait of a chain, and the links after it up to the next wait or the root
 * @wait: the wait
 * @object: what that is about, by the wait at the head of its queue; or 0
 * @writer: the writer that it is queued behind; all zeroes if there is none
 * @holder: likewise its holder or its waker
 * @next: the wait of that task, or NULL
 * @root: unless there is a @next
 * @culprit: who is to blame, with the state of that task unless there is a @next
 */
struct hop {
	const struct lockcon_sample *wait;
	__u64 object;
	struct link writer;
	struct link holder;
	const struct lockcon_sample *next;
	struct link root;
	struct culprit culprit;
};

static inline struct link root_of_device(const struct lockcon_sample *wake)
{
	return (struct link){
		.kind = LINK_IO, .flags = wake->flags & LOCKCON_SAMPLE_GUESS ? LINK_GUESS : 0,
		.device = wake->value,
	};
}

/* In tasks.c. */
struct link link_of_task(const struct chains *chains, enum link_kind kind, __u16 flags,
			 const struct lockcon_key2 *key);
const struct lockcon_sample *wait_of(const struct chains *chains, const struct lockcon_key2 *task);
const struct lockcon_sample *running(const struct chains *chains, const struct lockcon_key2 *task);
const struct lockcon_sample *queued(const struct chains *chains, const struct lockcon_key2 *task);
void go_to_task(const struct chains *chains, struct hop *hop, enum link_kind kind, __u16 flags,
		struct lockcon_key2 task);

/* In resources.c. */
void find_resource(const struct chains *chains, struct hop *hop, const struct hop *before);
struct link root_of_queued(const struct chains *chains, const struct lockcon_sample *queueing);

/* In locks.c and blocked.c. */
void pass_over_messenger(struct hop *hop, const struct lockcon_sample *wake);
const struct lockcon_sample *waker_of(const struct chains *chains,
				      const struct lockcon_sample *wait);
void follow_lock(const struct chains *chains, struct hop *hop, size_t choice);
void follow_blocked(const struct chains *chains, struct hop *hop);

#endif /* LOCKSTAT_HOPS_H */
