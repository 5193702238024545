/* SPDX-License-Identifier: GPL-2.0 */
/* What the files that name locks share: who waited for each lock, and what that code handles. */
#ifndef LOCKSTAT_LOCK_USES_H
#define LOCKSTAT_LOCK_USES_H

#include "symbols/lock_names.h"
#include "symbols/types.h"

/* One row's worth of waits for a lock. @caller is NULL if it has no symbol. */
struct use {
	struct lock *lock;
	const struct frame *caller;
	__u64 time;
};

/* In lock_names.c. The uses from @first to @end are those of one lock, sorted by function. */
struct types *types_of(struct namer *namer);
const UT_array *fields_that_fit(struct namer *namer, const struct lock *lock);
bool is_named_after(const char *name, const char *structure);
bool is_handled(struct namer *namer, const struct field *field, const struct use *first,
		const struct use *end);
const char *chief_caller(const struct use *first, const struct use *end);

/* In full_names.c. Likewise. */
char *find_full_name(struct namer *namer, const struct lock *lock, const struct use *first,
		     const struct use *end);

#endif /* LOCKSTAT_LOCK_USES_H */
