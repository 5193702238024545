// SPDX-License-Identifier: GPL-2.0
/* Keeps each source attached for as long as it has a user, and no longer. */
#include <linux/bitops.h>
#include <linux/errno.h>
#include <linux/mutex.h>

#include "source.h"

/* A source is attached after those above it, and detached before them. */
static const struct lockcon_source_ops * const sources[] = {
	[LOCKCON_SOURCE_CONTENTION]	= &lockcon_contention_source,
	[LOCKCON_SOURCE_ACQUIRES]	= &lockcon_acquires_source,
	[LOCKCON_SOURCE_SPINLOCK]	= &lockcon_hook_source,
	[LOCKCON_SOURCE_RWLOCK]		= &lockcon_hook_source,
	[LOCKCON_SOURCE_RWSEM]		= &lockcon_hook_source,
	[LOCKCON_SOURCE_PCPU_SEM]	= &lockcon_hook_source,
	[LOCKCON_SOURCE_RCU]		= &lockcon_hook_source,
	[LOCKCON_SOURCE_RELEASES]	= &lockcon_releases_source,
	[LOCKCON_SOURCE_SCHED]		= &lockcon_sched_source,
	[LOCKCON_SOURCE_THROTTLE]	= &lockcon_throttle_source,
	[LOCKCON_SOURCE_HOLDS]		= &lockcon_holds_source,
};

static_assert(ARRAY_SIZE(sources) == LOCKCON_NR_SOURCES);

static DEFINE_MUTEX(users_mutex);
static unsigned int users[LOCKCON_NR_SOURCES];
static bool halted;
static unsigned long by_support[LOCKCON_NR_SUPPORTS] __ro_after_init;

/* The set of sources that have @support on this kernel. */
unsigned long lockcon_sources(enum lockcon_support support)
{
	return by_support[support];
}

static void put_locked(unsigned long set)
{
	unsigned int i = LOCKCON_NR_SOURCES;

	while (i--)
		if (set & BIT(i) && !--users[i] && !halted)
			sources[i]->detach(i);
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
		err = halted ? -ENOTRECOVERABLE : users[i] ? 0 : sources[i]->attach(i);
		if (err) {
			put_locked(set & (BIT(i) - 1));
			break;
		}
		users[i]++;
	}
	mutex_unlock(&users_mutex);
	return err;
}

void lockcon_sources_put(unsigned long set)
{
	mutex_lock(&users_mutex);
	put_locked(set);
	mutex_unlock(&users_mutex);
}

/* Detaches every source from under its users, for good. */
void lockcon_sources_halt(void)
{
	unsigned int i = LOCKCON_NR_SOURCES;

	mutex_lock(&users_mutex);
	WRITE_ONCE(halted, true);
	while (i--)
		if (users[i])
			sources[i]->detach(i);
	mutex_unlock(&users_mutex);
}

bool lockcon_sources_halted(void)
{
	return READ_ONCE(halted);
}

void __init lockcon_sources_init(void)
{
	unsigned int i;

	for (i = 0; i < LOCKCON_NR_SOURCES; i++)
		by_support[sources[i]->init ? sources[i]->init(i) : LOCKCON_UNAVAILABLE] |= BIT(i);
}

void lockcon_sources_exit(void)
{
	unsigned int i;

	for (i = 0; i < LOCKCON_NR_SOURCES; i++)
		if (sources[i]->exit)
			sources[i]->exit(i);
}
