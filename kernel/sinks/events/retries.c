// SPDX-License-Identifier: GPL-2.0
/*
 * A task that fails rtnl_trylock() often restarts its system call, and so waits for rtnl_mutex
 * without entering the mutex's slow path. Failed tries make one series as long as the task does not
 * sleep between them, and runs for only a moment. A task may give up unseen, so each try after an
 * instant has a sample of the series so far, which replaces the one before.
 *
 * Modules cannot learn the mutex's address, so these waits and the releases have the lock 0.
 */
#include "lib/store/tasks.h"
#include "lib/unwind/caller.h"
#include "lib/user/call.h"
#include "sinks/sampler/cpus.h"
#include "sinks/events/retries.h"
#include "sinks/stream/stream.h"

/* Of the task's running time, which the scheduler adds up at each tick. */
#define LONGEST_PAUSE_NS	(20 * NSEC_PER_MSEC)
#define FRAMES			8

/* When a try last failed, to within an instant. Any probe writes it. */
static u64 failed_after;
/* When the mutex was last released. Its holder writes it. */
static u64 released;

static u64 own_runtime(void)
{
	/* A tick may add to this at any moment, and either value will do. */
	return data_race(current->se.sum_exec_runtime);
}

static struct lockcon_draft *draft_here(const struct lockcon_recording *rec,
					enum lockcon_sample_kind kind, u64 start, u64 now,
					const struct lockcon_frame *from)
{
	struct lockcon_draft *draft = lockcon_draft(rec, kind, start, now);

	lockcon_draft_task(rec, draft, LOCKCON_CONTEXT_TASK, current);
	draft->raw.sample.key.call = lockcon_call_of(current);
	draft->raw.sample.flags = LOCKCON_SAMPLE_RETRY;
	draft->nr_ips = lockcon_callers(from, draft->raw.ips, max_t(u32, rec->deep_stack, FRAMES));
	return draft;
}

static void sample_series(u64 first, bool fails, const struct lockcon_frame *from)
{
	const struct lockcon_recording *rec;
	u64 now = lockcon_now();

	lockcon_for_each_stream(rec) {
		struct lockcon_draft *draft;

		if (!lockcon_spans_instant(rec->stream, first))
			continue;
		draft = draft_here(rec, LOCKCON_SAMPLE_WAIT, first, now, from);
		draft->raw.sample.value = now - first;
		if (fails)
			draft->raw.sample.flags |= LOCKCON_SAMPLE_FAILED;
		if (lockcon_filter_watches(&rec->filter, current))
			draft->raw.sample.flags |= LOCKCON_SAMPLE_WANTED | LOCKCON_SAMPLE_WATCHED;
		lockcon_draft_send(rec, draft);
	}
}

void lockcon_sample_try(bool fails, const struct lockcon_frame *from)
{
	struct lockcon_task *entry = lockcon_task_find(current);
	u64 latest = lockcon_latest_instant();

	if (!entry)
		return;
	if (fails && READ_ONCE(failed_after) != latest)
		WRITE_ONCE(failed_after, latest);
	if (!entry->retries.first || entry->retries.sleeps != current->nvcsw ||
	    own_runtime() - entry->retries.runtime >= LONGEST_PAUSE_NS) {
		entry->retries.first = fails ? lockcon_now() : 0;
		entry->retries.sampled = latest;
		entry->retries.sleeps = current->nvcsw;
	}
	entry->retries.runtime = own_runtime();
	if (entry->retries.first && (!fails || entry->retries.sampled != latest)) {
		entry->retries.sampled = latest;
		sample_series(entry->retries.first, fails, from);
	}
	if (!fails)
		entry->retries.first = 0;
}

/* Only the first release after an instant tells who held the mutex then. */
void lockcon_sample_rtnl_release(const struct lockcon_frame *from)
{
	u64 since = READ_ONCE(released), now = lockcon_now();
	const struct lockcon_recording *rec;

	WRITE_ONCE(released, now);
	if (lockcon_elapsed(READ_ONCE(failed_after), now) > 2 * NSEC_PER_SEC)
		return;
	lockcon_for_each_stream(rec)
		if (lockcon_spans_instant(rec->stream, since))
			lockcon_draft_send(rec, draft_here(rec, LOCKCON_SAMPLE_RELEASE, since, now,
							   from));
}
