// SPDX-License-Identifier: GPL-2.0
/* LOCKCON_IOC_FETCH: a session's rows, samples and mailboxes, and the waits in flight. */
#include <linux/nospec.h>

#include "interfaces/dev/counted.h"
#include "interfaces/dev/fetch.h"
#include "interfaces/dev/handles.h"
#include "interfaces/dev/output.h"
#include "interfaces/waiters/snapshot.h"
#include "lib/objects/objects.h"
#include "lib/user/user_stacks.h"
#include "sinks/holders/holders.h"
#include "sinks/recording/in_flight.h"
#include "sinks/stream/stream.h"
#include "sources/source.h"

static bool next_row(struct lockcon_session *session, struct lockcon_row2 *row)
{
	const struct lockcon_recording *rec = &session->rec;
	struct lockcon_table *tables[] = {
		rec->table, rec->holds, rec->holders ? rec->holders->table : NULL,
	};
	static const u64 flags[] = { 0, LOCKCON_ROW_HOLDS, LOCKCON_ROW_HOLDER };

	if (lockcon_in_flight_next(rec->in_flight, row))
		return true;
	for (; session->next_table < ARRAY_SIZE(tables); session->next_table++) {
		if (tables[session->next_table] &&
		    lockcon_table_next(tables[session->next_table], row)) {
			row->flags |= flags[session->next_table];
			return true;
		}
	}
	session->next_table = 0;
	if (rec->holders)
		lockcon_holders_unpin(rec->holders, false);
	return false;
}

static int fetch_rows(struct lockcon_session *session, struct lockcon_output *out)
{
	struct lockcon_row2 row = {};

	if (session->state == SESSION_NEW)
		return -EINVAL;

	while (!session->pass_ended && out->nr < out->max) {
		if (lockcon_output_reserve(out))
			return out->nr ? 0 : -EFAULT;
		session->pass_ended = !next_row(session, &row);
		if (!session->pass_ended && lockcon_output_put(out, &row))
			return -EFAULT;
	}
	if (!out->nr)
		session->pass_ended = false;
	return 0;
}

static int list_waiters(struct lockcon_session *session, struct lockcon_output *out, bool stalled)
{
	bool details = stalled && out->key_size >= offsetofend(struct lockcon_key2, call);

	if (out->max > LOCKCON_MAX_WAITERS)
		return -EINVAL;
	return lockcon_session_need_depot(session) ?:
	       (details ? lockcon_session_need_objects(session) : 0) ?:
	       lockcon_waiters_list(out, stalled, details ? session->objects : NULL,
				    session->state == SESSION_STARTED && session->rec.stream ?
				    &session->rec : NULL);
}

static int fetch_waiters(struct lockcon_session *session, struct lockcon_output *out)
{
	return list_waiters(session, out, false);
}

static int fetch_stalled(struct lockcon_session *session, struct lockcon_output *out)
{
	if (session->rec.stream)
		/* A long wait that the list misses sets the flag again; pairs with send_wait(). */
		smp_store_mb(session->rec.stream->news, false);
	return list_waiters(session, out, true);
}

static int empty_mailbox(struct lockcon_mailbox *box, struct lockcon_output *out)
{
	struct lockcon_ticket ticket = {};
	void *record;

	for (; out->nr < out->max && (record = lockcon_mailbox_find_posted(box, &ticket));
	     ticket.slot++) {
		if (lockcon_output_reserve(out) || lockcon_output_put(out, record))
			return out->nr ? 0 : -EFAULT;
		lockcon_mailbox_cancel(box, ticket);
	}
	return 0;
}

static int fetch_objects(struct lockcon_session *session, struct lockcon_output *out)
{
	if (!session->objects)
		return 0;
	lockcon_owners_catch_up(&session->objects->owners);
	return empty_mailbox(&session->objects->box, out);
}

static int fetch_user_stacks(struct lockcon_session *session, struct lockcon_output *out)
{
	if (!session->rec.user_stacks)
		return -EINVAL;
	lockcon_user_stacks_prepare_fetch(session->rec.user_stacks);
	return empty_mailbox(&session->rec.user_stacks->box, out);
}

