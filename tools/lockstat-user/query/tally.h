/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TALLY_H
#define LOCKSTAT_TALLY_H

#include "model/profile.h"

/**
 * struct tally - some sums for one task, for all the tasks with one name, or for a detail of those
 * @hh: by @id
 * @id: the name, and a number that tells the tallies of one name apart
 * @amount: nanoseconds or bytes
 * @nr_tasks: how many tasks it is of
 * @pid: of the task, if it is of one
 * @cgroup: the task's, if that belongs to a service or a container
 * @path: of that cgroup, in a finding; or NULL
 * @active: a victim's whole time that was not asleep by choice
 * @telling: the part of @amount that was not in the ordinary course of things
 * @likely: the part of @amount that was in sleeps by choice
 * @for_cpu: the part of @amount whose root was a task that waited for a CPU
 * @longest: the longest part of one wait
 * @waits_for: a bit for each type of wait; for a victim, of those that had not ended
 * @matters: a victim has suffered enough to be told of
 * @is_cause: a victim has brought the wait about, or waits as a matter of course
 */
struct tally {
	UT_hash_handle hh;
	struct tally_id {
		char name[LOCKCON_COMM_LEN + 8];
		__u64 number;
	} id;
	__u64 amount;
	__u32 nr_tasks;
	__u32 pid;
	__u64 cgroup;
	const char *path;
	__u64 active;
	__u64 telling;
	__u64 likely;
	__u64 for_cpu;
	__u64 longest;
	__u64 waits_for;
	bool matters;
	bool is_cause;
};

struct tally_id tally_id_of(const struct lockcon_key2 *key, __u64 number);
struct tally *tally_at(struct tally **all, struct tally_id id);
struct tally *tally_find(struct tally *all, struct tally_id id);
void tally_add(struct tally **all, const struct lockcon_key2 *key, __u64 number, __u64 amount);
void tallies_sort(struct tally **all);
__u64 tallies_sum(const struct tally *all);
void tallies_free(struct tally **all);

#endif /* LOCKSTAT_TALLY_H */
