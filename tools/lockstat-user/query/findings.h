/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_FINDINGS_H
#define LOCKSTAT_FINDINGS_H

#include "query/causes.h"
#include "query/remedies.h"
#include "query/tally.h"

/* Only so many findings get chains. */
#define MAX_FINDINGS	10

/**
 * struct finding - one root, with its victims
 * @hh: by @identity, in the order of their rank
 * @identity: tells the root from the others, also in another run
 * @root: one of the links that it stands for
 * @rows: pointers to those of its chains
 * @time: of those
 * @rank: the time of the victims that matter, in which those that are causes count for little
 * @victims: by name, the chief one first
 * @users: by name: the bytes that tasks have sent to the root's disk, or their time on its CPUs
 * @causes: the chains of the chief victim, from its waits on; empty past MAX_FINDINGS
 * @user_stack: of the chief victim, or NULL
 * @remedy: or NULL
 */
struct finding {
	UT_hash_handle hh;
	char *identity;
	const struct link *root;
	UT_array *rows;
	__u64 time;
	__u64 rank;
	struct tally *victims;
	struct tally *users;
	struct cause causes;
	const struct user_stack *user_stack;
	const struct remedy *remedy;
};

/* The findings that have a rank matter, and come before the rest. */
#define for_each_finding(each, first)                                        \
	for (const struct finding *(each) = (first); (each) && (each)->rank; \
	     (each) = (each)->hh.next)

struct finding *findings_of(const struct profile *profile, const struct query *query);
const struct finding *finding_like(struct finding *all, const struct finding *other);
const struct finding *finding_of_chain(struct finding *all, const struct catalog *catalog,
				       __u32 chain);
void findings_free(struct finding *all);

struct tally_id id_of_task(const struct lockcon_key2 *key);
bool is_in_findings(const struct row *row, const struct query *query,
		    const struct catalog *catalog);
bool is_lost_time(const struct profile *profile, const struct row *row);
bool is_of_watched(const struct row *row, const struct query *query, const struct catalog *catalog);

#endif /* LOCKSTAT_FINDINGS_H */
