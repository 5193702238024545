// SPDX-License-Identifier: GPL-2.0
/* /dev/lockcon: a recording for each open file. The uapi header has the protocol. */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "depot.h"
#include "dev.h"
#include "journal.h"
#include "lookup.h"
#include "loss.h"
#include "place.h"
#include "recording.h"
#include "source.h"
#include "tracker.h"
#include "waiters.h"

#define MAX_RUNS	16	/* each one adds to the cost of every wait */
#define BASE_ROWS	32768
#define ROWS_PER_CPU	1024
#define ALL_KEYS	(LOCKCON_KEY_LOCK | LOCKCON_KEY_TASK | LOCKCON_KEY_CALLER | \
			 LOCKCON_KEY_STACK | LOCKCON_KEY_CGROUP | LOCKCON_KEY_LENGTH)
#define ALL_FLAGS	(LOCKCON_RECORD_HOLDERS | LOCKCON_RECORD_HOLDS)

struct in_flight {
	struct list_head node;
	struct lockcon_row row;
};

struct run {
	struct mutex mutex;	/* for all of the below */
	enum { RUN_NEW, RUN_STARTED, RUN_STOPPED } state;
	struct lockcon_recording rec;
	unsigned long sources;	/* those that it wants, available or not */
	bool has_depot;
	struct lockcon_losses losses_at_start, losses_at_stop;
	struct list_head in_flight;
	int in_flight_error;
	bool at_holds;		/* the pass has reached that table */
	bool pass_ended;	/* but read() has yet to say so */
};

static atomic_t nr_runs;

static unsigned long attached(const struct run *run)
{
	return run->sources & lockcon_sources(LOCKCON_AVAILABLE);
}

static bool is_valid(const struct lockcon_config *config)
{
	u32 keys = config->keys | config->holder_keys;

	if (config->holder_keys && !(config->flags & LOCKCON_RECORD_HOLDERS))
		return false;
	return !(keys & ~ALL_KEYS) && !(config->flags & ~ALL_FLAGS) && !config->pad &&
	       config->rows <= LOCKCON_MAX_ROWS && !(config->types >> LOCKCON_NR_TYPES) &&
	       config->max_stack <= LOCKCON_MAX_STACK &&
	       !config->max_stack == !(keys & LOCKCON_KEY_STACK) &&
	       !memchr_inv(config->reserved, 0, sizeof(config->reserved));
}

static int need_depot(struct run *run)
{
	int err = run->has_depot ? 0 : lockcon_depot_get();

	run->has_depot = !err;
	return err;
}

static struct lockcon_table *new_table(const struct lockcon_config *config)
{
	return lockcon_table_new(config->rows ?: BASE_ROWS + ROWS_PER_CPU * num_online_cpus(),
				 config->keys & LOCKCON_KEY_LOCK ? lockcon_place_of : NULL);
}

static int fill_recording(struct run *run, const struct lockcon_config *config)
{
	struct lockcon_recording *rec = &run->rec;

	if ((config->keys & LOCKCON_KEY_LOCK || config->max_stack) && need_depot(run))
		return -ENOMEM;

	run->sources = LOCKCON_WAIT_SOURCES;
	rec->types = config->types ?: U32_MAX;
	rec->max_stack = config->keys & LOCKCON_KEY_STACK ? config->max_stack : 0;
	if (task_active_pid_ns(current) != &init_pid_ns)
		rec->pid_ns = get_pid_ns(task_active_pid_ns(current));
	rec->nr_views = 1;
	rec->views[0].keys = config->keys;
	rec->views[0].table = new_table(config);

	if (config->flags & LOCKCON_RECORD_HOLDERS) {
		run->sources |= LOCKCON_HOLDER_SOURCES;
		rec->journal = lockcon_journal_new(config->holder_keys, config->max_stack);
		if (!rec->journal)
			return -ENOMEM;
	}
	if (config->flags & LOCKCON_RECORD_HOLDS) {
		run->sources |= LOCKCON_HOLD_SOURCES;
		rec->holds = new_table(config);
		if (!rec->holds || lockcon_shortcuts_init(&rec->shortcuts, config->keys))
			return -ENOMEM;
		lockcon_table_watch(rec->holds, &rec->shortcuts.epoch);
	}
	return rec->views[0].table ? 0 : -ENOMEM;
}

