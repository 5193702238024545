// SPDX-License-Identifier: GPL-2.0
/*
 * Names by type and field the locks that lock_names.c can only locate, such as "kmalloc-2k+0x70",
 * "rcu_state+0x59918" or "lock@futex_wake". Programs rely on those stable names, so these are kept
 * apart from them. The type is known if the module has proven it, or if BTF declares it, as for a
 * per-CPU variable. Otherwise a structure must fit, and be the only one with some sign of it. The
 * signs are tried from the strongest on.
 */
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "symbols/full_names.h"
#include "util/array.h"

/* No lock is this large, so a variable that is has more in it than its first lock. */
#define LARGE_VARIABLE	512

/*
 * These functions reach their structures through others, so their prototypes say nothing. For a
 * lock in a slab object, BTF gives the field. Memory outside the slabs has no size to check, so
 * there the functions must take no other such lock than @member.
 */
static const struct known_lock {
	const char *structure;
	const char *member;
	const char *const *functions;
} known_locks[] = {
	{ "worker_pool", NULL,
	  NAMES("__queue_work", "process_one_work", "worker_thread", "process_scheduled_works",
		"__flush_work", "start_flush_work", "try_to_grab_pending", "wq_worker_*") },
	{ "Qdisc", NULL,
	  NAMES("__dev_queue_xmit", "__dev_xmit_skb", "sch_direct_xmit", "net_tx_action") },
	{ "futex_hash_bucket", "lock",
	  NAMES("futex_q_lock", "futex_wake", "futex_wait_setup", "futex_unqueue") },
	{ "udp_hslot", "lock", NAMES("udp_lib_get_port", "udp_lib_unhash", "udp_lib_rehash") },
	{ "inet_bind_hashbucket", "lock", NAMES("inet_csk_get_port", "inet_put_port") },
	{ "kmem_cache_cpu", "lock", NAMES("___slab_alloc") },
};

/* Static variables that are one lock, or a table of bare locks or wait queues. */
static const char *const *const bare_locks =
	NAMES("*_lock", "*_mutex", "*_sem", "*_rwsem", "*_wait", "*_wq", "*_wait_table");

static const char *outermost(const struct field *field)
{
	return field->structs[field->depth - 1];
}

static bool matches(const char *const *patterns, const char *symbol)
{
	/* The compiler's clones of a function have a suffix with a dot. */
	char *name = must(strndup(symbol, strcspn(symbol, ".")));

	while (*patterns && fnmatch(*patterns, name, 0))
		patterns++;
	free(name);
	return *patterns;
}

static bool has_waiter_in(const struct question *question, const char *const *functions)
{
	for (const struct use *use = question->first; use < question->end; use++) {
		if (use->caller && matches(functions, use->caller->function))
			return true;
	}
	return false;
}

/* Another lock of the same object is believed to be in this structure. */
static bool shares_object(const struct question *question, const struct field *field)
{
	return question->lock->structure && !strcmp(question->lock->structure, outermost(field));
}

static bool has_known_waiter(const struct question *question, const struct field *field)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_locks); i++) {
		if (!strcmp(known_locks[i].structure, outermost(field)))
			return has_waiter_in(question, known_locks[i].functions);
	}
	return false;
}

/* The stable name weighs the waiters of all the object's locks, and those may disagree. */
static bool has_handling_waiter(const struct question *question, const struct field *field)
{
	return (field->exact || !question->symbol) && is_handled(question, field);
}

/* As shmem_sb_info and shmem_reserve_inode() are of one subsystem. */
static bool has_kindred_waiter(const struct question *question, const struct field *field)
{
	const char *name = outermost(field);
	char *pattern = formatted("%.*s_*", (int)strcspn(name, "_"), name);
	bool has = has_waiter_in(question, NAMES(pattern));

	free(pattern);
	return has;
}

/* As noop_qdisc is after Qdisc. */
static bool has_namesake_variable(const struct question *question, const struct field *field)
{
	char *name = formatted("%s", outermost(field));
	bool has;

	*name = tolower((unsigned char)*name);
	has = is_named_after(question->symbol, name);
	free(name);
	return has;
}