static int fetch_counted(struct lockcon_session *session, struct lockcon_output *out)
{
	return lockcon_session_need_depot(session) ?: lockcon_counted_list(out);
}

static int put_sample(struct lockcon_output *out, struct lockcon_raw_sample *raw,
		      unsigned int nr_ips)
{
	struct lockcon_sample *sample = &raw->sample;

	lockcon_description_keep(&(struct lockcon_description){
		&sample->key, &raw->slab, raw->ips, .nr_ips = nr_ips,
	});
	if (sample->kind == LOCKCON_SAMPLE_QUEUED || sample->kind == LOCKCON_SAMPLE_THROTTLED)
		sample->value = lockcon_to_hash(out->hidden, sample->value);
	/* A start time or a device is no address, and must come out as it is. */
	if ((sample->kind == LOCKCON_SAMPLE_WAKE && sample->flags & LOCKCON_SAMPLE_BLOCKED) ||
	    sample->kind == LOCKCON_SAMPLE_USAGE)
		sample->key.lock = lockcon_from_handle(out->hidden, sample->key.lock);
	return lockcon_output_put(out, sample);
}

static int fetch_samples(struct lockcon_session *session, struct lockcon_output *out)
{
	struct lockcon_stream *stream = session->rec.stream;
	struct lockcon_raw_sample *raw;
	unsigned int nr_ips;
	int err;

	if (!stream || out->record_size != sizeof(raw->sample))
		return -EINVAL;
	err = lockcon_sources_halted() ? -ENOTRECOVERABLE : lockcon_session_need_depot(session);
	if (err)
		return err;
	raw = &stream->fetched;

	while (!err && out->nr < out->max) {
		err = lockcon_output_reserve(out);
		if (err || !lockcon_stream_next(stream, raw, &nr_ips))
			break;
		err = put_sample(out, raw, nr_ips);
	}
	return out->nr ? 0 : err;
}

#define WITHOUT_KEYS(record) { .tail = sizeof(struct record), .least_tail = sizeof(struct record) }
#define WAITER_SHAPE	     { offsetof(struct lockcon_waiter2, key), 2, sizeof(u64) }

static const struct {
	struct lockcon_shape shape;
	int (*fetch)(struct lockcon_session *session, struct lockcon_output *out);
} kinds[] = {
	[LOCKCON_FETCH_ROWS] = { { offsetof(struct lockcon_row2, key), 1,
				   sizeof(struct lockcon_counts), sizeof(struct lockcon_counts) },
				 fetch_rows },
	[LOCKCON_FETCH_WAITERS] = { WAITER_SHAPE, fetch_waiters },
	[LOCKCON_FETCH_STALLED] = { WAITER_SHAPE, fetch_stalled },
	[LOCKCON_FETCH_OBJECTS] = { WITHOUT_KEYS(lockcon_object), fetch_objects },
	[LOCKCON_FETCH_USER_STACKS] = {
		{ .tail = sizeof(struct lockcon_user_stack),
		  .least_tail = offsetofend(struct lockcon_user_stack, pad) },
		fetch_user_stacks
	},
	[LOCKCON_FETCH_COUNTED] = { { offsetof(struct lockcon_counted, key), 1 }, fetch_counted },
	[LOCKCON_FETCH_SAMPLES] = { { offsetof(struct lockcon_sample, key), 1 }, fetch_samples },
};

/* Returns how many records it has fetched. */
long lockcon_fetch(struct lockcon_session *session, const struct lockcon_fetch *fetch)
{
	struct lockcon_output out;
	u32 what;
	int err;

	if (fetch->what >= ARRAY_SIZE(kinds))
		return -EINVAL;
	what = array_index_nospec(fetch->what, ARRAY_SIZE(kinds));
	if (!kinds[what].fetch)
		return -EINVAL;
	err = lockcon_output_init(&out, &kinds[what].shape, fetch, session->hidden) ?:
	      kinds[what].fetch(session, &out);
	return err ?: (long)out.nr;
}
