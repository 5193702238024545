// SPDX-License-Identifier: GPL-2.0
/* Plays the writers and the reader of a mailbox in a random order, against a list of records. */
#include "lib/store/mailbox.h"
#include "test.h"

#define NR_SLOTS	16
#define NR_RECORDS	4000

static struct lockcon_mailbox box;
static struct record {
	struct lockcon_ticket ticket;
	enum { UNSENT, DUE, GONE } state;
} records[NR_RECORDS];

static void send(unsigned int nr)
{
	struct record *record = &records[nr];
	unsigned int *slot = lockcon_mailbox_claim(&box, NR_SLOTS, &record->ticket), i, in_use = 0;

	for (i = 0; i < nr; i++)
		in_use += records[i].state == DUE;
	EXPECT(!slot, in_use == NR_SLOTS);
	if (!slot)
		return;
	*slot = nr;
	record->state = below(4) ? DUE : GONE;
	if (record->state == DUE)
		lockcon_mailbox_post(&box, record->ticket);
	else
		lockcon_mailbox_cancel(&box, record->ticket);
}

static void receive(unsigned int nr)
{
	struct lockcon_ticket ticket = {};
	unsigned int *slot;

	for (; (slot = lockcon_mailbox_find_posted(&box, &ticket)); ticket.slot++) {
		EXPECT(records[*slot].state, DUE);
		EXPECT(records[*slot].ticket.serial, ticket.serial);
		records[*slot].state = GONE;
		lockcon_mailbox_cancel(&box, ticket);
	}
	while (nr--)
		EXPECT(records[nr].state == DUE, false);
}

static void replay(void)
{
	unsigned int nr;

	memset(records, 0, sizeof(records));
	EXPECT(lockcon_mailbox_init(&box, NR_SLOTS, sizeof(nr)), 0);
	for (nr = 0; nr < NR_RECORDS; nr++) {
		send(nr);
		if (!below(20))
			receive(nr + 1);
	}
	lockcon_mailbox_free(&box);
}

const struct test mailbox_tests[] = {
	{ "mailbox: a posted record comes once, and a withdrawn one never", replay, 5 },
	{}
};
