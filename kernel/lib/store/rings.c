// SPDX-License-Identifier: GPL-2.0
/*
 * Carries small records from the probes to one reader, in a ring buffer for each CPU.
 *
 * The kernel's trace ring buffer takes about 200 instructions to write a record, many of them with
 * the profiled lock held, and as many to read it. These rings need no timestamps, no pages to swap
 * and no lock. A record is a word with its size, and then its bytes. It never wraps: each buffer
 * has room for one more record after its end.
 *
 * The records of different CPUs make sense only together. So when one ring is full, all the rings
 * close, until the reader has emptied them. A reader that cannot keep up thus gets windows of time
 * in which it sees everything, with gaps between. Many short windows are a fairer sample of a run
 * than a few long ones. So if the reader likes, the window shrinks while the gaps are long, and
 * grows back afterwards.
 */
#include <linux/cpumask.h>
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/time64.h>
#include <linux/topology.h>
#include <linux/vmalloc.h>

#include "lib/store/rings.h"

#define SPARE_SHARE		16
#define LEAST_WINDOW_SHARE	64
#define SHORT_GAP_NS		(100 * NSEC_PER_MSEC)
#define LONG_GAP_NS		(400 * NSEC_PER_MSEC)
/* Each new limit costs the ring's writers a cache miss, so the reader sets one only this often. */
#define LIMIT_EVERY_BYTES	SZ_64K

/* Ends a claim that has failed, for a record of @time. The claim has seen @closed_at. */
void lockcon_rings_close(struct lockcon_rings *rings, u64 closed_at, u64 time)
{
	/* Rings that the claim found closed must not be closed again if the gap has just ended. */
	if (!closed_at)
		closed_at = cmpxchg64(&rings->closed_at, 0, time);
	if (time < closed_at)
		cmpxchg64(&rings->closed_at, closed_at, time);
	lockcon_rings_commit(rings);
}

static void set_limit(const struct lockcon_rings *rings, struct lockcon_ring *ring)
{
	if (!ring->data)
		return;
	/* The reader is done with what it has consumed; pairs with lockcon_rings_claim(). */
	smp_store_release(&ring->limit, ring->consumed + rings->window + rings->spare);
}

static int add_buffer(const struct lockcon_rings *rings, unsigned int cpu)
{
	struct lockcon_ring *ring = per_cpu_ptr(rings->rings, cpu);

	ring->data = vmalloc_node(rings->size + sizeof(u64) + LOCKCON_MAX_RING_RECORD,
				  cpu_to_node(cpu));
	set_limit(rings, ring);
	return ring->data ? 0 : -ENOMEM;
}

/* Goes on to the next CPU's ring. False if there is none. */
static bool begin_ring(struct lockcon_rings *rings)
{
	unsigned int cpu = cpumask_next(rings->cpu, cpu_possible_mask);
	struct lockcon_ring *ring;

	if (rings->cpu < 0)
		rings->began_closed = READ_ONCE(rings->closed_at);
	if (cpu >= nr_cpu_ids) {
		rings->cpu = -1;
		return false;
	}
	rings->cpu = cpu;
	ring = per_cpu_ptr(rings->rings, cpu);
	/* Until a CPU that has been plugged in has its buffer, its records close the rings. */
	if (!ring->data && cpu_online(cpu))
		add_buffer(rings, cpu);
	/* Later records wait for the next pass, or a busy CPU could keep this one from ending. */
	rings->pass_end = smp_load_acquire(&ring->committed); /* pairs with the commit */
	return true;
}

/**
 * lockcon_rings_next - take the next record out of the rings; may sleep
 * @rings: from where; the caller keeps other readers out
 * @record: receives the record
 * @max: how many bytes of the record are wanted at most
 *
 * Return: false at the end of a pass over all the CPUs. The next call begins another.
 */
bool lockcon_rings_next(struct lockcon_rings *rings, void *record, size_t max)
{
	struct lockcon_ring *ring;
	const u64 *header;
	u64 at;

	while (rings->cpu < 0 || per_cpu_ptr(rings->rings, rings->cpu)->consumed >= rings->pass_end)
		if (!begin_ring(rings))
			return false;

	ring = per_cpu_ptr(rings->rings, rings->cpu);
	at = ring->consumed;
	header = ring->data + (at & (rings->size - 1));
	memcpy(record, header + 1, min_t(u64, *header, max));
	ring->consumed += sizeof(*header) + *header;
	if (ring->consumed >= rings->pass_end || (at ^ ring->consumed) >= LIMIT_EVERY_BYTES)
		set_limit(rings, ring);
	return true;
}

static void resize_window(struct lockcon_rings *rings, u64 window)
{
	unsigned int cpu;

	window = clamp_t(u64, window, rings->least_window, rings->size - rings->spare);
	if (window == rings->window)
		return;
	rings->window = window;
	for_each_possible_cpu(cpu)
		set_limit(rings, per_cpu_ptr(rings->rings, cpu));
}

/* For the reader, after each pass. If this ends a gap, returns when the gap began; else 0. */
u64 lockcon_rings_reopen(struct lockcon_rings *rings, u64 now)
{
	u64 closed_at = READ_ONCE(rings->closed_at);

	/* A ring that has filled up after the reader passed it would close the rings at once. */
	if (closed_at && !rings->began_closed)
		return 0;
	if (!closed_at || now < closed_at + SHORT_GAP_NS)
		resize_window(rings, rings->window * 2);
	else if (now > closed_at + LONG_GAP_NS)
		resize_window(rings, rings->window / 4);
	return closed_at ? xchg(&rings->closed_at, 0) : 0;
}

/**
 * lockcon_rings_init - make the rings; call lockcon_rings_free() even if this fails
 * @rings: all zeroes
 * @size: of each CPU's buffer in bytes, a power of two
 * @shrinks: the window may shrink. That would only harm a reader that is fast but comes seldom.
 *
 * Return: 0 or -ENOMEM.
 */
int lockcon_rings_init(struct lockcon_rings *rings, size_t size, bool shrinks)
{
	unsigned int cpu;

	/* The machine may be stalled for lack of memory. Fail, rather than wake the OOM killer. */
	if (si_mem_available() < (long)(size / PAGE_SIZE * num_present_cpus()))
		return -ENOMEM;

	rings->size = size;
	rings->spare = size / SPARE_SHARE;
	rings->window = size - rings->spare;
	rings->least_window = shrinks ? size / LEAST_WINDOW_SHARE : rings->window;
	rings->cpu = -1;
	rings->rings = alloc_percpu(struct lockcon_ring);
	if (!rings->rings)
		return -ENOMEM;
	for_each_present_cpu(cpu)
		if (add_buffer(rings, cpu))
			return -ENOMEM;
	return 0;
}

void lockcon_rings_free(struct lockcon_rings *rings)
{
	unsigned int cpu;

	if (!rings->rings)
		return;
	for_each_possible_cpu(cpu)
		vfree(per_cpu_ptr(rings->rings, cpu)->data);
	free_percpu(rings->rings);
}
