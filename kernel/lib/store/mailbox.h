/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_STORE_MAILBOX_H
#define LOCKCON_STORE_MAILBOX_H

#include <linux/atomic.h>
#include <linux/types.h>

/**
 * struct lockcon_mailbox - a pool of slots for records on their way to one reader
 * @nr: how many slots there are
 * @slots: the memory of each
 * @states: the state of each and, unless it is free, the serial number of its claim
 * @serial: the latest serial number that has been given out
 */
struct lockcon_mailbox {
	unsigned int nr;
	void **slots;
	u64 *states;
	atomic_t serial ____cacheline_aligned;
};

/* One claim of one slot. The serial number is never 0 or all ones. */
struct lockcon_ticket {
	u32 serial;
	u32 slot;
};

int lockcon_mailbox_init(struct lockcon_mailbox *box, unsigned int nr, size_t size);
void lockcon_mailbox_free(struct lockcon_mailbox *box);

/* For the writers; safe in any context. */
void *lockcon_mailbox_claim(struct lockcon_mailbox *box, unsigned int nr,
			    struct lockcon_ticket *ticket);
void lockcon_mailbox_post(struct lockcon_mailbox *box, struct lockcon_ticket ticket);
void lockcon_mailbox_cancel(struct lockcon_mailbox *box, struct lockcon_ticket ticket);

/* For the one reader. */
void *lockcon_mailbox_find_posted(const struct lockcon_mailbox *box, struct lockcon_ticket *ticket);

#endif /* LOCKCON_STORE_MAILBOX_H */
