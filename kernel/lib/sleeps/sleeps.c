// SPDX-License-Identifier: GPL-2.0
/*
 * A task's state does not say whether it has chosen to sleep: flock() waits as interruptibly as
 * poll() does. The function that has called the scheduler does say. This is the one table of the
 * sleeps that are forced in any state.
 */
#include <linux/string.h>

#include "lib/naming/symbol.h"
#include "lib/sleeps/sleeps.h"

#define NAMES(...)	((const char * const []){ __VA_ARGS__, NULL })
/* The class of a function that sleeps on behalf of its caller. */
#define WAITING		LOCKCON_NR_SLEEPS

/* A function is listed with those that the compiler may inline it in, less leading underscores. */
static const struct {
	const char * const *functions;
	lockcon_sleep_finder *find;
} sleeps[] = {
	[LOCKCON_SLEEP_PLAIN] = { NAMES(NULL), lockcon_find_file },
	[LOCKCON_SLEEP_FILE_LOCK] = {
		NAMES("flock_lock_inode_wait", "posix_lock_inode_wait", "locks_lock_inode_wait",
		      "do_lock_file_wait", "fcntl_setlk", "break_lease"),
		lockcon_find_file_lock },
	[LOCKCON_SLEEP_FUSE] = {
		NAMES("request_wait_answer", "fuse_request_send", "fuse_simple_request",
		      "fuse_chan_send", "fuse_get_req"),
		lockcon_find_fuse },
	[LOCKCON_SLEEP_PIPE] = {
		NAMES("pipe_write", "anon_pipe_write", "fifo_pipe_write", "pipe_wait_writable"),
		lockcon_find_pipe },
	[LOCKCON_SLEEP_SOCKET] = {
		NAMES("sk_stream_wait_memory", "sock_wait_for_wmem", "sock_alloc_send_pskb",
		      "unix_wait_for_peer"),
		lockcon_find_socket },
	[LOCKCON_SLEEP_TERMINAL] = { NAMES("n_tty_write"), lockcon_find_terminal },
	[LOCKCON_SLEEP_USERFAULT] = { NAMES("handle_userfault") },
	[LOCKCON_SLEEP_NFS] = {
		NAMES("rpc_wait_bit_killable", "nfs_wait_bit_killable", "nfs4_retry_setlk",
		      "nfs4_proc_lock", "nlmclnt_wait", "nlmclnt_block", "nfs4_delay",
		      "nfs4_delay_killable", "nfs4_delay_interruptible", "nfs4_handle_exception"),
		lockcon_find_nfs },
	[WAITING] = { NAMES("switch_to", "schedule", "schedule_timeout", "wait_woken") },
};

static u8 class_of(const char *function)
{
	unsigned int i;

	function += strspn(function, "_");
	for (i = 0; i < ARRAY_SIZE(sleeps); i++)
		if (match_string(sleeps[i].functions, -1, function) >= 0)
			return i;
	return LOCKCON_SLEEP_PLAIN;
}

/* For the stack of a sleeping task, from lockcon_task_stack(). Safe in any context. */
enum lockcon_sleep lockcon_sleep_of(const unsigned long *ips, unsigned int nr)
{
	static struct lockcon_class_cache classes;
	unsigned int i;

	for (i = 0; i < min_t(unsigned int, nr, LOCKCON_SLEEP_FRAMES); i++) {
		u8 class = lockcon_function_class(&classes, ips[i], class_of);

		if (class != WAITING)
			return class;
	}
	return LOCKCON_SLEEP_PLAIN;
}

/* As a lockcon_sleep_finder, for a @task that is in a @sleep. */
void lockcon_sleep_find(enum lockcon_sleep sleep, struct task_struct *task,
			struct lockcon_found *found, struct lockcon_peer *peer)
{
	if (sleeps[sleep].find)
		sleeps[sleep].find(task, found, peer);
}
