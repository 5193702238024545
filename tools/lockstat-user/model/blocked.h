/* SPDX-License-Identifier: GPL-2.0 */
/* The types of blocked wait, and which kernel functions are a sign of each. */
#ifndef LOCKSTAT_BLOCKED_H
#define LOCKSTAT_BLOCKED_H

#include "model/catalog.h"

/* The traits of a type of blocked wait. */
#define FOR_IO		0x1	/* it is for a disk, even if no completion is seen to end it */
#define ON_DISK		0x2	/* it may be, if a kernel thread passes a completion on to end it */
#define ON_FILE		0x4	/* the file of the task's system call is what it is about */
#define BY_PARTY	0x8	/* its waker is responsible, even while that was idle */
#define BY_HOLDER	0x10	/* and held a lock meanwhile */
#define STORAGE		(ON_DISK | ON_FILE)

/*
 * What is particular to each type. Captures keep the types by number, so a new one goes last.
 * X(type, name, what is waited for, traits, the root if no task is known to have ended the wait)
 *
 * The types from FILE_LOCK to NFS are in the order of enum lockcon_sleep. The last three are no
 * sleeps that the module counts, and are only in chains.
 */
#define BLOCKED_TYPES(X)                                                                        \
	X(OTHER, "other", "a wait queue or other event", ON_DISK, UNKNOWN)                      \
	X(FOLIO_LOCK, "folio-lock", "a folio's lock", ON_DISK, UNKNOWN)                         \
	X(WRITEBACK, "writeback", "a folio's writeback", FOR_IO | STORAGE, UNKNOWN)             \
	X(BUFFER, "buffer", "a buffer", FOR_IO | STORAGE, UNKNOWN)                              \
	X(JOURNAL, "journal", "the filesystem's journal", STORAGE, UNKNOWN)                     \
	X(WORK, "work", "a work item", 0, UNKNOWN)                                              \
	X(COMPLETION, "completion", "a completion", ON_DISK, UNKNOWN)                           \
	X(SOCKET_LOCK, "socket-lock", "a socket's lock", 0, UNKNOWN)                            \
	X(VMA_LOCK, "vma-lock", "a VMA's lock", 0, UNKNOWN)                                     \
	X(IO, "io", "I/O", FOR_IO | STORAGE, UNKNOWN)                                           \
	X(DELAY, "delay", "a timer", 0, UNKNOWN)                                                \
	X(RTNL_RETRY, "rtnl-retry", "rtnl_mutex, retrying rtnl_trylock()", 0, UNKNOWN)          \
	X(UNTRACKED, "untracked-lock", "a lock that lockcon could not track", 0, UNKNOWN)       \
	X(FILE_LOCK, "file-lock", "the lock or lease", ON_FILE | BY_PARTY | BY_HOLDER, UNKNOWN) \
	X(FUSE, "fuse", "the FUSE daemon", BY_PARTY, UNKNOWN)                                   \
	X(PIPE, "pipe-full", "room in the buffer", ON_FILE | BY_PARTY, UNKNOWN)                 \
	X(SOCKET, "socket-full", "room in the send buffer", ON_FILE | BY_PARTY, PEER)           \
	X(TERMINAL, "tty-full", "room in the output queue", ON_FILE | BY_PARTY, PEER)           \
	X(USERFAULT, "userfault", "the handler of a userfaultfd", BY_PARTY, UNKNOWN)            \
	X(NFS, "nfs", "the NFS server", 0, SERVER)                                              \
	X(DIRTY, "dirty", "the cleaning of dirty pages", ON_FILE, DIRTY)                        \
	X(EVENT, "event", "another task's wakeup", 0, UNKNOWN)                                  \
	X(CPU, "cpu", "a CPU", 0, UNKNOWN)                                                      \
	X(RECLAIM, "reclaim", "memory", 0, UNKNOWN)

#define BLOCKED_ID(id, ...) BLOCKED_##id,

/* The module's types never reach 32, as each has a bit in a 32-bit mask. The rest go up to 63. */
enum blocked_type { LAST_MODULE_TYPE = 31, BLOCKED_TYPES(BLOCKED_ID) END_OF_TYPES };

/* A bit for each blocked type. */
#define ALL_BLOCKED_TYPES ((1ULL << END_OF_TYPES) - (1ULL << BLOCKED_OTHER))

static inline bool is_blocked(unsigned int type)
{
	return type > LAST_MODULE_TYPE && type < 64;
}

bool has_trait(unsigned int type, unsigned int traits);
enum link_kind root_without_task(unsigned int type);

static inline bool is_for_io(unsigned int type)
{
	return has_trait(type, FOR_IO);
}

/* What a function on a stack is. A blocked type stands for the waiting code of that type. */
enum {
	FUNCTION_PLAIN,
	FUNCTION_SCHEDULER,
	FUNCTION_WRAPPER,
	FUNCTION_SWAPS_IN,
	FUNCTION_READS_FILE,
	FUNCTION_OVER_HIGH,	/* it delays a task whose cgroup is above memory.high */
	FUNCTION_NEEDS_REQUEST,	/* it waits for room in a disk's queue */
};

bool stack_has(const struct catalog *catalog, const struct lockcon_key2 *key, unsigned int role);
bool is_reading_file(const struct catalog *catalog, const struct lockcon_key2 *key);
__u16 memory_signs(const struct catalog *catalog, const struct lockcon_sample *sample);
unsigned int function_role(const char *function);
const char *blocked_words(unsigned int type);
void blocked_classify(struct catalog *catalog, struct lockcon_key2 *key, bool io);
__u64 telling_caller(const struct catalog *catalog, const struct lockcon_key2 *key);
bool is_timeout(const struct catalog *catalog, const struct lockcon_key2 *waker);
bool is_signal(const struct catalog *catalog, const struct lockcon_key2 *waker);
bool ends_interrupt(const struct catalog *catalog, const struct lockcon_key2 *key);
bool is_vfork(const struct catalog *catalog, const struct lockcon_key2 *key);
const char *blocked_name(const struct catalog *catalog, const struct lockcon_key2 *key);

#endif /* LOCKSTAT_BLOCKED_H */
