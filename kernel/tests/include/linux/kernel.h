/* SPDX-License-Identifier: GPL-2.0 */
/* The C library does not know "%pK", so the test says what that prints. */
#ifndef SHIM_KERNEL_H
#define SHIM_KERNEL_H

extern const char *shim_restricted_pointer;

#define snprintf(to, size, pattern, pointer)			\
	({							\
		assert(!strcmp(pattern, "%pK"));		\
		memcpy(to, shim_restricted_pointer, size);	\
	})

#endif /* SHIM_KERNEL_H */
