/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_WORKLOAD_H
#define LOCKSTAT_WORKLOAD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

#include "util/status.h"

/**
 * struct workload - what ends a run: a command, a watched process or a signal
 * @old_mask: the signal mask that lockstat was started with
 * @signals: those that it takes over
 * @signal_fd: delivers them
 * @watched_fd: a pidfd, or -1
 * @command: the command's pid until it is reaped; 0 otherwise
 * @status: the command's exit status once it is reaped; 0 otherwise
 * @signal: the signal that ended the run, or 0
 * @from_terminal: the terminal sent @signal, so the command has it too
 */
struct workload {
	sigset_t old_mask;
	sigset_t signals;
	int signal_fd;
	int watched_fd;
	pid_t command;
	int status;
	int signal;
	bool from_terminal;
};

int workload_open(struct workload *workload, pid_t watched);
int workload_start(struct workload *workload, char *const *command);
bool workload_wait(struct workload *workload, int timeout_ms);
int workload_close(struct workload *workload);

#endif /* LOCKSTAT_WORKLOAD_H */
