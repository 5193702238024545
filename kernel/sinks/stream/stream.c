// SPDX-License-Identifier: GPL-2.0
/* Makes samples, and carries them to one recording's reader. */
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/guard.h"
#include "lib/objects/objects.h"
#include "lib/store/key.h"
#include "sinks/stream/stream.h"

#define CPU_BYTES	SZ_4M
#define MAX_BYTES	SZ_256M
#define LONG_NS		(50 * NSEC_PER_MSEC)
#define DEFAULT_BUDGET	10000
#define WORST_PER_CPU	4096	/* lengths, unless that leaves too few buckets */
#define LEAST_BUCKETS	4

static_assert(offsetof(struct lockcon_raw_sample, ips[LOCKCON_MAX_STACK]) <=
	      LOCKCON_MAX_RING_RECORD);

DEFINE_PER_CPU(u64, lockcon_sampling_time);

/* Begins a sample. The caller sends it before it begins another. */
struct lockcon_draft *lockcon_draft(const struct lockcon_recording *rec,
				    enum lockcon_sample_kind kind, u64 from, u64 to)
{
	struct lockcon_draft *draft = this_cpu_ptr(rec->stream->drafts) + lockcon_current_context();

	draft->begun = lockcon_now();
	draft->raw.sample = (struct lockcon_sample){
		.kind = kind, .cpu = smp_processor_id(), .from = from, .to = to,
	};
	draft->raw.slab = (union lockcon_slab_object){};
	draft->nr_ips = 0;
	draft->task_flags = 0;
	return draft;
}

/* Makes the key name @task, which the caller keeps alive, or else the interrupt @context. */
void lockcon_draft_task(const struct lockcon_recording *rec, struct lockcon_draft *draft,
			enum lockcon_context context, struct task_struct *task)
{
	struct lockcon_key2 *key = &draft->raw.sample.key;
	const struct lockcon_wait nothing = { .context = context };

	lockcon_make_key(key, LOCKCON_KEYS_OF_TASK, rec->pid_ns, &nothing, task);
	if (context == LOCKCON_CONTEXT_TASK && READ_ONCE(task->flags) & PF_KTHREAD)
		draft->task_flags = LOCKCON_SAMPLE_KTHREAD;
	if (context == LOCKCON_CONTEXT_TASK && (rec->keys | rec->holder_keys) & LOCKCON_KEY_PROCESS)
		key->process = lockcon_process_id(rec->objects, task);
}

/* Something that happened from @from on will have no sample. */
void lockcon_stream_lose(struct lockcon_stream *stream, u64 from)
{
	u64 earliest = READ_ONCE(stream->lost_from) ?: cmpxchg64(&stream->lost_from, 0, from);

	if (from < earliest)
		cmpxchg64(&stream->lost_from, earliest, from);
}

void lockcon_draft_send(const struct lockcon_recording *rec, struct lockcon_draft *draft)
{
	const struct lockcon_sample *sample = &draft->raw.sample;
	struct lockcon_stream *stream = rec->stream;
	bool vital = sample->flags & LOCKCON_SAMPLE_LONG || sample->kind == LOCKCON_SAMPLE_INSTANT;
	u64 from = max(sample->from, rec->start);
	size_t size = sizeof(*sample);
	void *room;

	draft->raw.sample.flags |= draft->task_flags;
	if (draft->nr_ips || draft->raw.slab.size)
		size = offsetof(struct lockcon_raw_sample, ips) + draft->nr_ips * sizeof(long);
	room = lockcon_rings_claim(&stream->rings, size, vital);
	if (likely(room)) {
		memcpy(room, &draft->raw, size);
		lockcon_rings_commit(&stream->rings);
	} else {
		lockcon_lose(LOCKCON_LOSS_JOURNAL);
		lockcon_stream_lose(stream, from);
		if (sample->kind == LOCKCON_SAMPLE_WAIT && sample->flags & LOCKCON_SAMPLE_WATCHED)
			atomic64_add(lockcon_elapsed(from, sample->to), &stream->lost_time);
	}
	if (unlikely(lockcon_rings_half_full(&stream->rings)) && !READ_ONCE(stream->crowded))
		WRITE_ONCE(stream->crowded, true);
	this_cpu_add(lockcon_sampling_time, lockcon_elapsed(draft->begun, lockcon_now()));
}

/*
 * The lock of @wait is 0 for a blocked wait. Kernel threads sleep, and wait for grace periods, as
 * a matter of course. So unless its target names tasks, a watch wants only their waits for locks.
 */
bool lockcon_stream_wants(const struct lockcon_recording *rec, const struct lockcon_wait *wait,
			  struct task_struct *task)
{
	/* The task may be changing its other flags. */
	bool kthread = data_race(task->flags) & PF_KTHREAD;

