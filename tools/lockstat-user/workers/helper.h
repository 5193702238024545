/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_HELPER_H
#define LOCKSTAT_HELPER_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/types.h>

#define MAX_REPLY	16384
/* No helper is replaced while this many of its predecessors have been killed, and are stuck. */
#define MAX_UNDEAD	4

typedef void helper_reply_fn(void *context, const void *reply, size_t size);

/**
 * struct helper_job - what a helper does, and when it is given up on
 * @name: of the process
 * @serve: runs in the process
 * @idle_ms: for how long it may owe a reply while it neither runs nor is runnable; 0 for ever
 * @busy_ms: for how long it may owe a reply whatever it does; 0 for ever
 */
struct helper_job {
	const char *name;
	void (*serve)(int socket);
	unsigned int idle_ms;
	unsigned int busy_ms;
};

/**
 * struct helper - a child process that answers each request with one reply; see helper.c
 * @job: NULL if it has not been started
 * @take_reply: gets each reply
 * @context: for @take_reply
 * @pid: the process; 0 if it has died or been killed, and has no successor yet
 * @pidfd: for that process
 * @socket: to that process
 * @queue: the requests that the socket has had no room for yet
 * @queued: their size in bytes
 * @nr_pending: the requests that have no reply yet, the queued ones included
 * @nr_overdue: how many of those helper_await_new() has given up on
 * @has_died: the process has, and takes no more requests
 * @checked: when helper_has_failed() last looked at the process
 * @cpu_time: the nanoseconds that the process had run by then
 * @owing_ns: for how long the process has been seen to owe its next reply
 * @idle_ns: the latest part of that time, in which it has not run
 * @undead: pidfds of the predecessors that have not exited yet
 * @nr_undead: how many those are
 */
struct helper {
	const struct helper_job *job;
	helper_reply_fn *take_reply;
	void *context;
	pid_t pid;
	int pidfd;
	int socket;
	struct request *queue;
	size_t queued;
	size_t nr_pending;
	size_t nr_overdue;
	bool has_died;
	__u64 checked;
	__u64 cpu_time;
	__u64 owing_ns;
	__u64 idle_ns;
	int undead[MAX_UNDEAD];
	unsigned int nr_undead;
};

/* For the parent. Only starting or replacing does anything to a helper that is all zeroes. */
int helper_start(struct helper *helper, const struct helper_job *job, helper_reply_fn *take_reply,
		 void *context);
bool helper_ask(struct helper *helper, const void *request, size_t size);
bool helper_ask_with_file(struct helper *helper, const void *request, size_t size, int fd);
void helper_poll(struct helper *helper);
void helper_await(struct helper *helper, int patience_ms, int limit_ms);
void helper_await_new(struct helper *helper, int limit_ms);
bool helper_has_failed(struct helper *helper);
bool helper_replace(struct helper *helper);
void helper_stop(struct helper *helper);

/* For the helper. These end the process once its parent has gone. */
size_t helper_receive(int socket, void *request, size_t size);
size_t helper_receive_with_file(int socket, void *request, size_t size, int *fd);
void helper_reply(int socket, const void *reply, size_t size);

#endif /* LOCKSTAT_HELPER_H */
