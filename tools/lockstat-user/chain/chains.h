/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_CHAINS_H
#define LOCKSTAT_CHAINS_H

#include "chain/accounts.h"
#include "chain/snapshot.h"
#include "chain/threads.h"

/**
 * struct chains - turns a journal of stalls into blocked waits, chains and a budget
 * @threads: the tasks' pasts
 * @accounts: their time
 * @waits: those in flight that may sleep, oldest first
 * @nr_waits: how many there are
 * @locks: those that they wait for
 */
struct chains {
	struct threads threads;
	struct accounts accounts;
	struct open_wait *waits;
	unsigned int nr_waits;
	struct awaited *locks;
};

void chains_init(struct chains *chains, struct blame *blame, __u64 origin);
__u64 chains_oldest_wait(const struct chains *chains);
void chains_add_in_flight(struct chains *chains, struct snapshot *snapshot, __u64 time,
			  bool with_locks);
void chains_forget_links(struct chains *chains);
void chains_free(struct chains *chains);

#endif /* LOCKSTAT_CHAINS_H */
