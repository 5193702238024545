// SPDX-License-Identifier: GPL-2.0
/* The stats file, whose format is in Documentation/stats.rst. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "core/backend.h"
#include "core/tracker.h"
#include "interfaces/access.h"
#include "interfaces/stats/collect.h"
#include "interfaces/stats/file.h"
#include "lib/naming/lock_name.h"
#include "lib/naming/slab_object.h"
#include "sinks/stats/long_waits.h"
#include "sources/source.h"

#define STATS_VERSION	1
#define COUNTS		"acquires contended failed wait_total wait_min wait_max wait_spin"
#define THRESHOLDS	"over_1ms over_10ms over_100ms over_1s over_10s"
#define LOCK_TYPES	(~LOCKCON_GRACE_TYPES)

#define NAME(id, name, ...) name,
static const char * const type_names[] = { LOCKCON_TYPES(NAME) };
static const char * const context_names[] = { LOCKCON_CONTEXTS(NAME) };
static const char * const source_names[] = { LOCKCON_SOURCES(NAME) };
static const char * const loss_names[] = { LOCKCON_LOSSES(NAME) };

static struct dentry *debugfs_dir;
static struct proc_dir_entry *proc_dir;

static void show_figure(struct seq_file *m, bool known, u64 value)
{
	if (known)
		seq_put_decimal_ull(m, " ", value);
	else
		seq_puts(m, " -");
}

/* Whether waits of any of @types have been counted at some time since the last reset. */
static bool is_measured(const struct lockcon_stats *stats, u32 types)
{
	return types & lockcon_sources_types(stats->measured);
}

/* Ends a line. @types are those that @counts are about, a bit for each. */
static void show_counts(struct seq_file *m, const struct lockcon_stats *stats, u32 types,
			const struct lockcon_counts *counts)
{
	bool seen = is_measured(stats, types);

	show_figure(m, stats->acquires && types & lockcon_acquires_types(), counts->acquires);
	show_figure(m, seen, counts->contended);
	show_figure(m, seen, counts->failed);
	show_figure(m, seen, counts->wait_total);
	show_figure(m, counts->contended, counts->wait_min);
	show_figure(m, counts->contended, counts->wait_max);
	show_figure(m, seen, counts->wait_spin);
	seq_putc(m, '\n');
}

static void show_header(struct seq_file *m, const struct lockcon_stats *stats)
{
	bool enabled = stats->enabled && !lockcon_sources_halted();
	unsigned long switched_off = lockcon_sources_recheck();
	unsigned int i;

	seq_printf(m, "version %d\ntimestamp %llu\nsince %llu\nenabled %d\n",
		   STATS_VERSION, lockcon_now(), stats->since, enabled);
	seq_printf(m, "halted %d\n", lockcon_sources_halted());
	seq_printf(m, "hooks %s\n", LOCKCON_PATCHED ? "patch" : "ftrace");
	seq_puts(m, "# Times are in nanoseconds. \"-\" is a figure that is not measured.\n");

	seq_puts(m, "# source name state\n");
	for (i = 0; i < LOCKCON_NR_SOURCES; i++)
		seq_printf(m, "source %s %s\n", source_names[i],
			   switched_off & BIT(i) ? "unavailable" :
			   enabled && stats->sources & BIT(i) ? "on" :
			   lockcon_sources(LOCKCON_AVAILABLE) & BIT(i) ? "off" :
			   lockcon_sources(LOCKCON_UNNEEDED) & BIT(i) ? "unneeded" : "unavailable");
}

/* The types that a count of acquisitions lacks, as their lock functions leave nothing to hook. */
static void show_inlined(struct seq_file *m)
{
	u32 counted = lockcon_acquires_types();
	enum lockcon_type type;

	for (type = 0; counted && type < LOCKCON_NR_TYPES; type++)
		if (!lockcon_may_sleep(type) && LOCKCON_KERNEL_LOCK_TYPES & ~counted & BIT(type))
			seq_printf(m, "inlined %s\n", type_names[type]);
}

/* What else this kernel's configuration keeps from lockcon. */
static void show_gaps(struct seq_file *m)
{
	seq_puts(m, "# lacks what\n");
	if (!LOCKCON_PATCHED && (lockcon_unlocks_inline(LOCKCON_TYPE_SPINLOCK) ||
				 lockcon_unlocks_inline(LOCKCON_TYPE_RWLOCK_R)))
		seq_puts(m, "lacks spinning_unlocks\n");
	if (!IS_ENABLED(CONFIG_KALLSYMS_ALL))
		seq_puts(m, "lacks data_symbols\n");
	if (!LOCKCON_HAS_TASK_STACKS)
		seq_puts(m, "lacks task_stacks\n");
	if (!lockcon_contention_has_spinlocks())
		seq_puts(m, "lacks spinlock_tracepoint\n");
	if (!lockcon_slab_layout_is_known())
		seq_puts(m, "lacks slab_layout\n");
}

