/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/lockcon, and the numbers behind the perf events.
 *
 * Each open file is one recording: START2 it, FETCH rows while it runs, STOP
 * it, and FETCH the rest. Closing the file frees it. Opening takes
 * CAP_PERFMON or CAP_SYS_ADMIN. All times are in nanoseconds, and CLOCK_MONOTONIC
 * is always that of the initial time namespace.
 *
 * START2 and FETCH are told the size of each structure, so those can grow.
 *
 * If the opener lacks CAP_SYSLOG, or kptr_restrict is 2, every kernel address
 * here is a handle instead. Handles can be compared and passed back, and no more.
 */
#ifndef _UAPI_LINUX_LOCKCON_H
#define _UAPI_LINUX_LOCKCON_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define LOCKCON_DEVICE		"/dev/lockcon"
#define LOCKCON_ABI_VERSION	1

/* Families of lock. Bit N of a perf event's kinds= mask selects kind N. */
enum lockcon_kind {
	LOCKCON_KIND_SPINLOCK,
	LOCKCON_KIND_RWLOCK,
	LOCKCON_KIND_MUTEX,
	LOCKCON_KIND_RWSEM,
	LOCKCON_KIND_SEMAPHORE,
	LOCKCON_KIND_PCPU_SEM,
	LOCKCON_KIND_RT_MUTEX,
	LOCKCON_KIND_RWLOCK_RT,
	LOCKCON_KIND_RCU,
	LOCKCON_KIND_SRCU,
	LOCKCON_NR_KINDS
};

/* What is true of a type of wait. */
#define LOCKCON_TRAIT_SPINS	0x1	/* neither waiter nor holder leaves its CPU */
#define LOCKCON_TRAIT_SHARED	0x2	/* it takes the lock to read, as others may at once */
#define LOCKCON_TRAIT_OWNERLESS	0x4	/* the lock has no owner, and any task may release it */
#define LOCKCON_TRAIT_GRANTED	0x8	/* the waiter is given the lock before it is woken */
#define LOCKCON_TRAIT_GRACE	0x10	/* it waits for a grace period, and not for a lock */
#define LOCKCON_TRAIT_NOT_RT	0x20	/* PREEMPT_RT has no such lock */
#define LOCKCON_TRAIT_ONLY_RT	0x40	/* only PREEMPT_RT has such a lock */

/*
 * The types of wait. This list and the ones below only grow at their end. The columns:
 *
 *	X(arg, type, name, kind, structure, source, traits)
 *
 * "structure" is the kernel's struct at the address that is waited on. "source" sees
 * those waits of the type that the contention tracepoints miss; CONTENTION if they miss
 * none. More columns may come, so programs should use LOCKCON_TYPES() instead.
 */
#define __LOCKCON_TYPE_TABLE(X, arg)								\
	X(arg, SPINLOCK, "spinlock", SPINLOCK, qspinlock, SPINLOCK,				\
	  LOCKCON_TRAIT_SPINS)									\
	X(arg, RWLOCK_R, "rwlock:R", RWLOCK, qrwlock, RWLOCK,					\
	  LOCKCON_TRAIT_SPINS | LOCKCON_TRAIT_SHARED | LOCKCON_TRAIT_NOT_RT)			\
	X(arg, RWLOCK_W, "rwlock:W", RWLOCK, qrwlock, CONTENTION,				\
	  LOCKCON_TRAIT_SPINS | LOCKCON_TRAIT_NOT_RT)						\
	X(arg, MUTEX, "mutex", MUTEX, mutex, CONTENTION,					\
	  LOCKCON_TRAIT_NOT_RT)									\
	X(arg, RWSEM_R, "rwsem:R", RWSEM, rw_semaphore, CONTENTION,				\
	  LOCKCON_TRAIT_SHARED | LOCKCON_TRAIT_GRANTED | LOCKCON_TRAIT_NOT_RT)			\
	X(arg, RWSEM_W, "rwsem:W", RWSEM, rw_semaphore, RWSEM,					\
	  LOCKCON_TRAIT_NOT_RT)									\
	X(arg, SEMAPHORE, "semaphore", SEMAPHORE, semaphore, CONTENTION,			\
	  LOCKCON_TRAIT_OWNERLESS | LOCKCON_TRAIT_GRANTED)					\
	X(arg, PCPU_SEM_R, "pcpu-sem:R", PCPU_SEM, percpu_rw_semaphore, CONTENTION,		\
	  LOCKCON_TRAIT_SHARED | LOCKCON_TRAIT_GRANTED)						\
	X(arg, PCPU_SEM_W, "pcpu-sem:W", PCPU_SEM, percpu_rw_semaphore, PCPU_SEM,		\
	  LOCKCON_TRAIT_OWNERLESS)								\
	X(arg, RT_MUTEX, "rt-mutex", RT_MUTEX, rt_mutex_base, CONTENTION,			\
	  0)											\
	X(arg, RWLOCK_RT_R, "rwlock-rt:R", RWLOCK_RT, rwbase_rt, CONTENTION,			\
	  LOCKCON_TRAIT_SHARED | LOCKCON_TRAIT_ONLY_RT)						\
	X(arg, RWLOCK_RT_W, "rwlock-rt:W", RWLOCK_RT, rwbase_rt, CONTENTION,			\
	  LOCKCON_TRAIT_ONLY_RT)								\
	X(arg, RCU, "rcu", RCU, lockcon_none, RCU,						\
	  LOCKCON_TRAIT_GRACE)									\
	X(arg, SRCU, "srcu", SRCU, srcu_struct, RCU,						\
	  LOCKCON_TRAIT_GRACE)

