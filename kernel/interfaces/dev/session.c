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

#define MAX_RECORDINGS	16	/* each one adds to the cost of every wait */
#define BASE_ROWS	32768
#define ROWS_PER_CPU	1024
#define ALL_KEYS	(LOCKCON_KEY_LOCK | LOCKCON_KEY_TASK | LOCKCON_KEY_CALLER | \
			 LOCKCON_KEY_STACK | LOCKCON_KEY_CGROUP | LOCKCON_KEY_LENGTH)
#define ALL_FLAGS	(LOCKCON_RECORD_HOLDERS | LOCKCON_RECORD_HOLDS)

static atomic_t nr_recordings;

static unsigned long attached(const struct lockcon_session *session)
{
	return session->sources & lockcon_sources(LOCKCON_AVAILABLE);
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

static int need_depot(struct lockcon_session *session)
{
	int err = session->has_depot ? 0 : lockcon_depot_get();

	session->has_depot = !err;
	return err;
}

static struct lockcon_table *new_table(const struct lockcon_config *config)
{
	return lockcon_table_new(config->rows ?: BASE_ROWS + ROWS_PER_CPU * num_online_cpus(),
				 config->keys & LOCKCON_KEY_LOCK ? lockcon_place_of : NULL);
}

static int fill_recording(struct lockcon_session *session, const struct lockcon_config *config)
{
	struct lockcon_recording *rec = &session->rec;

	if ((config->keys & LOCKCON_KEY_LOCK || config->max_stack) && need_depot(session))
		return -ENOMEM;

	session->sources = LOCKCON_WAIT_SOURCES;
	rec->types = config->types ?: U32_MAX;
	rec->max_stack = config->keys & LOCKCON_KEY_STACK ? config->max_stack : 0;
	if (task_active_pid_ns(current) != &init_pid_ns)
		rec->pid_ns = get_pid_ns(task_active_pid_ns(current));
	rec->keys = config->keys;
	rec->table = new_table(config);

	if (config->flags & LOCKCON_RECORD_HOLDERS) {
		session->sources |= LOCKCON_HOLDER_SOURCES;
		rec->journal = lockcon_journal_new(config->holder_keys, config->max_stack);
		if (!rec->journal)
			return -ENOMEM;
	}
	if (config->flags & LOCKCON_RECORD_HOLDS) {
		session->sources |= LOCKCON_HOLD_SOURCES;
		rec->holds = new_table(config);
		if (!rec->holds || lockcon_hold_cache_init(&rec->cache, config->keys))
			return -ENOMEM;
		lockcon_table_watch(rec->holds, &rec->cache.epoch);
	}
	return rec->table ? 0 : -ENOMEM;
}

static void free_recording(struct lockcon_session *session)
{
	struct lockcon_recording *rec = &session->rec;

	kvfree(rec->in_flight);
	lockcon_journal_free(rec->journal);
	free_percpu(rec->cache.known);
	lockcon_table_free(rec->holds);
	lockcon_table_free(rec->table);
	lockcon_filter_free(&rec->filter);
	if (rec->pid_ns)
		put_pid_ns(rec->pid_ns);
	*rec = (struct lockcon_recording){};
	atomic_dec(&nr_recordings);
}

int lockcon_session_start(struct lockcon_session *session, const struct lockcon_config __user *arg)
{
	struct lockcon_recording *rec = &session->rec;
	struct lockcon_config config;
	int err;

	if (copy_from_user(&config, arg, sizeof(config)))
		return -EFAULT;
	if (!is_valid(&config))
		return -EINVAL;
	if (session->state != SESSION_NEW)
		return -EALREADY;
	if (!atomic_add_unless(&nr_recordings, 1, MAX_RECORDINGS))
		return -EBUSY;

	err = lockcon_filter_init(&rec->filter, &config, session->hidden) ?:
	      fill_recording(session, &config) ?: lockcon_sources_get(attached(session));
	if (err) {
		free_recording(session);
		return err;
	}

	session->switched_off = lockcon_sources_recheck();
	lockcon_losses_read(&session->losses_at_start);
	lockcon_recording_start(rec);
	if (rec->journal)
		lockcon_journal_start(rec->journal, rec->start);
	session->state = SESSION_STARTED;
	return 0;
}

int lockcon_session_stop(struct lockcon_session *session)
{
	int err;

	if (session->state != SESSION_STARTED)
		return session->state == SESSION_NEW ? -EINVAL : 0;

	/* Without the memory, the recording must stop all the same. */
	session->rec.in_flight = lockcon_in_flight_new();
	lockcon_recording_stop(&session->rec);
	lockcon_losses_read(&session->losses_at_stop);
	session->switched_off |= lockcon_sources_recheck() | lockcon_slowpaths_disarmed_since(session->rec.start);
	if (session->rec.journal)
		lockcon_journal_stop(session->rec.journal);
	lockcon_sources_put(attached(session));
	session->state = SESSION_STOPPED;
	err = lockcon_in_flight_close(session->rec.in_flight);
	return lockcon_sources_halted() ? -ENOTRECOVERABLE : err;
}

int lockcon_session_status(struct lockcon_session *session, struct lockcon_status __user *arg)
{
	struct lockcon_status status = {
		.sources = attached(session) & ~session->switched_off,
		.unavailable = session->sources & (lockcon_sources(LOCKCON_UNAVAILABLE) | session->switched_off),
	};
	struct lockcon_losses losses = session->losses_at_stop;
	unsigned int i;

	static_assert(ARRAY_SIZE(status.losses) >= LOCKCON_NR_LOSSES);

	if (session->state == SESSION_NEW)
		return -EINVAL;
	if (session->state == SESSION_STARTED)
		lockcon_losses_read(&losses);

	status.duration = lockcon_elapsed(session->rec.start, min(session->rec.stop, lockcon_now()));
	for (i = 0; i < LOCKCON_NR_LOSSES; i++)
		status.losses[i] = losses.count[i] - session->losses_at_start.count[i];
	return copy_to_user(arg, &status, sizeof(status)) ? -EFAULT : 0;
}

long lockcon_session_journal(struct lockcon_session *session, const struct lockcon_array __user *arg)
{
	struct lockcon_array array;

	if (copy_from_user(&array, arg, sizeof(array)))
		return -EFAULT;
	if (!session->rec.journal || !array.nr)
		return -EINVAL;
	return lockcon_journal_read(session->rec.journal, u64_to_user_ptr(array.address),
				    min_t(u64, array.nr, INT_MAX), session->hidden);
}

long lockcon_session_waiters(struct lockcon_session *session, const struct lockcon_array __user *arg)
{
	struct lockcon_array array;

	if (copy_from_user(&array, arg, sizeof(array)))
		return -EFAULT;
	if (!array.nr || array.nr > LOCKCON_MAX_WAITERS)
		return -EINVAL;
	return need_depot(session) ?:
	       lockcon_waiters_list(u64_to_user_ptr(array.address), array.nr, session->hidden);
}

static bool next_row(struct lockcon_session *session, struct lockcon_row *row)
{
	if (lockcon_in_flight_next(session->rec.in_flight, row))
		return true;
	if (!session->at_holds && lockcon_table_next(session->rec.table, row))
		return true;

	session->at_holds = session->rec.holds && lockcon_table_next(session->rec.holds, row);
	row->flags |= LOCKCON_ROW_HOLDS;
	return session->at_holds;
}

ssize_t lockcon_session_read(struct lockcon_session *session, char __user *buf, size_t size)
{
	struct lockcon_row row = {};
	size_t done = 0;

	if (session->state == SESSION_NEW || size < sizeof(row))
		return -EINVAL;

	while (!session->pass_ended && size - done >= sizeof(row)) {
		/* A row can be taken only once, so first see that it has somewhere to go. */
		if (clear_user(buf + done, sizeof(row)))
			return done ?: -EFAULT;

		session->pass_ended = !next_row(session, &row);
		if (session->pass_ended)
			break;
		lockcon_hide_key(session->hidden, &row.key);
		if (copy_to_user(buf + done, &row, sizeof(row)))
			return -EFAULT;
		done += sizeof(row);
		cond_resched();
	}
	if (!done)
		session->pass_ended = false;
	return done;
}

struct lockcon_session *lockcon_session_new(void)
{
	struct lockcon_session *session = kzalloc(sizeof(*session), GFP_KERNEL);

	if (!session)
		return NULL;
	session->hidden = lockcon_must_hide();
	mutex_init(&session->mutex);
	return session;
}

void lockcon_session_free(struct lockcon_session *session)
{
	if (session->state != SESSION_NEW) {
		lockcon_session_stop(session);
		free_recording(session);
	}
	if (session->has_depot)
		lockcon_depot_put();
	mutex_destroy(&session->mutex);
	kfree(session);
}
