/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The records of LOCKCON_FETCH_SAMPLES. They are private to the lockstat of the module's own
 * version, so this header is not installed. Documentation/dev/internals.rst explains the sampler.
 *
 * Captures keep the kinds and the flags by number, so a new one goes last.
 */
#ifndef _UAPI_LINUX_LOCKCON_SAMPLES_H
#define _UAPI_LINUX_LOCKCON_SAMPLES_H

#include <linux/lockcon.h>

/* Each kind is described with the fields that it has. The key names the task, if there is one. */
enum lockcon_sample_kind {
	/* The instant @from stands for @value nanoseconds. If it comes twice, those add up. */
	LOCKCON_SAMPLE_INSTANT,
	/*
	 * The task had @cpu from @from to @to, in the key's function. The key's lock is the
	 * spinning lock that the CPU last got by waiting, at the time @value.
	 */
	LOCKCON_SAMPLE_RUNNING,
	/* The task waited for @cpu from @from to @to. @value stands for its group's run queue. */
	LOCKCON_SAMPLE_QUEUED,
	/* The run queue @value had used up its CPU quota from @from to @to. */
	LOCKCON_SAMPLE_THROTTLED,
	/* A wait from @from to @to, which spent @value nanoseconds spinning. */
	LOCKCON_SAMPLE_WAIT,
	/*
	 * At @to, the task woke another, whose wait had begun at @from. That wait is for the key's
	 * lock, or else is BLOCKED, and the key's lock is then the start time of the sleeper.
	 * @value is the block device whose I/O had just completed, or 0. With EVENT, the other task
	 * did not say that it slept for I/O.
	 */
	LOCKCON_SAMPLE_WAKE,
	/* At the instant @from, the key's lock recorded the task as its owner or its taker. */
	LOCKCON_SAMPLE_OWNER,
	/* The task released the key's lock at @to. Nobody else had done so since @from. */
	LOCKCON_SAMPLE_RELEASE,
	/* The key has the user stack of the task's wait that began at @from. */
	LOCKCON_SAMPLE_USER_STACK,
	/* Samples between @from and @to found no room. The watched waits among them took @value. */
	LOCKCON_SAMPLE_LOST,
	/* At the stop: @from tasks were watched, for @value nanoseconds in all. */
	LOCKCON_SAMPLE_LIFETIMES,
	/*
	 * The task slept by choice from @from to @to, in the key's call. That stands for @value
	 * nanoseconds of its sleeps.
	 */
	LOCKCON_SAMPLE_SLEEP,
	/*
	 * At @to, the task read, wrote or dirtied @value bytes. The key's lock is the disk, or 0.
	 */
	LOCKCON_SAMPLE_USAGE,
	/* At @to, io.max let a request of the key's cgroup go to the disk @value. */
	LOCKCON_SAMPLE_IO_LIMIT,
	LOCKCON_NR_SAMPLE_KINDS
};

/*
 * The sleeps that are forced, in whichever task state. The key of a blocked wait has one as type.
 */
enum lockcon_sleep {
	LOCKCON_SLEEP_PLAIN, /* none of those below */
	LOCKCON_SLEEP_FILE_LOCK, /* for a flock, POSIX or OFD lock, or for a lease to be broken */
	LOCKCON_SLEEP_FUSE, /* for a daemon's answer */
	LOCKCON_SLEEP_PIPE, /* for room in a pipe */
	LOCKCON_SLEEP_SOCKET, /* or in a socket */
	LOCKCON_SLEEP_TERMINAL, /* or in a terminal */
	LOCKCON_SLEEP_USERFAULT, /* for the handler of a userfaultfd */
	LOCKCON_SLEEP_NFS, /* for a server's answer */
	LOCKCON_NR_SLEEPS
};

#define LOCKCON_SAMPLE_WANTED	0x1	/* the wait passes the filters */
#define LOCKCON_SAMPLE_LONG	0x2	/* a wait of this length is never missed */
#define LOCKCON_SAMPLE_WORST	0x4	/* the wait was among the longest so far */
#define LOCKCON_SAMPLE_FAILED	0x8	/* it ended without the lock */
#define LOCKCON_SAMPLE_BLOCKED	0x10	/* it is a forced sleep, for no tracked lock */
#define LOCKCON_SAMPLE_IN_LOCK	0x20	/* although it is in the locking code */
#define LOCKCON_SAMPLE_IO	0x40	/* the sleep is for I/O */
#define LOCKCON_SAMPLE_RETRY	0x80	/* it is a series of rtnl_trylock(); the lock is 0 */
#define LOCKCON_SAMPLE_RECLAIM	0x100	/* the task was reclaiming memory */
#define LOCKCON_SAMPLE_COMPACT	0x200	/* or compacting memory */
#define LOCKCON_SAMPLE_QUOTA	0x400	/* QUEUED: the task itself was throttled */
#define LOCKCON_SAMPLE_GUESS	0x800	/* the device or the owner is only likely */
#define LOCKCON_SAMPLE_READERS	0x1000	/* OWNER: readers held the lock */
#define LOCKCON_SAMPLE_FREE	0x2000	/* OWNER: nobody held it */
#define LOCKCON_SAMPLE_TAKER	0x4000	/* the task took the lock, and another may release it */
#define LOCKCON_SAMPLE_EXITED	0x8000	/* that task has exited */
#define LOCKCON_SAMPLE_ONGOING	0x10000	/* it had not ended at @to */
#define LOCKCON_SAMPLE_WATCHED	0x20000	/* the task passes the filters that are not about locks */
#define LOCKCON_SAMPLE_COARSE	0x40000	/* INSTANT: it stands for several: the reader lags */
#define LOCKCON_SAMPLE_KTHREAD	0x80000	/* the task is a kernel thread */
#define LOCKCON_SAMPLE_EVENT	0x100000 /* it is a sleep by choice, whose waker had been held up */
#define LOCKCON_SAMPLE_STOPPED	0x200000 /* SLEEP: the task was stopped or frozen */
#define LOCKCON_SAMPLE_REFAULT	0x400000 /* the folio had been evicted a short time before */
#define LOCKCON_SAMPLE_PINNED	0x800000 /* QUEUED: the task may not run on every CPU */
#define LOCKCON_SAMPLE_DIRTIED	LOCKCON_SAMPLE_IO	/* USAGE: of the page cache */

/**
 * struct lockcon_sample - one fact about some instants. Samples come in no order.
 * @kind: an enum lockcon_sample_kind
 * @cpu: see the kinds
 * @flags: the flags above
 * @from: on CLOCK_MONOTONIC
 * @to: likewise; an instant at either end is included
 * @value: see the kinds
 * @key: likewise
 */
struct lockcon_sample {
	__u16 kind;
	__u16 cpu;
	__u32 flags;
	__u64 from;
	__u64 to;
	__u64 value;
	struct lockcon_key2 key;
};

/*
 * Takes a struct lockcon_user_stack, and fills it for the thread in its field pid. EAGAIN: that
 * thread has got a CPU since the field time. EBUSY: its mmap_lock is contended. ETIMEDOUT: no
 * worker thread was free.
 */
#define LOCKCON_IOC_USER_STACK	_IO(LOCKCON_IOC_MAGIC, 0x4e)

#endif /* _UAPI_LINUX_LOCKCON_SAMPLES_H */
