// SPDX-License-Identifier: GPL-2.0
/* Real workloads. Most are held up by one well-known lock, and the last four by none. */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAX_WORKERS 500
#define STACK_SIZE (64 << 10)

static int pipe_ends[2], udp_socket;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static void map(long worker)
{
	char *memory = mmap(NULL, 1 << 16, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	*memory = 1;
	munmap(memory, 1 << 16);
}

static void create(long worker)
{
	char name[32];

	snprintf(name, sizeof(name), "file%ld", worker);
	if (close(open(name, O_CREAT | O_WRONLY, 0600)) || unlink(name))
		err(1, "%s", name);
}

/* Each takes out what it has put in, so none blocks for good. */
static void pass(long worker)
{
	char page[4096] = {};

	if (write(pipe_ends[1], page, sizeof(page)) < 0 ||
	    read(pipe_ends[0], page, sizeof(page)) < 0)
		err(1, "pipe");
}

static void mount_namespace(long worker)
{
	if (unshare(CLONE_NEWNS))
		err(1, "unshare");
}

static void list(long worker)
{
	DIR *folder = opendir(".");

	if (!folder)
		err(1, "opendir");
	while (readdir(folder))
		;
	closedir(folder);
}

/* As a monitoring agent does. It holds rtnl_mutex for next to no time. */
static void ask_link(long worker)
{
	struct ethtool_value link = { .cmd = ETHTOOL_GLINK };
	struct ifreq request = { .ifr_name = "lo", .ifr_data = (void *)&link };
	int fd = socket(AF_UNIX, SOCK_DGRAM, 0);

	if (ioctl(fd, SIOCETHTOOL, &request) || close(fd))
		err(1, "ethtool");
	usleep(500);
}

/* All the workers send to one socket, and take a datagram out of it. */
static void send_datagram(long worker)
{
	char data[1024] = {};

	if (send(udp_socket, data, sizeof(data), 0) < 0)
		err(1, "send");
	recv(udp_socket, data, sizeof(data), MSG_DONTWAIT);
}

static void open_udp_socket(void)
{
	struct sockaddr_in self = { AF_INET, htons(7777), { htonl(INADDR_LOOPBACK) } };
	struct ifreq up = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	udp_socket = socket(AF_INET, SOCK_DGRAM, 0);
	if (ioctl(udp_socket, SIOCSIFFLAGS, &up) || bind(udp_socket, (void *)&self, sizeof(self)) ||
	    connect(udp_socket, (void *)&self, sizeof(self)))
		err(1, "a UDP socket");
}

/* SIGURG is ignored by default, but only once its sender has the siglock. */
static void signal_parent(long worker)
{
	if (kill(getppid(), SIGURG))
		err(1, "kill");
}

static void become_signalled(void)
{
	prctl(PR_SET_NAME, "signalled");
}

static void fork_child(long worker)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	if (child < 0 || wait(NULL) < 0)
		err(1, "fork");
}

/* For two workers, which pass a byte to and fro. */
static int sending[2], receiving[2];

static void volley(long worker)
{
	char byte = 0;

	if ((!worker && write(sending[0], &byte, 1) != 1) ||
	    read(receiving[worker], &byte, 1) != 1 || (worker && write(sending[1], &byte, 1) != 1))
		err(1, "volley");
}

static void open_pipes(void)
{
	int back[2];

	if (pipe(back))
		err(1, "pipe");
	sending[0] = pipe_ends[1];
	receiving[1] = pipe_ends[0];
	sending[1] = back[1];
	receiving[0] = back[0];
}

static void connect_tcp(void)
{
	struct sockaddr_in self = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct ifreq up = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(self);

	sending[0] = socket(AF_INET, SOCK_STREAM, 0);
	if (ioctl(listener, SIOCSIFFLAGS, &up) || bind(listener, (void *)&self, size) ||
	    listen(listener, 1) || getsockname(listener, (void *)&self, &size) ||
	    connect(sending[0], (void *)&self, size))
		err(1, "a TCP socket");
	sending[1] = accept(listener, NULL, NULL);
	memcpy(receiving, sending, sizeof(sending));
}

static void spawn(long worker)
{
	pid_t child = fork();

	if (!child)
		_exit(execl("/proc/self/exe", "contend", "nothing", NULL));
	if (child < 0 || wait(NULL) < 0)
		err(1, "fork");
}

/* Every sleep is long, and next to nothing is done in between. */
static void nap(long worker)
{
	usleep(20000 + 10 * worker);
}

static const struct workload {
	const char *name;
	void (*step)(long worker);
	bool threads;
	void (*prepare)(void);
} workloads[] = {
	{ "mmap", map, true },
	{ "directory", create, false },
	{ "pipe", pass, false },
	{ "mounts", mount_namespace, false },
	{ "list", list, false },
	{ "link", ask_link, false },
	{ "udp", send_datagram, false, open_udp_socket },
	{ "signal", signal_parent, false, become_signalled },
	{ "fork", fork_child, false },
	{ "ping-pong", volley, false, open_pipes },
	{ "tcp", volley, false, connect_tcp },
	{ "exec", spawn, false },
	{ "sleepers", nap, true },
};

#define NR_WORKLOADS (sizeof(workloads) / sizeof(*workloads))

static const struct workload *workload;
static double end;
static long *steps, fixed_steps;

static void *work(void *worker)
{
	long done;

	for (done = 0; fixed_steps ? done < fixed_steps : now() < end; done += 4)
		for (int i = 0; i < 4; i++)
			workload->step((long)worker);
	__atomic_add_fetch(steps, done, __ATOMIC_RELAXED);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[MAX_WORKERS];
	bool rate = argc == 5 && !strcmp(argv[4], "rate");
	bool fixed = argc == 5 && !strcmp(argv[4], "steps");
	int status, failed = 0;
	pthread_attr_t small;
	double start = now();
	long nr;

	if (argc == 2 && !strcmp(argv[1], "nothing"))
		return 0;
	for (size_t i = 0; argc == 4 + rate + fixed && i < NR_WORKLOADS; i++)
		if (!strcmp(argv[1], workloads[i].name))
			workload = &workloads[i];
	nr = workload ? atol(argv[2]) : 0;
	if (nr < 1 || nr > MAX_WORKERS)
		errx(2, "usage: contend %s WORKERS {SECONDS [rate] | NUMBER steps}",
		     "mmap|directory|pipe|mounts|list|link|udp|signal|fork|ping-pong|tcp|exec|sleepers");
	steps = mmap(NULL, sizeof(*steps), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		     -1, 0);
	if (steps == MAP_FAILED || pipe(pipe_ends))
		err(1, "setting up");
	if (workload->prepare)
		workload->prepare();
	end = start + atof(argv[3]);
	fixed_steps = fixed ? atol(argv[3]) : 0;
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, STACK_SIZE);

	for (long i = 0; i < nr; i++) {
		if (workload->threads)
			pthread_create(&threads[i], &small, work, (void *)i);
		else if (!fork())
			return prctl(PR_SET_PDEATHSIG, SIGKILL) || work((void *)i);
	}
	for (long i = 0; i < nr && workload->threads; i++)
		pthread_join(threads[i], NULL);
	while (wait(&status) > 0)
		failed |= status;
	if (rate)
		printf("%.0f\n", *steps / (now() - start));
	return !!failed;
}
