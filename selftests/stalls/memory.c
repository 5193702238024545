// SPDX-License-Identifier: GPL-2.0
/* Stalls behind the mmap_lock of this process. */
#include <stdio.h>

#include "stall.h"

#define TABLE_SIZE	(256 * MIB)
#define MOVED_SIZE	(4L * TABLE_SIZE)
#define HEAP_SIZE	(16 * MIB)

static char *memory, *target;

/* Unlike a plain fault, one through /proc/self/mem keeps the lock during its I/O. */
static void read_slowly(void)
{
	int mem = checked(open("/proc/self/mem", O_RDONLY));
	char byte;

	pause_ms(100);
	timed(checked(pread(mem, &byte, 1, (off_t)memory)));
}

static void map_more(void)
{
	pause_ms(400);
	timed(map_anonymous(PAGE));
}

static void read_command_line(void)
{
	char text[64];

	snprintf(text, sizeof(text), "/proc/%d/cmdline", getppid());
	pause_ms(700);
	timed(checked(read(checked(open(text, O_RDONLY)), text, sizeof(text))));
}

/* "pager" reads from the slow disk in the argument. "mapper" queues, and "ps" queues behind it. */
void slow_reader(void)
{
	int disk;

	memory = map_shared(argument, &disk);
	madvise(memory, PAGE, MADV_RANDOM);
	start_process("ps", read_command_line);
	start_thread("mapper", map_more);
	start_thread("pager", read_slowly);
}

/* mincore() takes the lock to read on every kernel. */
static void query(void)
{
	unsigned char resident;

	while (time_is_left()) {
		timed(mincore(&resident - (long)&resident % PAGE, PAGE, &resident));
		pause_ms(2);
	}
}

/* The old range stays mapped, or malloc() could take it and lose it to the next move. */
static __attribute__((noipa)) void grow_table(char *from, char *to)
{
	timed(checked(mremap(from, MOVED_SIZE, MOVED_SIZE,
			     MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, to)));
}

static void move_table(void)
{
	for (int i = 0; i < (argument ? 1 : 50); i++) {
		char *from = i % 2 ? target : memory, *to = i % 2 ? memory : target;

		pause_ms(argument ? 1000 : 20);
		grow_table(from, to);
	}
}

/*
 * "indexer" moves a table by an odd number of pages, so each entry is moved by itself. With an
 * argument, it does that only once.
 */
void big_remap(void)
{
	memory = map_anonymous(MOVED_SIZE);
	target = map_anonymous(MOVED_SIZE + 4 * MIB);
	target += (memory - target) % (2 * MIB) + PAGE;
	/* Every entry maps the zero page, so only the page tables take memory. */
	checked(madvise(memory, MOVED_SIZE, MADV_POPULATE_READ));
	keep_going();
	start_thread("query", query);
	start_thread("indexer", move_table);
}

static void zap(void)
{
	while (time_is_left()) {
		checked(madvise(memory, TABLE_SIZE, MADV_POPULATE_WRITE));
		pause_ms(10);
		checked(madvise(memory, TABLE_SIZE, MADV_DONTNEED));
	}
}

static void change_advice(void)
{
	for (int round = 0; time_is_left(); round++) {
		timed(checked(madvise(memory, TABLE_SIZE, round % 2 ? MADV_RANDOM : MADV_NORMAL)));
		pause_ms(2);
	}
}

/* "zapper" empties a large VMA with its read lock held, and "adviser" changes that VMA's flags. */
void busy_vma(void)
{
	memory = map_anonymous(TABLE_SIZE);
	start_thread("zapper", zap);
	start_thread("adviser", change_advice);
}

static void grow(void)
{
	int holes = checked(open("holes", O_RDONLY));
	char *heap = map_anonymous(HEAP_SIZE);
	static char buffer[MIB];

	/* Read-ahead would make large folios, which take hardly any time to reclaim. */
	posix_fadvise(holes, 0, 0, POSIX_FADV_RANDOM);
	while (time_is_left()) {
		for (long offset = 0; offset < 2 * HEAP_SIZE; offset += MIB)
			checked(pread(holes, buffer, MIB, offset));
		timed(checked(madvise(heap, HEAP_SIZE, MADV_POPULATE_WRITE)));
		madvise(heap, HEAP_SIZE, MADV_DONTNEED);
	}
}

static void protect(void)
{
	for (int round = 0; time_is_left(); round++) {
		timed(mprotect(memory, PAGE, round % 2 ? PROT_READ : PROT_NONE));
		pause_ms(2);
	}
}

/*
 * "grower" fills the page cache from the file "holes", and then needs the room for its heap.
 * The process joins the cgroup whose cgroup.procs is the argument, where that means reclaim.
 */
void reclaiming_holder(void)
{
	join_cgroup(argument);
	memory = map_anonymous(PAGE);
	start_thread("grower", grow);
	start_thread("mapper", protect);
	start_thread("query", query);
}
