// SPDX-License-Identifier: GPL-2.0
/* On a patched kernel, the sources of the waits that no tracepoint reports. */
#include "core/tracker.h"
#include "probe/probe.h"
#include "sources/patch/patch.h"
#include "sources/slowpath_rules.h"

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

/*
 * The patch passes what this returns at a wait's start to the call at its end. That is the
 * tracker's generation, which tells whether the tracker still has the wait.
 */
static unsigned long on_contended(const void *lock, unsigned int type, unsigned long began_in)
{
	unsigned int flags = LOCKCON_HOOKED, generation = READ_ONCE(lockcon_tracker_generation);

	if (type & LOCK_HOOK_DONE) {
		if (began_in == generation)
			lockcon_probe_end(&LOCKCON_CALLING_FRAME, (unsigned long)lock, flags);
		return 0;
	}

	if (!generation || !(READ_ONCE(wanted_types) & BIT(type)) ||
	    lockcon_reaches_tracepoint(type))
		return 0;

	flags |= lockcon_slowpath_flags(type);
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
		WRITE_ONCE(wanted_types, wanted_types | LOCKCON_TYPES_OF(source));
	return err;
}

static void waits_detach(enum lockcon_source source)
{
	WRITE_ONCE(wanted_types, wanted_types & ~LOCKCON_TYPES_OF(source));
	lockcon_patch_put(&contended);
}

const struct lockcon_source_ops lockcon_slowpath_source = {
	.init	= waits_init,
	.attach	= waits_attach,
	.detach	= waits_detach,
};

/* This backend has no ftrace hook with which to keep ftrace on. */
int lockcon_kprobe_watch_get(void)
{
	return 0;
}

void lockcon_kprobe_watch_put(void)
{
}
