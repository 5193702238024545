/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_RECORDER_H
#define LOCKSTAT_RECORDER_H

#include "blame/sorter.h"
#include "live/session.h"

/**
 * struct recorder - fills a profile from a running recording
 * @session: the recording
 * @profile: where its rows go
 * @holders: it has a journal
 * @sorter: for that journal
 * @blame: likewise
 * @nr_polls: so far
 *
 * A call that fails says why and returns -1.
 */
struct recorder {
	struct session *session;
	struct profile *profile;
	bool holders;
	struct sorter sorter;
	struct blame blame;
	unsigned int nr_polls;
};

int recorder_start(struct recorder *recorder, struct session *session, struct profile *profile,
		   const struct lockcon_config *config, struct worst worst);
int recorder_period_ms(const struct recorder *recorder);
int recorder_poll(struct recorder *recorder);
int recorder_drain(struct recorder *recorder);
int recorder_stop(struct recorder *recorder);
void recorder_free(struct recorder *recorder);

int list_waiters(struct session *session, struct profile *profile);

#endif /* LOCKSTAT_RECORDER_H */
