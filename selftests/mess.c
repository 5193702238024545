// SPDX-License-Identifier: GPL-2.0
/*
 * Makes tasks that a tidy machine does not have.
 *
 * mess zombies N		N children that exit and are never reaped.
 * mess churn			Threads that sleep, move to another CPU and exit, for ever.
 * mess hog CPU			Takes 95% of that CPU at a real-time priority, for ever.
 * mess crowd N FILE TEXT...	N threads, each of which writes each TEXT to FILE. The
 *				first write must block. The main thread exits, and so is a
 *				zombie for as long as the others live.
 * mess deep N COMMAND...	Runs COMMAND as a descendant N generations down.
 *
 * All but the last print "ready" once their tasks are in that state.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define STACK_SIZE	(128 * 1024)
#define CHURN_BATCH	8
#define NAP_US		2000
#define REST_US		20000
#define HOG_SPIN_US	190000
#define HOG_NAP_US	10000

struct member {
	char **words;	/* FILE, TEXT..., NULL */
	pid_t tid;	/* set just before the first write */
};

static void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

static int zombies(long nr)
{
	siginfo_t info;
	pid_t child;

	while (nr--) {
		child = fork();
		if (!child)
			_exit(0);
		if (child < 0 || waitid(P_PID, child, &info, WEXITED | WNOWAIT))
			err(1, "making a zombie");
	}
	say_ready();
	return pause();
}

static void *wander(void *unused)
{
	cpu_set_t others;

	usleep(NAP_US);
	if (!sched_getaffinity(0, sizeof(others), &others)) {
		CPU_CLR(sched_getcpu(), &others);
		/* With one CPU this fails, and the thread stays where it is. */
		sched_setaffinity(0, sizeof(others), &others);
	}
	usleep(NAP_US);
	return NULL;
}

static int churn(void)
{
	pthread_t threads[CHURN_BATCH];

	for (long round = 0;; round++) {
		for (int i = 0; i < CHURN_BATCH; i++)
			if (pthread_create(&threads[i], NULL, wander, NULL))
				errx(1, "cannot start a thread");
		for (int i = 0; i < CHURN_BATCH; i++)
			pthread_join(threads[i], NULL);
		if (!round)
			say_ready();
		/* Leave a small machine some time for the test itself. */
		usleep(REST_US);
	}
}

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/*
 * The kernel is meant to keep 5% for other tasks, but Debian's 6.12 can starve a CPU's
 * workers for as long as the hog runs. Whatever waits for them then hangs, with or
 * without lockcon. So the hog gives up that share itself.
 */
static int hog(int cpu)
{
	struct sched_param param = { .sched_priority = 1 };
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) || sched_setscheduler(0, SCHED_FIFO, &param))
		err(1, "taking CPU %d", cpu);
	say_ready();
	for (;;) {
		for (long end = now_us() + HOG_SPIN_US; now_us() < end;)
			continue;
		usleep(HOG_NAP_US);
	}
}

/* lock_traffic takes one command for each open file. */
static void *write_texts(void *arg)
{
	struct member *member = arg;
	const char *path = member->words[0];

	for (char **text = member->words + 1; *text; text++) {
		int fd = open(path, O_WRONLY);

		__atomic_store_n(&member->tid, gettid(), __ATOMIC_RELEASE);
		if (fd < 0 || write(fd, *text, strlen(*text)) < 0)
			err(1, "%s", path);
		close(fd);
	}
	return NULL;
}

static char state_of(pid_t tid)
{
	char path[64], line[256] = {}, *name_end;
	int fd;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);
	fd = open(path, O_RDONLY);
	if (fd < 0 || read(fd, line, sizeof(line) - 1) < 0)
		errx(1, "a thread's first write did not block");
	close(fd);
	name_end = strrchr(line, ')');
	return name_end[2];
}

static void await_sleep(struct member *member)
{
	for (;;) {
		pid_t tid = __atomic_load_n(&member->tid, __ATOMIC_ACQUIRE);

		if (tid && strchr("SD", state_of(tid)))
			return;
		sched_yield();
	}
}

/*
 * The threads start one at a time, on stacks that are mapped beforehand. So they do not
 * contend with each other on their way, and one that sleeps is in its write.
 */
static int crowd(long nr, char **words)
{
	struct member *members = calloc(nr, sizeof(*members));
	char *stacks = mmap(NULL, nr * STACK_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct rlimit files = { nr + 64, nr + 64 };
	pthread_attr_t attr;
	pthread_t thread;

	if (!members || stacks == MAP_FAILED)
		err(1, "no memory for %ld threads", nr);
	if (setrlimit(RLIMIT_NOFILE, &files))
		err(1, "no room for %ld open files", nr);
	/* Huge pages would make the whole of every stack resident. */
	madvise(stacks, nr * STACK_SIZE, MADV_NOHUGEPAGE);
	pthread_attr_init(&attr);
	for (long i = 0; i < nr; i++) {
		members[i].words = words;
		pthread_attr_setstack(&attr, stacks + i * STACK_SIZE, STACK_SIZE);
		if (pthread_create(&thread, &attr, write_texts, &members[i]))
			errx(1, "cannot start thread %ld", i + 1);
		await_sleep(&members[i]);
	}
	say_ready();
	pthread_exit(NULL);
}

struct generation {
	long left;
	char **command;
};

/* The generations share their memory, since a fork takes longer the more ancestors it has. */
static int descend(void *arg)
{
	struct generation next = *(struct generation *)arg;
	char *stack = malloc(STACK_SIZE);
	int status;
	pid_t child = -1;

	if (!next.left--) {
		execvp(next.command[0], next.command);
		warn("%s", next.command[0]);
		return 127;
	}
	if (stack)
		child = clone(descend, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD, &next);
	if (child < 0 || waitpid(child, &status, 0) < 0) {
		warn("making a descendant");
		return 1;
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

int main(int argc, char **argv)
{
	long nr = argc > 2 ? atol(argv[2]) : 0;

	if (argc == 2 && !strcmp(argv[1], "churn"))
		return churn();
	if (nr > 0 && argc == 3 && !strcmp(argv[1], "zombies"))
		return zombies(nr);
	if (argc == 3 && !strcmp(argv[1], "hog"))
		return hog(nr);
	if (nr > 0 && argc > 4 && !strcmp(argv[1], "crowd"))
		return crowd(nr, argv + 3);
	if (nr > 0 && argc > 3 && !strcmp(argv[1], "deep"))
		return descend(&(struct generation){ nr, argv + 3 });
	errx(2, "usage: mess zombies N|churn|hog CPU|crowd N FILE TEXT...|deep N COMMAND...");
}
