/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TEST_H
#define TEST_H

#include <stdio.h>

#include "core/loss.h"

struct test {
	const char *name;
	void (*run)(void);
	unsigned int seeds;
};

extern const struct test tracker_tests[], table_tests[], totals_tests[], guard_tests[];
extern const struct test handle_tests[], depot_tests[], held_tests[], mailbox_tests[];
extern const struct test ring_tests[], long_wait_tests[], queue_tests[], exit_tests[];
extern unsigned int seed;

static inline void expect_equal(u64 got, u64 wanted, const char *what, int line)
{
	if (got == wanted)
		return;
	printf("# line %d, seed %u: %s is %llu, not %llu\n", line, seed, what, got, wanted);
	exit(1);
}

#define EXPECT(got, wanted) expect_equal(got, wanted, #got, __LINE__)

static inline unsigned int below(unsigned int limit)
{
	return random() % limit;
}

static inline u64 losses(enum lockcon_loss loss)
{
	struct lockcon_losses sum;

	lockcon_losses_read(&sum);
	return sum.count[loss];
}

#endif /* TEST_H */
