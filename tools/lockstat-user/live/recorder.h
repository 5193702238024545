/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_RECORDER_H
#define LOCKSTAT_RECORDER_H

#include "blame/estimates.h"
#include "blame/sorter.h"
#include "chain/chains.h"
#include "live/details.h"

/**
 * struct recorder - fills a profile from a running recording
 * @session: the recording
 * @details: its objects and user stacks
 * @profile: where its rows go
 * @holders: it has a journal
 * @holds: it times holds
 * @sorter: for that journal
 * @blame: likewise
 * @estimates: for what the journal and the unwinder miss
 * @stalls: it is a recording of stalls
 * @chains: for such a recording
 * @last_look: the waits that were in flight just before it stopped
 * @stopped: when it did, on the journal's clock
 * @nr_links_named: how many links name_links() has seen
 * @nr_polls: so far
 * @estimates_due: when @estimates are next to be settled, on the journal's clock
 * @nr_settled: how many user stacks had been unwound when the rows were last merged
 *
 * A call that fails says why and returns -1.
 */
struct recorder {
	struct session *session;
	struct details *details;
	struct profile *profile;
	bool holders;
	bool holds;
	struct sorter sorter;
	struct blame blame;
	struct estimates estimates;
	bool stalls;
	struct chains chains;
	struct snapshot last_look;
	__u64 stopped;
	__u32 nr_links_named;
	unsigned int nr_polls;
	__u64 estimates_due;
	__u64 nr_settled;
};

int recorder_start(struct recorder *recorder, struct details *details, struct profile *profile,
		   const struct lockcon_config *config, struct worst worst);
int recorder_period_ms(const struct recorder *recorder);
int recorder_poll(struct recorder *recorder);
int recorder_drain(struct recorder *recorder);
void recorder_add_in_flight(struct recorder *recorder);
void recorder_forget_links(struct recorder *recorder);
int recorder_stop(struct recorder *recorder);
void recorder_free(struct recorder *recorder);

int list_waiters(struct details *details, struct profile *profile);

#endif /* LOCKSTAT_RECORDER_H */
