// SPDX-License-Identifier: GPL-2.0
/*
 * Runs work that may hang in a process of its own.
 *
 * To name things takes files such as /proc/PID/maps, /proc/PID/mountinfo and a program's binary,
 * and reading any of them can wait for the very lock or disk that is stuck. A thread would not do:
 * lockstat could not exit while one of its threads slept uninterruptibly. So the reader only ever
 * exchanges messages with a helper, never blocks on those, and gives up on it at a deadline.
 * A helper that dies or stops answering is replaced, and the requests that it had are lost.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utlist.h>

#include "util/clock.h"
#include "util/memory.h"
#include "workers/helper.h"

#define MAX_QUEUED	(32 << 20)
#define SOCKET_BYTES	(4 << 20)
#define HELPERS_FD	3
#define EXIT_MS		100
#define CHECK_NS	(100 * NS_PER_MS)
#define WAIT_FOR_PIDFD	3	/* P_PIDFD, which glibc has only from 2.36 on */

/* @fd is sent with the data and then closed, unless it is -1. */
struct request {
	struct request *prev, *next;
	int fd;
	size_t size;
	char data[];
};

union file_message {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(int))];
};

/*
 * A helper that is stuck must keep nothing of the reader's open: no pipe, terminal or folder.
 * A helper's own helper stays in its session, by which the module leaves out the waits of both.
 */
static void become_helper(const struct helper_job *job, int socket)
{
	static bool in_helper;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_NAME, job->name);
	if ((!in_helper && setsid() < 0) || chdir("/") || dup2(socket, HELPERS_FD) < 0 ||
	    syscall(SYS_close_range, 0, HELPERS_FD - 1, 0) ||
	    syscall(SYS_close_range, HELPERS_FD + 1, ~0U, 0))
		_exit(STATUS_FAILED);
	in_helper = true;
	module_time_init();
	job->serve(HELPERS_FD);
	_exit(0);
}

/* Sets errno if it fails. */
static bool spawn(struct helper *helper)
{
	int ends[2], bytes = SOCKET_BYTES;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;
	pid = fork();
	if (!pid)
		become_helper(helper->job, ends[1]);
	close(ends[1]);
	helper->pidfd = pid < 0 ? -1 : syscall(SYS_pidfd_open, pid, 0);
	if (helper->pidfd < 0) {
		/* A process that has been forked exits when it finds its socket closed. */
		close(ends[0]);
		return false;
	}
	/* Without CAP_NET_ADMIN this fails, and more of the requests wait in the queue. */
	setsockopt(ends[0], SOL_SOCKET, SO_SNDBUFFORCE, &bytes, sizeof(bytes));
	helper->pid = pid;
	helper->socket = ends[0];
	helper->has_died = false;
	helper->owing_ns = 0;
	helper->idle_ns = 0;
	return true;
}

/* Runs @job in a new process. Says why and returns -1 if that cannot be made. */
int helper_start(struct helper *helper, const struct helper_job *job, helper_reply_fn *take_reply,
		 void *context)
{
	*helper = (struct helper){ job, take_reply, context };
	if (spawn(helper))
		return 0;
	warn("cannot start a helper process");
	return -1;
}

static void drop_first(struct helper *helper)
{
	struct request *first = helper->queue;

	DL_DELETE(helper->queue, first);
	helper->queued -= first->size;
	if (first->fd >= 0)
		close(first->fd);
	free(first);
}

static void drop_requests(struct helper *helper)
{
	helper->nr_pending = 0;
	helper->nr_overdue = 0;
	while (helper->queue)
		drop_first(helper);
}

