/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A chain says why a task waited. It is a list of links: the wait, who ended that wait, what
 * that task was waiting for in turn, and so on to a root. Chains with the same end share it.
 */
#ifndef LOCKSTAT_LINKS_H
#define LOCKSTAT_LINKS_H

#include <stdbool.h>
#include <linux/lockcon_samples.h>

#include "util/clock.h"
#include "util/memory.h"

#define MAX_LINKS	200000
/* A longer chain loses links from its middle. */
#define MAX_CHAIN	24

/* Captures keep these by number, so a new one goes last. X(kind, name) */
#define LINK_KINDS(X)								\
	X(UNKNOWN,	"unknown")						\
	X(WAIT,		"wait")		/* key: the lock and the waiter */	\
	X(WRITER,	"queued_writer") /* key: the writer ahead of a reader */	\
	X(HOLDER,	"holder")	/* key: the task, and its function */	\
	X(WAKER,	"waker")	/* likewise */				\
	X(RUNNING,	"running")	/* key: the function, if sampled */	\
	X(PREEMPTED,	"preempted")	/* key: the task that had the CPU */	\
	X(THROTTLED,	"throttled")	/* key: the cgroup */			\
	X(ASLEEP,	"asleep")						\
	X(IO,		"io")							\
	X(INTERRUPT,	"interrupt")	/* key: its context and function */	\
	X(DELAY,	"delay")						\
	X(GRACE,	"grace")						\
	X(KEPT,		"left_held")						\
	X(EXITED,	"exited")						\
	X(HANDOVER,	"handover")						\
	X(DEADLOCK,	"deadlock")						\
	X(NO_TAKER,	"unknown_taker")					\
	X(READERS,	"unknown_readers")					\
	X(STOPPED,	"stopped")						\
	X(PEER,		"peer")							\
	X(SERVER,	"server")						\
	X(DIRTY,	"dirty_limit")						\
	X(MEMORY,	"memory")	/* key: the task's cgroup */		\
	X(IO_LIMIT,	"io_limit")	/* likewise */

#define LINK_ID(id, name) LINK_##id,

enum link_kind { LINK_KINDS(LINK_ID) NR_LINK_KINDS };

/* A healthy disk, even a spinning one that is idle, answers most requests in this time. */
#define BRIEF_NS	(10 * NS_PER_MS)
/* One wait of this length matters by itself. */
#define LONG_WAIT_NS	(100 * NS_PER_MS)

#define LINK_GUESS	0x1
#define LINK_RECLAIM	0x2	/* the task was reclaiming memory */
#define LINK_COMPACT	0x4	/* or compacting memory */
#define LINK_READER	0x8	/* the holder had the lock to read */
#define LINK_TAKER	0x10	/* it took the lock, and did not release it */
#define LINK_RELEASER	0x20	/* it released a lock that records no taker */
#define LINK_NEXT	0x40	/* it had been woken to take the lock */
#define LINK_CUT	0x80	/* links after this one have been left out */
#define LINK_REFAULT	0x100	/* the task was reading back a file's pages that had been evicted */
#define LINK_SWAP	0x200	/* or its own, from swap */
#define LINK_OVER_HIGH	0x400	/* or was being delayed for being above memory.high */
#define LINK_FULL	0x800	/* the disk's queue had no room */
#define LINK_BRIEF	0x1000	/* the wait for the disk or the CPU was no longer than is usual */
#define LINK_PINNED	0x2000	/* a CPU was idle, and the task was not allowed on every CPU */
#define LINK_LIKELY	0x4000	/* the waker ended a sleep by choice, and had been held up itself */
#define LINK_AWAITED	0x8000	/* the waker could have ended the wait, and was not seen to */

#define LINK_MEMORY_SIGNS (LINK_RECLAIM | LINK_COMPACT | LINK_REFAULT | LINK_SWAP | LINK_OVER_HIGH)

/**
 * struct link - one step of a chain; the fields before @pid tell it from all others
 * @next: the id of the next link. That of a root is 0, which is also the id of an unknown root.
 * @kind: an enum link_kind
 * @flags: the flags above
 * @key: see LINK_KINDS(). A task that is named without its pid may be any task of that name.
 * @device: of I/O, as new_encode_dev() gives it, or 0
 * @pid: of the task in @key, as long as there has been only one such task; else 0
 * @length: how many links the chain has from here on
 * @quota: the cgroup, at or above that of @key, whose limit is the root; 0 if not known
 * @device_name: that of the disk of @device, or empty
 * @alias: the name that its users have given it, or empty
 * @limit: as in "memory.max of 64 MiB", or empty
 * @user: the process that has the most of that memory, in words; or empty
 * @request_time: the mean time for a request to the disk, in nanoseconds; 0 if not known
 * @depth: the mean number of its requests in flight while it was busy, in hundredths
 * @nr_requests: how many those means are of
 *
 * The fields from @quota on are what the machine said of a resource. They are looked up once, and
 * kept in the plainest link for that resource; see disk_of() and limit_of().
 */
struct link {
	__u32 next;
	__u16 kind;
	__u16 flags;
	struct lockcon_key2 key;
	__u64 device;
	__u32 pid;
	__u32 length;
	__u64 quota;
	char device_name[32];
	char alias[32];
	char limit[64];
	char user[64];
	__u64 request_time;
	__u64 depth;
	__u64 nr_requests;
};

/* All the links of a profile. All zeroes when empty. Ids count from 1, in order of making. */
struct links {
	struct link_entry *by_content;
	UT_array *by_id;
	__u64 nr_lost;	/* how often a link has found the table full */
};

static inline bool is_root(enum link_kind kind)
{
	return kind < LINK_WAIT || kind > LINK_WAKER;
}

static inline __u32 links_nr(const struct links *links)
{
	return links->by_id ? utarray_len(links->by_id) : 0;
}

const char *link_kind_name(enum link_kind kind);
__u32 links_add(struct links *links, struct link link);
bool links_load(struct links *links, const struct link *link);
struct link *links_at(const struct links *links, __u32 id);
const struct link *links_like(const struct links *links, struct link plain,
			      const struct link *otherwise);
const struct link *root_of_chain(const struct links *links, __u32 chain);
struct link disk_of(const struct link *root);
struct link limit_of(const struct link *root);
void links_truncate(struct links *links, __u32 nr);
void links_free(struct links *links);

static inline __u32 links_root(struct links *links, enum link_kind kind)
{
	return links_add(links, (struct link){ .kind = kind });
}

/* The chain of @link and then @next. A @link of all zeroes stands for no link. */
static inline __u32 prepend(struct links *links, struct link link, __u32 next)
{
	link.next = next;
	return link.kind ? links_add(links, link) : next;
}

/* The LINK_* flag for the work on memory that a sample's @flags tell of, or 0. */
static inline __u16 memory_work_of(__u32 flags)
{
	return flags & LOCKCON_SAMPLE_RECLAIM ? LINK_RECLAIM :
	       flags & LOCKCON_SAMPLE_COMPACT ? LINK_COMPACT : 0;
}

#endif /* LOCKSTAT_LINKS_H */
