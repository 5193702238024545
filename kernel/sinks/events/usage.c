// SPDX-License-Identifier: GPL-2.0
/*
 * Samples who uses a disk, and whose requests io.max holds back.
 *
 * A request or a dirtied folio is sampled with a chance in proportion to its size, and then stands
 * for a quantum of bytes. The quantum is fixed before the draw, so the sums are unbiased. It
 * follows the traffic, so that a CPU takes about a hundred samples of each kind a second.
 */
#include <linux/hash.h>
#include <linux/kdev_t.h>

#include "sinks/events/usage.h"
#include "sinks/sampler/cpus.h"
#include "sinks/stream/stream.h"

#define LEAST_SHIFT	12
#define MOST_SHIFT	31
#define PER_WINDOW	8
#define WINDOW		(HZ / 10)

/**
 * struct meter - one CPU's state for one kind of use. Only tasks change it, with preemption off.
 * @random: the state of a linear congruential generator
 * @window: when @nr was last 0, in jiffies
 * @nr: the samples since then
 * @shift: the quantum is 2 to the power of this and LEAST_SHIFT
 */
struct meter {
	u64 random;
	unsigned long window;
	unsigned int nr;
	unsigned int shift;
};

static DEFINE_PER_CPU(struct meter, meters[2]);
/* A hash of the latest instant, and of the disk and the cgroup that were last sampled after it. */
static DEFINE_PER_CPU(u64, last_limit);

/* How many bytes the current task's use of @bytes is to stand for; 0 if it gets no sample. */
static u64 weight_of(bool dirtied, u64 bytes)
{
	struct meter *meter = this_cpu_ptr(&meters[dirtied]);
	unsigned long windows = (jiffies - meter->window) / WINDOW;
	u64 quantum;

	if (windows) {
		meter->shift -= min_t(unsigned long, meter->shift, windows - (meter->nr > 2));
		meter->window = jiffies;
		meter->nr = 0;
	}
	quantum = BIT_ULL(LEAST_SHIFT + meter->shift);
	meter->random = meter->random * 6364136223846793005ULL + 1;
	if ((upper_32_bits(meter->random) & (quantum - 1)) >= bytes)
		return 0;
	/* Large requests are always sampled, until the quantum has outgrown them. */
	if (!(++meter->nr % PER_WINDOW) && LEAST_SHIFT + meter->shift < MOST_SHIFT)
		meter->shift++;
	return max(bytes, quantum);
}

/* A sample spans the latest instant, so that a reader that thins its samples keeps some. */
static struct lockcon_draft *draft_now(const struct lockcon_recording *rec,
				       enum lockcon_sample_kind kind)
{
	return lockcon_draft(rec, kind, max(READ_ONCE(rec->stream->latest), rec->start),
			     lockcon_now());
}

void lockcon_sample_usage(bool dirtied, dev_t device, u64 bytes)
{
	const struct lockcon_recording *rec;

	bytes = weight_of(dirtied, bytes);
	if (!bytes)
		return;
	lockcon_for_each_stream(rec) {
		struct lockcon_draft *draft;

		if (!rec->stream->explains)
			continue;
		draft = draft_now(rec, LOCKCON_SAMPLE_USAGE);
		lockcon_draft_task(rec, draft, LOCKCON_CONTEXT_TASK, current);
		draft->raw.sample.key.lock = new_encode_dev(device);
		draft->raw.sample.flags = dirtied ? LOCKCON_SAMPLE_DIRTIED : 0;
		draft->raw.sample.value = bytes;
		lockcon_draft_send(rec, draft);
	}
}

/* Only the first such request after an instant is needed to tell what held the I/O up then. */
void lockcon_sample_io_limit(dev_t device, u64 cgroup)
{
	u64 tag = (lockcon_latest_instant() + device) * GOLDEN_RATIO_64 + cgroup;
	const struct lockcon_recording *rec;

	if (__this_cpu_read(last_limit) == tag)
		return;
	__this_cpu_write(last_limit, tag);
	lockcon_for_each_stream(rec) {
		struct lockcon_draft *draft = draft_now(rec, LOCKCON_SAMPLE_IO_LIMIT);

		draft->raw.sample.key.cgroup = cgroup;
		draft->raw.sample.value = new_encode_dev(device);
		lockcon_draft_send(rec, draft);
	}
}
