// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/workload.h"
#include "util/array.h"

/* How long a signalled command may delay the report. It may be stuck on a lock. */
#define GRACE_MS 1000

static int open_process(pid_t pid)
{
	int fd = pidfd_open(pid, 0);

	if (fd >= 0)
		return fd;

	if (errno == ESRCH)
		warnx("there is no process %d; give -p a running one", pid);
	else if (errno == EINVAL || errno == ENOENT)
		warnx("%d is a thread; give -p the Tgid in /proc/%d/status", pid, pid);
	else
		warn("cannot watch process %d", pid);
	return -1;
}

/* Watches a process unless @watched is 0. */
int workload_open(struct workload *workload, pid_t watched)
{
	*workload = (struct workload){ .watched_fd = watched ? open_process(watched) : -1 };
	if (watched && workload->watched_fd < 0)
		return -1;

	sigemptyset(&workload->signals);
	sigaddset(&workload->signals, SIGINT);
	sigaddset(&workload->signals, SIGTERM);
	sigaddset(&workload->signals, SIGCHLD);
	workload->signal_fd = signalfd(-1, &workload->signals, SFD_CLOEXEC | SFD_NONBLOCK);
	if (workload->signal_fd < 0) {
		warn("cannot catch signals");
		if (watched)
			close(workload->watched_fd);
		return -1;
	}
	sigprocmask(SIG_BLOCK, NULL, &workload->old_mask);
	return 0;
}

/* Unlike posix_spawnp(), execvp() runs a script that has no #! line. */
static void exec_command(char *const *argv, const sigset_t *mask, int error_fd)
{
	int error;

	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(argv[0], argv);
	error = errno;
	_exit(write(error_fd, &error, sizeof(error)) < 0 ? STATUS_FAILED : STATUS_CANNOT_RUN);
}

static int spawn(struct workload *workload, char *const *argv)
{
	int errors[2], error = 0;
	pid_t pid;

	/* Adopt orphans, or they would cease to be our descendants. */
	if (prctl(PR_SET_CHILD_SUBREAPER, 1L) || pipe2(errors, O_CLOEXEC)) {
		warn("cannot start %s", argv[0]);
		return STATUS_FAILED;
	}

	pid = fork();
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
	return command ? spawn(workload, command) : 0;
}

/* Reaps orphans too. Returns whether the command was among the dead. */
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
		workload->from_terminal = info.ssi_code == SI_KERNEL;
	}
}

/* Sleeps for at most @timeout_ms, and returns whether the run is over. */
bool workload_wait(struct workload *workload, int timeout_ms)
{
	struct pollfd fds[] = {
		{ .fd = workload->watched_fd, .events = POLLIN },
		{ .fd = workload->signal_fd, .events = POLLIN },
	};

	poll(fds, ARRAY_SIZE(fds), timeout_ms);
	take_signals(workload);
	return reap(workload) || workload->signal || fds[0].revents;
}

/* Passes on the signal that ended the run, and gives the command time to obey. */
static void interrupt_command(struct workload *workload)
{
	struct pollfd death = { .fd = pidfd_open(workload->command, 0), .events = POLLIN };

	if (!workload->from_terminal)
		kill(workload->command, workload->signal);
	poll(&death, 1, GRACE_MS);
	if (death.fd >= 0)
		close(death.fd);
	if (!reap(workload))
		workload->status = STATUS_SIGNAL_BASE + workload->signal;
}

/* Ends the command if it still runs, and returns the status to exit with. */
int workload_close(struct workload *workload)
{
	if (workload->command && workload->signal)
		interrupt_command(workload);
	if (workload->command)
		kill(workload->command, SIGTERM);

	/* A second Ctrl-C that is already pending must not cost the report. */
	take_signals(workload);
	sigprocmask(SIG_SETMASK, &workload->old_mask, NULL);
	close(workload->signal_fd);
	if (workload->watched_fd >= 0)
		close(workload->watched_fd);
	return workload->status;
}
