// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workers/workload.h"

/* How long a signalled command may delay the report. It may be stuck on a lock. */
#define GRACE_MS 1000

/* glibc has pidfd_open() only from 2.36 on. */
static int open_pidfd(pid_t pid)
{
	return syscall(SYS_pidfd_open, pid, 0);
}

static int open_process(pid_t pid)
{
	int fd = open_pidfd(pid);

	if (fd >= 0)
		return fd;

	if (errno == ESRCH)
		warnx("there is no process %d; give -p a running one", pid);
	else if (errno == EINVAL || errno == ENOENT)
		warnx("%d is a thread; use --tid, or give -p the Tgid in /proc/%d/status",
		      pid, pid);
	else
		warn("cannot watch process %d", pid);
	return -1;
}

/* A thread can have a pidfd only from Linux 6.9 on. */
static int open_thread(pid_t tid)
{
	char *path = formatted("/proc/%d/task/%d", tid, tid);
	int fd = open(path, O_PATH | O_CLOEXEC);

	if (fd < 0)
		warnx("there is no thread %d; give --tid a running one", tid);
	free(path);
	return fd;
}

static void close_watched(struct workload *workload)
{
	for (size_t i = 0; i < workload->nr_watched; i++) {
		if (workload->watched[i] >= 0)
			close(workload->watched[i]);
	}
}

static bool is_ignored(int signal)
{
	struct sigaction action;

	return !sigaction(signal, NULL, &action) && action.sa_handler == SIG_IGN;
}

/* Watches the tasks in whichever list is not NULL. */
int workload_open(struct workload *workload, const UT_array *pids, const UT_array *tids)
{
	const UT_array *tasks = pids ?: tids;

	*workload = (struct workload){ .threads = !pids };
	for (size_t i = 0; tasks && i < utarray_len(tasks); i++) {
		int fd = (pids ? open_process : open_thread)(*(__u64 *)_utarray_eltptr(tasks, i));

		if (fd < 0) {
			close_watched(workload);
			return -1;
		}
		workload->watched[workload->nr_watched++] = fd;
	}

	sigemptyset(&workload->signals);
	sigaddset(&workload->signals, SIGINT);
	sigaddset(&workload->signals, SIGTERM);
	sigaddset(&workload->signals, SIGCHLD);
	/* Under nohup, the run outlives its terminal. */
	if (!is_ignored(SIGHUP))
		sigaddset(&workload->signals, SIGHUP);
	workload->signal_fd = signalfd(-1, &workload->signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (workload->signal_fd < 0) {
		warn("cannot catch signals");
		close_watched(workload);
		return -1;
	}
	sigprocmask(SIG_BLOCK, NULL, &workload->old_mask);
	return 0;
}

/* Unlike posix_spawnp(), execvp() runs a script that has no #! line. */
static void exec_command(char *const *argv, const sigset_t *mask, int error_fd)
{
	int error;

	/* The waits of the search for the program are the command's, and not lockstat's. */
	prctl(PR_SET_NAME, basename(argv[0]));
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(argv[0], argv);
	error = errno;
	_exit(write(error_fd, &error, sizeof(error)) < 0 ? STATUS_FAILED : STATUS_CANNOT_RUN);
}

static int spawn(struct workload *workload, char *const *argv)
{
	int errors[2], error = 0;
	pid_t pid;

	/* Become a subreaper, or the command's orphans would no longer count as our descendants. */
	if (prctl(PR_SET_CHILD_SUBREAPER, 1L) || pipe2(errors, O_CLOEXEC)) {
		warn("cannot start %s", argv[0]);
		return STATUS_FAILED;
	}

	pid = fork();
	if (!pid && workload->output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (!pid)
		exec_command(argv, &workload->old_mask, errors[1]);
	if (pid < 0)
		error = errno;
	close(errors[1]);
	if (read(errors[0], &error, sizeof(error)) > 0)
		waitpid(pid, NULL, 0);
	close(errors[0]);

	if (error) {
		errno = error;
		warn("cannot run %s", argv[0]);
		return error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	}
	workload->command = pid;
	return 0;
}

/*
 * Takes over the signals, and runs @command unless it is NULL. Returns 0, or
 * else the status to exit with.
 */
int workload_start(struct workload *workload, char *const *command)
{
	/* An inherited SIG_IGN would discard the command's status. */
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &workload->signals, NULL);
	workload->started = true;
	return command ? spawn(workload, command) : 0;
}

/* Reaps all dead children, orphans included. Returns whether the command was one of them. */
static bool reap(struct workload *workload)
{
	bool ended = false;
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
		if (pid != workload->command)
			continue;
		workload->command = 0;
		workload->status = WIFEXITED(status) ? WEXITSTATUS(status) :
				   STATUS_SIGNAL_BASE + WTERMSIG(status);
		ended = true;
	}
	return ended;
}

