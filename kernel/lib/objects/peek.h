/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads kernel objects with no lock and no reference, so an object may be freed meanwhile. No read
 * can fault, and a pointer is followed only into the direct map, where reading has no side effect
 * as it could in a device's registers.
 */
#ifndef LOCKCON_OBJECTS_PEEK_H
#define LOCKCON_OBJECTS_PEEK_H

#include <linux/mm.h>
#include <linux/uaccess.h>

bool lockcon_peek_u64(void *to, const void *from);
bool lockcon_peek_u32(void *to, const void *from);

static __always_inline bool lockcon_peek_bytes(void *to, const void *from, size_t size)
{
	if (size == sizeof(u64))
		return lockcon_peek_u64(to, from);
	if (size == sizeof(u32))
		return lockcon_peek_u32(to, from);
	return !copy_from_kernel_nofault(to, from, size);
}

/* Copies the kernel object @from to the variable @to. False if it cannot be read. */
#define lockcon_peek(to, from) ({				\
	const typeof(to) *__from = &(from);			\
								\
	lockcon_peek_bytes(&(to), __from, sizeof(to));		\
})

/* The same for a pointer. False also if it does not point into the direct map. */
#define lockcon_follow(to, from) (lockcon_peek(to, from) && virt_addr_valid(to))

#endif /* LOCKCON_OBJECTS_PEEK_H */
