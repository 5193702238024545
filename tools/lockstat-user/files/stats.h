/* SPDX-License-Identifier: GPL-2.0 */
/* The module's file of always-on counters, or a saved copy. */
#ifndef LOCKSTAT_STATS_H
#define LOCKSTAT_STATS_H

#include "model/long_waits.h"
#include "model/profile.h"

#define STATS_FILE	"/proc/lockcon/stats"
#define MAX_STATS	(64ULL << 20)

/**
 * struct stats - what the file says
 * @locks: a row for each lock, whose id stands in for its address
 * @tasks: the same waits, by task
 * @names: by the name of the lock, in sums that never fall
 * @types: and by type
 * @long_waits: by type and length
 * @has_acquires: a bit for each type whose acquisitions are counted
 * @unmeasured: a bit for each type whose waits are not counted
 * @usable: a bit for each source that this kernel has, or has no need of
 * @enabled: the counters are running
 * @halted: the module has found itself broken, and has stopped them for good
 * @has_names: the module keeps @names; that of release 1 does not
 * @inlined: the kernel inlines some lock functions, whose calls cannot be counted
 * @patched: the kernel has lockcon's patch
 * @lacks: what else the kernel keeps from lockcon; see Documentation/stats.rst
 */
struct stats {
	struct profile locks;
	struct profile tasks;
	struct profile names;
	struct lockcon_counts types[LOCKCON_NR_TYPES];
	struct long_waits long_waits;
	__u32 has_acquires;
	__u32 unmeasured;
	__u32 usable;
	bool enabled;
	bool halted;
	bool has_names;
	bool inlined;
	bool patched;
	struct {
		bool spinning_unlocks;
		bool data_symbols;
		bool task_stacks;
		bool slab_layout;
	} lacks;
};

int stats_read(const char *path, struct stats *stats);
void stats_free(struct stats *stats);

#endif /* LOCKSTAT_STATS_H */
