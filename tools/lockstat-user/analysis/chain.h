/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_CHAIN_H
#define LOCKSTAT_CHAIN_H

#include "analysis/index.h"
#include "model/catalog.h"
#include "model/profile.h"
#include "model/row.h"

/* What a link stands for. */
enum chain_style {
	CHAINS_BY_NAME,	/* every task with one name, so that like chains add up */
	CHAINS_BY_TASK,	/* one task, with its stacks */
	CHAINS_AS_TREE,	/* the same, and all the chains into one deadlock share their root */
};

/**
 * struct chains - makes the chains of one set of samples
 * @index: of those samples
 * @profile: has the samples
 * @catalog: has their names, and receives the links
 * @style: what a link stands for
 * @shortcuts: for each sample, a way to the head of its queue; see blocked.c
 * @time: the instant that is being followed
 * @is_sampled: every task has been sampled at @time; else only the long waits are known
 */
struct chains {
	struct index index;
	struct profile *profile;
	struct catalog *catalog;
	enum chain_style style;
	struct shortcut {
		const struct lockcon_sample *head;
		__u64 from, to;
	} *shortcuts;
	__u64 time;
	bool is_sampled;
};

/**
 * struct culprit - the first task in a chain after the waiter
 * @key: the holder or the waker, if @known
 * @known: that task has been identified
 * @has_released: the lock had been released, and the waiter was on its way to take it
 * @state: what that task was doing, or why it is not known
 */
struct culprit {
	struct lockcon_key2 key;
	bool known;
	bool has_released;
	enum state state;
};

/* The samples of @profile must not change until chains_free(). */
void chains_init(struct chains *chains, struct profile *profile, enum chain_style style);
void chains_aim(struct chains *chains, __u64 time);
void chains_free(struct chains *chains);

__u32 chain_at(struct chains *chains, const struct lockcon_sample *wait, __u64 time, size_t choice,
	       struct culprit *culprit);
size_t chains_nr_choices(struct chains *chains, const struct lockcon_sample *wait, __u64 time);
__u32 user_stack_of(const struct chains *chains, const struct lockcon_sample *wait);
void seed_root(struct catalog *catalog, const struct lockcon_sample *sample);

#endif /* LOCKSTAT_CHAIN_H */
