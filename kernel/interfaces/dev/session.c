// SPDX-License-Identifier: GPL-2.0
/* A recording that one reader starts, drains and stops. */
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "interfaces/dev/handles.h"
#include "interfaces/dev/session.h"
#include "interfaces/dev/waiters.h"
#include "lib/naming/place.h"
#include "lib/store/depot.h"
#include "sinks/recording/in_flight.h"
#include "sinks/recording/journal.h"
#include "sources/source.h"

#define MAX_RUNS	16	/* each one adds to the cost of every wait */
#define BASE_ROWS	32768
#define ROWS_PER_CPU	1024
#define ALL_KEYS	(LOCKCON_KEY_LOCK | LOCKCON_KEY_TASK | LOCKCON_KEY_CALLER | \
			 LOCKCON_KEY_STACK | LOCKCON_KEY_CGROUP | LOCKCON_KEY_LENGTH)
#define ALL_FLAGS	(LOCKCON_RECORD_HOLDERS | LOCKCON_RECORD_HOLDS)

static atomic_t nr_runs;

static unsigned long attached(const struct lockcon_run *run)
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

static int need_depot(struct lockcon_run *run)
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

static int fill_recording(struct lockcon_run *run, const struct lockcon_config *config)
{
	struct lockcon_recording *rec = &run->rec;

	if ((config->keys & LOCKCON_KEY_LOCK || config->max_stack) && need_depot(run))
		return -ENOMEM;

	run->sources = LOCKCON_WAIT_SOURCES;
	rec->types = config->types ?: U32_MAX;
	rec->max_stack = config->keys & LOCKCON_KEY_STACK ? config->max_stack : 0;
	if (task_active_pid_ns(current) != &init_pid_ns)
		rec->pid_ns = get_pid_ns(task_active_pid_ns(current));
	rec->keys = config->keys;
	rec->table = new_table(config);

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
	return rec->table ? 0 : -ENOMEM;
}

static void free_recording(struct lockcon_run *run)
{
	struct lockcon_recording *rec = &run->rec;

	kvfree(rec->in_flight);
	lockcon_journal_free(rec->journal);
	free_percpu(rec->shortcuts.known);
	lockcon_table_free(rec->holds);
	lockcon_table_free(rec->table);
	lockcon_scope_free(&rec->scope);
	if (rec->pid_ns)
		put_pid_ns(rec->pid_ns);
	*rec = (struct lockcon_recording){};
	atomic_dec(&nr_runs);
}

int lockcon_run_start(struct lockcon_run *run, const struct lockcon_config __user *arg)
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

	err = lockcon_scope_init(&rec->scope, &config, run->veiled) ?:
	      fill_recording(run, &config) ?: lockcon_sources_get(attached(run));
	if (err) {
		free_recording(run);
		return err;
	}

	run->deaf = lockcon_sources_deaf();
	lockcon_losses_read(&run->losses_at_start);
	lockcon_recording_start(rec);
	if (rec->journal)
		lockcon_journal_start(rec->journal, rec->start);
	run->state = RUN_STARTED;
	return 0;
}

int lockcon_run_stop(struct lockcon_run *run)
{
	int err;

	if (run->state != RUN_STARTED)
		return run->state == RUN_NEW ? -EINVAL : 0;

	/* Without the memory, the recording must stop all the same. */
	run->rec.in_flight = lockcon_in_flight_new();
	lockcon_recording_stop(&run->rec);
	lockcon_losses_read(&run->losses_at_stop);
	run->deaf |= lockcon_sources_deaf() | lockcon_hooks_disarmed_since(run->rec.start);
	if (run->rec.journal)
		lockcon_journal_stop(run->rec.journal);
	lockcon_sources_put(attached(run));
	run->state = RUN_STOPPED;
	err = lockcon_in_flight_close(run->rec.in_flight);
	return lockcon_sources_halted() ? -ENOTRECOVERABLE : err;
}

int lockcon_run_status(struct lockcon_run *run, struct lockcon_status __user *arg)
{
	struct lockcon_status status = {
		.sources = attached(run) & ~run->deaf,
		.unavailable = run->sources & (lockcon_sources(LOCKCON_UNAVAILABLE) | run->deaf),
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

long lockcon_run_journal(struct lockcon_run *run, const struct lockcon_array __user *arg)
{
	struct lockcon_array array;

	if (copy_from_user(&array, arg, sizeof(array)))
		return -EFAULT;
	if (!run->rec.journal || !array.nr)
		return -EINVAL;
	return lockcon_journal_read(run->rec.journal, u64_to_user_ptr(array.address),
				    min_t(u64, array.nr, INT_MAX), run->veiled);
}

long lockcon_run_waiters(struct lockcon_run *run, const struct lockcon_array __user *arg)
{
	struct lockcon_array array;

	if (copy_from_user(&array, arg, sizeof(array)))
		return -EFAULT;
	if (!array.nr || array.nr > LOCKCON_MAX_WAITERS)
		return -EINVAL;
	return need_depot(run) ?:
	       lockcon_waiters_list(u64_to_user_ptr(array.address), array.nr, run->veiled);
}

static bool next_row(struct lockcon_run *run, struct lockcon_row *row)
{
	if (lockcon_in_flight_next(run->rec.in_flight, row))
		return true;
	if (!run->at_holds && lockcon_table_next(run->rec.table, row))
		return true;

	run->at_holds = run->rec.holds && lockcon_table_next(run->rec.holds, row);
	row->flags |= LOCKCON_ROW_HOLDS;
	return run->at_holds;
}

ssize_t lockcon_run_read(struct lockcon_run *run, char __user *buf, size_t size)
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
		lockcon_veil_key(run->veiled, &row.key);
		if (copy_to_user(buf + done, &row, sizeof(row)))
			return -EFAULT;
		done += sizeof(row);
		cond_resched();
	}
	if (!done)
		run->pass_ended = false;
	return done;
}

struct lockcon_run *lockcon_run_new(void)
{
	struct lockcon_run *run = kzalloc(sizeof(*run), GFP_KERNEL);

	if (!run)
		return NULL;
	run->veiled = lockcon_must_veil();
	mutex_init(&run->mutex);
	return run;
}

void lockcon_run_free(struct lockcon_run *run)
{
	if (run->state != RUN_NEW) {
		lockcon_run_stop(run);
		free_recording(run);
	}
	if (run->has_depot)
		lockcon_depot_put();
	mutex_destroy(&run->mutex);
	kfree(run);
}
