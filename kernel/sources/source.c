// SPDX-License-Identifier: GPL-2.0
/* Keeps each source attached for as long as it has a user, and no longer. */
#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/mutex.h>
#include <linux/printk.h>
#include <linux/workqueue.h>

#include "core/halt.h"
#include "lib/owner/taker.h"
#include "sources/kprobes.h"
#include "sources/source.h"
#include "sources/tracepoints.h"

int lockcon_source_is_unneeded(enum lockcon_source source)
{
	return LOCKCON_UNNEEDED;
}

/* Captures have the sources by number, so a number is never given to another source. */
static const struct lockcon_source_ops retired = { .init = lockcon_source_is_unneeded };

/* A source is attached after those above it, and detached before them. */
static const struct lockcon_source_ops * const sources[] = {
	[LOCKCON_SOURCE_CONTENTION]	= &lockcon_contention_source,
	[LOCKCON_SOURCE_ACQUIRES]	= &lockcon_acquires_source,
	[LOCKCON_SOURCE_SPINLOCK]	= &lockcon_slowpath_source,
	[LOCKCON_SOURCE_RWLOCK]		= &lockcon_slowpath_source,
	[LOCKCON_SOURCE_RWSEM]		= &lockcon_slowpath_source,
	[LOCKCON_SOURCE_PCPU_SEM]	= &lockcon_slowpath_source,
	[LOCKCON_SOURCE_RCU]		= &lockcon_slowpath_source,
	[LOCKCON_SOURCE_RELEASES]	= &lockcon_releases_source,
	[LOCKCON_SOURCE_SCHED]		= &lockcon_sched_source,
	[LOCKCON_SOURCE_THROTTLE]	= &lockcon_throttle_source,
	[LOCKCON_SOURCE_HOLDS]		= &lockcon_holds_source,
	[LOCKCON_SOURCE_WAKERS]		= &lockcon_wakers_source,
	[LOCKCON_SOURCE_RETRIES]	= &lockcon_retries_source,
	[LOCKCON_SOURCE_SLEEPS]		= &retired,
};

static_assert(ARRAY_SIZE(sources) == LOCKCON_NR_SOURCES);

/* While ftrace is switched off, their users go on without them. */
#define OPTIONAL_SOURCES	((LOCKCON_WAIT_SOURCES & ~BIT(LOCKCON_SOURCE_CONTENTION)) | \
				 LOCKCON_PLAIN_KPROBE_SOURCES)

static DEFINE_MUTEX(users_mutex);	/* protects the variables down to halted */
static unsigned int users[LOCKCON_NR_SOURCES];
static unsigned long attached;
static unsigned long holding_ftrace;
static unsigned long switched_off;	/* also read without the mutex */
static bool in_use;		/* some source has a user; likewise */
static bool halted;		/* likewise */
static unsigned long by_support[LOCKCON_NR_SUPPORTS] __ro_after_init;

/* The set of sources that have @support on this kernel. */
unsigned long lockcon_sources(enum lockcon_support support)
{
	return by_support[support];
}

/* The types of wait that the sources in @set measure, a bit for each. The rest would read 0. */
u32 lockcon_sources_types(unsigned long set)
{
	u32 types = set & BIT(LOCKCON_SOURCE_CONTENTION) ? ~LOCKCON_GRACE_TYPES : 0;

	if (!(set & BIT(LOCKCON_SOURCE_SPINLOCK)) && !lockcon_contention_has_spinlocks())
		types &= ~BIT(LOCKCON_TYPE_SPINLOCK);
	return set & BIT(LOCKCON_SOURCE_RCU) ? types | lockcon_slowpaths_grace_types() : types;
}

/* A kprobe that comes and goes while ftrace is off leaves a flag behind, and ftrace later warns. */
static int hold_ftrace(enum lockcon_source source)
{
	int err;

	/* Each new user attaches the source again, and the source holds one reference for all. */
	if (holding_ftrace & BIT(source))
		return 0;
	err = lockcon_kprobe_watch_get();
	if (!err)
		holding_ftrace |= BIT(source);
	return err;
}

static void release_ftrace(enum lockcon_source source)
{
	if (__test_and_clear_bit(source, &holding_ftrace))
		lockcon_kprobe_watch_put();
}

static int attach(enum lockcon_source source)
{
	const struct lockcon_source_ops *ops = sources[source];
	int err;

	if (halted)
		return -ENOTRECOVERABLE;
	if (attached & BIT(source))
		return 0;

	if (ops->tracepoints)
		err = lockcon_tracepoints_attach(ops->tracepoints);
	else if (ops->kprobes)
		err = hold_ftrace(source) ?: lockcon_kprobes_attach(ops->kprobes);
	else
		err = ops->attach(source);
	if (err)
		release_ftrace(source);
	else
		attached |= BIT(source);
	if (!err && source == LOCKCON_SOURCE_PCPU_SEM)
		lockcon_takers_trust(true);
	return err == -ENETDOWN && BIT(source) & OPTIONAL_SOURCES ? 0 : err;
}

static void detach(enum lockcon_source source)
{
	const struct lockcon_source_ops *ops = sources[source];

	if (source == LOCKCON_SOURCE_PCPU_SEM)
		lockcon_takers_trust(false);
	if (!(attached & BIT(source)))
		return;
	if (ops->tracepoints)
		lockcon_tracepoints_detach(ops->tracepoints);
	else if (ops->kprobes)
		lockcon_kprobes_detach(ops->kprobes);
	else
		ops->detach(source);
	release_ftrace(source);
	attached &= ~BIT(source);
}