static void show_total(struct seq_file *m, const struct lockcon_stats *stats, const char *name,
		       u32 types, const struct lockcon_stats_group *group)
{
	struct lockcon_counts sum = LOCKCON_NO_COUNTS;
	unsigned int i;

	for (i = 0; i < LOCKCON_NR_TYPES; i++)
		lockcon_counts_add(&sum, &group->tasks.types[i]);
	seq_printf(m, "total %s", name);
	show_counts(m, stats, types, &sum);
}

static void show_types(struct seq_file *m, const struct lockcon_stats *stats)
{
	unsigned int i;

	seq_puts(m, "# total of " COUNTS "\n");
	show_total(m, stats, "locks", LOCK_TYPES, &stats->lock);
	show_total(m, stats, "grace", LOCKCON_GRACE_TYPES, &stats->grace);

	seq_puts(m, "# type name " COUNTS "\n");
	for (i = 0; i < LOCKCON_NR_TYPES; i++) {
		const struct lockcon_stats_group *group = lockcon_is_grace(i) ? &stats->grace :
									  &stats->lock;

		seq_printf(m, "type %s", type_names[i]);
		show_counts(m, stats, BIT(i), &group->tasks.types[i]);
	}
}

/* Ends a line. */
static void show_over(struct seq_file *m, bool known, const struct lockcon_long_waits *waits)
{
	unsigned int i;

	for (i = 0; i < LOCKCON_NR_THRESHOLDS; i++)
		show_figure(m, known, waits->over[i]);
	seq_putc(m, '\n');
}

/* Each type is read once, so that the types add up to the totals even while waits end. */
static void show_long_waits(struct seq_file *m, const struct lockcon_stats *stats)
{
	struct lockcon_long_waits locks = {}, grace = {}, waits;
	unsigned int i, type;

	seq_puts(m, "# long_type name " THRESHOLDS "\n");
	for (type = 0; type < LOCKCON_NR_TYPES; type++) {
		struct lockcon_long_waits *total = lockcon_is_grace(type) ? &grace : &locks;

		lockcon_long_waits_read(type, &waits);
		for (i = 0; i < LOCKCON_NR_THRESHOLDS; i++)
			total->over[i] += waits.over[i];
		seq_printf(m, "long_type %s", type_names[type]);
		show_over(m, is_measured(stats, BIT(type)), &waits);
	}

	seq_puts(m, "# long_total of " THRESHOLDS "\n");
	seq_puts(m, "long_total locks");
	show_over(m, is_measured(stats, LOCK_TYPES), &locks);
	seq_puts(m, "long_total grace");
	show_over(m, is_measured(stats, LOCKCON_GRACE_TYPES), &grace);
}

static void show_locks(struct seq_file *m, const struct lockcon_stats *stats, const char *tag,
		       u32 types, const struct lockcon_totals *totals)
{
	const struct lockcon_total *total;

	seq_printf(m, "# %s id type name caller " COUNTS "\n", tag);
	list_for_each_entry_reverse(total, &totals->lru, node) {
		if (!total->counts.contended)
			continue;
		seq_printf(m, "%s %llu %s %s %s", tag, total->id, type_names[total->key.type],
			   total->name ?: "-", total->caller ?: "-");
		show_counts(m, stats, BIT(total->key.type), &total->counts);
	}
	seq_printf(m, "%s retired - - -", tag);
	show_counts(m, stats, types, &totals->retired);
	seq_printf(m, "%s overflow - - -", tag);
	show_counts(m, stats, types, &totals->overflow);
}

static void show_names(struct seq_file *m, const struct lockcon_stats *stats, const char *tag,
		       u32 types, const struct lockcon_totals *totals)
{
	const struct lockcon_name_sum *sum;
	unsigned int bucket;

	seq_printf(m, "# %s type name " COUNTS "\n", tag);
	hash_for_each(totals->names, bucket, sum, hash) {
		seq_printf(m, "%s %s %s", tag, type_names[sum->type], sum->name);
		show_counts(m, stats, BIT(sum->type), &sum->counts);
	}
	seq_printf(m, "%s overflow -", tag);
	show_counts(m, stats, types, &totals->unsummed);
}

/* As one field, whatever the task has called itself. */
static void show_comm(struct seq_file *m, const char *comm)
{
	seq_escape_mem(m, comm, strnlen(comm, LOCKCON_COMM_LEN) ?: 1,
		       ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, " \\");
}

