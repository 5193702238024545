/* SPDX-License-Identifier: GPL-2.0 */
/* As much of a kernel as the module's data structures need. The tests steer it. */
#ifndef SHIM_H
#define SHIM_H

#include <assert.h>
#include <errno.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#define u8	__u8
#define u16	__u16
#define u32	__u32
#define u64	__u64
#define s8	__s8
#define s32	__s32
#define s64	__s64
#define U16_MAX	UINT16_MAX
#define U32_MAX	UINT32_MAX
#define U64_MAX	UINT64_MAX

#define GENMASK(high, low)	((2UL << (high)) - (1UL << (low)))
#define BIT(n)	(1UL << (n))
#define BIT_ULL	BIT
#define BITS_PER_LONG	64
#define PAGE_SIZE	4096
#define NSEC_PER_MSEC	1000000ULL
#define SZ_64K		BIT(16)
#define SZ_4M		BIT(22)
#define WITH(attribute)	__attribute__((attribute))
#define __packed	WITH(packed)
#define __percpu
#define noinline
#define __read_mostly
#define ____cacheline_aligned	WITH(aligned(64))
#define barrier()	__atomic_signal_fence(__ATOMIC_SEQ_CST)
#define likely(x)	(x)
#define unlikely(x)	(x)
#define data_race(x)	(x) /* no checker here */

/* An option that is off stays as its name, and one that is on expands to 1. */
#define IS_ENABLED(CONFIG_x)	SHIM_IS_1(CONFIG_x)
#define SHIM_IS_1(value)	(#value[0] == '1')

static inline s64 shim_clamp(s64 value, s64 low, s64 high)
{
	return value < low ? low : value > high ? high : value;
}

#define lower_32_bits(x)	((u32)(x))
#define upper_32_bits(x)	((u32)((x) >> 32))
#define rol64(x, n)		((x) << (n) | (x) >> (64 - (n)))
#define swap(a, b)		({ typeof(a) shim_a = (a); (a) = (b); (b) = shim_a; })
#define mul_u64_u32_div(a, b, c)	((u64)((__uint128_t)(a) * (b) / (c)))
#define mul_u64_u32_shr(a, b, shift)	mul_u64_u32_div(a, b, BIT(shift))

#define min(a, b)			((a) < (b) ? (a) : (b))
#define min_t(type, a, b)		shim_clamp(a, INT64_MIN, b)
#define max_t(type, a, b)		shim_clamp(a, b, INT64_MAX)
#define clamp_t(type, a, low, high)	shim_clamp(a, low, high)

#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, v)	__atomic_store_n(&(x), v, __ATOMIC_RELAXED)
#define smp_load_acquire(p)	__atomic_load_n(p, __ATOMIC_ACQUIRE) /* as in the kernel */
#define smp_store_release(p, v)	__atomic_store_n(p, v, __ATOMIC_RELEASE) /* likewise */
#define smp_rmb()		__atomic_thread_fence(__ATOMIC_ACQUIRE) /* likewise */
#define smp_wmb()		__atomic_thread_fence(__ATOMIC_RELEASE) /* likewise */
#define cmpxchg			__sync_val_compare_and_swap
#define cmpxchg64		cmpxchg
#define cmpxchg_acquire		cmpxchg
#define cmpxchg64_acquire	cmpxchg
#define xchg(p, v)		__atomic_exchange_n(p, v, __ATOMIC_SEQ_CST)

#define DECLARE_STATIC_KEY_FALSE(key)	extern bool key
#define DEFINE_STATIC_KEY_FALSE(key)	bool key
#define static_branch_unlikely(key)	(*(key))
#define static_branch_enable(key)	(*(key) = true)
#define static_branch_disable(key)	(*(key) = false)

