/* SPDX-License-Identifier: GPL-2.0 */
/* A ring buffer for each CPU, with one reader for all; see rings.c. */
#ifndef LOCKCON_STORE_RINGS_H
#define LOCKCON_STORE_RINGS_H

#include <linux/cache.h>
#include <linux/percpu.h>
#include <asm/barrier.h>
#include <asm/local64.h>

#define LOCKCON_MAX_RING_RECORD	768

/**
 * struct lockcon_ring - one CPU's records; each position counts the bytes since the start
 * @claimed: the end of the last record that a writer has begun
 * @nr_writers: how many contexts of the CPU are between a claim and its commit
 * @committed: all records before this position are whole
 * @data: the buffer; NULL until the reader has set @limit
 * @limit: no record may end beyond this position. From here on, only the reader writes.
 * @consumed: where the next record to be read begins
 */
struct lockcon_ring {
	local64_t claimed;
	unsigned int nr_writers;
	u64 committed;
	void *data;

	u64 limit ____cacheline_aligned;
	u64 consumed;
};

/**
 * struct lockcon_rings - all the rings
 * @rings: each CPU's
 * @size: of each buffer in bytes, a power of two
 * @spare: how many bytes before a ring's limit are kept for vital records
 * @cpu: whose ring is being read, or -1 between passes; for the reader alone
 * @pass_end: the position in that ring at which the reader goes on to the next CPU
 */
struct lockcon_rings {
	struct lockcon_ring __percpu *rings;
	u64 size;
	u64 spare;

	int cpu ____cacheline_aligned;
	u64 pass_end;
};

int lockcon_rings_init(struct lockcon_rings *rings, size_t size);
void lockcon_rings_free(struct lockcon_rings *rings);
size_t lockcon_rings_next(struct lockcon_rings *rings, void *record);

/* The rest is for the writers, in any context and with preemption off. */

static __always_inline bool lockcon_rings_half_full(const struct lockcon_rings *rings)
{
	struct lockcon_ring *ring = this_cpu_ptr(rings->rings);

	return local64_read(&ring->claimed) + rings->size / 2 > READ_ONCE(ring->limit);
}

/* Ends the record that lockcon_rings_claim() has returned. */
static __always_inline void lockcon_rings_commit(struct lockcon_rings *rings)
{
	struct lockcon_ring *ring = this_cpu_ptr(rings->rings);
	unsigned int nr_writers = READ_ONCE(ring->nr_writers) - 1;
	u64 end;

	barrier();
	WRITE_ONCE(ring->nr_writers, nr_writers);
	barrier();
	/* The writer that this context has interrupted will commit both records. */
	if (unlikely(nr_writers))
		return;
	/* If an interrupt commits a later record meanwhile, this store sets the position back. */
	do {
		end = local64_read(&ring->claimed);
		/* Publishes the records; pairs with begin_ring(). */
		smp_store_release(&ring->committed, end);
		barrier();
	} while (unlikely(end != local64_read(&ring->claimed)));
}

/**
 * lockcon_rings_claim - begin a record in this CPU's ring
 * @rings: where
 * @size: in bytes: a multiple of 8, and at most LOCKCON_MAX_RING_RECORD
 * @vital: the record may use the spare room
 *
 * Return: room for the record, all of which the caller must fill and then commit; or NULL.
 */
static __always_inline void *lockcon_rings_claim(struct lockcon_rings *rings, size_t size,
						 bool vital)
{
	struct lockcon_ring *ring = this_cpu_ptr(rings->rings);
	u64 at, end, *header;

	WRITE_ONCE(ring->nr_writers, READ_ONCE(ring->nr_writers) + 1);
	barrier();
	do {
		at = local64_read(&ring->claimed);
		end = at + sizeof(*header) + size;
		/* The acquire pairs with set_limit(). */
		if (unlikely(end + (vital ? 0 : rings->spare) > smp_load_acquire(&ring->limit))) {
			lockcon_rings_commit(rings);
			return NULL;
		}
	} while (unlikely(local64_cmpxchg(&ring->claimed, at, end) != at));

	header = ring->data + (at & (rings->size - 1));
	*header = size;
	return header + 1;
}

#endif /* LOCKCON_STORE_RINGS_H */
