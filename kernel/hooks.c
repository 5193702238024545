// SPDX-License-Identifier: GPL-2.0
/*
 * The sources of the waits that no tracepoint reports: return probes around the
 * functions in which they happen.
 *
 * The probes are registered at load, which is when the kernel says whether it
 * has each function, and enabled only while wanted. Disabling one does not stop
 * the calls in flight from reporting their return, hours later perhaps. That is
 * as it should be while the tracker still has their waits, and the epoch tells
 * whether it has.
 */
#include <linux/kprobes.h>

#include "probe.h"
#include "source.h"
#include "symbol.h"
#include "tracker.h"

static u32 hooked_types;

/* The types of grace period whose waits this kernel lets us see, a bit for each. */
u32 lockcon_hooks_grace_types(void)
{
	return hooked_types & LOCKCON_GRACE_TYPES;
}

#ifdef CONFIG_KRETPROBES

/* How many calls can be in flight. Each costs a pointer on every CPU. */
#define EACH_CONTEXT	0
#define FEW		128
#define MANY		1024

struct hook {
	const char *function;
	enum lockcon_source source;
	enum lockcon_type type;
	unsigned int how;
	unsigned int calls;
	unsigned long address;	/* of the function, once the probe is registered */
	struct kretprobe probe;
};

#define HOOK(name, source, type, how, calls) \
	{ #name, LOCKCON_SOURCE_##source, LOCKCON_TYPE_##type, how, calls }

/* No kernel has them all. */
static struct hook hooks[] = {
	/* The first waiter never queues, and nobody does under some hypervisors. */
	HOOK(queued_spin_lock_slowpath,		SPINLOCK, SPINLOCK, LOCKCON_SPINNING, EACH_CONTEXT),
	HOOK(native_queued_spin_lock_slowpath,	SPINLOCK, SPINLOCK, LOCKCON_SPINNING, EACH_CONTEXT),
	HOOK(__pv_queued_spin_lock_slowpath,	SPINLOCK, SPINLOCK, LOCKCON_SPINNING, EACH_CONTEXT),
	/* Nor does a reader in an interrupt. */
	HOOK(queued_read_lock_slowpath,		RWLOCK, RWLOCK_R, LOCKCON_SPINNING, EACH_CONTEXT),
	/* The tracepoint comes only once the writer gives up spinning. */
	HOOK(rwsem_down_write_slowpath,		RWSEM, RWSEM_W, LOCKCON_SPINNING, MANY),
	/* The wait for readers to leave has no function of its own. */
	HOOK(percpu_down_write,			PCPU_SEM, PCPU_SEM_W, LOCKCON_UNSURE, FEW),

	HOOK(synchronize_rcu,			RCU, RCU, 0, MANY),
	HOOK(synchronize_rcu_expedited,		RCU, RCU, 0, MANY),
	HOOK(synchronize_rcu_tasks,		RCU, RCU, 0, FEW),
	HOOK(synchronize_rcu_tasks_rude,	RCU, RCU, 0, FEW),
	HOOK(synchronize_rcu_tasks_trace,	RCU, RCU, 0, FEW),
	HOOK(cond_synchronize_rcu,		RCU, RCU, LOCKCON_UNSURE, FEW),
	HOOK(cond_synchronize_rcu_full,		RCU, RCU, LOCKCON_UNSURE, FEW),
	HOOK(cond_synchronize_rcu_expedited,	RCU, RCU, LOCKCON_UNSURE, FEW),
	HOOK(cond_synchronize_rcu_expedited_full, RCU, RCU, LOCKCON_UNSURE, FEW),
	HOOK(rcu_barrier,			RCU, RCU, 0, FEW),
	HOOK(rcu_barrier_tasks,			RCU, RCU, 0, FEW),
	HOOK(rcu_barrier_tasks_rude,		RCU, RCU, 0, FEW),
	HOOK(rcu_barrier_tasks_trace,		RCU, RCU, 0, FEW),
	HOOK(kvfree_rcu_barrier,		RCU, RCU, 0, FEW),
	HOOK(kvfree_rcu_barrier_on_cache,	RCU, RCU, 0, FEW),
	HOOK(synchronize_srcu,			RCU, SRCU, 0, MANY),
	HOOK(synchronize_srcu_expedited,	RCU, SRCU, 0, FEW),
	HOOK(srcu_barrier,			RCU, SRCU, 0, FEW),
};

#define for_each_hook(hook) \
	for (hook = hooks; hook < hooks + ARRAY_SIZE(hooks); hook++)

struct call {
	unsigned long lock;
	unsigned int epoch;
};

static struct lockcon_frame caller_at_entry(struct pt_regs *regs)
{
#ifdef CONFIG_X86
	return (struct lockcon_frame){
		.ip = *(unsigned long *)regs->sp,
		.sp = regs->sp + sizeof(long),
		.bp = regs->bp,
	};
#elif defined(CONFIG_ARM64)
	return (struct lockcon_frame){ .ip = procedure_link_pointer(regs) };
#else
	return (struct lockcon_frame){};
#endif
}

/* Returns 0 to be told of the function's return. */
static int on_entry(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct kretprobe *probe = get_kretprobe(instance);
	struct lockcon_frame from = caller_at_entry(regs);
	struct call *call = (struct call *)instance->data;
	const struct hook *hook;

	call->epoch = READ_ONCE(lockcon_tracker_epoch);
	if (unlikely(!probe || !call->epoch))
		return 1;

	hook = container_of(probe, struct hook, probe);
	/* Other readers reach the tracepoint, which is cheaper. */
	if (hook->type == LOCKCON_TYPE_RWLOCK_R && !in_interrupt())
		return 1;

	call->lock = hook->type == LOCKCON_TYPE_RCU ? hook->address :
						      regs_get_kernel_argument(regs, 0);
	return !lockcon_probe_begin(&from, call->lock, hook->type, hook->how | LOCKCON_HOOKED);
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

	if (unlikely(!probe || call->epoch != READ_ONCE(lockcon_tracker_epoch)))
		return 0;

	lockcon_probe_end(&from, call->lock, LOCKCON_HOOKED);
	return 0;
}

/* Calls that found no instance free, or came from inside another kprobe's handler. */
u64 lockcon_hooks_missed(void)
{
	const struct hook *hook;
	u64 sum = 0;

	for_each_hook(hook)
		sum += (unsigned int)READ_ONCE(hook->probe.nmissed) +
		       READ_ONCE(hook->probe.kp.nmissed);
	return sum;
}

static int register_hook(struct hook *hook)
{
	struct kretprobe *probe = &hook->probe;
	struct lockcon_ksym sym;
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

	/* x86 handles a breakpoint as an NMI, which would hide the waiter's context. */
	if ((IS_ENABLED(CONFIG_X86) && !kprobe_ftrace(&probe->kp)) ||
	    !lockcon_symbol_find((unsigned long)probe->kp.addr, &sym)) {
		unregister_kretprobe(probe);
		return -EOPNOTSUPP;
	}
	hook->address = (unsigned long)probe->kp.addr - sym.offset;
	return 0;
}

static enum lockcon_support hooks_init(enum lockcon_source source)
{
	struct hook *hook;
	u32 types = 0;

	if (lockcon_hides_nothing(source))
		return LOCKCON_UNNEEDED;

	for_each_hook(hook) {
		int err = hook->source == source ? register_hook(hook) : -ENOENT;

		if (!err)
			types |= BIT(hook->type);
		/* Half a source would miss waits without saying so. */
		else if (err != -ENOENT)
			return LOCKCON_UNAVAILABLE;
	}
	hooked_types |= types;
	return types ? LOCKCON_AVAILABLE : LOCKCON_UNAVAILABLE;
}

/* All at once, since each call waits for a grace period. */
static void hooks_exit(enum lockcon_source source)
{
	struct kretprobe *probes[ARRAY_SIZE(hooks)];
	struct hook *hook;
	int nr = 0;

	for_each_hook(hook)
		if (hook->source == source && hook->address)
			probes[nr++] = &hook->probe;
	unregister_kretprobes(probes, nr);
}

static void hooks_detach(enum lockcon_source source)
{
	struct hook *hook;

	for_each_hook(hook)
		if (hook->source == source && hook->address)
			disable_kretprobe(&hook->probe);
}

static int hooks_attach(enum lockcon_source source)
{
	struct hook *hook;
	int err;

	for_each_hook(hook) {
		err = hook->source == source && hook->address ? enable_kretprobe(&hook->probe) : 0;
		if (err) {
			hooks_detach(source);
			return err;
		}
	}
	return 0;
}

const struct lockcon_source_ops lockcon_hook_source = {
	.init	= hooks_init,
	.exit	= hooks_exit,
	.attach	= hooks_attach,
	.detach	= hooks_detach,
};

#else

u64 lockcon_hooks_missed(void)
{
	return 0;
}

const struct lockcon_source_ops lockcon_hook_source;

#endif