static void free_recording(struct run *run)
{
	struct lockcon_recording *rec = &run->rec;

	lockcon_journal_free(rec->journal);
	free_percpu(rec->shortcuts.known);
	lockcon_table_free(rec->holds);
	lockcon_table_free(rec->views[0].table);
	lockcon_scope_free(&rec->scope);
	if (rec->pid_ns)
		put_pid_ns(rec->pid_ns);
	*rec = (struct lockcon_recording){};
	atomic_dec(&nr_runs);
}

static int run_start(struct run *run, const struct lockcon_config __user *arg)
{
	struct lockcon_recording *rec = &run->rec;
	struct lockcon_config config;
	int err;

	if (copy_from_user(&config, arg, sizeof(config)))
		return -EFAULT;
	if (!is_valid(&config))
		return -EINVAL;
	if (run->state != RUN_NEW)
		return -EALREADY;
	if (!atomic_add_unless(&nr_runs, 1, MAX_RUNS))
		return -EBUSY;

	err = lockcon_scope_init(&rec->scope, &config) ?: fill_recording(run, &config) ?:
	      lockcon_sources_get(attached(run));
	if (err) {
		free_recording(run);
		return err;
	}

	lockcon_losses_read(&run->losses_at_start);
	lockcon_recording_start(rec);
	if (rec->journal)
		lockcon_journal_start(rec->journal, rec->start);
	run->state = RUN_STARTED;
	return 0;
}

static void keep_in_flight(const struct lockcon_wait *wait, const struct lockcon_wait *frame,
			   void *arg)
{
	struct run *run = arg;
	struct in_flight *item;
	struct lockcon_row row;

	if (!lockcon_recording_in_flight(&run->rec, wait, &row))
		return;

	item = kmalloc(sizeof(*item), GFP_KERNEL);
	if (!item) {
		run->in_flight_error = -ENOMEM;
		return;
	}
	item->row = row;
	list_add_tail(&item->node, &run->in_flight);
}

static int run_stop(struct run *run)
{
	if (run->state != RUN_STARTED)
		return run->state == RUN_NEW ? -EINVAL : 0;

	lockcon_recording_stop(&run->rec);
	lockcon_tracker_for_each(keep_in_flight, run);
	lockcon_losses_read(&run->losses_at_stop);
	synchronize_rcu();
	if (run->rec.journal)
		lockcon_journal_stop(run->rec.journal);
	lockcon_sources_put(attached(run));
	run->state = RUN_STOPPED;
	return run->in_flight_error;
}

static int run_status(struct run *run, struct lockcon_status __user *arg)
{
	struct lockcon_status status = {
		.sources = attached(run),
		.unavailable = run->sources & lockcon_sources(LOCKCON_UNAVAILABLE),
	};
	struct lockcon_losses losses = run->losses_at_stop;
	unsigned int i;

	static_assert(ARRAY_SIZE(status.losses) >= LOCKCON_NR_LOSSES);

	if (run->state == RUN_NEW)
		return -EINVAL;
	if (run->state == RUN_STARTED)
		lockcon_losses_read(&losses);

	status.duration = lockcon_elapsed(run->rec.start, min(run->rec.stop, lockcon_now()));
	for (i = 0; i < LOCKCON_NR_LOSSES; i++)
		status.losses[i] = losses.count[i] - run->losses_at_start.count[i];
	return copy_to_user(arg, &status, sizeof(status)) ? -EFAULT : 0;
}

static long run_journal(struct run *run, const struct lockcon_array __user *arg)
{
	struct lockcon_array array;

	if (copy_from_user(&array, arg, sizeof(array)))
		return -EFAULT;
	if (!run->rec.journal || !array.nr)
		return -EINVAL;
	return lockcon_journal_read(run->rec.journal, u64_to_user_ptr(array.address),
				    min_t(u64, array.nr, INT_MAX));
}

static long list_waiters(struct run *run, const struct lockcon_array __user *arg)
{
	struct lockcon_array array;

	if (copy_from_user(&array, arg, sizeof(array)))
		return -EFAULT;
	if (!array.nr || array.nr > LOCKCON_MAX_WAITERS)
		return -EINVAL;
	return need_depot(run) ?: lockcon_waiters_list(u64_to_user_ptr(array.address), array.nr);
}

