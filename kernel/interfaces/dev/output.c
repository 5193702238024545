// SPDX-License-Identifier: GPL-2.0
/* Copies records to a reader; see output.h. */
#include <linux/align.h>
#include <linux/minmax.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "interfaces/dev/handles.h"
#include "interfaces/dev/output.h"

/* Checks the sizes in @fetch. */
int lockcon_output_init(struct lockcon_output *out, const struct lockcon_shape *shape,
			const struct lockcon_fetch *fetch, bool hidden)
{
	u64 least = shape->head + (u64)shape->nr_keys * fetch->key_size + shape->least_tail;

	if (fetch->key_size < LOCKCON_MIN_KEY_SIZE || fetch->record_size < least ||
	    fetch->record_size > LOCKCON_MAX_RECORD_SIZE ||
	    !IS_ALIGNED(fetch->key_size | fetch->record_size, sizeof(u64)) || !fetch->records.nr)
		return -EINVAL;

	*out = (struct lockcon_output){
		.shape		= shape,
		.next		= u64_to_user_ptr(fetch->records.address),
		.record_size	= fetch->record_size,
		.key_size	= fetch->key_size,
		.max		= min_t(u64, fetch->records.nr, INT_MAX),
		.hidden		= hidden,
	};
	return 0;
}

/*
 * Zeroes the room for the next record. A row or a sample can be taken only once,
 * so this also shows, before it is taken, that the record has somewhere to go.
 */
int lockcon_output_reserve(struct lockcon_output *out)
{
	return clear_user(out->next, out->record_size) ? -EFAULT : 0;
}

/* Copies @record to the room that has been reserved. It may replace the addresses in its keys. */
int lockcon_output_put(struct lockcon_output *out, void *record)
{
	const struct lockcon_shape *shape = out->shape;
	char __user *end = out->next + out->record_size;
	char __user *to = out->next + shape->head;
	struct lockcon_key2 *keys = record + shape->head;
	size_t size = shape->head + shape->nr_keys * sizeof(*keys) + shape->tail;
	size_t key_size = min_t(size_t, sizeof(*keys), out->key_size);
	unsigned long failed;
	unsigned int i;

	for (i = 0; i < shape->nr_keys; i++) {
		lockcon_hide_key(out->hidden, &keys[i]);
		lockcon_pad_name(keys[i].comm, sizeof(keys[i].comm));
	}

	if (out->key_size == sizeof(*keys)) {
		failed = copy_to_user(out->next, record, min_t(size_t, size, out->record_size));
	} else {
		failed = copy_to_user(out->next, record, shape->head);
		for (i = 0; i < shape->nr_keys; i++, to += out->key_size)
			failed |= copy_to_user(to, &keys[i], key_size);
		failed |= copy_to_user(to, &keys[i], min_t(size_t, shape->tail, end - to));
	}
	if (failed)
		return -EFAULT;

	out->next = end;
	out->nr++;
	cond_resched();
	return 0;
}
