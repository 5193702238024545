/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_PROGRAMS_H
#define LOCKSTAT_PROGRAMS_H

#include <linux/lockcon.h>

#include "workers/spaces.h"

/* These return a file that is open for reading, or -1. */
int open_program(const struct mapping *mapping, const struct lockcon_user_stack *copy,
		 bool has_moved_on);
int open_linked_file(const struct mapping *mapping, const struct lockcon_user_stack *copy,
		     const char *name);
int open_jit_map(const struct lockcon_user_stack *copy);
int open_debug_file(const __u8 *build_id, size_t size);

#endif /* LOCKSTAT_PROGRAMS_H */
