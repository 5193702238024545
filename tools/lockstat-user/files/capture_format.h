/* SPDX-License-Identifier: GPL-2.0 */
/* The layout of a capture. Documentation/dev/analysis.rst has the rules for changing it. */
#ifndef LOCKSTAT_CAPTURE_FORMAT_H
#define LOCKSTAT_CAPTURE_FORMAT_H

#include <assert.h>
#include <endian.h>

#include "model/blocked.h"
#include "model/profile.h"

#define CAPTURE_MAGIC	"LOCKSTAT"
#define CAPTURE_VERSION	4
#define HISTORY_VERSION	1
#define MAX_RECORD	16384

/* @history is 0 in a capture, and else the version of the piece of history that this is. */
struct file_header {
	char magic[8];
	__u32 version;
	__u32 history;
};

enum record_tag {
	RECORD_END,	/* __u32: the CRC-32 of all before it */
	RECORD_ABOUT,	/* struct about */
	RECORD_STATUS,	/* struct lockcon_status */
	RECORD_FRAME,	/* struct named: the address, the offset and the function */
	RECORD_STACK,	/* struct lockcon_stack */
	RECORD_LOCK,	/* struct named: the address, the kind << 32 | the place, and the name */
	RECORD_CGROUP,	/* struct named: the id, 0 and the path */
	RECORD_ROW,	/* struct row */
	/* From format 2 on. */
	RECORD_LINK,	/* struct link; the first has the id 1, and so on */
	RECORD_BUDGET,	/* struct budget */
	/* From format 3 on. */
	RECORD_FULL_NAME,	/* as RECORD_LOCK, and after that of the same lock */
	RECORD_CALL,		/* struct named: the call, 0 and the name */
	RECORD_USER_STACK,	/* struct named: the id, and the size and the text of the stack */
	RECORD_OBJECT,		/* struct saved_object */
	/* From format 4 on. */
	RECORD_SAMPLE,		/* struct lockcon_sample */
};

/* Trailing zero bytes of a record are not written, and @size does not count them. */
struct record_header {
	__u16 tag;
	__u16 size;
};

struct named {
	__u64 id;
	__u64 detail;
	char name[MAX_RECORD - 16];
};

struct saved_object {
	struct object_facts facts;
	char data[MAX_RECORD - sizeof(struct object_facts) - 1];
};

void capture_migrate(__u32 version, enum record_tag tag, void *record);

static_assert(BYTE_ORDER == LITTLE_ENDIAN, "captures are little-endian");
static_assert(sizeof(((struct named *)0)->name) > MAX_USER_STACK_BYTES, "a stack must fit");
static_assert(STATE_LOST == 10 && offsetof(struct about, kernel) == 48, "format 1 is frozen");
static_assert(LINK_READERS == 18 && ROW_CHAIN == 6 && BLOCKED_UNTRACKED == 44 &&
	      BUDGET_ASLEEP == 5, "format 2 is frozen");
static_assert(offsetof(struct row, began) == 184 && offsetof(struct row, states) == 256 &&
	      offsetof(struct link, device_name) == 120 && sizeof(struct object_facts) == 64,
	      "format 3 is frozen");
static_assert(offsetof(struct lockcon_sample, key) == 32 && LOCKCON_SAMPLE_LOST == 9 &&
	      offsetof(struct about, lost_time) == 216, "format 4 is frozen");
static_assert(ROW_RUNNING == 8 && ROW_REQUESTS == 13 && BLOCKED_RECLAIM == 55,
	      "version 1 of the history is frozen");

#endif /* LOCKSTAT_CAPTURE_FORMAT_H */
