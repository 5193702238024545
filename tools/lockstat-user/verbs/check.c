// SPDX-License-Identifier: GPL-2.0
/* Says what works on this kernel, and what to do about the rest. */
#include <err.h>

#include "device/module.h"
#include "device/session.h"
#include "run/trial.h"
#include "util/array.h"
#include "util/file.h"
#include "verbs/show.h"
#include "verbs/verbs.h"

#define KPROBES_SWITCH	"/sys/kernel/debug/kprobes/enabled"
#define FTRACE_SWITCH	"/proc/sys/kernel/ftrace_enabled"
#define PARAMETERS	"/sys/module/lockcon/parameters"
#define NO_PV_SPINLOCKS	"Without paravirtual spinlocks, no tracepoint sees those waits."
#define OR_PATCH	", or with lockcon's patch."
#define USE_KERNEL	"Use a kernel built with "
#define SOURCE(name)	BIT(LOCKCON_SOURCE_##name)

static bool is_off(const char *path)
{
	return *first_line("%s", path).text == '0';
}

/* Returns whether everything works. */
static bool report_on(FILE *out, const struct stats *stats, const struct trial *trial,
		      const struct format *format)
{
	const __u32 silent = SOURCE(SPINLOCK) | SOURCE(RWLOCK) | SOURCE(RWSEM) | SOURCE(PCPU_SEM);
	const char *hooks = stats->patched ? "patch" : "ftrace";
	const bool ftrace_off = is_off(FTRACE_SWITCH), kprobes_off = is_off(KPROBES_SWITCH);
	const char *switch_on = ftrace_off ? "Run 'sysctl kernel.ftrace_enabled=1'." :
					     "Write 1 to " KPROBES_SWITCH ".";
	const bool off = ftrace_off || kprobes_off, probes = stats->patched || !off;
	const char *kprobes = off ? switch_on :
			      USE_KERNEL "CONFIG_KRETPROBES and CONFIG_KPROBES_ON_FTRACE" OR_PATCH;
	const char *ftrace = ftrace_off ? switch_on : USE_KERNEL "CONFIG_DYNAMIC_FTRACE" OR_PATCH;
	const char *inlined = USE_KERNEL "lockcon's patch. This one inlines those functions.";
	const char *slub = "Use the SLUB allocator, and boot without red zones in slub_debug.";
	const char *tracepoints = USE_KERNEL "CONFIG_EVENT_TRACING.";
	const __u32 usable = stats->usable & ~trial->failed_sources;
	/* Without the events, as in a container that forbids them, the parameter may still work. */
	const bool acquires = trial->perf_events ? trial->acquires :
			      usable & SOURCE(ACQUIRES) && (stats->patched || !ftrace_off);
	const bool cgroup_v1 = cgroup_v1_has_controllers();
	const bool spinlocks = !(stats->unmeasured & BIT(LOCKCON_TYPE_SPINLOCK));
	bool all = true;
	const struct feature features[] = {
		{ "waits", "Timing the waits for locks",
		  usable & SOURCE(CONTENTION), tracepoints },
		{ "silent waits", "Timing the spinning that the kernel's lock tracepoints miss",
		  probes && (usable & silent) == silent, kprobes },
		{ "grace periods", "Timing the waits for RCU and SRCU grace periods",
		  probes && usable & SOURCE(RCU), kprobes },
		{ "acquisitions", "Counting the calls to lock functions (lock-acquires in perf)",
		  acquires, ftrace },
		{ "spinlocks' calls", "Including spinlocks and rwlocks in that count",
		  acquires && !stats->inlined, stats->inlined ? inlined : ftrace },
		{ "holders", "Finding who held a lock (explain, -o)",
		  usable & SOURCE(RELEASES), ftrace },
		{ "spinlocks' unlocks", "Finding who held a spinlock or an rwlock",
		  usable & SOURCE(RELEASES) && !stats->lacks.spinning_unlocks,
		  stats->lacks.spinning_unlocks ? inlined : ftrace },
		{ "holders' states", "Telling whether a holder was running, preempted or asleep",
		  usable & SOURCE(SCHED), tracepoints },
		{ "throttled holders", "Telling that a holder had used up its cgroup's CPU quota",
		  !off && usable & SOURCE(THROTTLE),
		  off ? switch_on :
			USE_KERNEL "CONFIG_KPROBES. Such holders now show as preempted." },
		{ "wakers", "Finding who woke a task from an uninterruptible sleep",
		  usable & SOURCE(WAKERS), tracepoints },
		{ "rtnl retries", "Seeing a task wait for rtnl_mutex by retrying rtnl_trylock()",
		  !off && usable & SOURCE(RETRIES),
		  off ? switch_on :
			USE_KERNEL "CONFIG_KPROBES, and on x86 CONFIG_KPROBES_ON_FTRACE." },
		{ "hold times", "Timing how long each lock is held (--hold)",
		  usable & SOURCE(HOLDS), ftrace },
		{ "stuck tasks' stacks", "Showing the stacks of tasks that are stuck (waiting -v)",
		  !stats->lacks.task_stacks,
		  "Use a kernel that exports stack_trace_save_tsk(), as 6.8 and later do." },
		{ "names by symbol", "Naming a static lock after its variable, as in rtnl_mutex",
		  !stats->lacks.data_symbols,
		  USE_KERNEL "CONFIG_KALLSYMS_ALL. Such locks are now named after their callers." },
		{ "names by type", "Naming a lock after its structure, as in inode.i_rwsem",
		  trial->types && !stats->lacks.slab_layout,
		  stats->lacks.slab_layout ? slub :
		  USE_KERNEL "CONFIG_DEBUG_INFO_BTF, and a libbpf that is new enough to read it." },
		{ "objects", "Naming the file, filesystem or socket that a lock guards (-L PATH)",
		  !stats->lacks.slab_layout, slub },
		{ "user stacks", "Showing the functions of the program that waited",
		  trial->sandbox, USE_KERNEL "CONFIG_SECCOMP_FILTER, to confine the unwinder." },
		{ "cgroup filter", "Telling cgroups apart (-G, --lock-cgroup)",
		  trial->cgroups && !cgroup_v1,
		  cgroup_v1 ? "Boot with cgroup_no_v1=all. lockcon sees only cgroup version 2." :
			      "Mount the cgroup2 filesystem." },
		{ "perf events", "Counting and sampling with perf",
		  trial->perf_events, "Mount sysfs, and allow the system call perf_event_open()." },
		{ "always-on counters", "Counting all waits in the background (stats)",
		  stats->enabled, "Write 1 to " PARAMETERS "/enable." },
		{ "always-on spinlocks", "Including the waits for spinlocks in those counters",
		  stats->enabled && spinlocks,
		  !stats->enabled ? "Write 1 to " PARAMETERS "/enable." :
		  !probes || !(usable & SOURCE(SPINLOCK)) ? kprobes :
		  "Write 1 to silent_waits and return_probes in " PARAMETERS ". " NO_PV_SPINLOCKS },
	};

	format->check(out, features, ARRAY_SIZE(features), hooks);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		all &= features[i].works;
	return all;
}

int verb_check(struct options *options)
{
	int status = STATUS_FAILED;
	struct stats stats = {};
	struct trial trial = {};
	struct session session;
	struct output output;

	if (module_ensure() || session_open(&session, LOCKCON_DEVICE))
		return STATUS_FAILED;
	if (stats_read(STATS_FILE, &stats))
		goto out;
	/* A halted module still lists its sources, so the table would say that they work. */
	if (stats.halted) {
		warnx(MODULE_HALTED);
	} else if (!trial_run(&trial, &session, stats.patched || !is_off(FTRACE_SWITCH)) &&
		   !open_report(&output, options)) {
		status = !report_on(output.file, &stats, &trial, options->layout.format);
		if (output_commit(&output))
			status = STATUS_FAILED;
	}
out:
	session_close(&session);
	stats_free(&stats);
	return status;
}
