// SPDX-License-Identifier: GPL-2.0
/* One open file of /dev/lockcon, and the recording that it starts and stops. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "interfaces/dev/config.h"
#include "interfaces/dev/handles.h"
#include "interfaces/dev/session.h"
#include "interfaces/dev/waiters.h"
#include "lib/unwind/stack_id.h"
#include "sinks/recording/in_flight.h"
#include "sinks/recording/journal.h"
#include "sinks/recording/recording.h"
#include "sources/source.h"

#define MAX_RECORDINGS	16	/* each one adds to the cost of every wait */

static atomic_t nr_recordings;

static unsigned long attached(const struct lockcon_session *session)
{
	return session->sources & lockcon_sources(LOCKCON_AVAILABLE);
}

static int need_depot(struct lockcon_session *session)
{
	int err = session->has_depot ? 0 : lockcon_stack_ids_get();

	session->has_depot = !err;
	return err;
}

static int fill_recording(struct lockcon_session *session, const struct lockcon_config *config)
{
	if ((config->keys & LOCKCON_KEY_LOCK || config->max_stack) && need_depot(session))
		return -ENOMEM;

	session->sources = LOCKCON_WAIT_SOURCES;
	if (config->flags & LOCKCON_RECORD_HOLDERS)
		session->sources |= LOCKCON_HOLDER_SOURCES;
	if (config->flags & LOCKCON_RECORD_HOLDS)
		session->sources |= LOCKCON_HOLD_SOURCES;
	return lockcon_recording_init(&session->rec, config);
}

static void free_recording(struct lockcon_session *session)
{
	lockcon_recording_free(&session->rec);
	atomic_dec(&nr_recordings);
}

int lockcon_session_start(struct lockcon_session *session, const struct lockcon_config __user *arg)
{
	struct lockcon_recording *rec = &session->rec;
	struct lockcon_config config;
	int err;

	if (copy_from_user(&config, arg, sizeof(config)))
		return -EFAULT;
	if (!lockcon_config_is_valid(&config))
		return -EINVAL;
	if (session->state != SESSION_NEW)
		return -EALREADY;
	if (!atomic_add_unless(&nr_recordings, 1, MAX_RECORDINGS))
		return -EBUSY;

	err = lockcon_config_to_filter(&rec->filter, &config, session->hidden) ?:
	      fill_recording(session, &config) ?: lockcon_sources_get(attached(session));
	if (err) {
		free_recording(session);
		return err;
	}

	session->switched_off = lockcon_sources_recheck();
	lockcon_sources_read_losses(&session->losses_at_start);
	lockcon_recording_start(rec);
	session->state = SESSION_STARTED;
	return 0;
}

int lockcon_session_stop(struct lockcon_session *session)
{
	int err;

	if (session->state != SESSION_STARTED)
		return session->state == SESSION_NEW ? -EINVAL : 0;

	err = lockcon_recording_stop(&session->rec);
	lockcon_sources_read_losses(&session->losses_at_stop);
	session->switched_off |= lockcon_sources_recheck();
	session->switched_off |= lockcon_slowpaths_disarmed_since(session->rec.start);
	lockcon_sources_put(attached(session));
	session->state = SESSION_STOPPED;
	return lockcon_sources_halted() ? -ENOTRECOVERABLE : err;
}

int lockcon_session_status(struct lockcon_session *session, struct lockcon_status __user *arg)
{
	struct lockcon_status status = {
		.sources = attached(session) & ~session->switched_off,
		.unavailable = session->sources &
			       (lockcon_sources(LOCKCON_UNAVAILABLE) | session->switched_off),
	};
	struct lockcon_losses losses = session->losses_at_stop;
	unsigned int i;

	static_assert(ARRAY_SIZE(status.losses) >= LOCKCON_NR_LOSSES);

	if (session->state == SESSION_NEW)
		return -EINVAL;
	if (session->state == SESSION_STARTED)
		lockcon_sources_read_losses(&losses);

	status.duration = lockcon_elapsed(session->rec.start,
					  min(session->rec.stop, lockcon_now()));
	for (i = 0; i < LOCKCON_NR_LOSSES; i++)
		status.losses[i] = losses.count[i] - session->losses_at_start.count[i];
	return copy_to_user(arg, &status, sizeof(status)) ? -EFAULT : 0;
}

/* Returns how many entries it has put in @to. The caller keeps other readers out. */
static long read_journal(struct lockcon_journal *journal, struct lockcon_entry __user *to,
			 unsigned int max, bool hidden)
{
	struct lockcon_entry entry;
	unsigned int nr = 0;

	do {
		/* An entry can be taken only once, so first see that it has somewhere to go. */
		if (put_user(0, &to[nr].time) || put_user(0, &to[nr].wait_spin))
			return (long)nr ?: -EFAULT;
		lockcon_journal_next(journal, &entry);
		/* A queue is made from an address too. */
		if (entry.what != LOCKCON_ENTRY_GAP)
			entry.lock = lockcon_to_handle(hidden, entry.lock);
		lockcon_hide_key(hidden, &entry.key);
		if (copy_to_user(&to[nr], &entry, sizeof(entry)))
			return -EFAULT;
		cond_resched();
	} while (++nr < max && entry.what != LOCKCON_ENTRY_PASS);
	return nr;
}

long lockcon_session_journal(struct lockcon_session *session,
			     const struct lockcon_array __user *arg)
{
	struct lockcon_array array;

	if (copy_from_user(&array, arg, sizeof(array)))
		return -EFAULT;
	if (!session->rec.journal || !array.nr)
		return -EINVAL;
	return read_journal(session->rec.journal, u64_to_user_ptr(array.address),
			    min_t(u64, array.nr, INT_MAX), session->hidden);
}

long lockcon_session_waiters(struct lockcon_session *session,
			     const struct lockcon_array __user *arg)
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
		lockcon_stack_ids_put();
	mutex_destroy(&session->mutex);
	kfree(session);
}
