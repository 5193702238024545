// SPDX-License-Identifier: GPL-2.0
/* One open file of /dev/lockcon, and the recording that it starts and stops. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "interfaces/dev/config.h"
#include "interfaces/dev/handles.h"
#include "interfaces/dev/session.h"
#include "lib/objects/objects.h"
#include "lib/unwind/stack_id.h"
#include "sinks/holders/holders.h"
#include "sinks/recording/recording.h"
#include "sinks/sampler/census.h"
#include "sinks/sampler/cpus.h"
#include "sinks/sampler/sampler.h"
#include "sinks/stream/stream.h"
#include "sources/source.h"

#define MAX_WITH_OBJECTS	64	/* sessions; each keeps 2.4 MB, even with no recording */

static_assert(8 * sizeof_field(struct lockcon_wait, queued) >= LOCKCON_MAX_RECORDINGS);

static unsigned long indices;	/* a bit for the index of each recording that exists */
static atomic_t nr_with_objects;

static unsigned long attached(const struct lockcon_session *session)
{
	return session->sources & lockcon_sources(LOCKCON_AVAILABLE);
}

/* Keeps the depot, and so the ids of stacks and places, until the file is closed. */
int lockcon_session_need_depot(struct lockcon_session *session)
{
	int err = session->has_depot ? 0 : lockcon_stack_ids_get();

	session->has_depot = !err;
	return err;
}

/* Keeps the session's objects until the file is closed, and has them know every process. */
int lockcon_session_need_objects(struct lockcon_session *session)
{
	if (!session->objects) {
		if (!atomic_add_unless(&nr_with_objects, 1, MAX_WITH_OBJECTS))
			return -EBUSY;
		session->objects = lockcon_objects_new();
		if (!session->objects) {
			atomic_dec(&nr_with_objects);
			return -ENOMEM;
		}
	}
	lockcon_owners_refresh(&session->objects->owners);
	return 0;
}

bool lockcon_session_is_watch(const struct lockcon_session *session)
{
	return session->rec.stream && session->rec.stream->over;
}

static unsigned long sources_for(u32 flags)
{
	unsigned long sources = LOCKCON_WAIT_SOURCES;

	/* A watch runs for weeks, so it avoids the hooks that spoil the kernel's stack dumps. */
	if (flags & LOCKCON_RECORD_WATCH)
		sources &= ~lockcon_slowpaths_intrusive();
	if (flags & (LOCKCON_RECORD_STALLS | LOCKCON_RECORD_WATCH))
		sources |= LOCKCON_SAMPLE_SOURCES | LOCKCON_STALL_SOURCES;
	if (flags & LOCKCON_RECORD_HOLDERS)
		sources |= LOCKCON_SAMPLE_SOURCES | LOCKCON_HOLDER_SOURCES;
	if (flags & LOCKCON_RECORD_HOLDS)
		sources |= LOCKCON_HOLD_SOURCES;
	return sources;
}

static int fill_recording(struct lockcon_session *session, const struct lockcon_start *start)
{
	const struct lockcon_config *config = &start->config;
	struct lockcon_recording *rec = &session->rec;
	int err = 0;

	if (config->keys & LOCKCON_KEY_LOCK || config->max_stack)
		err = lockcon_session_need_depot(session);
	if (!err &&
	    (config->keys | config->holder_keys) & (LOCKCON_KEY_OBJECT | LOCKCON_KEY_PROCESS))
		err = lockcon_session_need_objects(session);
	rec->objects = session->objects;
	session->sources = sources_for(config->flags);
	err = err ?: lockcon_recording_init(rec, config);
	if (!err && session->sources & BIT(LOCKCON_SOURCE_SCHED))
		err = lockcon_stream_init(rec, start, &session->readers);
	if (!err && config->flags & LOCKCON_RECORD_HOLDERS)
		err = lockcon_holders_init(rec, lockcon_recording_rows(config));
	return err;
}

