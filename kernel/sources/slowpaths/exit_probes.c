// SPDX-License-Identifier: GPL-2.0
/*
 * Times the calls of a hooked function on x86, and leaves its return address alone:
 * one kprobe is at the function's entry, and one at each of its exits.
 *
 * An exit's kprobe is a breakpoint. That costs too much for spinlocks and rwsems,
 * and little beside a grace period.
 *
 * One hooked function may call another. Only the outermost call is a wait, so the wait
 * notes which hook opened it, and each exit knows the hooks whose calls it can end.
 */
#include <linux/slab.h>

#include "core/tracker.h"
#include "probe/probe.h"
#include "sources/slowpaths/find_exits.h"
#include "sources/slowpaths/slowpaths.h"

#if defined(CONFIG_X86) && defined(CONFIG_KPROBES_ON_FTRACE)

#define MAX_EXITS	256

/* One for each of lockcon_hooks[]. */
static struct entry_probe {
	const struct lockcon_hook *hook;	/* NULL unless the probe is registered */
	unsigned long address;			/* of the function */
	struct kprobe probe;
} entries[LOCKCON_NR_HOOKS];

struct exit_probe {
	enum lockcon_source source;
	u32 hooks;				/* a bit for each of lockcon_hooks[] */
	unsigned long target;			/* as in struct lockcon_exit */
	struct kprobe probe;
};

/* These are all set up at load, and do not change afterwards. */
static struct exit_probe *exits[MAX_EXITS];

static_assert(LOCKCON_NR_HOOKS <= 32);

/* Kprobes' handlers run with preemption off. */
static int on_entry(struct kprobe *probe, struct pt_regs *regs)
{
	const struct entry_probe *own = container_of(probe, struct entry_probe, probe);
	unsigned long lock = lockcon_hook_lock(own->hook, own->address, regs);
	struct lockcon_frame from = lockcon_caller_at_entry(regs);

	if (lock && READ_ONCE(lockcon_tracker_generation))
		lockcon_probe_call(&from, lock, own->hook->type, lockcon_hook_flags(own->hook),
				   own - entries);
	return 0;
}

/* The instruction has just been emulated, so @regs say whether a jump was taken. */
static void on_exit(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
	const struct exit_probe *own = container_of(probe, struct exit_probe, probe);
	struct lockcon_frame from = { .ip = regs->ip, .sp = regs->sp, .bp = regs->bp };

	if (own->target) {
		if (regs->ip != own->target)
			return;
		from = lockcon_caller_at_entry(regs);
	}
	if (READ_ONCE(lockcon_tracker_generation))
		lockcon_probe_exit(&from, own->hooks);
}

/* A call whose exit is missed has had its entry missed too. */
static u64 exit_probes_missed(void)
{
	unsigned int i;
	u64 sum = 0;

	for (i = 0; i < ARRAY_SIZE(entries); i++)
		sum += READ_ONCE(entries[i].probe.nmissed);
	return sum;
}

static int add_exit(const struct lockcon_exit *exit, void *arg)
{
	const struct entry_probe *entry = arg;
	struct exit_probe **at, *own;
	int err;

	for (at = exits; at < exits + MAX_EXITS && *at; at++) {
		if ((unsigned long)(*at)->probe.addr == exit->address &&
		    (*at)->source == entry->hook->source) {
			(*at)->hooks |= BIT(entry - entries);
			return 0;
		}
	}
	if (at == exits + MAX_EXITS)
		return -E2BIG;

	own = kzalloc(sizeof(*own), GFP_KERNEL);
	if (!own)
		return -ENOMEM;
	own->source = entry->hook->source;
	own->hooks = BIT(entry - entries);
	own->target = exit->target;
	own->probe.addr = (kprobe_opcode_t *)exit->address;
	own->probe.post_handler = on_exit;
	own->probe.flags = KPROBE_FLAG_DISABLED;
	err = register_kprobe(&own->probe);
	if (!err) {
		*at = own;
		return 0;
	}

	kfree(own);
	/* EILSEQ: the bytes are in the middle of an instruction. */
	if (err == -EILSEQ)
		return 0;
	/*
	 * EINVAL comes before that check, for the bytes of a static branch or a static call.
	 * Those are no return. The patch's static calls are exits, but only of its own hooks.
	 */
	return err == -EINVAL && (!exit->target || IS_ENABLED(CONFIG_LOCK_HOOKS)) ? 0 : err;
}

