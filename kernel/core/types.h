/* SPDX-License-Identifier: GPL-2.0 */
/* Questions about a type of wait, all answered from the table of types in the uapi header. */
#ifndef LOCKCON_CORE_TYPES_H
#define LOCKCON_CORE_TYPES_H

#include <linux/bits.h>
#include <linux/lockcon.h>
#include <linux/types.h>

/* The source that sees those waits of @type which the contention tracepoints miss. */
#define LOCKCON_SOURCE_OF(type)	(__LOCKCON_TYPE_TABLE(__LOCKCON_SOURCE_IF, type) 0)
#define __LOCKCON_SOURCE_IF(wanted, type, name, kind, structure, source, traits) \
	(wanted) == LOCKCON_TYPE_##type ? LOCKCON_SOURCE_##source :

/* The types for which that is @source, a bit for each. */
#define LOCKCON_TYPES_OF(source)	(__LOCKCON_TYPE_TABLE(__LOCKCON_TYPE_IF, source) 0U)
#define __LOCKCON_TYPE_IF(wanted, type, name, kind, structure, source, traits) \
	((wanted) == LOCKCON_SOURCE_##source ? 1U << LOCKCON_TYPE_##type : 0U) |

/* The types of lock that this kernel has. */
#define LOCKCON_KERNEL_LOCK_TYPES							\
	((BIT(LOCKCON_NR_TYPES) - 1) & ~LOCKCON_GRACE_TYPES &				\
	 ~(IS_ENABLED(CONFIG_PREEMPT_RT) ? LOCKCON_TYPES_WITH(LOCKCON_TRAIT_NOT_RT) :	\
					   LOCKCON_TYPES_WITH(LOCKCON_TRAIT_ONLY_RT)))

/* @types is a constant. If it is the first few types, one comparison does for the bit test. */
static __always_inline bool lockcon_type_in(enum lockcon_type type, u32 types)
{
	return types & (types + 1) ? types >> type & 1 : type < __builtin_popcount(types);
}

static __always_inline bool lockcon_may_sleep(enum lockcon_type type)
{
	return !lockcon_type_in(type, LOCKCON_TYPES_WITH(LOCKCON_TRAIT_SPINS));
}

static __always_inline bool lockcon_is_grace(enum lockcon_type type)
{
	return LOCKCON_GRACE_TYPES & BIT(type);
}

static __always_inline bool lockcon_is_shared(enum lockcon_type type)
{
	return lockcon_type_in(type, LOCKCON_TYPES_WITH(LOCKCON_TRAIT_SHARED));
}

static __always_inline bool lockcon_is_unowned(enum lockcon_type type)
{
	return lockcon_type_in(type, LOCKCON_TYPES_WITH(LOCKCON_TRAIT_OWNERLESS));
}

#endif /* LOCKCON_CORE_TYPES_H */