static void find_switched_off(void)
{
	unsigned long wanted = 0;
	unsigned int i;

	for (i = 0; !halted && i < LOCKCON_NR_SOURCES; i++)
		if (users[i])
			wanted |= BIT(i);
	WRITE_ONCE(in_use, wanted);
	WRITE_ONCE(switched_off, wanted & (~attached | lockcon_slowpaths_check_kprobes()));
}

static void recheck_work_fn(struct work_struct *work);
static DECLARE_DELAYED_WORK(recheck_work, recheck_work_fn);

static void recheck_later(void)
{
	queue_delayed_work(system_power_efficient_wq, &recheck_work, round_jiffies_relative(HZ));
}

/* The kernel does not say when ftrace or kprobes are switched, so look once a second. */
static void recheck_work_fn(struct work_struct *work)
{
	lockcon_sources_recheck();
	if (READ_ONCE(in_use))
		recheck_later();
}

static void put_locked(unsigned long set)
{
	unsigned int i = LOCKCON_NR_SOURCES;

	while (i--)
		if (set & BIT(i) && !--users[i])
			detach(i);
}

/* Takes all of the sources in @set, or none. */
int lockcon_sources_get(unsigned long set)
{
	unsigned int i;
	int err = 0;

	if (set & ~by_support[LOCKCON_AVAILABLE])
		return -EOPNOTSUPP;

	mutex_lock(&users_mutex);
	for_each_set_bit(i, &set, LOCKCON_NR_SOURCES) {
		/* Attach these again, in case kprobes were switched off for their first user. */
		attached &= ~(BIT(i) & LOCKCON_PLAIN_KPROBE_SOURCES);
		err = attach(i);
		if (err) {
			put_locked(set & (BIT(i) - 1));
			break;
		}
		users[i]++;
	}
	find_switched_off();
	if (in_use)
		recheck_later();
	mutex_unlock(&users_mutex);
	return err;
}

void lockcon_sources_put(unsigned long set)
{
	mutex_lock(&users_mutex);
	put_locked(set);
	mutex_unlock(&users_mutex);
}

/*
 * Attaches any source that has been waiting for ftrace to come back, and returns the sources
 * that have users but get no events, because ftrace or kprobes are switched off. If the mutex
 * is held, perhaps by a task stuck in a grace period, this returns the previous answer.
 */
unsigned long lockcon_sources_recheck(void)
{
	unsigned int i;

	if (mutex_trylock(&users_mutex)) {
		for (i = 0; i < LOCKCON_NR_SOURCES; i++)
			if (users[i])
				attach(i);
		find_switched_off();
		mutex_unlock(&users_mutex);
	}
	return READ_ONCE(switched_off);
}

/* Detaches every source from under its users, for good. */
static void detach_for_good(void)
{
	unsigned int i = LOCKCON_NR_SOURCES;

	mutex_lock(&users_mutex);
	WRITE_ONCE(halted, true);
	while (i--)
		detach(i);
	mutex_unlock(&users_mutex);
}

bool lockcon_sources_halted(void)
{
	return READ_ONCE(halted);
}

/* Reads every loss counter, including the calls that kprobes have missed. */
void lockcon_sources_read_losses(struct lockcon_losses *sum)
{
	lockcon_losses_read(sum);
	sum->count[LOCKCON_LOSS_HOOK] = lockcon_slowpaths_missed();
}

static void exit_sources(unsigned int nr)
{
	while (nr--) {
		if (sources[nr]->exit)
			sources[nr]->exit(nr);
		else if (sources[nr]->kprobes && by_support[LOCKCON_AVAILABLE] & BIT(nr))
			lockcon_kprobes_unregister(sources[nr]->kprobes);
	}
}

static int __init init_source(enum lockcon_source source)
{
	const struct lockcon_source_ops *ops = sources[source];

	if (ops->tracepoints && lockcon_tracepoints_find(ops->tracepoints))
		return LOCKCON_AVAILABLE;
	if (ops->kprobes) {
		int err = lockcon_kprobes_register(ops->kprobes);

		if (err == -ENOMEM)
			return err;
		return err ? LOCKCON_UNAVAILABLE : LOCKCON_AVAILABLE;
	}
	return ops->init ? ops->init(source) : LOCKCON_UNAVAILABLE;
}

int __init lockcon_sources_init(void)
{
#define NAME(id, name) name,
	static const char * const names[] __initconst = { LOCKCON_SOURCES(NAME) };
	unsigned int i;

	lockcon_halt_init(detach_for_good);
	for (i = 0; i < LOCKCON_NR_SOURCES; i++) {
		int support = init_source(i);

		if (support < 0) {
			pr_err("lockcon: no memory for the source \"%s\"; free some, and load again\n",
			       names[i]);
			exit_sources(i + 1);
			return support;
		}
		by_support[support] |= BIT(i);
	}
	return 0;
}

void lockcon_sources_exit(void)
{
	cancel_delayed_work_sync(&recheck_work);
	lockcon_halt_exit();
	exit_sources(LOCKCON_NR_SOURCES);
}
