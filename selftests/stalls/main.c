// SPDX-License-Identifier: GPL-2.0
/*
 * usage: stall NAME [ARGUMENT]
 *        stall disk add|remove NAME, or: stall disk delay NAME DEVICE READ_MS WRITE_MS
 *
 * Each task that has made slow calls prints "NAME TID NANOSECONDS PID" as it ends.
 */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "stall.h"

#define SLOW_NS		2000000
#define LOOP_NS		2500000000LL
#define MAX_THREADS	8

struct task {
	const char *name;
	void (*body)(void);
	pthread_t thread;
};

const char *argument;

static struct task threads[MAX_THREADS];
static int nr_threads;
static long long end_ns;
static __thread long long slow_ns;

long check_result(long result, const char *call)
{
	if (result == -1)
		err(1, "%s", call);
	return result;
}

long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

void note_call(long long ns)
{
	slow_ns += ns > SLOW_NS ? ns : 0;
}

/* Gives the tasks that loop their full time from now on. */
void keep_going(void)
{
	end_ns = now_ns() + LOOP_NS;
}

bool time_is_left(void)
{
	return now_ns() < end_ns;
}

void pause_ms(int ms)
{
	usleep(1000 * ms);
}

/* SLOWNESS in the environment multiplies the time. */
void spin_ms(int ms)
{
	ms *= atoi(getenv("SLOWNESS") ?: "1");
	for (long long until = now_ns() + ms * 1000000LL; now_ns() < until;)
		;
}

void run_on(int cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	checked(sched_setaffinity(0, sizeof(cpus), &cpus));
}

void join_cgroup(const char *procs)
{
	checked(write(checked(open(procs, O_WRONLY)), "0", 1));
}

char *map_anonymous(long size)
{
	char *pages = (char *)checked(mmap(NULL, size, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));

	madvise(pages, size, MADV_NOHUGEPAGE);
	return pages;
}

/* The first page of the file. */
char *map_shared(const char *path, int *fd)
{
	*fd = checked(open(path, O_RDWR));
	return (char *)checked(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0));
}

static void *run_task(void *arg)
{
	const struct task *task = arg;

	prctl(PR_SET_NAME, task->name);
	task->body();
	if (slow_ns)
		dprintf(STDOUT_FILENO, "%s %d %lld %d\n", task->name, gettid(), slow_ns, getpid());
	return NULL;
}

void start_process(const char *name, void (*body)(void))
{
	if (checked(fork()))
		return;
	run_task(&(struct task){ name, body });
	_exit(0);
}

void start_thread(const char *name, void (*body)(void))
{
	struct task *task = &threads[nr_threads++];

	*task = (struct task){ name, body };
	if (pthread_create(&task->thread, NULL, run_task, task))
		errx(1, "cannot start the thread %s", name);
}

void wait_for_all(void)
{
	int status;

	while (nr_threads)
		pthread_join(threads[--nr_threads].thread, NULL);
	while (wait(&status) > 0) {
		if (status)
			errx(1, "a child has failed");
	}
}

int main(int argc, char **argv)
{
#define STALL(name) { #name, name }
	static const struct task stalls[] = {
		STALL(descriptor_table), STALL(starved_worker), STALL(rtnl_retries),
		STALL(ping_pong), STALL(slow_reader), STALL(big_remap), STALL(reclaiming_holder),
		STALL(mixed_time), STALL(stable_page), STALL(frozen_filesystem),
		STALL(busy_journal), STALL(busy_vma), STALL(faulting_read),
		STALL(many_stalls), STALL(over_memory_high), STALL(throttled_lister),
		STALL(short_waits),
		STALL(file_lock), STALL(crossed_file_locks), STALL(mislaid_request),
		STALL(log_pipe), STALL(idle_pool), STALL(mutex_over_sync),
		STALL(deaf_reader), STALL(slow_pager), STALL(bulk_copy),
		STALL(evicted_text), STALL(cold_text), STALL(large_heap), STALL(scatter_extents),
		STALL(unwritten_extents), STALL(sync_loop), STALL(read_past_stop),
		{}
	};
	const struct task *stall = stalls;

	if (argc > 3 && !strcmp(argv[1], "disk")) {
		slow_disk(argv + 2);
		return 0;
	}
	while (stall->name && (argc < 2 || strcmp(stall->name, argv[1])))
		stall++;
	if (!stall->name)
		errx(2, "usage: stall NAME [ARGUMENT], with a name that stalls.sh uses");

	argument = argv[2];
	end_ns = now_ns() + LOOP_NS;
	stall->body();
	wait_for_all();
	return 0;
}
