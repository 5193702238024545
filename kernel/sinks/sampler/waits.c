// SPDX-License-Identifier: GPL-2.0
/* Makes the sample of a wait as it ends, if it has spanned an instant or is long. */
#include "core/task_state.h"
#include "lib/unwind/caller.h"
#include "lib/unwind/task_stack.h"
#include "lib/user/user_stacks.h"
#include "sinks/sampler/instants.h"
#include "sinks/sampler/waits.h"

/* Frames of the scheduler and of the waiting code, and then those that lead to the caller. */
#define WAITING_FRAMES	12
#define CALLER_FRAMES	8
#define THROTTLE_BITS	10

/* @wait has just ended, and its time is its whole length. Sets *@flags for its sample. */
bool lockcon_wait_needs_sample(const struct lockcon_recording *rec, const struct lockcon_wait *wait,
			       struct task_struct *task, u32 *flags)
{
	struct lockcon_stream *stream = rec->stream;
	bool needed = lockcon_is_sampled(stream, wait->start, wait->time);

	if (likely(!needed && !lockcon_stream_may_be_worst(stream, wait->lock, wait->time)))
		return false;
	*flags = wait->time >= stream->long_ns ? LOCKCON_SAMPLE_LONG : 0;
	if (lockcon_stream_wants(rec, wait, task)) {
		*flags |= LOCKCON_SAMPLE_WANTED;
		if (lockcon_stream_add_worst(stream, wait->lock, wait->time))
			*flags |= LOCKCON_SAMPLE_WORST;
	}
	if (!needed && !(*flags & LOCKCON_SAMPLE_WORST))
		return false;
	if (wait->context == LOCKCON_CONTEXT_TASK && lockcon_filter_watches(&rec->filter, task))
		*flags |= LOCKCON_SAMPLE_WATCHED;
	return true;
}

/* The view that a wait of @length gets. */
static struct lockcon_view view_for(const struct lockcon_recording *rec, u64 length)
{
	u32 keys = LOCKCON_KEY_CALL | ((rec->keys | rec->holder_keys) & LOCKCON_KEY_PROCESS);

	if (rec->keys & LOCKCON_KEY_OBJECT && lockcon_gets_details(rec->stream, length))
		keys |= LOCKCON_KEY_OBJECT;
	return (struct lockcon_view){ rec->pid_ns, rec->objects, keys };
}

static void send_wait(const struct lockcon_recording *rec, struct lockcon_draft *draft)
{
	const struct lockcon_sample *sample = &draft->raw.sample;
	struct lockcon_stream *stream = rec->stream;
	bool is_news = stream->over && sample->flags & LOCKCON_SAMPLE_WANTED &&
		       sample->to - sample->from >= stream->over;

	lockcon_draft_send(rec, draft);
	if (is_news) {
		/* Pairs with fetch_stalled(), which clears the flag before the rings are read. */
		smp_store_release(&stream->news, true);
		lockcon_instants_rouse();
	}
}

static unsigned int depth_for(const struct lockcon_recording *rec)
{
	return max_t(u32, rec->deep_stack, CALLER_FRAMES);
}

/* For the waker of @task, which holds that task's pi_lock, or for the switch to @task. */
void lockcon_sample_blocked(const struct lockcon_recording *rec, struct task_struct *task,
			    const struct lockcon_wait *wait, u32 flags)
{
	struct lockcon_draft *draft = lockcon_draft(rec, LOCKCON_SAMPLE_WAIT, wait->start,
						    wait->start + wait->time);
	const struct lockcon_view view = view_for(rec, wait->time);
	struct lockcon_description found = {
		.key = &draft->raw.sample.key, .ips = draft->raw.ips,
		.max_ips = min_t(u32, depth_for(rec) + WAITING_FRAMES, LOCKCON_MAX_STACK),
	};

	lockcon_stack_is_pinned(task);
	lockcon_describe_sleeper(&view, task, &found);
	lockcon_stack_is_pinned(NULL);
	draft->nr_ips = found.nr_ips;
	if (found.is_refault)
		flags |= LOCKCON_SAMPLE_REFAULT;
	draft->raw.sample.flags = flags | LOCKCON_SAMPLE_BLOCKED |
				  (found.in_lock ? LOCKCON_SAMPLE_IN_LOCK : 0) |
				  (lockcon_in_iowait(task) ? LOCKCON_SAMPLE_IO : 0);
	send_wait(rec, draft);
}

