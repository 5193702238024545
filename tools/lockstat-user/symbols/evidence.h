/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_EVIDENCE_H
#define LOCKSTAT_EVIDENCE_H

#include "symbols/lock_names.h"
#include "symbols/types.h"

/* One row's worth of waits for a lock. @caller is NULL if it has no symbol. */
struct use {
	struct lock *lock;
	const struct frame *caller;
	__u64 time;
};

/**
 * struct question - a lock that is to be named
 * @namer: for BTF and symbols
 * @lock: the lock
 * @first: the first of the uses that tell of it, which are sorted by lock and function
 * @end: the end of those
 * @symbol: of its static variable, or NULL
 */
struct question {
	struct namer *namer;
	const struct lock *lock;
	const struct use *first;
	const struct use *end;
	char *symbol;
};

typedef bool (*sign_fn)(const struct question *question, const struct field *field);

struct types *types_of(struct namer *namer);
const UT_array *fields_that_fit(struct namer *namer, const struct lock *lock);
const struct field *best_field(const struct question *question, const UT_array *fields,
			       const sign_fn signs[]);
bool is_handled(const struct question *question, const struct field *field);
bool is_named_after(const char *name, const char *structure);
bool is_field(const struct field *field, const char *type, const char *member);
char *field_name(const struct field *field);
const char *chief_caller(const struct use *first, const struct use *end);

#endif /* LOCKSTAT_EVIDENCE_H */
