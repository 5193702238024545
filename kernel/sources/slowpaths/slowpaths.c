// SPDX-License-Identifier: GPL-2.0
/*
 * The sources of the waits that no tracepoint reports: hooks on the functions in
 * which they happen.
 *
 * A return probe is the plain way to time a call, but it replaces the call's return
 * address. x86's console does not undo that, so its hung-task reports and oopses
 * would lose the caller. Each source therefore takes the first method that this
 * kernel offers, and return probes come last.
 */
#include "core/tracker.h"
#include "lib/naming/symbol.h"
#include "sources/slowpaths/kprobe_watch.h"
#include "sources/slowpaths/slowpaths.h"

/* How many calls can be in flight. Each costs a pointer on every CPU. */
#define EACH_CONTEXT	0
#define FEW		128
#define MANY		1024

#define HOOK(name, type, flags, calls) \
	{ #name, LOCKCON_SOURCE_OF(LOCKCON_TYPE_##type), LOCKCON_TYPE_##type, flags, calls }

/* No kernel has them all. */
const struct lockcon_hook lockcon_hooks[] = {
	/*
	 * The first waiter never queues, and nobody does under some hypervisors. The paravirtual
	 * slow path needs no hook, since all of its waiters come to the tracepoint.
	 */
	HOOK(queued_spin_lock_slowpath,		SPINLOCK, 0, EACH_CONTEXT),
	HOOK(native_queued_spin_lock_slowpath,	SPINLOCK, 0, EACH_CONTEXT),
	/* Nor does a reader in an interrupt. */
	HOOK(queued_read_lock_slowpath,		RWLOCK_R, 0, EACH_CONTEXT),
	/* The tracepoint comes only once the writer gives up spinning. */
	HOOK(rwsem_down_write_slowpath,		RWSEM_W, 0, MANY),
	/* The wait for readers to leave has no function of its own. */
	HOOK(percpu_down_write,			PCPU_SEM_W, 0, FEW),

	HOOK(synchronize_rcu,			RCU, 0, MANY),
	HOOK(synchronize_rcu_expedited,		RCU, 0, MANY),
	HOOK(synchronize_rcu_tasks,		RCU, 0, FEW),
	HOOK(synchronize_rcu_tasks_rude,	RCU, 0, FEW),
	HOOK(synchronize_rcu_tasks_trace,	RCU, 0, FEW),
	HOOK(cond_synchronize_rcu,		RCU, LOCKCON_MAYBE_FREE, FEW),
	HOOK(cond_synchronize_rcu_full,		RCU, LOCKCON_MAYBE_FREE, FEW),
	HOOK(cond_synchronize_rcu_expedited,	RCU, LOCKCON_MAYBE_FREE, FEW),
	HOOK(cond_synchronize_rcu_expedited_full, RCU, LOCKCON_MAYBE_FREE, FEW),
	HOOK(rcu_barrier,			RCU, 0, FEW),
	HOOK(rcu_barrier_tasks,			RCU, 0, FEW),
	HOOK(rcu_barrier_tasks_rude,		RCU, 0, FEW),
	HOOK(rcu_barrier_tasks_trace,		RCU, 0, FEW),
	HOOK(kvfree_rcu_barrier,		RCU, 0, FEW),
	HOOK(kvfree_rcu_barrier_on_cache,	RCU, 0, FEW),
	HOOK(synchronize_srcu,			SRCU, 0, MANY),
	HOOK(synchronize_srcu_expedited,	SRCU, 0, FEW),
	HOOK(srcu_barrier,			SRCU, 0, FEW),
};

static const struct lockcon_hook_method * const methods[] = {
	&lockcon_rwsem_spin, &lockcon_exit_probes, &lockcon_return_probes,
};

/* By source; NULL where no method serves. */
static const struct lockcon_hook_method *chosen[LOCKCON_NR_SOURCES] __ro_after_init;
static u32 hooked_types __ro_after_init;

/* Sets of the sources that are attached here by kprobes. The mutex of the sources protects them. */
static unsigned long probed;
static unsigned long maybe_disabled;

/* The types of grace period whose waits this kernel lets us see, a bit for each. */
u32 lockcon_slowpaths_grace_types(void)
{
	return hooked_types & LOCKCON_GRACE_TYPES;
}

/* Calls that found no instance free, or came from inside another kprobe's handler. */
u64 lockcon_slowpaths_missed(void)
{
	unsigned int i;
	u64 sum = 0;

	for (i = 0; i < ARRAY_SIZE(methods); i++)
		if (methods[i]->missed)
			sum += methods[i]->missed();
	return sum;
}

static bool spoils_stacks(enum lockcon_source source)
{
	/* arm64's unwinder always undoes a return probe. */
	if (chosen[source] != &lockcon_return_probes || !IS_ENABLED(CONFIG_X86))
		return false;
	/*
	 * With either option, _raw_spin_lock() calls its slow path and does not jump to
	 * it. So the frame that is lost is only that lock function's own.
	 */
	return source != LOCKCON_SOURCE_SPINLOCK || !LOCKCON_MAY_UNWIND_RUNNABLE ||
	       !(IS_ENABLED(CONFIG_PARAVIRT_SPINLOCKS) || IS_ENABLED(CONFIG_DEBUG_SPINLOCK));
}

static bool uses_kprobes(enum lockcon_source source)
{
	if (BIT(source) & LOCKCON_PLAIN_KPROBE_SOURCES)
		return lockcon_sources(LOCKCON_AVAILABLE) & BIT(source);
	return chosen[source] && chosen[source]->uses_kprobes;
}

static unsigned long sources_that(bool (*test)(enum lockcon_source source))
{
	unsigned long set = 0;
	unsigned int i;

	for (i = 0; i < LOCKCON_NR_SOURCES; i++)
		if (test(i))
			set |= BIT(i);
	return set;
}

/* The sources that make the kernel's own stack dumps less true while they are attached. */
unsigned long lockcon_slowpaths_intrusive(void)
{
	return sources_that(spoils_stacks);
}

/* A kprobe that is enabled while all are switched off stays disabled when they come back. */
static void enable_again(void)
{
	unsigned int i;

	for_each_set_bit(i, &maybe_disabled, LOCKCON_NR_SOURCES)
		if (!chosen[i]->attach(i))
			__clear_bit(i, &maybe_disabled);
}

/*
 * Returns the sources that get no events, although attached, because kprobes are switched off.
 * Until every kprobe is back, a call may return unseen, so those begun by now are doubted.
 */
unsigned long lockcon_slowpaths_check_kprobes(void)
{
	enum lockcon_kprobes_state state = lockcon_kprobes_check();

	maybe_disabled = state == LOCKCON_KPROBES_ON ? maybe_disabled & probed : probed;
	if (state == LOCKCON_KPROBES_ON && !maybe_disabled)
		return 0;
	if (state != LOCKCON_KPROBES_OFF)
		enable_again();
	WRITE_ONCE(lockcon_calls_doubted_at, lockcon_now());
	return state == LOCKCON_KPROBES_OFF ? sources_that(uses_kprobes) : maybe_disabled;
}

/* Those sources, if kprobes have been found switched off at any time since @start. */
unsigned long lockcon_slowpaths_disarmed_since(u64 start)
{
	return READ_ONCE(lockcon_calls_doubted_at) >= start ? sources_that(uses_kprobes) : 0;
}

#ifdef CONFIG_KPROBES

/*
 * Does a method's @init by calling @fn for each hook of @source. @fn returns -ENOENT if
 * this kernel has no such function, which is no failure.
 */
int lockcon_hooks_register(enum lockcon_source source, int (*fn)(const struct lockcon_hook *hook))
{
	const struct lockcon_hook *hook;
	int types = 0;

	for (hook = lockcon_hooks; hook < lockcon_hooks + LOCKCON_NR_HOOKS; hook++) {
		int err = hook->source == source ? fn(hook) : -ENOENT;

		if (!err)
			types |= BIT(hook->type);
		/* A source with only some of its hooks would miss waits without saying so. */
		else if (err != -ENOENT)
			return err == -ENOMEM ? err : 0;
	}
	return types;
}

/* The function that the registered kprobe @entry is at the start of; 0 if that will not do. */
unsigned long lockcon_hook_address(struct kprobe *entry)
{
	struct lockcon_ksym sym;

	if (!lockcon_kprobe_keeps_context(entry) ||
	    !lockcon_symbol_find((unsigned long)entry->addr, &sym))
		return 0;
	return (unsigned long)entry->addr - sym.offset;
}

#endif

static int slowpaths_init(enum lockcon_source source)
{
	unsigned int i;

	if (lockcon_hides_nothing(source))
		return LOCKCON_UNNEEDED;

	for (i = 0; i < ARRAY_SIZE(methods); i++) {
		int types;

		if (!methods[i]->init)
			continue;
		types = methods[i]->init(source);
		if (types > 0) {
			chosen[source] = methods[i];
			hooked_types |= types;
			return LOCKCON_AVAILABLE;
		}
		methods[i]->exit(source);
		if (types < 0)
			return types;
	}
	return LOCKCON_UNAVAILABLE;
}

static void slowpaths_exit(enum lockcon_source source)
{
	if (chosen[source])
		chosen[source]->exit(source);
	lockcon_kprobe_watch_exit();
}

static int slowpaths_attach(enum lockcon_source source)
{
	int err = uses_kprobes(source) ? lockcon_kprobe_watch_get() : 0;

	if (err)
		return err;
	/* If kprobes are off now, the next check must know that, even if they are back by then. */
	lockcon_slowpaths_check_kprobes();
	err = chosen[source]->attach(source);
	if (err && uses_kprobes(source))
		lockcon_kprobe_watch_put();
	else if (uses_kprobes(source))
		probed |= BIT(source);
	return err;
}

static void slowpaths_detach(enum lockcon_source source)
{
	chosen[source]->detach(source);
	probed &= ~BIT(source);
	if (uses_kprobes(source))
		lockcon_kprobe_watch_put();
}

const struct lockcon_source_ops lockcon_slowpath_source = {
	.init	= slowpaths_init,
	.exit	= slowpaths_exit,
	.attach	= slowpaths_attach,
	.detach	= slowpaths_detach,
};
