/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_OWNER_OWNER_H
#define LOCKCON_OWNER_OWNER_H

#include <linux/lockcon.h>

/* In place of an owner: readers hold the lock. */
#define LOCKCON_READERS	1UL

unsigned long lockcon_owner_of(unsigned long lock, enum lockcon_type type);
unsigned long lockcon_last_reader_of(unsigned long lock, enum lockcon_type type);
bool lockcon_is_closed(unsigned long lock);
unsigned long lockcon_pending_writer_of(unsigned long lock);

#endif /* LOCKCON_OWNER_OWNER_H */