static void take_signals(struct workload *workload)
{
	struct signalfd_siginfo info;

	while (read(workload->signal_fd, &info, sizeof(info)) > 0) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		workload->signal = info.ssi_signo;
		/* A terminal that hangs up signals only the leader of its session. */
		workload->from_terminal = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
		/* The hangup may also have killed the process that reads lockstat's messages. */
		if (info.ssi_signo == SIGHUP)
			signal(SIGPIPE, SIG_IGN);
	}
}

static bool has_ended(const struct workload *workload, int fd)
{
	if (workload->threads)
		return faccessat(fd, "stat", F_OK, 0);
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) > 0;
}

static bool all_have_ended(struct workload *workload)
{
	bool all = workload->nr_watched;

	for (int *fd = workload->watched; fd < workload->watched + workload->nr_watched; fd++) {
		if (*fd >= 0 && has_ended(workload, *fd)) {
			close(*fd);
			*fd = -1;
		}
		all &= *fd < 0;
	}
	return all;
}

/* Sleeps for at most @timeout_ms, or until @other is ready. Returns whether the run is over. */
bool workload_poll(struct workload *workload, struct pollfd *other, int timeout_ms)
{
	struct pollfd fds[2 + LOCKCON_MAX_FILTER] = { *other, { workload->signal_fd, POLLIN } };
	size_t nr = workload->threads ? 0 : workload->nr_watched;

	for (size_t i = 0; i < nr; i++)
		fds[2 + i] = (struct pollfd){ workload->watched[i], POLLIN };
	poll(fds, 2 + nr, timeout_ms);
	*other = fds[0];
	take_signals(workload);
	return reap(workload) || workload->signal || all_have_ended(workload);
}

bool workload_wait(struct workload *workload, int timeout_ms)
{
	return workload_poll(workload, &(struct pollfd){ -1 }, timeout_ms);
}

/* Passes on the signal that ended the run, and gives the command time to obey. */
static void interrupt_command(struct workload *workload)
{
	struct pollfd death = { .fd = open_pidfd(workload->command), .events = POLLIN };

	if (!workload->from_terminal)
		kill(workload->command, workload->signal);
	poll(&death, 1, GRACE_MS);
	if (death.fd >= 0)
		close(death.fd);
	if (!reap(workload))
		workload->status = STATUS_SIGNAL_BASE + workload->signal;
}

/* Ends the command if it still runs. The signals stay blocked. */
void workload_stop(struct workload *workload)
{
	if (workload->command && workload->signal)
		interrupt_command(workload);
	if (workload->command)
		kill(workload->command, SIGTERM);
}

/* Gives the signals back after workload_stop(), and returns the status to exit with. */
int workload_close(struct workload *workload)
{
	/* Consume pending signals, or a second Ctrl-C would kill lockstat before it reports. */
	take_signals(workload);
	/* Ignore SIGHUP for the same reason: the shell sends one, and the kernel another. */
	if (workload->started)
		signal(SIGHUP, SIG_IGN);
	sigprocmask(SIG_SETMASK, &workload->old_mask, NULL);
	close(workload->signal_fd);
	close_watched(workload);
	return workload->status;
}