/* X(type, name, kind) */
#define LOCKCON_TYPES(X)	__LOCKCON_TYPE_TABLE(__LOCKCON_FIRST_COLUMNS, X)
#define __LOCKCON_FIRST_COLUMNS(X, type, name, kind, ...)	X(type, name, kind)

/* The types that have any of @traits: bit N is set for type N. */
#define LOCKCON_TYPES_WITH(traits)	(__LOCKCON_TYPE_TABLE(__LOCKCON_BIT_IF, traits) 0U)
#define __LOCKCON_BIT_IF(wanted, type, name, kind, structure, source, traits) \
	((traits) & (wanted) ? 1U << LOCKCON_TYPE_##type : 0U) |

/* The time of these is never added to lock time. */
#define LOCKCON_GRACE_TYPES	LOCKCON_TYPES_WITH(LOCKCON_TRAIT_GRACE)

/* Where a wait ran. X(context, name) */
#define LOCKCON_CONTEXTS(X)	\
	X(TASK,		"task")	\
	X(SOFTIRQ,	"softirq")	\
	X(HARDIRQ,	"hardirq")	\
	X(NMI,		"nmi")

/* The kernel mechanisms that lockcon listens to. SLEEPS only keeps its number. X(source, name) */
#define LOCKCON_SOURCES(X)			\
	X(CONTENTION,	"contention")		\
	X(ACQUIRES,	"acquires")		\
	X(SPINLOCK,	"spinlock")		\
	X(RWLOCK,	"rwlock")		\
	X(RWSEM,	"rwsem")		\
	X(PCPU_SEM,	"pcpu-sem")		\
	X(RCU,		"rcu")			\
	X(RELEASES,	"releases")		\
	X(SCHED,	"sched")		\
	X(THROTTLE,	"throttle")		\
	X(HOLDS,	"holds")		\
	X(WAKERS,	"wakers")		\
	X(RETRIES,	"retries")		\
	X(SLEEPS,	"sleeps")

/*
 * Every way to drop an event. Documentation/stats.rst says what to do about each.
 *
 * RECURSION: a probe was entered again from inside itself, in the same context.
 * RCU_IDLE: RCU was not watching the CPU, or the CPU was not online.
 * UNKNOWN_TYPE: the kernel reported a type of lock that lockcon does not know.
 * NO_SLOT: too many tasks were waiting at once, or the sampler's table of tasks was full.
 * TOO_DEEP: too many waits were nested.
 * NO_BEGIN, NO_END: only one end of a wait was seen.
 * ANCESTRY: a task had too many ancestors to tell whether it is in the target.
 * SAMPLE: perf was already taking a sample in this context.
 * HOOK: the kernel did not call one of lockcon's kprobes.
 * DEPOT: there was no room for a stack or a place.
 * JOURNAL: a CPU's buffer of samples was full, or the CPU had too many wakeups to sample.
 * HOLD: a hold could not be timed.
 *
 * X(loss, name)
 */
#define LOCKCON_LOSSES(X)			\
	X(RECURSION,	"recursion")		\
	X(RCU_IDLE,	"rcu_idle")		\
	X(UNKNOWN_TYPE,	"unknown_type")		\
	X(NO_SLOT,	"no_slot")		\
	X(TOO_DEEP,	"too_deep")		\
	X(NO_BEGIN,	"no_begin")		\
	X(NO_END,	"no_end")		\
	X(ANCESTRY,	"ancestry")		\
	X(SAMPLE,	"sample")		\
	X(HOOK,		"hook")			\
	X(DEPOT,	"depot")		\
	X(JOURNAL,	"journal")		\
	X(HOLD,		"hold")

/* Locks that are known by what they are for. X(role, name) */
#define LOCKCON_ROLES(X)			\
	X(NONE,		"")			\
	X(MMAP_LOCK,	"mmap_lock")		\
	X(SIGLOCK,	"siglock")		\
	X(ZONE_LOCK,	"zone_lock")

#define __LOCKCON_TYPE(unused, id, ...)	LOCKCON_TYPE_##id,
#define __LOCKCON_CONTEXT(id, name)	LOCKCON_CONTEXT_##id,
#define __LOCKCON_SOURCE(id, name)	LOCKCON_SOURCE_##id,
#define __LOCKCON_LOSS(id, name)	LOCKCON_LOSS_##id,
#define __LOCKCON_ROLE(id, name)	LOCKCON_ROLE_##id,

enum lockcon_type { __LOCKCON_TYPE_TABLE(__LOCKCON_TYPE, 0) LOCKCON_NR_TYPES };
enum lockcon_context { LOCKCON_CONTEXTS(__LOCKCON_CONTEXT) LOCKCON_NR_CONTEXTS };
enum lockcon_source { LOCKCON_SOURCES(__LOCKCON_SOURCE) LOCKCON_NR_SOURCES };
enum lockcon_loss { LOCKCON_LOSSES(__LOCKCON_LOSS) LOCKCON_NR_LOSSES };
enum lockcon_role { LOCKCON_ROLES(__LOCKCON_ROLE) LOCKCON_NR_ROLES };

/* The event= term of the perf PMU. */
enum lockcon_event {
	LOCKCON_EVENT_LOCK_ACQUIRES,
	LOCKCON_EVENT_LOCK_CONTENTIONS,
	LOCKCON_EVENT_LOCK_WAIT_TIME,
	LOCKCON_EVENT_GRACE_WAITS,
	LOCKCON_EVENT_GRACE_WAIT_TIME,
	LOCKCON_NR_EVENTS
};

/* What tells one row from another, besides the type and the context. */
#define LOCKCON_KEY_LOCK	0x1
#define LOCKCON_KEY_TASK	0x2
#define LOCKCON_KEY_CALLER	0x4
#define LOCKCON_KEY_STACK	0x8
#define LOCKCON_KEY_CGROUP	0x10
#define LOCKCON_KEY_LENGTH	0x20
/* Each of these is described with its field in struct lockcon_key2. */
#define LOCKCON_KEY_OBJECT	0x40
#define LOCKCON_KEY_PROCESS	0x80	/* in keys, needs LOCKCON_KEY_TASK or a watch */
#define LOCKCON_KEY_CALL	0x100
#define LOCKCON_KEY_USER_STACK	0x200

/* Charge each wait to the holders of its lock, in rows with LOCKCON_ROW_HOLDER. Takes samples. */
#define LOCKCON_RECORD_HOLDERS	0x1
/* Time every hold. Their keys have no stack and no length. */
#define LOCKCON_RECORD_HOLDS	0x2
/*
 * Take the samples from which lockstat follows a stall to its root. The process that starts the
 * recording is left out of the target.
 */
#define LOCKCON_RECORD_STALLS	0x8
/* With LOCKCON_KEY_USER_STACK: copy a stack for every wait and release, and not only long ones. */
#define LOCKCON_RECORD_EVERY_USER_STACK	0x10
/*
 * With no other flag: a watch. It takes the same samples, and counts nothing. poll() gives POLLIN
 * once a wait has passed the threshold, and when the samples need to be fetched.
 */
#define LOCKCON_RECORD_WATCH	0x20
/*
 * With LOCKCON_RECORD_STALLS: count the waits by lock alone. Only the samples have the other keys.
 */
#define LOCKCON_RECORD_BY_LOCK	0x40

/* Whose waits are recorded. Only the first includes those of interrupts. */
enum lockcon_target {
	LOCKCON_TARGET_ALL,
	LOCKCON_TARGET_PROCESSES,	/* their threads and descendants */
	LOCKCON_TARGET_DESCENDANTS,	/* the same, less their own threads */
	LOCKCON_TARGET_THREADS,		/* those alone */
};

/**
 * struct lockcon_array - a list, or room for one. An ioctl returns how many it put there.
 * @address: of the first item
 * @nr: how many there are, or how many fit
 */
struct lockcon_array {
	__u64 address;
	__u64 nr;
};

/**
 * struct lockcon_config - what to record; an empty list leaves nothing out
 * @keys: LOCKCON_KEY_* flags
 * @holder_keys: what is wanted of each holder
 * @flags: LOCKCON_RECORD_* flags
 * @max_stack: with LOCKCON_KEY_STACK in either set, how many frames are wanted
 * @rows: how many rows the kernel can hold between reads; 0 for the default
 * @types: bit N selects waits of type N; 0 for all
 * @target: an enum lockcon_target
 * @pad: must be zero
 * @pids: of __u64: the target, in the caller's pid namespace
 * @cpus: of __u64: where the waits begin
 * @locks: of __u64: their addresses
 * @cgroups: of __u64: their ids. Each takes in those below it. If it is in the caller's cgroup
 *	     namespace, it also takes in any that is later made at the same path.
 * @reserved: must be zero
 *
 * Descent is read from parent links, so an orphan leaves the target unless
 * that is a subreaper (PR_SET_CHILD_SUBREAPER).
 */
struct lockcon_config {
	__u32 keys;
	__u32 holder_keys;
	__u32 flags;
	__u32 max_stack;
	__u32 rows;
	__u32 types;
	__u32 target;
	__u32 pad;
	struct lockcon_array pids;
	struct lockcon_array cpus;
	struct lockcon_array locks;
	struct lockcon_array cgroups;
	__u64 reserved[12];
};

#define LOCKCON_MAX_HELPERS	4

/**
 * struct lockcon_start - the argument of LOCKCON_IOC_START2
 * @size: of this structure, as the caller was compiled with it
 * @pad: must be zero
 * @config: what to record
 * @helpers: the pids of processes that work for the reader, and whose waits are left out; or 0.
 *	The leader of a session stands for all the processes in that session.
 * @over: with LOCKCON_RECORD_WATCH, the length from which a wait is long; otherwise 0
 * @budget: the share of all the CPUs' time that the sampler may use, in millionths; 0 for 1%
 * @worst: the waits that are among this many longest get samples, however short they are
 *
 * The module takes the fields that a shorter structure lacks as zero. It fails with E2BIG
 * if a longer one has anything but zeroes in the fields that the module does not know.
 */
struct lockcon_start {
	__u32 size;
	__u32 pad;
	struct lockcon_config config;
	__u32 helpers[LOCKCON_MAX_HELPERS];
	__u64 over;
	__u32 budget;
	__u32 worst;
};

#define LOCKCON_MIN_OVER	1000000ULL
#define LOCKCON_MAX_OVER	86400000000000ULL

#define LOCKCON_MAX_BUDGET	500000
#define LOCKCON_MAX_WORST	1000
#define LOCKCON_MAX_FILTER	64	/* pids, locks or cgroups */
#define LOCKCON_MAX_CPUS	0x10000
#define LOCKCON_MAX_ROWS	0x100000
#define LOCKCON_MAX_STACK	64
#define LOCKCON_COMM_LEN	16
#define LOCKCON_USER_STACK_MISSED	0xffffffffU

/* Why a task is in the kernel. */
#define LOCKCON_CALL_PAGE_FAULT	0x1
#define LOCKCON_CALL_EXIT	0x2	/* it is exiting, by its own call or by a signal */
#define LOCKCON_CALL_NATIVE	0x10000	/* a system call, whose number is in the low 16 bits */
#define LOCKCON_CALL_COMPAT	0x20000	/* the same for a 32-bit program */

/**
 * struct lockcon_key2 - what a row is about; fields not asked for are zero
 * @lock: the lock's address; for RCU, that of the function that was called
 * @caller: the return address in the first function outside the locking code
 * @task_start: when the waiter started, which tells a reused @pid apart
 * @cgroup: the id of the waiter's cgroup, in version 2's hierarchy; 0 in an interrupt
 * @pid: the waiter's thread id in the reader's namespace; 0 outside it, or in an interrupt
 * @type: an enum lockcon_type
 * @context: an enum lockcon_context
 * @length: a class of lengths. They rise with the wait's, four to each doubling.
 * @reserved: zero
 * @comm: the waiter's name at the time: any bytes, padded with NULs
 * @stack: for LOCKCON_IOC_STACK, or 0 if there was no room for it
 * @place: for LOCKCON_IOC_PLACE
 * @object: the id of the struct lockcon_object that the lock is part of, or that a blocked task
 *	waits on; 0 if it is not known. The low byte is an enum lockcon_object_type.
 * @process: the id of the struct lockcon_object for the task's process. The high half is the
 *	pid of that process, in the reader's namespace.
 * @call: a LOCKCON_CALL_* value, or 0 for a kernel thread or an unknown reason
 * @user_stack: the id of a struct lockcon_user_stack, or 0. With
 *	LOCKCON_RECORD_EVERY_USER_STACK, it is LOCKCON_USER_STACK_MISSED if there was no room.
 */
struct lockcon_key2 {
	__u64 lock;
	__u64 caller;
	__u64 task_start;
	__u64 cgroup;
	__u32 pid;
	__u8 type;
	__u8 context;
	__u8 length;
	__u8 reserved;
	char comm[LOCKCON_COMM_LEN];
	__u32 stack;
	__u32 place;
	__u64 object;
	__u64 process;
	__u32 call;
	__u32 user_stack;
	/* New fields go here, in multiples of 8 bytes. */
};

/**
 * struct lockcon_counts - a row's figures
 * @contended: finished waits
 * @failed: those that ended without the lock
 * @wait_total: their length, less that of the waits nested in them
 * @wait_spin: the part of @wait_total that was spent spinning
 * @acquires: calls to a blocking lock function, where those are counted
 * @wait_min: the shortest wait, or all ones if there is none
 * @wait_max: the longest
 * @last: when the latest ended, on CLOCK_MONOTONIC; for holds, only by task
 */
struct lockcon_counts {
	__u64 contended;
	__u64 failed;
	__u64 wait_total;
	__u64 wait_spin;
	__u64 acquires;
	__u64 wait_min;
	__u64 wait_max;
	__u64 last;
};

/* Waits that found the table full. The key holds only type and context. */
#define LOCKCON_ROW_OVERFLOW	0x1
/* One wait that was still in flight at STOP, with its length until then. */
#define LOCKCON_ROW_WAITING	0x2
/* The counts are of holds that have ended, and the caller is the one that took the lock. */
#define LOCKCON_ROW_HOLDS	0x4
/*
 * The counts are of the time that one holder has kept waiters out, and "contended" counts each
 * waiter at each release. The key is the holder's, but its lock, place, object and type are those
 * of the waits. In place of a length it has the two values below.
 */
#define LOCKCON_ROW_HOLDER	0x8

#define LOCKCON_CHARGE_SHIFT		4
#define LOCKCON_HOLDER_TYPE(length)	((length) & 0xf)	/* as which it held the lock */
#define LOCKCON_CHARGE_OF(length)	((length) >> LOCKCON_CHARGE_SHIFT)

enum lockcon_charge {
	LOCKCON_CHARGE_HELD,		/* the time up to the holder's release */
	LOCKCON_CHARGE_HANDOVER,	/* the time from then until a waiter had the lock */
	LOCKCON_CHARGE_TAKEN,		/* the holder took the lock, and another task released it */
	/* These have no holder. */
	LOCKCON_CHARGE_NO_TAKER,	/* the same, but the taker is not known */
	LOCKCON_CHARGE_GAVE_UP,		/* the waiter gave up before the next release */
	LOCKCON_CHARGE_UNSEEN,		/* no release was seen */
	LOCKCON_CHARGE_LOST,		/* too many locks had waiters at once */
};

/**
 * struct lockcon_row2 - a record of LOCKCON_FETCH_ROWS
 * @flags: LOCKCON_ROW_* flags
 * @key: what the row is about
 * @counts: what happened since that was last read
 *
 * A key comes many times: add up its sums, and keep the extremes of the rest.
 * FETCH never blocks. It returns whole rows, and 0 at the end of each pass
 * over the table; the next FETCH begins another. A pass frees idle rows, so
 * make one several times a second. The first to begin after STOP is complete.
 */
struct lockcon_row2 {
	__u64 flags;
	struct lockcon_key2 key;
	struct lockcon_counts counts;
};

/**
 * struct lockcon_status - how a recording went
 * @duration: from START2 to STOP, or to now
 * @sources: bit N is set if source N feeds the recording
 * @unavailable: those that it wanted, and that this kernel cannot offer or has switched off
 * @losses: drops on the whole machine in that time, by enum lockcon_loss
 */
struct lockcon_status {
	__u64 duration;
	__u32 sources;
	__u32 unavailable;
	__u64 losses[30];
};

/**
 * struct lockcon_symbol - the kernel or module symbol that holds an address
 * @address: set by the caller
 * @distance: set by the caller: a signed offset in bytes, which is added to @address
 * @offset: of that sum from the start of the symbol
 * @size: of the symbol
 * @name: the symbol, without its module
 *
 * The call fails with ENOENT if there is none.
 */
struct lockcon_symbol {
	__u64 address;
	__s64 distance;
	__u64 offset;
	__u64 size;
	char name[224];
};

#define LOCKCON_MAX_DISTANCE	0x100000

/**
 * struct lockcon_stack - a call stack
 * @id: set by the caller, from a key
 * @nr: how many frames there are; more than were wanted if another recording wants more
 * @ips: their return addresses, from the first function outside the locking code
 */
struct lockcon_stack {
	__u32 id;
	__u32 nr;
	__u64 ips[LOCKCON_MAX_STACK];
};

enum lockcon_memory {
	LOCKCON_MEMORY_OTHER,
	LOCKCON_MEMORY_SLAB,
	LOCKCON_MEMORY_PERCPU,
};

/**
 * struct lockcon_place - where a lock lies, which is how one with no symbol is named
 * @lock: set by the caller, from a key
 * @id: likewise
 * @role: an enum lockcon_role
 * @memory: an enum lockcon_memory
 * @size: of the slab object
 * @offset: of the lock in the slab object, or from the per-CPU variable kstat
 *	of the same CPU. The lock is per-CPU only if a variable lies there.
 * @object: the address of the slab object. Where addresses are handles, this is a
 *	number that can only be compared with other objects'.
 * @cache: the name of the slab cache
 */
struct lockcon_place {
	__u64 lock;
	__u32 id;
	__u32 role;
	__u32 memory;
	__u32 size;
	__s64 offset;
	__u64 object;
	char cache[32];
};

/**
 * struct lockcon_cgroup - a cgroup's path
 * @id: set by the caller, from a key
 * @path: from the root of the hierarchy: any bytes, and a NUL
 *
 * The call fails with ENOENT if the cgroup is gone, or is not in the caller's namespace.
 */
struct lockcon_cgroup {
	__u64 id;
	char path[4088];
};

/* It was waiting before lockcon listened, so its lock, type and time are not known. */
#define LOCKCON_WAITER_UNTIMED	0x1
/* One task holds the lock. */
#define LOCKCON_WAITER_HOLDER	0x2
/* Readers hold it, and leave no names. */
#define LOCKCON_WAITER_READERS	0x4

/* The flags below come only from LOCKCON_FETCH_STALLED. */

/*
 * It is in a forced sleep, for no lock that lockcon tracks. The key's lock is the folio that it
 * waits on, and the key's type is for lockstat alone. The holder is the task that can end the wait.
 */
#define LOCKCON_WAITER_BLOCKED	0x8
/* It has been waiting for a CPU for long. The holder is the task that has the CPU. */
#define LOCKCON_WAITER_STARVED	0x10
/* This is no wait: the holder is likely to be one of the readers that hold the key's lock. */
#define LOCKCON_WAITER_LIKELY	0x20
/* It sleeps for I/O. */
#define LOCKCON_WAITER_IO	0x40
/* The wait ended while the list was being made. */
#define LOCKCON_WAITER_ENDED	0x80
/* The holder is on a CPU, is waiting for one, or has exited. Otherwise the holder is asleep. */
#define LOCKCON_WAITER_RUNNING	0x100
#define LOCKCON_WAITER_RUNNABLE	0x200
#define LOCKCON_WAITER_EXITED	0x400
/* The folio has not been read yet, so it is likely to be locked by the I/O that reads it. */
#define LOCKCON_WAITER_UNREAD	0x800
/* The file has a recording that takes samples, and the wait passes its filters. */
#define LOCKCON_WAITER_WANTED	0x1000
/* Likewise, the task passes those of the filters that are not about locks. */
#define LOCKCON_WAITER_WATCHED	0x2000
/* The holder is stopped or frozen. */
#define LOCKCON_WAITER_STOPPED	0x4000
/* The holder is one of several tasks that could end the wait. */
#define LOCKCON_WAITER_GUESS	0x8000
/* The folio had been in use until it was evicted. */
#define LOCKCON_WAITER_REFAULT	0x10000

/**
 * struct lockcon_waiter2 - a wait in flight
 * @flags: LOCKCON_WAITER_* flags
 * @time: its length so far. From LOCKCON_FETCH_STALLED, a waiter that is UNTIMED or BLOCKED
 *	and has no @start has the time since it last got a CPU, which is a little more.
 * @key: with all that is known
 * @holder: likewise. Its caller and stack say where it is now, if it is off its CPU.
 * @start: when it began, on CLOCK_MONOTONIC; 0 if that is not known
 */
struct lockcon_waiter2 {
	__u64 flags;
	__u64 time;
	struct lockcon_key2 key;
	struct lockcon_key2 holder;
	__u64 start;
};

#define LOCKCON_MAX_WAITERS	0x10000

/* The kinds of object that the module can recognise. X(type, name, the kernel's struct) */
#define LOCKCON_OBJECT_TYPES(X)						\
	X(NONE,		"",		"")				\
	X(INODE,	"file",		"inode")			\
	X(DENTRY,	"dentry",	"dentry")			\
	X(FILE,		"open_file",	"file")				\
	X(DEVICE,	"device",	"inode")			\
	X(SUPERBLOCK,	"filesystem",	"super_block")			\
	X(JOURNAL,	"journal",	"journal_s")			\
	X(SOCKET,	"socket",	"sock")				\
	X(MM,		"address_space", "mm_struct")			\
	X(FILES,	"descriptors",	"files_struct")			\
	X(SIGHAND,	"signal_handlers", "sighand_struct")		\
	X(SIGNAL,	"signals",	"signal_struct")		\
	X(PROCESS,	"process",	"")				\
	X(PAGE_TABLE,	"page_table",	"")

#define __LOCKCON_OBJECT_TYPE(id, ...)	LOCKCON_OBJECT_##id,

enum lockcon_object_type { LOCKCON_OBJECT_TYPES(__LOCKCON_OBJECT_TYPE) LOCKCON_NR_OBJECT_TYPES };

#define LOCKCON_OBJECT_DELETED	0x1	/* the file has been unlinked from @path */

#define LOCKCON_MAX_PATH	1976
#define LOCKCON_MAX_ANCESTORS	128

/**
 * struct lockcon_object - what a key's object or process is; fields that it lacks are zero
 * @id: as in a key. An id below 256 is only a type, and has no description.
 * @time: when it was described, on CLOCK_MONOTONIC
 * @inode: the inode's number
 * @device: the filesystem's, as in /proc/PID/mountinfo, or the block device; encoded for stat()
 * @flags: LOCKCON_OBJECT_* flags
 * @pid: the process that owns the object, or else that of the waiter; in the reader's namespace
 * @pad: zero
 * @name: the name of the owner, or of the filesystem's device: any bytes, padded with NULs
 * @path: from the root of the filesystem, and not of any mount: any bytes, and a NUL.
 *	It is empty if the file has no path, or a longer one than fits.
 * @ancestors: of a process: their pids, from its parent on, and a 0 if there is room
 * @socket: the family and the protocol. For IP, the local and the remote port and address.
 *
 * An object that is being waited for is described again about once a second.
 */
struct lockcon_object {
	__u64 id;
	__u64 time;
	__u64 inode;
	__u32 device;
	__u32 flags;
	__u32 pid;
	__u32 pad;
	char name[32];
	union {
		char path[LOCKCON_MAX_PATH];
		__u32 ancestors[LOCKCON_MAX_ANCESTORS];
		struct {
			__u16 family;
			__u16 protocol;
			__u16 ports[2];
			__u8 addresses[2][16];
		} socket;
	};
};

#define LOCKCON_USER_STACK_SIZE	7872
#define LOCKCON_MORE_STACK_SIZE	8184

/**
 * struct lockcon_user_stack - the state of a 64-bit program as it entered the kernel
 * @id: as in a key
 * @pid: its process, in the reader's namespace
 * @time: when the state was copied, on CLOCK_MONOTONIC
 * @ip: the instruction pointer
 * @registers: the general registers, by their DWARF numbers
 * @sp: the stack pointer
 * @size: how many bytes of @stack could be read without a page fault
 * @missed: with LOCKCON_RECORD_EVERY_USER_STACK, how many stacks have found no room since the
 *	    record before this one was fetched
 * @stack: the memory from @sp up
 * @start_stack: as in /proc/PID/stat. It tells the program from those before and after an exec.
 * @cpu_onlined: when a CPU last came online, on CLOCK_MONOTONIC, or 0. A perf event that was
 *	opened for a CPU before then may have ended.
 * @root: 0 if the process has the same root directory as the task that started the recording.
 *	Otherwise the pid of a process that has its root: itself, or else an ancestor.
 * @pad: zero
 * @more_size: how many bytes of @more could be read; 0 with LOCKCON_RECORD_EVERY_USER_STACK
 * @more: the memory after that in @stack
 */
struct lockcon_user_stack {
	__u32 id;
	__u32 pid;
	__u64 time;
	__u64 ip;
	__u64 registers[32];
	__u64 sp;
	__u32 size;
	__u32 missed;
	__u8 stack[LOCKCON_USER_STACK_SIZE];
	__u64 start_stack;
	__u64 cpu_onlined;
	__u32 root;
	__u32 pad;
	__u64 more_size;
	__u8 more[LOCKCON_MORE_STACK_SIZE];
};

/**
 * struct lockcon_counted - a lock of the stats file, with what it takes to name the lock
 * @id: its id in that file
 * @key: its address, type and place, its first waiter's caller, and its object's type
 */
struct lockcon_counted {
	__u64 id;
	struct lockcon_key2 key;
};

/* What FETCH returns. The numbers in between are refused. */
enum lockcon_records {
	LOCKCON_FETCH_ROWS,	/* struct lockcon_row2 */
	/* struct lockcon_waiter2. Needs no START2, and attaches nothing. ENOSPC: there are more. */
	LOCKCON_FETCH_WAITERS = 2,
	/* The same, with objects, calls and what it takes to follow each wait to its root. */
	LOCKCON_FETCH_STALLED,
	/* struct lockcon_object: those that have been described since the last call. */
	LOCKCON_FETCH_OBJECTS = 5,
	/* struct lockcon_user_stack: likewise. Needs LOCKCON_KEY_USER_STACK. */
	LOCKCON_FETCH_USER_STACKS,
	/* struct lockcon_counted. Needs no START2. ENOSPC: there are more. */
	LOCKCON_FETCH_COUNTED,
	/* Private to lockstat. A call that gives fewer than fit has ended a pass. */
	LOCKCON_FETCH_SAMPLES = 9,
};

/**
 * struct lockcon_fetch - the argument of LOCKCON_IOC_FETCH, which returns how many it fetched
 * @size: of this structure; as in struct lockcon_start
 * @what: an enum lockcon_records
 * @record_size: the size of one record, as the caller was compiled with it
 * @key_size: likewise, the size of struct lockcon_key2
 * @records: room for the records
 *
 * A key grows at its end, and so does a record. The module leaves out the fields that the
 * caller has no room for, and zeroes those that the module does not know. Each size is a
 * multiple of 8, and within the limits below.
 */
struct lockcon_fetch {
	__u32 size;
	__u32 what;
	__u32 record_size;
	__u32 key_size;
	struct lockcon_array records;
};

#define LOCKCON_MIN_KEY_SIZE	64
#define LOCKCON_MAX_RECORD_SIZE	16384

#define LOCKCON_IOC_MAGIC	0xBC
#define LOCKCON_IOC_VERSION	_IOR(LOCKCON_IOC_MAGIC, 0x40, __u32)
/*
 * Takes a struct lockcon_start. EBUSY: too many recordings. ESRCH, ENODEV: no such task, or
 * CPU. EALREADY: the file has been started before. ENETDOWN: holders or holds were asked
 * for, and kernel.ftrace_enabled is 0.
 */
#define LOCKCON_IOC_START2	_IO(LOCKCON_IOC_MAGIC, 0x4a)
/* Takes a struct lockcon_fetch. EBUSY, here or from START2: too many open files have objects. */
#define LOCKCON_IOC_FETCH	_IO(LOCKCON_IOC_MAGIC, 0x4b)
/* ENOTRECOVERABLE, here, from START2 or for samples: lockcon has halted, as it is broken. */
#define LOCKCON_IOC_STOP	_IO(LOCKCON_IOC_MAGIC, 0x42)
#define LOCKCON_IOC_STATUS	_IOR(LOCKCON_IOC_MAGIC, 0x43, struct lockcon_status)
#define LOCKCON_IOC_SYMBOL	_IOWR(LOCKCON_IOC_MAGIC, 0x44, struct lockcon_symbol)
#define LOCKCON_IOC_STACK	_IOWR(LOCKCON_IOC_MAGIC, 0x45, struct lockcon_stack)
#define LOCKCON_IOC_PLACE	_IOWR(LOCKCON_IOC_MAGIC, 0x46, struct lockcon_place)
#define LOCKCON_IOC_CGROUP	_IOWR(LOCKCON_IOC_MAGIC, 0x47, struct lockcon_cgroup)
/*
 * For a watch: the ids of stacks and places that have been fetched are needed no more, and every
 * object is to be described anew. The module then frees their memory, unless another file uses it.
 */
#define LOCKCON_IOC_FORGET	_IO(LOCKCON_IOC_MAGIC, 0x4c)
/* Replaces the helpers that START2 was given. EINVAL: the file has no recording. */
#define LOCKCON_IOC_HELPERS	_IOW(LOCKCON_IOC_MAGIC, 0x4d, __u32[LOCKCON_MAX_HELPERS])

#endif /* _UAPI_LINUX_LOCKCON_H */
