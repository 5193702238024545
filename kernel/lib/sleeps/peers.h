/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SLEEPS_PEERS_H
#define LOCKCON_SLEEPS_PEERS_H

#include <linux/types.h>

struct file;
struct lockcon_found;
struct task_struct;

/**
 * struct lockcon_peer - tells the open file whose user can end a sleep
 * @is_it: whether a file is that one; NULL if the sleep has no such file
 * @key: for @is_it. It is only compared.
 * @pid: the process that has most likely opened the file, in the initial namespace; or 0
 */
struct lockcon_peer {
	bool (*is_it)(const struct file *file, const void *key);
	const void *key;
	pid_t pid;
};

/**
 * struct lockcon_descriptors - a task's table of open files, which may be gone at any time
 * @files: only for lockcon_file_at()
 * @nr: how many descriptors there is room for; 0 if the table could not be read
 */
struct lockcon_descriptors {
	struct file __rcu **files;
	unsigned int nr;
};

struct lockcon_descriptors lockcon_descriptors_of(const struct task_struct *task);
const struct file *lockcon_file_at(const struct lockcon_descriptors *table, unsigned int fd);

/*
 * Each finds the object of one kind of sleep of @task's, which RCU keeps alive, and its @peer. Both
 * are all zeroes before.
 */
typedef void lockcon_sleep_finder(struct task_struct *task, struct lockcon_found *found,
				  struct lockcon_peer *peer);

lockcon_sleep_finder lockcon_find_file, lockcon_find_file_lock, lockcon_find_fuse,
	lockcon_find_pipe, lockcon_find_socket, lockcon_find_terminal, lockcon_find_nfs;
bool lockcon_find_fuse_of_folio(unsigned long folio, struct lockcon_peer *peer);

#endif /* LOCKCON_SLEEPS_PEERS_H */
