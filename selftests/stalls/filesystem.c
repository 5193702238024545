// SPDX-License-Identifier: GPL-2.0
/* Stalls of an ext4 on a slow disk. The current folder is on it, and has a file called "file". */
#include <linux/fs.h>
#include <sys/ioctl.h>

#include "stall.h"

static char *page;
static int file;

static void store(void)
{
	timed(write_to(page));
}

static void overwrite(void)
{
	pause_ms(200);
	timed(checked(pwrite(file, "o", 1, 0)));
}

static void append(void)
{
	pause_ms(400);
	timed(checked(pwrite(file, "a", 1, 2 * PAGE)));
}

/*
 * The disk wants stable pages, and the first page is under writeback. "storer" locks the page
 * and waits for that writeback. "writer" takes the inode's lock and waits for the page's.
 * "appender" wants another page, and waits for the inode's lock.
 */
void stable_page(void)
{
	page = map_shared("file", &file);
	write_to(page);
	checked(sync_file_range(file, 0, PAGE, SYNC_FILE_RANGE_WRITE));
	start_process("storer", store);
	start_process("writer", overwrite);
	start_process("appender", append);
}

static void freeze(void)
{
	checked(ioctl(file, FIFREEZE, 0));
}

static void thaw(void)
{
	pause_ms(1500);
	checked(ioctl(file, FITHAW, 0));
}

static void create(void)
{
	timed(checked(creat("new", 0600)));
}

/* "freezer" freezes the filesystem and exits, unless there is an argument. "thawer" ends that. */
void frozen_filesystem(void)
{
	file = checked(open(".", O_RDONLY));
	if (!argument)
		start_process("freezer", freeze);
	wait_for_all();
	start_process("thawer", thaw);
	start_process("writer", create);
	start_process("writer", create);
}

static void write_log(void)
{
	while (time_is_left()) {
		timed(checked(write(file, "line\n", 5)));
		pause_ms(5);
	}
}

static void write_and_sync(void)
{
	static char block[16 * PAGE];
	int bulk = checked(creat("bulk", 0600));

	while (time_is_left()) {
		checked(write(bulk, block, sizeof(block)));
		checked(fsync(bulk));
		pause_ms(50);
	}
}

/*
 * "logger" only appends to the page cache, but its inode is in the commits that "batch" forces.
 * The argument is another file for the log.
 */
void busy_journal(void)
{
	file = checked(open(argument ?: "file", O_WRONLY | O_APPEND));
	start_process("logger", write_log);
	start_process("batch", write_and_sync);
}

/* Faults in the first page of the file in the argument, which another task may have locked. */
void faulting_read(void)
{
	read_from(map_shared(argument, &file));
}
