/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SOURCES_SOURCE_H
#define LOCKCON_SOURCES_SOURCE_H

#include <linux/bits.h>
#include <linux/lockcon.h>

#include "core/loss.h"

/* Sets of sources. The silent ones add to the cost of waits that can be very frequent. */
#define LOCKCON_SILENT_SOURCES	(BIT(LOCKCON_SOURCE_SPINLOCK) | BIT(LOCKCON_SOURCE_RWLOCK) | \
				 BIT(LOCKCON_SOURCE_RWSEM))
#define LOCKCON_WAIT_SOURCES	(BIT(LOCKCON_SOURCE_CONTENTION) | LOCKCON_SILENT_SOURCES | \
				 BIT(LOCKCON_SOURCE_PCPU_SEM) | BIT(LOCKCON_SOURCE_RCU))
/* These are kprobes with or without the patch, and attaching one again does no harm. */
#define LOCKCON_PLAIN_KPROBE_SOURCES (BIT(LOCKCON_SOURCE_THROTTLE) | BIT(LOCKCON_SOURCE_RETRIES))
#define LOCKCON_ACQUIRE_SOURCES	BIT(LOCKCON_SOURCE_ACQUIRES)
#define LOCKCON_HOLDER_SOURCES	BIT(LOCKCON_SOURCE_RELEASES)
#define LOCKCON_HOLD_SOURCES	BIT(LOCKCON_SOURCE_HOLDS)
#define LOCKCON_SAMPLE_SOURCES	(BIT(LOCKCON_SOURCE_SCHED) | BIT(LOCKCON_SOURCE_THROTTLE))
#define LOCKCON_STALL_SOURCES	(BIT(LOCKCON_SOURCE_WAKERS) | BIT(LOCKCON_SOURCE_RETRIES))

enum lockcon_support {
	LOCKCON_UNAVAILABLE,
	LOCKCON_UNNEEDED,	/* it would see nothing that the others do not */
	LOCKCON_AVAILABLE,
	LOCKCON_NR_SUPPORTS
};

struct lockcon_kprobes;
struct lockcon_tracepoint;

/**
 * struct lockcon_source_ops - one kernel mechanism that feeds the probes
 * @tracepoints: if set, the source is nothing but these, and needs none of the functions below
 * @kprobes: likewise
 * @init: gets ready at load. Returns an enum lockcon_support, or -ENOMEM. NULL if no
 *	kernel of this configuration offers the mechanism.
 * @exit: undoes @init, whatever it returned; optional
 * @attach: starts calling the probes; -ENETDOWN if ftrace is switched off
 * @detach: stops
 */
struct lockcon_source_ops {
	struct lockcon_tracepoint *tracepoints;
	const struct lockcon_kprobes *kprobes;
	int (*init)(enum lockcon_source source);
	void (*exit)(enum lockcon_source source);
	int (*attach)(enum lockcon_source source);
	void (*detach)(enum lockcon_source source);
};

extern const struct lockcon_source_ops lockcon_contention_source;
extern const struct lockcon_source_ops lockcon_acquires_source;
extern const struct lockcon_source_ops lockcon_slowpath_source;
extern const struct lockcon_source_ops lockcon_releases_source;
extern const struct lockcon_source_ops lockcon_sched_source;
extern const struct lockcon_source_ops lockcon_throttle_source;
extern const struct lockcon_source_ops lockcon_holds_source;
extern const struct lockcon_source_ops lockcon_wakers_source;
extern const struct lockcon_source_ops lockcon_retries_source;

int lockcon_source_is_unneeded(enum lockcon_source source);

/* Whether the tracepoints report all the waits that @source would. */
static inline bool lockcon_hides_nothing(enum lockcon_source source)
{
	/* Those locks are built on rt_mutex there. */
	return IS_ENABLED(CONFIG_PREEMPT_RT) &&
	       (source == LOCKCON_SOURCE_RWLOCK || source == LOCKCON_SOURCE_RWSEM);
}

/* For @init, given the types of lock that a source covers, or an error. */
static inline int lockcon_support_of(int types)
{
	if (types < 0)
		return types;
	return types ? LOCKCON_AVAILABLE : LOCKCON_UNAVAILABLE;
}

/* Whether this kernel's unlocks of @type are inline, where ftrace cannot see them. */
static inline bool lockcon_unlocks_inline(enum lockcon_type type)
{
	if (type == LOCKCON_TYPE_SPINLOCK)
		return !IS_ENABLED(CONFIG_UNINLINE_SPIN_UNLOCK) ||
		       IS_ENABLED(CONFIG_INLINE_SPIN_UNLOCK_IRQ);
	return (type == LOCKCON_TYPE_RWLOCK_R || type == LOCKCON_TYPE_RWLOCK_W) &&
	       IS_ENABLED(CONFIG_INLINE_READ_UNLOCK);
}

bool lockcon_contention_has_spinlocks(void);
u32 lockcon_acquires_types(void);
u32 lockcon_slowpaths_grace_types(void);
u64 lockcon_slowpaths_missed(void);
unsigned long lockcon_slowpaths_intrusive(void);
unsigned long lockcon_slowpaths_check_kprobes(void);
unsigned long lockcon_slowpaths_disarmed_since(u64 start);
int lockcon_kprobe_watch_get(void);
void lockcon_kprobe_watch_put(void);

unsigned long lockcon_sources(enum lockcon_support support);
u32 lockcon_sources_types(unsigned long set);
int lockcon_sources_get(unsigned long set);
void lockcon_sources_put(unsigned long set);
unsigned long lockcon_sources_recheck(void);
bool lockcon_sources_halted(void);
void lockcon_sources_read_losses(struct lockcon_losses *sum);

int lockcon_sources_init(void);
void lockcon_sources_exit(void);

#endif /* LOCKCON_SOURCES_SOURCE_H */
