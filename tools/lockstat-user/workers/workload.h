/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_WORKLOAD_H
#define LOCKSTAT_WORKLOAD_H

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>
#include <linux/lockcon.h>

#include "util/memory.h"

/**
 * struct workload - what ends a run: a command, the watched tasks or a signal
 * @old_mask: the signal mask that lockstat was started with
 * @signals: those that it takes over
 * @signal_fd: delivers them
 * @started: they have been taken over
 * @watched: a pidfd for each process, or a thread's folder in /proc; -1 once it has ended
 * @nr_watched: how many there were
 * @threads: they are threads
 * @output_to_stderr: the command's standard output goes there
 * @command: the command's pid until it is reaped; 0 otherwise
 * @status: the command's exit status once it is reaped; 0 otherwise
 * @signal: the signal that ended the run, or 0
 * @from_terminal: the terminal sent @signal, so the command has it too
 */
struct workload {
	sigset_t old_mask;
	sigset_t signals;
	int signal_fd;
	bool started;
	int watched[LOCKCON_MAX_FILTER];
	size_t nr_watched;
	bool threads;
	bool output_to_stderr;
	pid_t command;
	int status;
	int signal;
	bool from_terminal;
};

int workload_open(struct workload *workload, const UT_array *pids, const UT_array *tids);
int workload_start(struct workload *workload, char *const *command);
bool workload_poll(struct workload *workload, struct pollfd *other, int timeout_ms);
bool workload_wait(struct workload *workload, int timeout_ms);
void workload_stop(struct workload *workload);
int workload_close(struct workload *workload);

#endif /* LOCKSTAT_WORKLOAD_H */
