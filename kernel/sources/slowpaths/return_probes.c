// SPDX-License-Identifier: GPL-2.0
/*
 * Times the calls of a hooked function with a return probe.
 *
 * The probes are registered at load, which is when the kernel says whether it
 * has each function, and enabled only while wanted. A return handler can still
 * run after disable_kretprobe(), hours later perhaps. The handler does nothing if
 * the tracker's generation has changed since the call's entry.
 */
#include "core/tracker.h"
#include "probe/probe.h"
#include "sources/slowpaths/slowpaths.h"

#ifdef CONFIG_KRETPROBES

/* One for each of lockcon_hooks[]. */
static struct return_probe {
	const struct lockcon_hook *hook;	/* NULL unless the probe is registered */
	unsigned long address;			/* of the function */
	unsigned int flags;			/* with which each wait begins */
	struct kretprobe probe;
} probes[LOCKCON_NR_HOOKS];

#define for_each_probe(each) \
	for (each = probes; each < probes + ARRAY_SIZE(probes); each++)

struct call {
	unsigned long lock;
	unsigned int generation;
};

static noinline bool begin(const struct return_probe *own, struct call *call, struct pt_regs *regs)
{
	struct lockcon_frame from = lockcon_caller_at_entry(regs);

	call->generation = READ_ONCE(lockcon_tracker_generation);
	return call->generation &&
	       lockcon_probe_begin(&from, call->lock, own->hook->type, own->flags);
}

/* Returns 0 to be told of the function's return. */
static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *probe = get_kretprobe(instance);
	struct call *call = (struct call *)instance->data;
	const struct return_probe *own;

	if (unlikely(!probe))
		return 1;
	own = container_of(probe, struct return_probe, probe);
	call->lock = lockcon_hook_lock(own->hook, own->address, regs);
	return !call->lock || !begin(own, call, regs);
}

static int on_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	const struct call *call = (struct call *)instance->data;
	struct kretprobe *probe = get_kretprobe(instance);
	struct lockcon_frame from = {
		.ip = get_kretprobe_retaddr(instance),
		.sp = kernel_stack_pointer(regs),
		.bp = frame_pointer(regs),
	};

	if (unlikely(!probe || call->generation != READ_ONCE(lockcon_tracker_generation)))
		return 0;

	lockcon_probe_end(&from, call->lock, LOCKCON_HOOKED);
	return 0;
}

static u64 return_probes_missed(void)
{
	const struct return_probe *each;
	u64 sum = 0;

	for_each_probe(each)
		sum += (unsigned int)READ_ONCE(each->probe.nmissed) +
		       READ_ONCE(each->probe.kp.nmissed);
	return sum;
}

static int register_probe(const struct lockcon_hook *hook)
{
	struct return_probe *own = &probes[hook - lockcon_hooks];
	struct kretprobe *probe = &own->probe;
	int err;

	probe->kp.symbol_name = hook->function;
	probe->kp.flags = KPROBE_FLAG_DISABLED;
	probe->entry_handler = on_entry;
	probe->handler = on_return;
	probe->data_size = sizeof(struct call);
	probe->maxactive = hook->calls ?: LOCKCON_NR_CONTEXTS * num_possible_cpus();
	err = register_kretprobe(probe);
	if (err)
		return err;

	own->hook = hook;
	own->flags = lockcon_hook_flags(hook) | LOCKCON_HOOKED;
	own->address = lockcon_hook_address(&probe->kp);
	return own->address ? 0 : -EOPNOTSUPP;
}

static int return_probes_init(enum lockcon_source source)
{
	return lockcon_hooks_register(source, register_probe);
}

static bool serves(const struct return_probe *own, enum lockcon_source source)
{
	return own->hook && own->hook->source == source;
}

/* All at once, since each call waits for a grace period. */
static void return_probes_exit(enum lockcon_source source)
{
	struct kretprobe *list[ARRAY_SIZE(probes)];
	struct return_probe *each;
	int nr = 0;

	for_each_probe(each)
		if (serves(each, source))
			list[nr++] = &each->probe;
	unregister_kretprobes(list, nr);
}

static void return_probes_detach(enum lockcon_source source)
{
	struct return_probe *each;

	for_each_probe(each)
		if (serves(each, source))
			disable_kretprobe(&each->probe);
}

static int return_probes_attach(enum lockcon_source source)
{
	struct return_probe *each;
	int err;

	for_each_probe(each) {
		err = serves(each, source) ? enable_kretprobe(&each->probe) : 0;
		if (err) {
			return_probes_detach(source);
			return err;
		}
	}
	return 0;
}

const struct lockcon_hook_method lockcon_return_probes = {
	.init	= return_probes_init,
	.exit	= return_probes_exit,
	.attach	= return_probes_attach,
	.detach	= return_probes_detach,
	.missed	= return_probes_missed,
	.uses_kprobes = true,
};

#else

const struct lockcon_hook_method lockcon_return_probes;

#endif
