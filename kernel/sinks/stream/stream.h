/* SPDX-License-Identifier: GPL-2.0 */
/* One recording's samples, on their way to its reader. */
#ifndef LOCKCON_SINKS_STREAM_STREAM_H
#define LOCKCON_SINKS_STREAM_STREAM_H

#include <linux/lockcon_samples.h>
#include <linux/wait.h>

#include "lib/describe/describe.h"
#include "lib/store/rings.h"
#include "lib/unwind/frame.h"
#include "sinks/recording/running.h"

/**
 * struct lockcon_raw_sample - a sample as the rings have it, less the parts that it does not use
 * @sample: with no place but a role, and with no stack unless the recording holds the depot
 * @slab: the lock's slab object, if its size is not 0
 * @ips: the stack. The depot only grows, so a watch does not hold it while nothing happens.
 */
struct lockcon_raw_sample {
	struct lockcon_sample sample;
	union lockcon_slab_object slab;
	unsigned long ips[LOCKCON_MAX_STACK + LOCKCON_STACK_SLACK];
};

/**
 * struct lockcon_draft - a sample that is being made
 * @raw: the sample
 * @nr_ips: how many of its addresses are set
 * @task_flags: the flags that come with its task
 * @begun: when the making began, for the governor
 */
struct lockcon_draft {
	struct lockcon_raw_sample raw;
	unsigned int nr_ips;
	u32 task_flags;
	u64 begun;
};

/**
 * struct lockcon_stream - what a recording has besides, if it takes samples
 * @rings: the samples
 * @drafts: one for each context of each CPU, which its recursion guard protects
 * @types: as in struct lockcon_config
 * @budget: as in struct lockcon_start
 * @over: likewise; 0 unless the recording is a watch
 * @explains: it follows stalls, and not only the holders of locks
 * @long_ns: a wait of this length has a sample even if it spans no instant
 * @nr_worst: so has one that is among this many longest, of its lock and CPU
 * @nr_buckets: how many lists of the longest waits each CPU has
 * @notice_ns: a wait in flight of this length gets its user stack, and wakes a watch's reader
 * @worst: the lengths in those lists, the shortest first, by CPU and by the hash of a lock
 * @readers: those that poll() the recording
 * @latest: the latest instant that the stream has taken
 * @stride: it takes one of this many, more than 1 while the reader is behind; the timer writes it
 * @step: how many of those have passed; likewise
 * @choice: which one it takes; likewise
 * @crowded: a ring is half full. Any probe writes this and the next five.
 * @news: the reader of a watch is to be woken
 * @lost_from: the earliest time in the samples that have found no room, or 0
 * @lost_time: the sum of the watched waits among those
 * @nr_tasks: the watched tasks that have exited, and at the stop the rest too
 * @lifetimes: for how long those were watched
 * @has_lifetimes: the reader has yet to get those two; protected by the session's mutex
 * @in_pass: the reader is in the middle of a pass over the rings; likewise
 * @fetched: the sample that it is being given; likewise
 */
struct lockcon_stream {
	struct lockcon_rings rings;
	struct lockcon_draft __percpu *drafts;
	u32 types;
	u32 budget;
	u64 over;
	bool explains;
	u64 long_ns;
	u32 nr_worst;
	u32 nr_buckets;
	u64 notice_ns;
	u64 *worst;
	wait_queue_head_t *readers;

	u64 latest ____cacheline_aligned;
	u32 stride;
	u32 step;
	u32 choice;

	bool crowded ____cacheline_aligned;
	bool news;
	u64 lost_from;
	atomic64_t lost_time;
	atomic64_t nr_tasks;
	atomic64_t lifetimes;
	bool has_lifetimes;
	bool in_pass;
	struct lockcon_raw_sample fetched;
};

#define lockcon_for_each_stream(rec) lockcon_for_each_running(rec) if (!(rec)->stream) {} else

/* Nanoseconds that each CPU has spent on samples. */
DECLARE_PER_CPU(u64, lockcon_sampling_time);

int lockcon_stream_init(struct lockcon_recording *rec, const struct lockcon_start *start,
			wait_queue_head_t *readers);
void lockcon_stream_free(struct lockcon_stream *stream);
bool lockcon_stream_next(struct lockcon_stream *stream, struct lockcon_raw_sample *raw,
			 unsigned int *nr_ips);

/* The rest need the recursion guard. */
struct lockcon_draft *lockcon_draft(const struct lockcon_recording *rec,
				    enum lockcon_sample_kind kind, u64 from, u64 to);
void lockcon_draft_task(const struct lockcon_recording *rec, struct lockcon_draft *draft,
			enum lockcon_context context, struct task_struct *task);
void lockcon_draft_send(const struct lockcon_recording *rec, struct lockcon_draft *draft);
bool lockcon_stream_wants(const struct lockcon_recording *rec, const struct lockcon_wait *wait,
			  struct task_struct *task);
bool lockcon_stream_add_worst(struct lockcon_stream *stream, unsigned long lock, u64 length);
void lockcon_stream_lose(struct lockcon_stream *stream, u64 from);

/* Whether the time from @from until now has an instant of @stream's in it. */
static inline bool lockcon_spans_instant(const struct lockcon_stream *stream, u64 from)
{
	return from <= READ_ONCE(stream->latest);
}

/* Whether a wait from @from until now, of @length, gets a sample whoever its task is. */
static inline bool lockcon_is_sampled(const struct lockcon_stream *stream, u64 from, u64 length)
{
	return lockcon_spans_instant(stream, from) || length >= stream->long_ns;
}

static inline u64 *lockcon_worst_of(const struct lockcon_stream *stream, unsigned long lock)
{
	size_t bucket = lockcon_scale(hash_long(lock, 32), stream->nr_buckets);

	return stream->worst + ((size_t)smp_processor_id() * stream->nr_buckets + bucket) *
			       stream->nr_worst;
}

static inline bool lockcon_stream_may_be_worst(const struct lockcon_stream *stream,
					       unsigned long lock, u64 length)
{
	return stream->nr_worst && length > READ_ONCE(*lockcon_worst_of(stream, lock));
}

/* Whether @rec is to say what its tasks do by choice. A whole machine has too many that idle. */
static inline bool lockcon_follows_choices(const struct lockcon_recording *rec)
{
	return rec->stream->explains && !rec->stream->over &&
	       (rec->filter.target != LOCKCON_TARGET_ALL || rec->filter.nr_cgroups);
}

/* A watch runs for weeks, so only its long waits get objects and user stacks. */
static inline bool lockcon_gets_details(const struct lockcon_stream *stream, u64 length)
{
	return !stream->over || length >= stream->long_ns;
}

#endif /* LOCKCON_SINKS_STREAM_STREAM_H */
