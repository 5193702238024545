/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SUBJECT_H
#define LOCKSTAT_SUBJECT_H

#include "query/pivot.h"

/* What tells one line from another. Fields that the query ignores are zero. */
struct subject {
	bool overflow;
	bool grace;
	__u8 type;
	__u8 context;
	__u32 kind;
	__u64 lock;
	const char *lock_name;
	__u64 caller;
	__u32 pid;
	__u64 task_start;
	__u32 nr_frames;
	const __u64 *frames;
};

struct subject subject_of(const struct lockcon_row *row, const struct query *query,
			  const struct catalog *catalog);
int compare_subjects(const struct subject *a, const struct subject *b);
void label_line(struct line *line, const struct subject *subject, const struct lockcon_row *latest,
		const struct query *query, const struct catalog *catalog);
void line_free(struct line *line);

#endif /* LOCKSTAT_SUBJECT_H */
