/* SPDX-License-Identifier: GPL-2.0 */
/* Questions about the kernel's data types, answered from its BTF. */
#ifndef LOCKSTAT_TYPES_H
#define LOCKSTAT_TYPES_H

#include <stdbool.h>
#include <linux/lockcon.h>

#include "util/memory.h"

#define MAX_FIELD_DEPTH	8

/**
 * struct field - a lock in a structure; the strings last as long as the types
 * @structs: those that hold it, innermost first, less such wrappers as wait_queue_head
 * @depth: how many there are; at least one
 * @member: its name in the innermost
 * @exact: the outermost has the very size or name of the object
 */
struct field {
	const char *structs[MAX_FIELD_DEPTH];
	unsigned int depth;
	const char *member;
	bool exact;
};

/* A per-CPU variable, and what lies at @offset in it. @field.depth may be 0. */
struct variable {
	const char *name;
	__u64 offset;
	struct field field;
};

/* A structure that a function takes or returns, and whether hundreds of others do too. */
struct handled {
	const char *name;
	bool everywhere;
};

struct types;

struct types *types_open(const char *folder);
bool types_add_new_modules(struct types *types);
void types_index_functions(struct types *types);
void types_close(struct types *types);

UT_array *types_fields_at(const struct types *types, const struct lockcon_place *place,
			  unsigned int kind);
UT_array *types_fields_in_variable(const struct types *types, __u64 size, __u64 offset,
				   unsigned int kind);
bool types_has_struct(const struct types *types, const char *name);
const char *types_member_at(const struct types *types, const char *name, __u64 offset);
bool types_percpu_at(const struct types *types, const struct lockcon_place *place,
		     unsigned int kind, struct variable *variable);
void types_add_handled(struct types *types, const char *function, UT_array *structs);

#endif /* LOCKSTAT_TYPES_H */
