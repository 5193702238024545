// SPDX-License-Identifier: GPL-2.0
/* Stalls on pages that are dirty, or that are not in memory. The files must exist. */
#include <linux/aio_abi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "stall.h"

#define TEXT_SIZE	(4 * MIB)
#define LEAK_SIZE	(10 * MIB)
#define BLOCK		1024L
#define NR_EXTENTS	1000
#define PER_LEAF	64	/* more extents than a leaf of XFS's tree has room for */

static char buffer[MIB / 4];

static void copy(void)
{
	int fd = checked(open("image", O_WRONLY));

	for (long i = 0; time_is_left(); i++)
		timed(checked(pwrite(fd, buffer, sizeof(buffer), i % 128 * sizeof(buffer))));
}

static void edit(void)
{
	int fd = checked(open("notes", O_WRONLY));

	for (long i = 0; time_is_left(); i++, pause_ms(50))
		timed(checked(pwrite(fd, buffer, 8 * PAGE, i % 128 * 8 * PAGE)));
}

/* "copier" keeps the machine at its limit of dirty pages, which delays "editor". */
void bulk_copy(void)
{
	start_process("copier", copy);
	start_process("editor", edit);
}

static void leak(void)
{
	memset(map_anonymous(LEAK_SIZE), 1, LEAK_SIZE);
	while (time_is_left())
		pause_ms(100);
}

static void answer_requests(void)
{
	char *text = (char *)checked(mmap(NULL, TEXT_SIZE, PROT_READ, MAP_PRIVATE,
					  checked(open("program", O_RDONLY)), 0));

	for (long at = 0; time_is_left(); pause_ms(5)) {
		for (int i = 0; i < 8; i++, at = (at + 37 * 4 * PAGE) % TEXT_SIZE)
			timed(read_from(text + at));
	}
}

/* "leaker" leaves the cgroup whose cgroup.procs is the argument no room for "server"'s program. */
void evicted_text(void)
{
	int fd = checked(open("program", O_RDONLY));

	join_cgroup(argument);
	while (checked(read(fd, buffer, sizeof(buffer))))
		;
	keep_going();
	start_process("leaker", leak);
	pause_ms(200);
	start_process("server", answer_requests);
}

/* "server" faults in a program that has never been in memory. */
void cold_text(void)
{
	start_process("server", answer_requests);
}

static void sweep_heap(void)
{
	char *heap = map_anonymous(2 * LEAK_SIZE);

	join_cgroup(argument);
	for (long at = 0; time_is_left(); at = (at + PAGE) % (2 * LEAK_SIZE))
		timed(write_to(heap + at));
}

/* "sweeper" goes round 20 MiB of its own, in that cgroup. */
void large_heap(void)
{
	start_process("sweeper", sweep_heap);
}

/* Gives "table" many separate extents that are unwritten. */
void scatter_extents(void)
{
	int fd = checked(open("table", O_WRONLY));

	for (long i = 0; i < NR_EXTENTS; i++)
		checked(fallocate(fd, 0, 2 * i * BLOCK, BLOCK));
}

static void react(void)
{
	struct iocb request = {
		.aio_lio_opcode = IOCB_CMD_PWRITE, .aio_buf = (long)map_anonymous(PAGE),
		.aio_fildes = checked(open("table", O_WRONLY | O_DIRECT)), .aio_nbytes = BLOCK,
	};
	struct io_event done[NR_EXTENTS / PER_LEAF + 1];
	aio_context_t context = 0;
	int nr = 0;

	checked(syscall(SYS_io_setup, PER_LEAF, &context));
	for (; nr < NR_EXTENTS / PER_LEAF && time_is_left(); nr++, pause_ms(30)) {
		request.aio_offset = 2 * nr * PER_LEAF * BLOCK;
		timed(checked(syscall(SYS_io_submit, context, 1, &(struct iocb *){ &request })));
	}
	checked(syscall(SYS_io_getevents, context, nr, nr, done, NULL));
}

/* On XFS, "reactor" waits for a worker that ends its last write, and has to read the extents. */
void unwritten_extents(void)
{
	start_process("reactor", react);
}

static void keep_syncing(void)
{
	int fd = checked(open("file", O_WRONLY | O_CREAT | O_APPEND, 0600));

	for (; time_is_left(); pause_ms(50)) {
		checked(write(fd, buffer, PAGE));
		timed(checked(fsync(fd)));
	}
}

void sync_loop(void)
{
	start_process("syncer", keep_syncing);
}

/* Reads standard input, but first stops the FUSE daemon whose pid is the argument. */
void read_past_stop(void)
{
	checked(kill(atoi(argument), SIGSTOP));
	pause_ms(100);
	while (checked(read(STDIN_FILENO, buffer, PAGE)))
		;
}
