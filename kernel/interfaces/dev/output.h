/* SPDX-License-Identifier: GPL-2.0 */
/* Copies records to a reader, whose structures may be shorter or longer than the module's. */
#ifndef LOCKCON_INTERFACES_DEV_OUTPUT_H
#define LOCKCON_INTERFACES_DEV_OUTPUT_H

#include <linux/lockcon.h>
#include <linux/types.h>

/**
 * struct lockcon_shape - how one kind of record is laid out: a head, keys, and a tail
 * @head: the size of the head, which never changes
 * @nr_keys: how many keys follow the head
 * @tail: the size of the tail in this module
 * @least_tail: the least size that a reader may give it
 */
struct lockcon_shape {
	u32 head;
	u32 nr_keys;
	u32 tail;
	u32 least_tail;
};

/**
 * struct lockcon_output - a reader's room for records
 * @shape: of the records
 * @next: where the next record goes
 * @record_size: the size of a record in the reader
 * @key_size: the size of a key in the reader
 * @nr: how many records have been put there
 * @max: how many fit
 * @hidden: the reader gets handles in place of kernel addresses
 */
struct lockcon_output {
	const struct lockcon_shape *shape;
	char __user *next;
	u32 record_size;
	u32 key_size;
	u32 nr;
	u32 max;
	bool hidden;
};

int lockcon_output_init(struct lockcon_output *out, const struct lockcon_shape *shape,
			const struct lockcon_fetch *fetch, bool hidden);
int lockcon_output_reserve(struct lockcon_output *out);
int lockcon_output_put(struct lockcon_output *out, void *record);

#endif /* LOCKCON_INTERFACES_DEV_OUTPUT_H */