static noinline void sample_own_wait(const struct lockcon_recording *rec,
				     const struct lockcon_wait *wait, u32 flags,
				     const struct lockcon_frame *from)
{
	u64 now = wait->start + wait->time;
	struct lockcon_draft *draft = lockcon_draft(rec, LOCKCON_SAMPLE_WAIT, wait->start, now);
	const struct lockcon_view view = view_for(rec, wait->time);
	struct lockcon_sample *sample = &draft->raw.sample;
	struct lockcon_description found = { .key = &sample->key, .slab = &draft->raw.slab };

	lockcon_describe_wait(&view, current, wait, NULL, &found);
	draft->nr_ips = lockcon_callers(from, draft->raw.ips, depth_for(rec));
	sample->value = wait->spin;
	sample->flags = flags | (wait->flags & LOCKCON_FAILED ? LOCKCON_SAMPLE_FAILED : 0);
	if (wait->context == LOCKCON_CONTEXT_TASK) {
		sample->flags |= lockcon_memory_work();
		/* Rows with user stacks take the others, within the same allowance. */
		if (rec->user_stacks &&
		    (flags & (LOCKCON_SAMPLE_LONG | LOCKCON_SAMPLE_WORST) ||
		     (rec->row_keys != rec->keys && flags & LOCKCON_SAMPLE_WANTED)))
			sample->key.user_stack = lockcon_user_stack_take(rec->user_stacks,
									 LOCKCON_WAITER, wait->time,
									 now);
	}
	send_wait(rec, draft);
}

/* The part of lockcon_sample_wait() that few waits come to. */
bool lockcon_sample_rare_wait(const struct lockcon_recording *rec, const struct lockcon_wait *wait,
			      u64 now, const struct lockcon_frame *from)
{
	struct lockcon_wait whole = *wait;
	u32 flags;

	/* The waits inside this one have samples of their own, which take precedence. */
	whole.time = lockcon_elapsed(wait->start, now);
	if (!lockcon_wait_needs_sample(rec, &whole, current, &flags))
		return false;
	sample_own_wait(rec, &whole, flags, from);
	return true;
}

/*
 * By its hash, when each run queue was throttled. The queue's lock protects its item, unless two
 * queues collide. At worst, a task is then said to have been preempted.
 */
static struct throttling {
	u64 queue;
	u64 since;
	u32 depth;
} throttlings[1 << THROTTLE_BITS];

/* A queue is throttled once for its own quota, and once for that of each group above it. */
void lockcon_sample_throttle(u64 queue, bool throttled)
{
	struct throttling *item = &throttlings[hash_64(queue, THROTTLE_BITS)];
	/* Only a queue with the same hash can race for the item. */
	struct throttling was = data_race(*item);
	const struct lockcon_recording *rec;
	u64 now = lockcon_now();

	if (was.queue != queue || !was.depth || was.since < lockcon_instants.started)
		was = (struct throttling){ queue, throttled ? now : 0, !throttled };
	was.depth += throttled ? 1 : -1;
	data_race(*item = was);		/* likewise */
	if (was.depth)
		return;
	lockcon_for_each_stream(rec) {
		struct lockcon_draft *draft;

		/* With no start, this is a collision unless the recording has only just begun. */
		if (!lockcon_spans_instant(rec->stream, was.since) ||
		    (!was.since && now - rec->start > NSEC_PER_SEC))
			continue;
		draft = lockcon_draft(rec, LOCKCON_SAMPLE_THROTTLED, was.since, now);
		draft->raw.sample.value = queue;
		lockcon_draft_send(rec, draft);
	}
}