static int register_probes(const struct lockcon_hook *hook)
{
	struct entry_probe *entry = &entries[hook - lockcon_hooks];
	unsigned int i;
	int err;

	entry->probe.symbol_name = hook->function;
	entry->probe.pre_handler = on_entry;
	entry->probe.flags = KPROBE_FLAG_DISABLED;
	err = register_kprobe(&entry->probe);
	if (err)
		return err;

	entry->hook = hook;
	entry->address = lockcon_hook_address(&entry->probe);
	err = entry->address ? lockcon_find_exits(entry->address, add_exit, entry) : -EOPNOTSUPP;
	for (i = 0; !err && i < MAX_EXITS && exits[i]; i++)
		if (exits[i]->hooks & BIT(entry - entries))
			return 0;
	if (err == -ENOMEM)
		return err;
	pr_info("lockcon: cannot probe the exits of %s (error %d); see the parameter return_probes\n",
		hook->function, err);
	return -EOPNOTSUPP;
}

static int exit_probes_init(enum lockcon_source source)
{
	if (source == LOCKCON_SOURCE_SPINLOCK || source == LOCKCON_SOURCE_RWSEM)
		return 0;
	return lockcon_hooks_register(source, register_probes);
}

/* The exits' probes and then the entries', which is the order in which to enable them. */
static struct kprobe *probes[MAX_EXITS + LOCKCON_NR_HOOKS];

/* Fills probes[] with those of @source. Sources attach and detach one at a time. */
static unsigned int list_probes(enum lockcon_source source, unsigned int *nr_exits)
{
	unsigned int nr = 0, i;

	for (i = 0; i < MAX_EXITS; i++)
		if (exits[i] && exits[i]->source == source)
			probes[nr++] = &exits[i]->probe;
	*nr_exits = nr;
	for (i = 0; i < LOCKCON_NR_HOOKS; i++)
		if (entries[i].hook && entries[i].hook->source == source)
			probes[nr++] = &entries[i].probe;
	return nr;
}

static void exit_probes_exit(enum lockcon_source source)
{
	unsigned int nr_exits, nr = list_probes(source, &nr_exits), i;

	/* All at once, since each call waits for a grace period. */
	unregister_kprobes(probes, nr);
	for (i = 0; i < MAX_EXITS; i++) {
		if (exits[i] && exits[i]->source == source) {
			kfree(exits[i]);
			exits[i] = NULL;
		}
	}
}

/*
 * The sources of waits that sleep are detached only along with the tracker, which then
 * forgets those waits. A wait that spins has preemption off, and is waited for here.
 */
static void exit_probes_detach(enum lockcon_source source)
{
	unsigned int nr_exits, nr = list_probes(source, &nr_exits);

	while (nr > nr_exits)
		disable_kprobe(probes[--nr]);
	if (BIT(source) & LOCKCON_SILENT_SOURCES)
		synchronize_rcu();
	while (nr)
		disable_kprobe(probes[--nr]);
}

static int exit_probes_attach(enum lockcon_source source)
{
	unsigned int nr_exits, nr = list_probes(source, &nr_exits), i;
	int err = 0;

	for (i = 0; !err && i < nr; i++)
		err = enable_kprobe(probes[i]);
	if (err)
		exit_probes_detach(source);
	return err;
}

const struct lockcon_hook_method lockcon_exit_probes = {
	.init	= exit_probes_init,
	.exit	= exit_probes_exit,
	.attach	= exit_probes_attach,
	.detach	= exit_probes_detach,
	.missed	= exit_probes_missed,
	.uses_kprobes = true,
};

#else

const struct lockcon_hook_method lockcon_exit_probes;

#endif
