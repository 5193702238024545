/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_JIT_MAPS_H
#define LOCKSTAT_JIT_MAPS_H

#include <stdbool.h>
#include <linux/lockcon.h>

#include "util/memory.h"

/**
 * struct jit_maps - the names that processes have given to the code that they compile
 * @open: returns the file of the process that is being unwound, or -1
 * @context: for @open
 * @by_process: the latest files, oldest first
 */
struct jit_maps {
	int (*open)(void *context);
	void *context;
	struct jit_map *by_process;
};

/* What the frame of such code looks like. */
enum jit_frame {
	JIT_UNKNOWN,		/* the code has no name */
	JIT_FRAME_POINTER,
	JIT_TRAMPOLINE,		/* Python's, which has one word below its return address */
};

enum jit_frame jit_maps_describe(struct jit_maps *maps, const struct lockcon_user_stack *copy,
				 __u64 address, FILE *out);

#endif /* LOCKSTAT_JIT_MAPS_H */
