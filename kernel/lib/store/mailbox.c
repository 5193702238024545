// SPDX-License-Identifier: GPL-2.0
/*
 * Carries large records from the probes to one reader, in a fixed pool of slots and in no order.
 *
 *	     claim           post            reader
 *	FREE -----> CLAIMED ------> POSTED ----------> FREE
 *
 * Each slot is a slab object. For a copy into vmalloc memory, the hardened usercopy code of some
 * 6.1 kernels takes a spinlock.
 */
#include <linux/slab.h>

#include "lib/store/mailbox.h"

#define REACH	32	/* slots that a claim tries */

enum state { FREE, CLAIMED, POSTED };

static u64 word_of(struct lockcon_ticket ticket, enum state state)
{
	return (u64)ticket.serial << 32 | state;
}

/* Returns one of the first @nr slots, with its old contents; NULL if none is free. */
void *lockcon_mailbox_claim(struct lockcon_mailbox *box, unsigned int nr,
			    struct lockcon_ticket *ticket)
{
	unsigned int i;

	do {
		ticket->serial = atomic_inc_return_relaxed(&box->serial);
	} while (unlikely(!ticket->serial || ticket->serial == ~0U));
	for (i = 0; i < REACH; i++) {
		u64 *state;

		/* The stride is odd and long, so that a claim gets past a run of full slots. */
		ticket->slot = (ticket->serial + i * 37) % nr;
		state = &box->states[ticket->slot];
		/* The acquire pairs with lockcon_mailbox_cancel(). */
		if (READ_ONCE(*state) == FREE &&
		    cmpxchg64_acquire(state, FREE, word_of(*ticket, CLAIMED)) == FREE)
			return box->slots[ticket->slot];
	}
	return NULL;
}

void lockcon_mailbox_post(struct lockcon_mailbox *box, struct lockcon_ticket ticket)
{
	/* Publishes the record; pairs with lockcon_mailbox_find_posted(). */
	smp_store_release(&box->states[ticket.slot], word_of(ticket, POSTED));
}

/* Frees a slot that the caller has claimed, or that the reader has read. */
void lockcon_mailbox_cancel(struct lockcon_mailbox *box, struct lockcon_ticket ticket)
{
	/* Pairs with lockcon_mailbox_claim(). */
	smp_store_release(&box->states[ticket.slot], FREE);
}

/* The first posted record from @ticket's slot on, or NULL. It stays until the reader cancels it. */
void *lockcon_mailbox_find_posted(const struct lockcon_mailbox *box, struct lockcon_ticket *ticket)
{
	for (; ticket->slot < box->nr; ticket->slot++) {
		/* Pairs with lockcon_mailbox_post(). */
		u64 word = smp_load_acquire(&box->states[ticket->slot]);

		ticket->serial = upper_32_bits(word);
		if (lower_32_bits(word) == POSTED)
			return box->slots[ticket->slot];
	}
	return NULL;
}

/* @box is all zeroes. Call lockcon_mailbox_free() even if this fails. */
int lockcon_mailbox_init(struct lockcon_mailbox *box, unsigned int nr, size_t size)
{
	box->states = kcalloc(nr, sizeof(*box->states), GFP_KERNEL);
	box->slots = kcalloc(nr, sizeof(*box->slots), GFP_KERNEL);
	for (; box->states && box->slots && box->nr < nr; box->nr++) {
		box->slots[box->nr] = kzalloc(size, GFP_KERNEL);
		if (!box->slots[box->nr])
			break;
	}
	return box->nr == nr ? 0 : -ENOMEM;
}

void lockcon_mailbox_free(struct lockcon_mailbox *box)
{
	while (box->nr)
		kfree(box->slots[--box->nr]);
	kfree(box->slots);
	kfree(box->states);
}