#define atomic_t		int
#define atomic_read(p)		READ_ONCE(*(p))
#define atomic_add(n, p)	__sync_add_and_fetch(p, n)
#define atomic_add_return_relaxed	atomic_add
#define atomic_long_read	atomic_read
#define atomic_inc(p)		__sync_add_and_fetch(p, 1)
#define atomic_inc_return_relaxed	atomic_inc
#define atomic_dec(p)		__sync_sub_and_fetch(p, 1)
#define local64_t		u64
#define local64_read(p)		(*(p))
#define atomic64_t		s64
#define atomic64_read		atomic_read
#define atomic64_read_acquire	smp_load_acquire /* as in the kernel */
#define atomic64_set_release	smp_store_release /* likewise */
#define atomic64_sub(n, p)	__sync_sub_and_fetch(p, n)
#define atomic64_try_cmpxchg(p, old, new) \
	__atomic_compare_exchange_n(p, old, new, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
#define local64_cmpxchg		cmpxchg
#define local64_add(n, p)	(*(p) += (n))

#define DECLARE_BITMAP(name, bits)	unsigned long name[(bits) / BITS_PER_LONG]
#define test_bit(n, map)	((map)[(n) / BITS_PER_LONG] >> (n) % BITS_PER_LONG & 1)
#define set_bit(n, map)		((map)[(n) / BITS_PER_LONG] |= BIT((n) % BITS_PER_LONG))

#define KSYM_NAME_LEN		128
#define KSYM_SYMBOL_LEN		256
#define strscpy(to, from, size)	snprintf(to, size, "%s", from)

/* Any odd multiplier will do. */
#define hash_32			hash_64
#define hash_long		hash_64
#define GOLDEN_RATIO_64		0x9e3779b97f4a7c15ULL
#define hash_64(x, bits)	((u32)((u64)(x) * GOLDEN_RATIO_64 >> (64 - (bits))))
/* A poor hash, under which most names collide. */
#define jhash(text, size, seed)	(*(text))

/* If this is N, the Nth allocation from now fails. */
extern unsigned int shim_failing_allocation;

#define GFP_KERNEL		0
#define struct_size(p, array, n)	offsetof(typeof(*(p)), array[n])
#define kmalloc			kzalloc
#define kzalloc(size, gfp)	vzalloc(size)
#define kcalloc(n, size, gfp)	vmalloc_array(n, size)
#define vmalloc_array(n, size)	vzalloc((size_t)(n) * (size))
#define si_mem_available()	(1L << 20)
#define num_present_cpus()	nr_cpu_ids
#define vmalloc_node(size, node)	vzalloc(size)
void *vzalloc(size_t size);
char *kasprintf(int gfp, const char *pattern, ...);
#define kfree			free
#define str_has_prefix(s, p)	(strncmp(s, p, strlen(p)) ? 0 : strlen(p))
#define vfree			free

/* Each CPU's copy of a variable lies one stride after the last one's. */
#ifndef nr_cpu_ids
#define nr_cpu_ids		4
#endif
#define STRIDE			16384
extern __thread unsigned int this_cpu;

#define DECLARE_PER_CPU(type, name)	extern typeof(type) name
#define DEFINE_PER_CPU(type, name)	typeof(type) name WITH(section("percpu"))
#define alloc_percpu(type)		vzalloc(nr_cpu_ids * STRIDE)
#define __alloc_percpu(size, align)	(assert((size) <= STRIDE), alloc_percpu(char))
#define free_percpu			free
#define per_cpu_ptr(p, cpu)		((typeof(&(p)[0]))shim_per_cpu(p, cpu))
#define per_cpu(var, cpu)		(*per_cpu_ptr(&(var), cpu))
#define this_cpu_ptr(p)			per_cpu_ptr(p, this_cpu)
#define this_cpu_read(var)		per_cpu(var, this_cpu)
#define __this_cpu_read			this_cpu_read
#define __this_cpu_write(var, value)	(per_cpu(var, this_cpu) = (value))
#define this_cpu_add(var, n)		(per_cpu(var, this_cpu) += (n))
#define this_cpu_inc(var)		this_cpu_add(var, 1)
#define smp_processor_id()		this_cpu
#define raw_smp_processor_id()		this_cpu
#define cpu_possible(cpu)		true
#define for_each_possible_cpu(cpu)	for ((cpu) = 0; (cpu) < nr_cpu_ids; (cpu)++)
#define for_each_present_cpu		for_each_possible_cpu
#define cpumask_next(cpu, mask)		((cpu) + 1)
extern char __start_percpu[], __stop_percpu[];
void *shim_per_cpu(const void *p, unsigned int cpu);

struct task_struct {
	pid_t pid;
	unsigned int flags;
	unsigned long nvcsw, nivcsw;
	u64 start_time;
	struct {
		u64 last_arrival;
	} sched_info;
	/* held_locks.c counts on a task being this large. */
	char rest[2048];
};

extern __thread struct task_struct *current;

#define PF_KTHREAD			0x00200000
#define find_pid_ns(pid, namespace)	(pid)
#define pid_task(pid, type)		shim_find_task(pid)
struct task_struct *shim_find_task(pid_t pid);

/* The first is an enum lockcon_context. */
extern int shim_context, shim_preempt_count;
#define in_task()			(!shim_context)
#define interrupt_context_level()	shim_context
#define preempt_disable_notrace()	(shim_preempt_count++)
#define preempt_enable_notrace()	(shim_preempt_count--)

extern bool shim_capable;
#define ns_capable_noaudit(namespace, capability)	shim_capable
#define get_random_bytes(key, size)			(*(key) = random())

/* Mostly, only the sizes matter. */
#define LOCK_SIZE	32
#define SHIM_LOCK(name)	struct name { char bytes[LOCK_SIZE]; }
SHIM_LOCK(qspinlock);
SHIM_LOCK(qrwlock);
SHIM_LOCK(srcu_struct);
SHIM_LOCK(mutex);
SHIM_LOCK(semaphore);
SHIM_LOCK(rt_mutex_base);
struct percpu_rw_semaphore { char bytes[LOCK_SIZE - 1], writer; };
struct rwbase_rt { char bytes[LOCK_SIZE - 1], rtmutex; };
struct rw_semaphore { long count, owner, rest[2]; };

/* One thread takes the mutexes. */
#define DEFINE_MUTEX(name)	struct mutex name
#define mutex_lock(mutex)	assert(!(mutex)->bytes[0]++)
#define mutex_unlock(mutex)	assert((mutex)->bytes[0]--)

/* If set, an interrupt comes once, just before or just after the clock is next read. */
extern u64 shim_clock;
typedef void (shim_handler)(void);
extern shim_handler *shim_before_clock, *shim_after_clock;
u64 ktime_get_mono_fast_ns(void);
#define local_clock()	shim_clock

/* Grace periods pass only when a test calls synchronize_rcu(). */
void rcu_read_lock(void);
void rcu_read_unlock(void);
void synchronize_rcu(void);
unsigned long get_state_synchronize_rcu(void);
bool poll_state_synchronize_rcu(unsigned long state);
#define start_poll_synchronize_rcu	get_state_synchronize_rcu

extern bool shim_rcu_idle, shim_offline;
#define cpu_online(cpu)			(!shim_offline)
#define rcu_is_watching()		(!shim_rcu_idle)
#define context_tracking_enabled()	false

#endif /* SHIM_H */
