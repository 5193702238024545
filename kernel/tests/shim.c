// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>
#include <stdarg.h>

__thread unsigned int this_cpu;
__thread struct task_struct *current;
int shim_context, shim_preempt_count;
bool shim_rcu_idle, shim_offline;
unsigned int shim_failing_allocation;

void *shim_per_cpu(const void *p, unsigned int cpu)
{
	/* Static variables live in copies of their section. */
	static u64 copies[nr_cpu_ids][STRIDE / sizeof(u64)] ____cacheline_aligned;
	char *address = (char *)p;

	if (address >= __start_percpu && address < __stop_percpu)
		return (char *)copies[cpu] + (address - __start_percpu);
	return address + cpu * STRIDE;
}

void *vzalloc(size_t size)
{
	void *memory;

	if (shim_failing_allocation && !--shim_failing_allocation)
		return NULL;
	return posix_memalign(&memory, 4096, size) ? NULL : memset(memory, 0, size);
}

char *kasprintf(int gfp, const char *pattern, ...)
{
	char *text = vzalloc(KSYM_SYMBOL_LEN);
	va_list args;

	va_start(args, pattern);
	if (text)
		vsnprintf(text, KSYM_SYMBOL_LEN, pattern, args);
	va_end(args);
	return text;
}

void lockcon_halt(const char *invariant)
{
	printf("# %s is false\n", invariant);
	exit(1);
}

u64 shim_clock;
shim_handler *shim_before_clock, *shim_after_clock;

static void interrupt(shim_handler **pending)
{
	shim_handler *handler = *pending;

	*pending = NULL;
	if (handler)
		handler();
}

u64 ktime_get_mono_fast_ns(void)
{
	u64 now;

	interrupt(&shim_before_clock);
	now = shim_clock;
	interrupt(&shim_after_clock);
	return now;
}

static pthread_rwlock_t rcu = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static unsigned long grace_periods;

void rcu_read_lock(void)
{
	pthread_rwlock_rdlock(&rcu);
}

void rcu_read_unlock(void)
{
	pthread_rwlock_unlock(&rcu);
}

void synchronize_rcu(void)
{
	pthread_rwlock_wrlock(&rcu);
	pthread_rwlock_unlock(&rcu);
	grace_periods++;
}

unsigned long get_state_synchronize_rcu(void)
{
	return grace_periods + 1;
}

bool poll_state_synchronize_rcu(unsigned long state)
{
	return grace_periods >= state;
}