	if (rec->stream->over && kthread && rec->filter.target == LOCKCON_TARGET_ALL &&
	    (!wait->lock || lockcon_is_grace(wait->type)))
		return false;
	if (!wait->lock)
		return lockcon_filter_watches(&rec->filter, task);
	return rec->stream->types & BIT(wait->type) && lockcon_passes(&rec->filter, wait, task);
}

/*
 * Whether @length is among the longest of the waits that this CPU has seen for the locks of one
 * bucket. Of n waits, about nr_worst * ln(n) are. An interrupt may spoil the order of the lengths,
 * but never makes the first one greater than it should be.
 */
bool lockcon_stream_add_worst(struct lockcon_stream *stream, unsigned long lock, u64 length)
{
	unsigned int nr = stream->nr_worst, i;
	u64 *lengths;

	if (!lockcon_stream_may_be_worst(stream, lock, length))
		return false;
	lengths = lockcon_worst_of(stream, lock);
	for (i = 1; i < nr && READ_ONCE(lengths[i]) < length; i++)
		WRITE_ONCE(lengths[i - 1], READ_ONCE(lengths[i]));
	WRITE_ONCE(lengths[i - 1], length);
	return true;
}

/* For the one reader. False at the end of a pass over the rings. It may sleep. */
bool lockcon_stream_next(struct lockcon_stream *stream, struct lockcon_raw_sample *raw,
			 unsigned int *nr_ips)
{
	const size_t head = offsetof(struct lockcon_raw_sample, ips);
	bool is_first = !stream->in_pass;
	size_t size;

	stream->in_pass = true;
	memset(raw, 0, head);
	*nr_ips = 0;
	if (is_first && READ_ONCE(stream->lost_from)) {
		raw->sample.kind = LOCKCON_SAMPLE_LOST;
		raw->sample.from = xchg(&stream->lost_from, 0);
		raw->sample.to = lockcon_now();
		raw->sample.value = atomic64_xchg(&stream->lost_time, 0);
		return true;
	}
	if (stream->has_lifetimes) {
		stream->has_lifetimes = false;
		raw->sample.kind = LOCKCON_SAMPLE_LIFETIMES;
		raw->sample.from = atomic64_read(&stream->nr_tasks);
		raw->sample.value = atomic64_read(&stream->lifetimes);
		return true;
	}
	size = lockcon_rings_next(&stream->rings, raw);
	if (size > head)
		*nr_ips = (size - head) / sizeof(long);
	if (!size)
		WRITE_ONCE(stream->crowded, false);
	stream->in_pass = size;
	return size;
}

/* Gives @rec a stream. @readers must outlive it. Call lockcon_stream_free() even if this fails. */
int lockcon_stream_init(struct lockcon_recording *rec, const struct lockcon_start *start,
			wait_queue_head_t *readers)
{
	size_t size = min_t(size_t, CPU_BYTES, MAX_BYTES / num_present_cpus());
	struct lockcon_stream *stream = kzalloc(sizeof(*stream), GFP_KERNEL);

	if (!stream)
		return -ENOMEM;
	rec->stream = stream;
	stream->types = start->config.types ?: U32_MAX;
	stream->budget = start->budget ?: DEFAULT_BUDGET;
	stream->over = start->over;
	stream->explains = start->config.flags & (LOCKCON_RECORD_STALLS | LOCKCON_RECORD_WATCH);
	stream->long_ns = start->over / 2 ?: LONG_NS;
	/* A reader that ran during a shorter wait could keep the waiter off its CPU. */
	stream->notice_ns = max_t(u64, start->over, LONG_NS);
	stream->nr_worst = start->worst;
	stream->readers = readers;
	stream->stride = 1;
	stream->drafts = __alloc_percpu(LOCKCON_NR_CONTEXTS * sizeof(struct lockcon_draft),
					__alignof__(struct lockcon_draft));
	if (start->worst) {
		stream->nr_buckets = max_t(u32, WORST_PER_CPU / start->worst, LEAST_BUCKETS);
		stream->worst = vzalloc(array3_size(nr_cpu_ids, stream->nr_buckets,
						    start->worst * sizeof(*stream->worst)));
	}
	if (!stream->drafts || (start->worst && !stream->worst))
		return -ENOMEM;
	return lockcon_rings_init(&stream->rings, rounddown_pow_of_two(size));
}

void lockcon_stream_free(struct lockcon_stream *stream)
{
	if (!stream)
		return;
	lockcon_rings_free(&stream->rings);
	vfree(stream->worst);
	free_percpu(stream->drafts);
	kfree(stream);
}
