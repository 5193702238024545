/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SUBJECT_H
#define LOCKSTAT_SUBJECT_H

#include "query/pivot.h"

/* A waiter or a holder. */
struct actor {
	__u8 type;
	__u8 context;
	__u8 nr_frames;
	__u32 pid;
	__u64 task_start;
	__u64 caller;
	__u64 cgroup;
	const __u64 *frames;
	const char *comm;
	const char *call;
	__u32 user_stack;
};

/* What tells one line from another. Fields that the query ignores are zero. */
struct subject {
	__u16 flags;
	__u8 class;
	__u32 kind;
	__u64 lock;
	const char *lock_name;
	__u64 began;
	struct actor actors[NR_PARTIES];
};

struct subject subject_of(const struct row *row, const struct query *query,
			  const struct catalog *catalog);
struct subject lock_subject_of(const struct row *row, const struct query *query,
			       const struct catalog *catalog);
int compare_subjects(const struct subject *a, const struct subject *b);
void label_line(struct table *table, struct line *line, const struct subject *subject,
		const struct row *latest, const struct query *query, const struct catalog *catalog);
void line_free(struct line *line);

#endif /* LOCKSTAT_SUBJECT_H */
