/* SPDX-License-Identifier: GPL-2.0 */
/* Stalls that people have met on real machines, in miniature. Each task times its own calls. */
#ifndef STALL_H
#define STALL_H

#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE	4096L
#define MIB	(1024 * 1024L)

/* Ends the program if @call returns -1. */
#define checked(call) check_result((long)(call), #call)

/* Runs @call, and adds it to the current task's slow calls if it takes over 2 ms. */
#define timed(call) do {			\
	long long started_ = now_ns();		\
						\
	call;					\
	note_call(now_ns() - started_);		\
} while (0)

/* Accesses that the compiler cannot leave out. */
#define read_from(page)	((void)__atomic_load_n(page, __ATOMIC_RELAXED))
#define write_to(page)	__atomic_store_n(page, 1, __ATOMIC_RELAXED)

long check_result(long result, const char *call);
long long now_ns(void);
void note_call(long long ns);
void keep_going(void);
bool time_is_left(void);
void pause_ms(int ms);
void spin_ms(int ms);
void run_on(int cpu);
void join_cgroup(const char *procs);
char *map_anonymous(long size);
char *map_shared(const char *path, int *fd);

/* Each starts a task with that name. Processes must come before threads. */
void start_process(const char *name, void (*body)(void));
void start_thread(const char *name, void (*body)(void));
void wait_for_all(void);

/* The argument after the stall's name, or NULL. */
extern const char *argument;

void descriptor_table(void);
void starved_worker(void);
void rtnl_retries(void);
void ping_pong(void);
void short_waits(void);
void slow_reader(void);
void big_remap(void);
void reclaiming_holder(void);
void mixed_time(void);
void stable_page(void);
void frozen_filesystem(void);
void busy_journal(void);
void busy_vma(void);
void faulting_read(void);
void many_stalls(void);
void over_memory_high(void);
void throttled_lister(void);
void file_lock(void);
void crossed_file_locks(void);
void mislaid_request(void);
void log_pipe(void);
void idle_pool(void);
void mutex_over_sync(void);
void deaf_reader(void);
void slow_pager(void);
void bulk_copy(void);
void evicted_text(void);
void cold_text(void);
void large_heap(void);
void scatter_extents(void);
void unwritten_extents(void);
void sync_loop(void);
void read_past_stop(void);
void slow_disk(char **argv);

#endif /* STALL_H */