static long dev_ioctl(struct file *file, unsigned int cmd, unsigned long value)
{
	void __user *arg = (void __user *)value;
	struct run *run = file->private_data;
	long err;

	if (mutex_lock_killable(&run->mutex))
		return -EINTR;

	switch (cmd) {
	case LOCKCON_IOC_VERSION:
		err = put_user(LOCKCON_ABI_VERSION, (u32 __user *)arg);
		break;
	case LOCKCON_IOC_START:
		err = run_start(run, arg);
		break;
	case LOCKCON_IOC_STOP:
		err = run_stop(run);
		break;
	case LOCKCON_IOC_STATUS:
		err = run_status(run, arg);
		break;
	case LOCKCON_IOC_SYMBOL:
		err = lockcon_lookup_symbol(arg);
		break;
	case LOCKCON_IOC_STACK:
		err = run->has_depot ? lockcon_lookup_stack(arg) : -ENOENT;
		break;
	case LOCKCON_IOC_PLACE:
		err = run->has_depot ? lockcon_lookup_place(arg) : -ENOENT;
		break;
	case LOCKCON_IOC_CGROUP:
		err = lockcon_lookup_cgroup(arg);
		break;
	case LOCKCON_IOC_JOURNAL:
		err = run_journal(run, arg);
		break;
	case LOCKCON_IOC_WAITERS:
		err = list_waiters(run, arg);
		break;
	default:
		err = -ENOTTY;
	}
	mutex_unlock(&run->mutex);
	return err;
}

static bool next_row(struct run *run, struct lockcon_row *row)
{
	struct in_flight *item = list_first_entry_or_null(&run->in_flight, struct in_flight, node);

	if (item) {
		*row = item->row;
		list_del(&item->node);
		kfree(item);
		return true;
	}
	if (!run->at_holds && lockcon_table_next(run->rec.views[0].table, row))
		return true;

	run->at_holds = run->rec.holds && lockcon_table_next(run->rec.holds, row);
	row->flags |= LOCKCON_ROW_HOLDS;
	return run->at_holds;
}

static ssize_t read_rows(struct run *run, char __user *buf, size_t size)
{
	struct lockcon_row row = {};
	size_t done = 0;

	if (run->state == RUN_NEW || size < sizeof(row))
		return -EINVAL;

	while (!run->pass_ended && size - done >= sizeof(row)) {
		/* A row can be taken only once, so first see that it has somewhere to go. */
		if (clear_user(buf + done, sizeof(row)))
			return done ?: -EFAULT;

		run->pass_ended = !next_row(run, &row);
		if (run->pass_ended)
			break;
		if (copy_to_user(buf + done, &row, sizeof(row)))
			return -EFAULT;
		done += sizeof(row);
		cond_resched();
	}
	if (!done)
		run->pass_ended = false;
	return done;
}

static ssize_t dev_read(struct file *file, char __user *buf, size_t size, loff_t *pos)
{
	struct run *run = file->private_data;
	ssize_t ret;

	if (mutex_lock_killable(&run->mutex))
		return -EINTR;
	ret = read_rows(run, buf, size);
	mutex_unlock(&run->mutex);
	return ret;
}

static int dev_open(struct inode *inode, struct file *file)
{
	struct run *run;

	if (!perfmon_capable())
		return -EPERM;

	run = kzalloc(sizeof(*run), GFP_KERNEL);
	if (!run)
		return -ENOMEM;
	mutex_init(&run->mutex);
	INIT_LIST_HEAD(&run->in_flight);
	file->private_data = run;
	return stream_open(inode, file);
}

static int dev_release(struct inode *inode, struct file *file)
{
	struct run *run = file->private_data;
	struct in_flight *item, *next;

	if (run->state != RUN_NEW) {
		run_stop(run);
		free_recording(run);
	}
	if (run->has_depot)
		lockcon_depot_put();
	list_for_each_entry_safe(item, next, &run->in_flight, node)
		kfree(item);
	mutex_destroy(&run->mutex);
	kfree(run);
	return 0;
}

static const struct file_operations dev_fops = {
	.owner		= THIS_MODULE,
	.open		= dev_open,
	.release	= dev_release,
	.read		= dev_read,
	.unlocked_ioctl	= dev_ioctl,
	.compat_ioctl	= compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor	= MISC_DYNAMIC_MINOR,
	.name	= "lockcon",
	.fops	= &dev_fops,
	.mode	= 0600,
};

int __init lockcon_dev_init(void)
{
	return misc_register(&device);
}

void lockcon_dev_exit(void)
{
	misc_deregister(&device);
}
