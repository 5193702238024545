// SPDX-License-Identifier: GPL-2.0
/* Stalls behind a task that does not read, or that holds a mutex of the program's own. */
#include <linux/userfaultfd.h>
#include <netinet/in.h>
#include <pthread.h>
#include <pty.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "stall.h"

#define DEAF_MS		2000

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
static char buffer[16 * PAGE];
static int ends[2];

static void ship(void)
{
	int fd = checked(open("file", O_WRONLY));
	long long flush_at = now_ns() + 300000000;

	close(ends[1]);
	while (checked(read(ends[0], buffer, sizeof(buffer)))) {
		if (!flush_at || now_ns() < flush_at)
			continue;
		checked(pwrite(fd, buffer, PAGE, 0));
		timed(checked(sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE |
							SYNC_FILE_RANGE_WAIT_AFTER)));
		flush_at = 0;
	}
}

static void log_line(void)
{
	pthread_mutex_lock(&mutex);
	checked(write(ends[1], buffer, PAGE));
	pthread_mutex_unlock(&mutex);
}

static void handle(void)
{
	for (; time_is_left(); pause_ms(10))
		timed(log_line());
}

static void run_handlers(void)
{
	for (int i = 0; i < 3; i++)
		start_thread("handler", handle);
	wait_for_all();
}

/* Three "handler"s log through a mutex to a pipe, whose reader "shipper" waits for the disk. */
void log_pipe(void)
{
	checked(pipe(ends));
	start_process("shipper", ship);
	start_process("app", run_handlers);
	close(ends[1]);
}

static void commit(int fd)
{
	pthread_mutex_lock(&mutex);
	checked(pwrite(fd, buffer, PAGE, 0));
	checked(fdatasync(fd));
	pthread_mutex_unlock(&mutex);
}

static void keep_committing(void)
{
	int fd = checked(open("file", O_WRONLY));

	for (; time_is_left(); pause_ms(20))
		timed(commit(fd));
}

static void await_work(void)
{
	static pthread_mutex_t queue = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&queue);
	while (time_is_left())
		pthread_cond_wait(&work, &queue);
	pthread_mutex_unlock(&queue);
}

static void tick(void)
{
	for (; time_is_left(); pause_ms(300))
		pthread_cond_signal(&work);
	pthread_cond_broadcast(&work);
}

/* Three "idler"s wait for work, and get next to none. */
void idle_pool(void)
{
	for (int i = 0; i < 3; i++)
		start_thread("idler", await_work);
	start_thread("ticker", tick);
}

/* Three "committer"s hold a mutex over fdatasync(), beside that pool. */
void mutex_over_sync(void)
{
	for (int i = 0; i < 3; i++)
		start_thread("committer", keep_committing);
	idle_pool();
}

static void turn_deaf_ear(void)
{
	close(ends[1]);
	spin_ms(DEAF_MS);
	while (read(ends[0], buffer, sizeof(buffer)) > 0)
		;
}

static void talk(void)
{
	long long until = now_ns() + DEAF_MS * 1000000LL;

	close(ends[0]);
	while (now_ns() < until)
		timed(checked(write(ends[1], buffer, sizeof(buffer))));
}

static void connect_by_tcp(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = checked(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof(address);

	checked(bind(listener, &address, size));
	checked(listen(listener, 1));
	checked(getsockname(listener, &address, &size));
	ends[1] = checked(socket(AF_INET, SOCK_STREAM, 0));
	checked(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &(int){ PAGE }, sizeof(int)));
	checked(connect(ends[1], &address, size));
	ends[0] = checked(accept(listener, NULL, NULL));
}

/* "talker" writes to "listener", which is computing. The argument is pipe, unix, tcp or pty. */
void deaf_reader(void)
{
	if (!strcmp(argument, "tcp"))
		connect_by_tcp();
	else if (!strcmp(argument, "pty"))
		checked(openpty(&ends[0], &ends[1], NULL, NULL, NULL));
	else
		checked(strcmp(argument, "unix") ? pipe(ends) :
						   socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	start_process("listener", turn_deaf_ear);
	start_process("talker", talk);
	close(ends[0]);
	close(ends[1]);
}

static char *missing_page;

static void page_in(void)
{
	struct uffdio_zeropage zeroes = { { (unsigned long)missing_page, PAGE } };
	struct uffd_msg fault;

	checked(read(ends[0], &fault, sizeof(fault)));
	spin_ms(1000);
	checked(ioctl(ends[0], UFFDIO_ZEROPAGE, &zeroes));
}

static void touch_page(void)
{
	timed(read_from(missing_page));
}

/* "guest" faults on a page, which "pager" takes its time over. */
void slow_pager(void)
{
	struct uffdio_register area = { .range.len = PAGE, .mode = UFFDIO_REGISTER_MODE_MISSING };

	missing_page = map_anonymous(PAGE);
	area.range.start = (unsigned long)missing_page;
	ends[0] = checked(syscall(SYS_userfaultfd, 0));
	checked(ioctl(ends[0], UFFDIO_API, &(struct uffdio_api){ UFFD_API }));
	checked(ioctl(ends[0], UFFDIO_REGISTER, &area));
	start_thread("pager", page_in);
	start_thread("guest", touch_page);
}