static void show_tasks(struct seq_file *m, const struct lockcon_stats *stats, const char *tag,
		       u32 types, const struct lockcon_totals *totals)
{
	const struct lockcon_total *total;
	unsigned int i;

	seq_printf(m, "# %s id pid comm " COUNTS "\n", tag);
	list_for_each_entry_reverse(total, &totals->lru, node) {
		seq_printf(m, "%s %llu %u ", tag, total->id, total->key.pid);
		show_comm(m, total->key.comm);
		show_counts(m, stats, types, &total->counts);
	}
	/* No interrupt waits for a grace period. */
	for (i = LOCKCON_CONTEXT_SOFTIRQ; types & LOCK_TYPES && i < LOCKCON_NR_CONTEXTS; i++) {
		seq_printf(m, "%s %s - -", tag, context_names[i]);
		show_counts(m, stats, types, &totals->contexts[i]);
	}
	seq_printf(m, "%s retired - -", tag);
	show_counts(m, stats, types, &totals->retired);
	seq_printf(m, "%s overflow - -", tag);
	show_counts(m, stats, types, &totals->overflow);
}

static void show_waiting(const struct lockcon_wait *wait, const struct lockcon_wait *live,
			 void *arg)
{
	char *name = lockcon_lock_name(wait->lock, LOCKCON_ROLE_NONE);
	struct seq_file *m = arg;

	seq_printf(m, "waiting %s", type_names[wait->type]);
	show_figure(m, wait->context == LOCKCON_CONTEXT_TASK, wait->pid);
	seq_printf(m, " %s %llu\n", name ?: "-", lockcon_elapsed(wait->start, lockcon_now()));
	kfree(name);
}

static void show_losses(struct seq_file *m, const struct lockcon_stats *stats)
{
	struct lockcon_losses losses;
	unsigned int i;

	lockcon_sources_read_losses(&losses);
	seq_puts(m, "# loss name count\n");
	for (i = 0; i < LOCKCON_NR_LOSSES; i++)
		seq_printf(m, "loss %s %llu\n", loss_names[i],
			   losses.count[i] - stats->losses_before.count[i]);
}

/* The whole file is made at once, so that a slow reader still gets one moment's figures. */
static int stats_show(struct seq_file *m, void *unused)
{
	const struct lockcon_stats *stats = lockcon_stats_lock();

	show_header(m, stats);
	show_inlined(m);
	show_gaps(m);
	show_types(m, stats);
	show_long_waits(m, stats);
	show_locks(m, stats, "lock", LOCK_TYPES, &stats->lock.locks);
	show_tasks(m, stats, "task", LOCK_TYPES, &stats->lock.tasks);
	show_locks(m, stats, "grace", LOCKCON_GRACE_TYPES, &stats->grace.locks);
	show_tasks(m, stats, "grace_task", LOCKCON_GRACE_TYPES, &stats->grace.tasks);
	show_names(m, stats, "lock_name", LOCK_TYPES, &stats->lock.locks);
	show_names(m, stats, "grace_name", LOCKCON_GRACE_TYPES, &stats->grace.locks);
	seq_puts(m, "# waiting type pid name so_far\n");
	if (stats->enabled)
		lockcon_tracker_for_each(show_waiting, m);
	show_losses(m, stats);

	lockcon_stats_unlock();
	return 0;
}

static int stats_open(struct inode *inode, struct file *file)
{
	return lockcon_may_count() ?: single_open_size(file, stats_show, NULL, SZ_128K);
}

static const struct file_operations stats_fops = {
	.owner		= THIS_MODULE,
	.open		= stats_open,
	.read		= seq_read,
	.llseek		= seq_lseek,
	.release	= single_release,
};

static const struct proc_ops stats_proc_ops = {
	.proc_open	= stats_open,
	.proc_read	= seq_read,
	.proc_lseek	= seq_lseek,
	.proc_release	= single_release,
};

int __init lockcon_stats_file_init(void)
{
	proc_dir = proc_mkdir("lockcon", NULL);
	if (!proc_dir || !proc_create("stats", 0400, proc_dir, &stats_proc_ops)) {
		proc_remove(proc_dir);
		return -ENOMEM;
	}

	debugfs_dir = debugfs_create_dir("lockcon", NULL);
	debugfs_create_file("stats", 0400, debugfs_dir, NULL, &stats_fops);
	return 0;
}

void lockcon_stats_file_exit(void)
{
	debugfs_remove(debugfs_dir);
	proc_remove(proc_dir);
}
