// SPDX-License-Identifier: GPL-2.0
/*
 * Tells whether a file's folio is being read back soon after reclaim evicted it.
 *
 * The kernel sets PG_workingset on such a folio only if the folio had been active, and the active
 * list could have held it. So a cgroup with almost no page cache thrashes unmarked, and a table of
 * the latest evictions covers that case while a recording samples. PG_active would not do: MGLRU
 * also sets that flag on a folio that a page fault reads for the first time.
 */
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/jiffies.h>

#include "lib/describe/refaults.h"
#include "lib/objects/peek.h"

#define EVICTION_BITS	13
#define RECENT_JIFFIES	(10 * HZ)

/* By the tag of a folio: that tag in the upper half, and the time in jiffies in the lower half. */
static u64 evictions[1 << EVICTION_BITS];

/* The inode's number tells it from the next inode that gets the same memory. */
static u32 tag_of(const struct address_space *mapping, u64 ino, pgoff_t index)
{
	return hash_64(((unsigned long)mapping * GOLDEN_RATIO_64 + ino) * GOLDEN_RATIO_64 + index,
		       32);
}

static u64 *item_of(u32 tag)
{
	return &evictions[tag >> (32 - EVICTION_BITS)];
}

/* @folio is locked and still in its mapping, which keeps the inode alive. */
void lockcon_note_eviction(const struct folio *folio)
{
	u32 tag = tag_of(folio->mapping, folio->mapping->host->i_ino, folio->index);

	WRITE_ONCE(*item_of(tag), (u64)tag << 32 | (u32)jiffies);
}

/* Nothing keeps @folio or its inode alive, so they are read without faults. */
static bool was_evicted(const struct folio *folio)
{
	struct address_space *mapping;
	struct inode *inode;
	typeof(inode->i_ino) ino;
	pgoff_t index;
	u64 item;
	u32 tag;

	if (!lockcon_follow(mapping, folio->mapping) || !lockcon_peek(index, folio->index) ||
	    !lockcon_follow(inode, mapping->host) || !lockcon_peek(ino, inode->i_ino))
		return false;
	tag = tag_of(mapping, ino, index);
	item = READ_ONCE(*item_of(tag));
	return upper_32_bits(item) == tag && (u32)jiffies - lower_32_bits(item) < RECENT_JIFFIES;
}

/*
 * For the folio that a task waits on; @folio_flags is 0 if there is none. A wait is described as it
 * ends, so the folio may be up to date already.
 */
bool lockcon_is_refault(const struct folio *folio, unsigned long folio_flags)
{
	return folio_flags & BIT(PG_workingset) || (folio_flags && was_evicted(folio));
}