/* Each protocol has a struct that begins with a struct sock, and is named so. */
static bool is_protocols_sock(const struct question *question, const struct field *field)
{
	return object_type(question->lock->object) == LOCKCON_OBJECT_SOCKET &&
	       !fnmatch("*_sock", outermost(field), 0);
}

/* An inode lies anywhere in its slab object, and the other proven types at the start. */
static char *name_in_slab(const struct question *question)
{
	static const sign_fn signs[] = {
		is_protocols_sock, shares_object, has_known_waiter, has_handling_waiter,
		has_kindred_waiter, NULL
	};
	const struct lock *lock = question->lock;
	const char *proven = object_struct_name(lock->object), *member = NULL;
	char *name;

	if (!strcmp(proven, "inode"))
		proven = "";
	if (*proven)
		member = types_member_at(types_of(question->namer), proven, lock->place.offset);
	if (member)
		return formatted("%s.%s", proven, member);
	name = field_name(best_field(question, fields_that_fit(question->namer, lock), signs));
	return name || !*proven ? name : with_offset(proven, lock->place.offset);
}

static char *name_outside_slabs(const struct question *question)
{
	for (const struct known_lock *known = known_locks;
	     known < known_locks + ARRAY_SIZE(known_locks); known++) {
		if (known->member && has_waiter_in(question, known->functions))
			return formatted("%s.%s", known->structure, known->member);
	}
	return NULL;
}

/* GCC calls a function's static variable "lock.1". */
static bool is_function_static(const char *symbol)
{
	return !fnmatch("*.[0-9]*", symbol, 0);
}

static char *name_by_type_of_variable(const struct question *question)
{
	static const sign_fn signs[] = { has_namesake_variable, has_handling_waiter, NULL };
	const struct lock *lock = question->lock;
	UT_array *fields = types_fields_in_variable(types_of(question->namer), lock->symbol_size,
						    lock->symbol_offset, lock->id.kind);
	char *name = field_name(best_field(question, fields, signs));

	utarray_free(fields);
	return name;
}

static char *name_in_variable(const struct question *question)
{
	const char *symbol = question->symbol;
	const char *function = chief_caller(question->first, question->end);
	const struct lock *lock = question->lock;
	char *name = NULL;

	if (!is_function_static(symbol) && matches(bare_locks, symbol))
		return lock->symbol_offset ? formatted("%s", symbol) : NULL;
	if (lock->symbol_offset || lock->symbol_size >= LARGE_VARIABLE ||
	    (is_function_static(symbol) && lock->id.kind == LOCKCON_KIND_SPINLOCK))
		name = name_by_type_of_variable(question);
	if (name || !function || !is_function_static(symbol))
		return name;
	return formatted("%.*s.%.*s", (int)strcspn(function, "."), function,
			 (int)strcspn(symbol, "."), symbol);
}

/* NULL if @lock has no better name than its first. */
char *find_full_name(struct namer *namer, const struct lock *lock, const struct use *first,
		     const struct use *end)
{
	struct question question = { namer, lock, first, end };
	struct variable variable;
	char *name;

	if (!lock->name || lock->id.kind >= LOCKCON_KIND_RCU)
		return NULL;
	if (lock->symbol_size) {
		question.symbol = must(strndup(lock->name, strcspn(lock->name, "+")));
		name = name_in_variable(&question);
		free(question.symbol);
		return name;
	}
	if (object_type(lock->object) == LOCKCON_OBJECT_PAGE_TABLE)
		return formatted("%s.ptl",
				 types_has_struct(types_of(namer), "ptdesc") ? "ptdesc" : "page");
	if (!lock->is_only_located)
		return NULL;
	if (lock->place.memory == LOCKCON_MEMORY_PERCPU &&
	    types_percpu_at(types_of(namer), &lock->place, lock->id.kind, &variable))
		return variable.field.depth ? field_name(&variable.field) : NULL;
	return lock->place.memory == LOCKCON_MEMORY_SLAB ? name_in_slab(&question) :
							   name_outside_slabs(&question);
}