static bool send_request(int socket, struct request *request)
{
	union file_message file = {
		.header = { CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS },
	};
	const struct msghdr message = {
		.msg_iov = &(struct iovec){ request->data, request->size }, .msg_iovlen = 1,
		.msg_control = &file, .msg_controllen = request->fd < 0 ? 0 : sizeof(file),
	};

	memcpy(CMSG_DATA(&file.header), &request->fd, sizeof(int));
	return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

/*
 * Queues a request for the next helper_poll(), and takes over @fd unless that is -1. False if the
 * helper is dead, or too far behind.
 */
bool helper_ask_with_file(struct helper *helper, const void *data, size_t size, int fd)
{
	struct request *request;

	if (!helper->pid || helper->has_died || helper->queued >= MAX_QUEUED) {
		if (fd >= 0)
			close(fd);
		return false;
	}
	request = must(malloc(sizeof(*request) + size));
	request->fd = fd;
	request->size = size;
	memcpy(request->data, data, size);
	DL_APPEND(helper->queue, request);
	helper->queued += size;
	if (!helper->nr_pending++)
		helper->checked = module_time();
	return true;
}

bool helper_ask(struct helper *helper, const void *data, size_t size)
{
	return helper_ask_with_file(helper, data, size, -1);
}

/* Sends what the socket has room for, and takes the replies that have come. */
void helper_poll(struct helper *helper)
{
	union {
		char bytes[MAX_REPLY];
		__u64 aligned;
	} reply;
	ssize_t size;

	if (!helper->pid)
		return;
	while (helper->queue && send_request(helper->socket, helper->queue))
		drop_first(helper);
	while ((size = recv(helper->socket, &reply, sizeof(reply), MSG_DONTWAIT)) > 0 &&
	       helper->nr_pending) {
		helper->nr_pending--;
		helper->owing_ns = 0;
		helper->idle_ns = 0;
		helper->take_reply(helper->context, &reply, size);
	}
	/* A reply to no request is as bad as none. */
	if (size >= 0 || errno != EAGAIN) {
		helper->has_died = true;
		drop_requests(helper);
	}
	helper->nr_overdue = MIN(helper->nr_overdue, helper->nr_pending);
}

static void await_all_but(struct helper *helper, size_t nr, int patience_ms, int limit_ms)
{
	__s64 deadline = module_time() / NS_PER_MS + limit_ms;

	for (helper_poll(helper); helper->nr_pending > nr; helper_poll(helper)) {
		struct pollfd replies = { helper->socket, POLLIN };
		__s64 left = deadline - module_time() / NS_PER_MS;

		if (left <= 0 || !poll(&replies, 1, MIN(left, patience_ms)))
			return;
	}
}

/* Waits for all the replies: at most @patience_ms for each, and @limit_ms in all. */
void helper_await(struct helper *helper, int patience_ms, int limit_ms)
{
	await_all_but(helper, 0, patience_ms, limit_ms);
}

/* For a caller that waits again and again: a request that is stuck is waited for only once. */
void helper_await_new(struct helper *helper, int limit_ms)
{
	await_all_but(helper, helper->nr_overdue, limit_ms, limit_ms);
	helper->nr_overdue = helper->nr_pending;
}

static __u64 cpu_time_of(pid_t pid)
{
	struct timespec time = {};
	clockid_t clock;

	if (!clock_getcpuclockid(pid, &clock))
		clock_gettime(clock, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

/* On an overloaded machine, a process may wait for a CPU for seconds. */
static bool is_runnable(pid_t pid)
{
	char *path = formatted("/proc/%d/stat", pid), state = 0;
	FILE *file = fopen(path, "re");
	bool runnable = file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1 && state == 'R';

	if (file)
		fclose(file);
	free(path);
	return runnable;
}

/*
 * Whether the helper needs helper_replace(). While replies are pending, call this after
 * helper_poll() at least once a second. A longer pause counts as one second, since the helper may
 * have been frozen along with its parent.
 */
bool helper_has_failed(struct helper *helper)
{
	const struct helper_job *job = helper->job;
	__u64 now = module_time(), elapsed = MIN(now - helper->checked, NS_PER_SECOND), cpu_time;

	if (!helper->pid || helper->has_died)
		return job;
	if (!helper->nr_pending || elapsed < CHECK_NS)
		return false;

	cpu_time = cpu_time_of(helper->pid);
	helper->owing_ns += elapsed;
	helper->idle_ns = cpu_time != helper->cpu_time ? 0 : helper->idle_ns + elapsed;
	helper->cpu_time = cpu_time;
	helper->checked = now;
	if (job->busy_ms && helper->owing_ns >= job->busy_ms * NS_PER_MS)
		return true;
	return job->idle_ms && helper->idle_ns >= job->idle_ms * NS_PER_MS &&
	       !is_runnable(helper->pid);
}

/* Forgets the predecessors that exit within @timeout_ms each. */
static void reap_undead(struct helper *helper, int timeout_ms)
{
	for (unsigned int i = helper->nr_undead; i--;) {
		if (poll(&(struct pollfd){ helper->undead[i], POLLIN }, 1, timeout_ms) <= 0)
			continue;
		/* The workload reaps every child, so the pid may be another process's by now. */
		waitid(WAIT_FOR_PIDFD, helper->undead[i], &(siginfo_t){}, WEXITED | WNOHANG);
		close(helper->undead[i]);
		helper->undead[i] = helper->undead[--helper->nr_undead];
	}
}

static void kill_process(struct helper *helper)
{
	if (!helper->pid)
		return;
	drop_requests(helper);
	syscall(SYS_pidfd_send_signal, helper->pidfd, SIGKILL, NULL, 0);
	close(helper->socket);
	helper->undead[helper->nr_undead++] = helper->pidfd;
	helper->pid = 0;
}

/* Kills the process. False if it can have no successor yet, in which case call this again later. */
bool helper_replace(struct helper *helper)
{
	kill_process(helper);
	reap_undead(helper, 0);
	return helper->nr_undead < MAX_UNDEAD && spawn(helper);
}

/* A process that does not die at once is left to its fate. */
void helper_stop(struct helper *helper)
{
	kill_process(helper);
	reap_undead(helper, EXIT_MS);
	while (helper->nr_undead)
		close(helper->undead[--helper->nr_undead]);
	*helper = (struct helper){};
}

/* Returns the size of the next request, or 0 if none is waiting. *@fd is its file, or -1. */
size_t helper_receive_with_file(int socket, void *request, size_t size, int *fd)
{
	union file_message file;
	struct msghdr message = {
		.msg_iov = &(struct iovec){ request, size }, .msg_iovlen = 1,
		.msg_control = &file, .msg_controllen = sizeof(file),
	};
	ssize_t got = recvmsg(socket, &message, MSG_DONTWAIT);

	if (!got || (got < 0 && errno != EAGAIN))
		_exit(0);
	*fd = -1;
	if (got > 0 && CMSG_FIRSTHDR(&message))
		memcpy(fd, CMSG_DATA(&file.header), sizeof(*fd));
	return MAX(got, 0);
}

size_t helper_receive(int socket, void *request, size_t size)
{
	int none;

	return helper_receive_with_file(socket, request, size, &none);
}

void helper_reply(int socket, const void *reply, size_t size)
{
	if (send(socket, reply, size, MSG_NOSIGNAL) < 0)
		_exit(0);
}
