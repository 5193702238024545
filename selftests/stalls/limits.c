// SPDX-License-Identifier: GPL-2.0
/* Stalls that a cgroup's limit causes. The argument is that cgroup's cgroup.procs. */
#include <dirent.h>
#include <stdio.h>

#include "stall.h"

#define HEAP_SIZE	(20 * MIB)
#define NR_FILES	20

static void fill_heap(void)
{
	char *heap = map_anonymous(HEAP_SIZE);

	join_cgroup(argument);
	for (long offset = 0; offset < HEAP_SIZE && time_is_left(); offset += PAGE)
		timed(write_to(heap + offset));
}

/* "grower" takes more memory than memory.high allows, and none of it can be reclaimed. */
void over_memory_high(void)
{
	start_process("grower", fill_heap);
}

static void list(void)
{
	int folder = checked(open(".", O_RDONLY));
	static char entries[4 * PAGE];

	run_on(0);
	join_cgroup(argument);
	while (time_is_left()) {
		checked(lseek(folder, 0, SEEK_SET));
		checked(getdents64(folder, entries, sizeof(entries)));
	}
}

static void create(void)
{
	run_on(1);
	while (time_is_left()) {
		timed(close(checked(creat("new", 0600))));
		timed(checked(unlink("new")));
		pause_ms(10);
	}
}

/* "lister" runs out of CPU quota while it has the folder's lock, which "creator" needs. */
void throttled_lister(void)
{
	for (int i = 0; i < NR_FILES; i++) {
		char name[16];

		snprintf(name, sizeof(name), "%d", i);
		close(checked(creat(name, 0600)));
	}
	keep_going();
	start_process("lister", list);
	start_process("creator", create);
}