/* No probe of a watch uses the depot. */
int lockcon_session_forget(struct lockcon_session *session)
{
	if (!lockcon_session_is_watch(session))
		return -EINVAL;
	if (session->has_depot)
		lockcon_stack_ids_put();
	session->has_depot = false;
	if (session->objects)
		lockcon_objects_forget(session->objects);
	return 0;
}

static void free_recording(struct lockcon_session *session)
{
	unsigned int index = session->rec.index;

	lockcon_holders_free(session->rec.holders);
	lockcon_stream_free(session->rec.stream);
	lockcon_recording_free(&session->rec);
	clear_bit_unlock(index, &indices);
}

int lockcon_session_start(struct lockcon_session *session, const struct lockcon_start *start)
{
	const struct lockcon_config *config = &start->config;
	struct lockcon_recording *rec = &session->rec;
	u64 asked_at;
	int err;

	if (!lockcon_start_is_valid(start))
		return -EINVAL;
	if (session->state != SESSION_NEW)
		return -EALREADY;
	for (rec->index = 0; test_and_set_bit_lock(rec->index, &indices); rec->index++)
		if (rec->index == LOCKCON_MAX_RECORDINGS - 1)
			return -EBUSY;

	/* So that a switch of kprobes that is already over is not held against this run. */
	lockcon_sources_recheck();
	asked_at = lockcon_now();
	err = lockcon_config_to_filter(&rec->filter, config, session->hidden) ?:
	      fill_recording(session, start) ?:
	      lockcon_sources_get(attached(session));
	if (err) {
		free_recording(session);
		return err;
	}

	lockcon_filter_leave_out_helpers(&rec->filter, start->helpers);
	session->switched_off = lockcon_sources_recheck();
	/* If kprobes were off as these attached, nothing enables them when kprobes come back. */
	session->switched_off |= lockcon_slowpaths_disarmed_since(asked_at) &
				 LOCKCON_PLAIN_KPROBE_SOURCES;
	lockcon_sources_read_losses(&session->losses_at_start);
	lockcon_recording_start(rec);
	if (rec->holders)
		lockcon_holders_start(rec);
	if (rec->stream)
		lockcon_sampler_join(rec);
	session->state = SESSION_STARTED;
	return 0;
}

int lockcon_session_stop(struct lockcon_session *session)
{
	int err;

	if (session->state != SESSION_STARTED)
		return session->state == SESSION_NEW ? -EINVAL : 0;

	/* First, so that a call which has returned unseen is not kept as still waiting. */
	session->switched_off |= lockcon_sources_recheck();
	if (session->rec.stream) {
		lockcon_census_stop(&session->rec);
		lockcon_cpus_flush();
	}
	err = lockcon_recording_stop(&session->rec);
	if (session->rec.holders)
		lockcon_holders_unpin(session->rec.holders, true);
	lockcon_sources_read_losses(&session->losses_at_stop);
	session->switched_off |= lockcon_slowpaths_disarmed_since(session->rec.start);
	lockcon_sources_put(attached(session));
	session->state = SESSION_STOPPED;
	wake_up_interruptible(&session->readers);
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

	/* A watch may go without this source, which matters where it alone sees spinlocks. */
	if (!(lockcon_sources_types(status.sources) & BIT(LOCKCON_TYPE_SPINLOCK)))
		status.unavailable |= BIT(LOCKCON_SOURCE_SPINLOCK);
	status.duration = lockcon_elapsed(session->rec.start,
					  min(session->rec.stop, lockcon_now()));
	for (i = 0; i < LOCKCON_NR_LOSSES; i++)
		status.losses[i] = losses.count[i] - session->losses_at_start.count[i];
	return copy_to_user(arg, &status, sizeof(status)) ? -EFAULT : 0;
}

struct lockcon_session *lockcon_session_new(void)
{
	struct lockcon_session *session = kzalloc(sizeof(*session), GFP_KERNEL);

	if (!session)
		return NULL;
	session->hidden = lockcon_must_hide();
	mutex_init(&session->mutex);
	init_waitqueue_head(&session->readers);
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
	if (session->objects)
		atomic_dec(&nr_with_objects);
	lockcon_objects_free(session->objects);
	mutex_destroy(&session->mutex);
	kfree(session);
}
