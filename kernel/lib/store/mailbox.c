// SPDX-License-Identifier: GPL-2.0
/*
 * Carries large records from the probes to one reader, in a fixed pool of slots and in no order.
 *
 *	     claim           post            reader
 *	FREE -----> CLAIMED ------> POSTED ----------> FREE
 *	               | hold          ^
 *	               `-----> HELD ---+ settle, by the writer or the reader
 *	                         `---> FREE
 *
 * A ring buffer would not do. A record that is held may yet be withdrawn.
 *
 * Each slot is a slab object. For a copy into vmalloc memory, the hardened usercopy code of some
 * 6.1 kernels takes a spinlock.
 */
#include <linux/slab.h>

#include "lib/store/mailbox.h"

#define REACH	32	/* slots that a claim tries */

enum state { FREE, CLAIMED, HELD, POSTED };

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

		/* The stride is odd and long, so that a claim gets past a run of held slots. */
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
	/* Publishes the record; pairs with find(). */
	smp_store_release(&box->states[ticket.slot], word_of(ticket, POSTED));
}

/* The record is complete, but the reader is not to have it until it is settled. */
void lockcon_mailbox_hold(struct lockcon_mailbox *box, struct lockcon_ticket ticket)
{
	/* As above. */
	smp_store_release(&box->states[ticket.slot], word_of(ticket, HELD));
}

/* Frees a slot that the caller has claimed, or that the reader has read. */
void lockcon_mailbox_cancel(struct lockcon_mailbox *box, struct lockcon_ticket ticket)
{
	/* Pairs with lockcon_mailbox_claim(). */
	smp_store_release(&box->states[ticket.slot], FREE);
}

bool lockcon_mailbox_is_held(const struct lockcon_mailbox *box, struct lockcon_ticket ticket)
{
	return READ_ONCE(box->states[ticket.slot]) == word_of(ticket, HELD);
}

/* Posts or frees a held record. False if another caller has settled it first. */
bool lockcon_mailbox_settle(struct lockcon_mailbox *box, struct lockcon_ticket ticket, bool post)
{
	u64 held = word_of(ticket, HELD);

	return cmpxchg64(&box->states[ticket.slot], held,
			 post ? word_of(ticket, POSTED) : FREE) == held;
}

static void *find(const struct lockcon_mailbox *box, struct lockcon_ticket *ticket,
		  enum state state)
{
	for (; ticket->slot < box->nr; ticket->slot++) {
		/* Pairs with lockcon_mailbox_post() and lockcon_mailbox_hold(). */
		u64 word = smp_load_acquire(&box->states[ticket->slot]);

		ticket->serial = upper_32_bits(word);
		if (lower_32_bits(word) == state)
			return box->slots[ticket->slot];
	}
	return NULL;
}

/* The first held record from @ticket's slot on, or NULL. It may be replaced at any moment. */
void *lockcon_mailbox_find_held(const struct lockcon_mailbox *box, struct lockcon_ticket *ticket)
{
	return find(box, ticket, HELD);
}

/* The same for a posted record, which stays as it is until the reader cancels it. */
void *lockcon_mailbox_find_posted(const struct lockcon_mailbox *box, struct lockcon_ticket *ticket)
{
	return find(box, ticket, POSTED);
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
