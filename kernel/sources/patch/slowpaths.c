// SPDX-License-Identifier: GPL-2.0
/* On a patched kernel, the sources of the waits that no tracepoint reports. */
#include <linux/preempt.h>

#include "core/tracker.h"
#include "probe/probe.h"
#include "sources/patch/patch.h"
#include "sources/source.h"

static const u32 types_of[LOCKCON_NR_SOURCES] = {
	[LOCKCON_SOURCE_SPINLOCK]	= BIT(LOCKCON_TYPE_SPINLOCK),
	[LOCKCON_SOURCE_RWLOCK]		= BIT(LOCKCON_TYPE_RWLOCK_R),
	[LOCKCON_SOURCE_RWSEM]		= BIT(LOCKCON_TYPE_RWSEM_W),
	[LOCKCON_SOURCE_PCPU_SEM]	= BIT(LOCKCON_TYPE_PCPU_SEM_W),
	[LOCKCON_SOURCE_RCU]		= LOCKCON_GRACE_TYPES,
};

static u32 wanted_types __read_mostly;

u32 lockcon_slowpaths_grace_types(void)
{
	return LOCKCON_GRACE_TYPES;
}

u64 lockcon_slowpaths_missed(void)
{
	return 0;
}

unsigned long lockcon_slowpaths_intrusive(void)
{
	return 0;
}

unsigned long lockcon_slowpaths_check_kprobes(void)
{
	return 0;
}

unsigned long lockcon_slowpaths_disarmed_since(u64 start)
{
	return 0;
}

/* The epoch goes from a wait's start to its end, and tells whether the tracker still has it. */
static unsigned long on_contended(const void *lock, unsigned int type, unsigned long began_in)
{
	unsigned int flags = LOCKCON_HOOKED, generation = READ_ONCE(lockcon_tracker_generation);

	if (type & LOCK_HOOK_DONE) {
		if (began_in == generation)
			lockcon_probe_end(&LOCKCON_CALLING_FRAME, (unsigned long)lock, flags);
		return 0;
	}

	/* Other readers reach the tracepoint. */
	if (!generation || !(READ_ONCE(wanted_types) & BIT(type)) ||
	    (type == LOCKCON_TYPE_RWLOCK_R && !in_interrupt()))
		return 0;

	if (type == LOCKCON_TYPE_PCPU_SEM_W)
		flags |= LOCKCON_MAYBE_FREE;
	else if (!lockcon_is_grace(type))
		flags |= LOCKCON_SPINNING;
	return lockcon_probe_begin(&LOCKCON_CALLING_FRAME, (unsigned long)lock, type, flags) ?
	       generation : 0;
}

static struct lockcon_patch_hook contended = { LOCK_HOOK_CONTENDED, on_contended };

static int waits_init(enum lockcon_source source)
{
	return lockcon_hides_nothing(source) ? LOCKCON_UNNEEDED : LOCKCON_AVAILABLE;
}

static int waits_attach(enum lockcon_source source)
{
	int err = lockcon_patch_get(&contended);

	if (!err)
		WRITE_ONCE(wanted_types, wanted_types | types_of[source]);
	return err;
}

static void waits_detach(enum lockcon_source source)
{
	WRITE_ONCE(wanted_types, wanted_types & ~types_of[source]);
	lockcon_patch_put(&contended);
}

const struct lockcon_source_ops lockcon_slowpath_source = {
	.init	= waits_init,
	.attach	= waits_attach,
	.detach	= waits_detach,
};
