// SPDX-License-Identifier: GPL-2.0
/* Stalls that need no disk, and loads that have no stall at all. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "../traffic.h"
#include "stall.h"

#define NR_OPENERS 4

static pthread_barrier_t start_line;

static void open_many(void)
{
	pthread_barrier_wait(&start_line);
	for (int i = 0; i < 900 / NR_OPENERS; i++)
		timed(checked(eventfd(0, 0)));
}

static void serve(void)
{
	if (argument)
		close(checked(dup2(STDOUT_FILENO, 1000)));
	pthread_barrier_init(&start_line, NULL, NR_OPENERS);
	for (int i = 0; i < NR_OPENERS; i++)
		start_thread("opener", open_many);
	wait_for_all();
}

/*
 * One "opener" doubles the descriptor table and waits for RCU. The others wait for that opener.
 * With an argument, each server grows its table before it starts those threads.
 */
void descriptor_table(void)
{
	while (time_is_left()) {
		start_process("server", serve);
		wait_for_all();
	}
}

static void compute_ms(int ms)
{
	for (long long end = now_ns() + ms * 1000000LL; now_ns() < end;)
		;
}

/* Each fault leaves a page in this CPU's batch, so that a drain has work to do here. */
static void hog(void)
{
	char *page = map_anonymous(PAGE);

	run_on(1);
	checked(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 10 }));
	while (time_is_left()) {
		for (int i = 0; i < 20; i++) {
			madvise(page, PAGE, MADV_DONTNEED);
			write_to(page);
			compute_ms(20);
		}
		pause_ms(100);
	}
}

/* The kernel cannot drop a page that is mapped, so it drains every CPU's batch and tries again. */
static void advise(void)
{
	int fd;
	char *page = map_shared("file", &fd);

	run_on(0);
	while (time_is_left()) {
		read_from(page);
		timed(posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED));
		pause_ms(20);
	}
}

/* An "adviser" holds a mutex while it waits for a worker, which "hog" keeps off CPU 1. */
void starved_worker(void)
{
	for (int i = 0; i < 3; i++)
		start_process("adviser", advise);
	start_process("hog", hog);
}

/* Reading "threaded" takes rtnl_mutex in Linux 6.1, and reading "carrier" does in later kernels. */
static void scrape(void)
{
	int threaded = checked(open("/sys/class/net/lo/threaded", O_RDONLY));
	int carrier = checked(open("/sys/class/net/lo/carrier", O_RDONLY));
	char text[16];

	while (time_is_left()) {
		timed(checked(pread(threaded, text, sizeof(text), 0)));
		/* This fails if the device is down, but only after it has had the lock. */
		timed((void)!pread(carrier, text, sizeof(text), 0));
		pause_ms(1);
	}
}

static void churn(void)
{
	while (time_is_left()) {
		checked(unshare(CLONE_NEWNET));
		pause_ms(10);
	}
}

/* "scraper" needs rtnl_mutex, which is held for long while "churner" drops network namespaces. */
void rtnl_retries(void)
{
	start_process("scraper", scrape);
	start_process("churner", churn);
}

static int there[2], back[2];

static void echo(void)
{
	char byte;

	close(there[1]);
	while (read(there[0], &byte, 1) == 1)
		checked(write(back[1], &byte, 1));
}

/* Two tasks pass a byte to and fro, as often as the argument says. Prints the ns of one round. */
void ping_pong(void)
{
	long rounds = atol(argument ?: "1000");
	long long start;
	char byte = 0;

	checked(pipe(there) | pipe(back));
	start_process("echo", echo);
	start = now_ns();
	for (long i = 0; i < rounds; i++) {
		checked(write(there[1], &byte, 1));
		checked(read(back[0], &byte, 1));
	}
	printf("%lld\n", (now_ns() - start) / rounds);
	close(there[1]);
}

static long long born;

static void print_times(long long lifetime, long long asleep)
{
	int fd = checked(open("/proc/self/schedstat", O_RDONLY));
	char counters[64] = "";

	checked(read(fd, counters, sizeof(counters) - 1));
	dprintf(STDOUT_FILENO, "%lld %lld %s", lifetime, asleep, counters);
}

static void compute_and_sleep(void)
{
	long long asleep = 0;

	run_on(0);
	while (time_is_left()) {
		compute_ms(60);
		asleep -= now_ns();
		pause_ms(40);
		asleep += now_ns();
	}
	print_times(now_ns() - born, asleep);
}

/*
 * Three tasks share one CPU, and sleep now and then. Each prints its lifetime, its time in
 * usleep(), and its /proc/self/schedstat. Their parent prints only the last of those.
 */
void mixed_time(void)
{
	for (int i = 0; i < 3; i++) {
		born = now_ns();
		start_process("worker", compute_and_sleep);
	}
	wait_for_all();
	print_times(0, 0);
}

#define SLEEPERS	10
#define SLEEPS		20

static void sleep_often(void)
{
	static const char command[] = "chain t doing=asleep hold=3000";

	for (int i = 0; i < SLEEPS; i++) {
		int run = checked(open(TRAFFIC_FILE, O_RDWR));

		checked(write(run, command, strlen(command)));
		close(run);
	}
}

/* As many blocked waits of 3 ms as the argument says, in processes that come and go. */
void many_stalls(void)
{
	for (int left = atoi(argument); left > 0; left -= SLEEPERS * SLEEPS) {
		for (int i = 0; i < SLEEPERS; i++)
			start_process("sleeper", sleep_often);
		wait_for_all();
	}
}

/*
 * For 5 s, in each period of twice the argument's microseconds, has a blocked wait of that length,
 * and computes for the rest. Prints its lifetime, 0, and its /proc/self/schedstat.
 */
void short_waits(void)
{
	long long period = 2000 * atoll(argument), end;

	born = now_ns();
	while (now_ns() - born < 5000000000LL) {
		int run = checked(open(TRAFFIC_FILE, O_RDWR));

		checked(dprintf(run, "chain t doing=asleep hold=%s", argument));
		close(run);
		for (end = (now_ns() / period + 1) * period; now_ns() < end;)
			;
	}
	print_times(now_ns() - born, 0);
}
