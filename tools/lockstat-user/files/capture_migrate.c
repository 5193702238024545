// SPDX-License-Identifier: GPL-2.0
/* Brings the records of formats 1 and 2 up to date. Their keys lack the fields after the place. */
#include <string.h>

#include "files/capture_format.h"

#define OLD_KEY_SIZE	offsetof(struct lockcon_key2, object)
#define GROWTH		(sizeof(struct lockcon_key2) - OLD_KEY_SIZE)

/* Makes room for the new fields of the key at @offset, in a record of @size bytes. */
static void widen_key(char *record, size_t size, size_t offset)
{
	char *end = record + offset + OLD_KEY_SIZE;

	memmove(end + GROWTH, end, record + size - (end + GROWTH));
	memset(end, 0, GROWTH);
}

/* @record has room for MAX_RECORD bytes, and is zero after its end. */
void capture_migrate(__u32 version, enum record_tag tag, void *record)
{
	if (version >= 3)
		return;
	if (tag == RECORD_ROW) {
		widen_key(record, sizeof(struct row), offsetof(struct row, key));
		widen_key(record, sizeof(struct row), offsetof(struct row, holder));
	} else if (tag == RECORD_LINK) {
		widen_key(record, sizeof(struct link), offsetof(struct link, key));
	}
}
