// SPDX-License-Identifier: GPL-2.0
/*
 * Carries small records from the probes to one reader, in a ring buffer for each CPU.
 *
 * The kernel's trace ring buffer takes about 200 instructions to write a record, many of them with
 * the profiled lock held, and as many to read it. These rings need no timestamps, no pages to swap
 * and no lock. A record is a word with its size, and then its bytes. It never wraps: each buffer
 * has room for one more record after its end.
 */
#include <linux/cpumask.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/topology.h>
#include <linux/vmalloc.h>

#include "lib/store/rings.h"

#define SPARE_SHARE		4
/* Each new limit costs the ring's writers a cache miss, so the reader sets one only this often. */
#define LIMIT_EVERY_BYTES	SZ_64K

static void set_limit(const struct lockcon_rings *rings, struct lockcon_ring *ring)
{
	if (!ring->data)
		return;
	/* The reader is done with what it has consumed; pairs with lockcon_rings_claim(). */
	smp_store_release(&ring->limit, ring->consumed + rings->size);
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

	if (cpu >= nr_cpu_ids) {
		rings->cpu = -1;
		return false;
	}
	rings->cpu = cpu;
	ring = per_cpu_ptr(rings->rings, cpu);
	/* Until a CPU that has been plugged in has its buffer, its records are lost. */
	if (!ring->data && cpu_online(cpu))
		add_buffer(rings, cpu);
	/* Later records wait for the next pass, or a busy CPU could keep this one from ending. */
	rings->pass_end = smp_load_acquire(&ring->committed); /* pairs with the commit */
	return true;
}

/**
 * lockcon_rings_next - take the next record out of the rings; may sleep
 * @rings: from where; the caller keeps other readers out
 * @record: receives the record; has room for the largest that is written
 *
 * Return: its size, or 0 at the end of a pass over all the CPUs. The next call begins another.
 */
size_t lockcon_rings_next(struct lockcon_rings *rings, void *record)
{
	struct lockcon_ring *ring;
	const u64 *header;
	u64 at, size;

	while (rings->cpu < 0 || per_cpu_ptr(rings->rings, rings->cpu)->consumed >= rings->pass_end)
		if (!begin_ring(rings))
			return 0;

	ring = per_cpu_ptr(rings->rings, rings->cpu);
	at = ring->consumed;
	header = ring->data + (at & (rings->size - 1));
	size = *header;
	memcpy(record, header + 1, size);
	ring->consumed += sizeof(*header) + size;
	if (ring->consumed >= rings->pass_end || (at ^ ring->consumed) >= LIMIT_EVERY_BYTES)
		set_limit(rings, ring);
	return size;
}

/**
 * lockcon_rings_init - make the rings; call lockcon_rings_free() even if this fails
 * @rings: all zeroes
 * @size: of each CPU's buffer in bytes, a power of two
 *
 * Return: 0 or -ENOMEM.
 */
int lockcon_rings_init(struct lockcon_rings *rings, size_t size)
{
	unsigned int cpu;

	/* The machine may be stalled for lack of memory. Fail, rather than wake the OOM killer. */
	if (si_mem_available() < (long)(size / PAGE_SIZE * num_present_cpus()))
		return -ENOMEM;

	rings->size = size;
	rings->spare = size / SPARE_SHARE;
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
