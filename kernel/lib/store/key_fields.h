/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a key, listed once, and the form in which the probes look a key up. */
#ifndef LOCKCON_STORE_KEY_FIELDS_H
#define LOCKCON_STORE_KEY_FIELDS_H

#include <linux/build_bug.h>
#include <linux/hash.h>
#include <linux/lockcon.h>
#include <linux/smp.h>
#include <linux/string.h>

/*
 * The fields that a LOCKCON_KEY_* flag switches on. A new field is one row here, and a
 * member at the end of struct lockcon_key2. The flag of a field that describes the task
 * also goes in LOCKCON_KEYS_OF_TASK. The columns:
 *
 *	X(flag, member, value, weight, is_address)
 *
 * "value" computes the field from the variables wait and task. The hash of a key is the sum
 * of its fields, each times its "weight". An address is hidden from unprivileged readers.
 *
 * The small fields are packed by lockcon_tag(), and the task's name is compared in place.
 */
#define LOCKCON_KEY_FIELDS(X)								\
	X(LOCK,   lock,       wait->lock,              BIT(12),               true)	\
	X(CALLER, caller,     wait->caller,            GOLDEN_RATIO_64,       true)	\
	X(STACK,  stack,      wait->stack,             BIT(24),               false)	\
	X(TASK,   task_start, task->start_time,        0,                     false)	\
	X(CGROUP, cgroup,     lockcon_cgroup_of(task), GOLDEN_RATIO_64 << 32, false)	\
	LOCKCON_DETAIL_FIELDS(X)

/* These take more than a wait to compute, so details.c sets them afterwards. */
#define LOCKCON_DETAIL_FIELDS(X)							\
	X(OBJECT,     object,     0, 1,       false)					\
	X(PROCESS,    process,    0, 3,       false)					\
	X(CALL,       call,       0, BIT(40), false)					\
	X(USER_STACK, user_stack, 0, BIT(20), false)

#define __LOCKCON_FLAG(flag, ...)	LOCKCON_KEY_##flag |
#define LOCKCON_ALL_KEYS		(LOCKCON_KEY_FIELDS(__LOCKCON_FLAG) LOCKCON_KEY_LENGTH)
#define LOCKCON_DETAIL_KEYS		(LOCKCON_DETAIL_FIELDS(__LOCKCON_FLAG) 0)
/* These fields come from the waiting task, so a wait in an interrupt has none of them. */
#define LOCKCON_KEYS_OF_TASK		(LOCKCON_KEY_TASK | LOCKCON_KEY_CGROUP)

#define LOCKCON_TAG_LENGTH_SHIFT	48

#define __LOCKCON_MEMBER(flag, member, ...)	typeof(((struct lockcon_key2 *)0)->member) member;

/*
 * A key in a form that the compiler keeps in registers, so that the fields which a caller's
 * keys lack cost that caller nothing.
 */
struct lockcon_key_regs {
	u32 keys;		/* the LOCKCON_KEY_* flags of the fields that may be set */
	u64 tag;		/* from lockcon_tag() */
	const char *comm;

	LOCKCON_KEY_FIELDS(__LOCKCON_MEMBER)
};

/* Packs the small fields of a key with its writer: the pid, or the complement of this CPU. */
static __always_inline u64 lockcon_tag(u32 pid, u8 type, u8 context, u8 length)
{
	return (pid ?: ~(u32)raw_smp_processor_id()) | (u64)type << 32 | (u64)context << 40 |
	       (u64)length << LOCKCON_TAG_LENGTH_SHIFT;
}

static __always_inline struct lockcon_key_regs lockcon_key_to_regs(const struct lockcon_key2 *key)
{
#define __LOCKCON_FROM_KEY(flag, member, ...)	.member = key->member,
	return (struct lockcon_key_regs){
		.keys = U32_MAX,
		.tag = lockcon_tag(key->pid, key->type, key->context, key->length),
		.comm = key->comm,
		LOCKCON_KEY_FIELDS(__LOCKCON_FROM_KEY)
	};
}

struct lockcon_name {
	u64 first, last;
} __packed;

/* A task keeps its pid across an exec, and its cell of before must not take the new one's home. */
static __always_inline u32 lockcon_key_hash(const struct lockcon_key_regs *regs)
{
	u64 name = regs->keys & LOCKCON_KEY_TASK ? ((struct lockcon_name *)regs->comm)->first : 0;

#define __LOCKCON_TERM(flag, member, value, weight, ...)	(u64)regs->member * (weight) +
	return hash_64(LOCKCON_KEY_FIELDS(__LOCKCON_TERM) regs->tag + name, 32);
}

/* Compares two task names. memcmp() would be a function call. */
static __always_inline bool lockcon_same_name(const char *a, const char *b)
{
	const struct lockcon_name *x = (void *)a, *y = (void *)b;

	static_assert(sizeof(*x) == LOCKCON_COMM_LEN);
	return x->first == y->first && x->last == y->last;
}

/* Some kernels leave the end of a task's previous name after the NUL. No reader is to get that. */
static inline void lockcon_pad_name(char *name, size_t size)
{
	size_t length = strnlen(name, size);

	memset(name + length, 0, size - length);
}

/* Compares all but the tag. */
static __always_inline bool lockcon_key_is(const struct lockcon_key2 *key,
					   const struct lockcon_key_regs *regs)
{
#define __LOCKCON_SAME(flag, member, ...) \
	(!(regs->keys & LOCKCON_KEY_##flag) || key->member == regs->member) &&
	return LOCKCON_KEY_FIELDS(__LOCKCON_SAME)
	       (!(regs->keys & LOCKCON_KEY_TASK) || lockcon_same_name(key->comm, regs->comm));
}

#endif /* LOCKCON_STORE_KEY_FIELDS_H */
