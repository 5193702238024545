// SPDX-License-Identifier: GPL-2.0
/*
 * Opens the file that a process had mapped when its stack was copied, and the files with its names.
 *
 * The user can put anything at the mapping's path, so a candidate is only looked at until it has
 * proven to be that very file. A device and an inode number do not prove it: the number passes to
 * the next file, a file can be overwritten, and the subvolumes of a btrfs repeat each other's
 * numbers. So the file must also be unchanged since the copy. And where the device cannot be
 * compared, the file must have been found by a way that is known to be the process's own.
 */
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "util/array.h"
#include "util/clock.h"
#include "util/proc.h"
#include "workers/programs.h"
#include "workers/sandbox.h"

#define DELETED		" (deleted)"
#define DEBUG_ROOT	"/usr/lib/debug"
#define DEBUG_FOLDER	DEBUG_ROOT "/.build-id/"
/* A file's times are those of the last tick, and so may be this early. */
#define TICK_NS		(10 * NS_PER_MS)
#define PATIENCE_NS	(300 * NS_PER_MS)
#define MAX_STUCK	64

/* What is known of a candidate from the way to it. */
enum way {
	WAY_GUESSED,	/* it has the path, but perhaps under another root than the process's */
	WAY_OWN,	/* it has the path under the process's root, or is mapped at the address */
	WAY_RUNNING,	/* the process is executing it, so the kernel lets nobody write to it */
};

/* Whether @file has changed after @time, which is on the module's clock. */
static bool has_changed_after(const struct stat *file, __u64 time)
{
	__s64 age = read_clock(CLOCK_REALTIME) -
		    (file->st_ctim.tv_sec * NS_PER_SECOND + file->st_ctim.tv_nsec);

	/* A time in the future is from another machine's clock, and says nothing. */
	return age >= -(__s64)TICK_NS && age < (__s64)(module_time() - time);
}

static bool is_mapped_file(int found, enum way way, const struct mapping *mapping, __u64 copied)
{
	struct statfs filesystem;
	struct stat file;

	/* overlayfs may report more high bits of an inode number to stat(). */
	if (fstat(found, &file) || !S_ISREG(file.st_mode) ||
	    (__u32)file.st_ino != (__u32)mapping->inode ||
	    (way != WAY_RUNNING && has_changed_after(&file, copied - TICK_NS)))
		return false;
	if (file.st_dev == mapping->device)
		return true;

	/* These two filesystems report another device to stat() than for a mapping. */
	if (way == WAY_GUESSED || fstatfs(found, &filesystem))
		return false;
	/* A write copies a file up to another layer, and the process keeps the old one. */
	if (filesystem.f_type == OVERLAYFS_SUPER_MAGIC)
		return way == WAY_RUNNING || !mapping->time ||
		       !has_changed_after(&file, mapping->time);
	return filesystem.f_type == BTRFS_SUPER_MAGIC;
}

/* Frees @path. */
static int open_and_free(char *path, int flags)
{
	int fd = open(path, flags);

	free(path);
	return fd;
}

/* Closes @found, which was opened with O_PATH, or is -1. */
static int open_if(int found, bool is_right)
{
	/* A lease on the file must not hold the open up. */
	int fd = is_right ? open_and_free(formatted("/proc/self/fd/%d", found),
					  O_RDONLY | O_NONBLOCK) : -1;

	if (found >= 0)
		close(found);
	return fd;
}

static int open_if_mapped(int found, enum way way, const struct mapping *mapping, __u64 copied)
{
	return open_if(found, is_mapped_file(found, way, mapping, copied));
}

/* The root directory of @pid, or the helper's own if that is 0. */
static int open_root(__u32 pid)
{
	return open_and_free(formatted(pid ? "/proc/%u/root" : "/", pid), O_PATH);
}

/* Closes @root. The kernel's paths have no symlinks. */
static int find_under(int root, const char *path)
{
	const struct open_how how = { O_PATH, .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS };
	int found = root < 0 ? -1 : syscall(SYS_openat2, root, path, &how, sizeof(how));

	open_if(root, false);
	return found;
}

/* Whether the file @found has the name that ends @path, or had that name until it was unlinked. */
static bool has_name_of(int found, const char *path)
{
	char *link = formatted("/proc/self/fd/%d", found), target[PATH_MAX] = "";
	const char *name = basename(path), *rest;
	bool same = readlink(link, target, sizeof(target) - 1) > 0 &&
		    !strncmp(basename(target), name, strlen(name));

	free(link);
	if (!same)
		return false;
	rest = basename(target) + strlen(name);
	return !*rest || !strcmp(rest, DELETED);
}

/* A search for a file, by ways on which a user can hold it up. It has copies of all it needs. */
struct search {
	int (*find)(const struct search *search);
	pthread_t thread;
	struct mapping mapping;
	char name[NAME_MAX + 1];
	__u64 time;
	__u64 start_stack;
	__u32 pid;
	__u32 root;
	bool has_moved_on;
	int fd;
};

static int open_by_path(const struct mapping *mapping, __u32 root, enum way way, __u64 time)
{
	return open_if_mapped(find_under(open_root(root), mapping->path), way, mapping, time);
}

/* An upgrade may have unlinked the file. */
static int open_through_proc(const struct mapping *mapping, __u32 pid, __u64 time)
{
	int found = open_and_free(formatted("/proc/%u/exe", pid), O_PATH);
	enum way way = has_name_of(found, mapping->path) ? WAY_RUNNING : WAY_GUESSED;
	int fd = open_if_mapped(found, way, mapping, time);

	/* map_files takes mmap_lock, so it is only for a process whose maps have been read. */
	if (fd >= 0 || mapping->time)
		return fd;
	found = open_and_free(formatted("/proc/%u/map_files/%llx-%llx", pid, mapping->start,
					mapping->end), O_PATH);
	return open_if_mapped(found, WAY_OWN, mapping, time);
}

static int find_program(const struct search *search)
{
	const struct mapping *mapping = &search->mapping;
	int fd = search->root ? open_by_path(mapping, search->root, WAY_OWN, search->time) : -1;

	/* The process may have called chroot() since it mapped the file, or have exited. */
	if (fd < 0 && search->root)
		fd = open_by_path(mapping, 0, WAY_GUESSED, search->time);
	if (fd < 0 && !search->has_moved_on)
		fd = open_through_proc(mapping, search->pid, search->time);
	return fd;
}

/*
 * Opens the regular file at @path, which is freed, with no more rights than the process's user has.
 * Sets *@file. The ids are this thread's own.
 */
static int open_as_user(const struct search *search, __u32 root_pid, char *path, struct stat *file)
{
	uid_t user = last_in_status(search->pid, "\nUid:");
	gid_t group = last_in_status(search->pid, "\nGid:");
	bool is_alive = last_in_status(search->pid, "\nPid:");
	int root = open_root(root_pid), fd;

	group = setfsgid(is_alive ? group : NOBODY);
	user = setfsuid(is_alive ? user : NOBODY);
	fd = find_under(root, path);
	fd = open_if(fd, !fstat(fd, file) && S_ISREG(file->st_mode));
	setfsuid(user);
	setfsgid(group);
	free(path);
	return fd;
}

/* In the places where gdb looks. */
static int find_linked(const struct search *search)
{
	static const char *const places[] = { "%.*s%s", "%.*s.debug/%s", DEBUG_ROOT "%.*s%s" };
	const char *path = search->mapping.path;
	int folder = basename(path) - path, fd;
	struct stat file;

	for (size_t i = !strcmp(basename(path), search->name); i < ARRAY_SIZE(places); i++) {
		fd = open_as_user(search, search->root,
				  formatted(places[i], folder, path, search->name), &file);
		if (fd >= 0)
			return fd;
	}
	return -1;
}

/* Any user can put a file in /tmp, and an earlier process with the same pid may have left one. */
static int find_jit_map(const struct search *search)
{
	__u32 pid = search->pid, inner = last_in_status(pid, "\nNSpid:") ?: pid;
	__u64 started = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME) +
			stat_field(pid, STAT_START_TIME) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
	struct stat file;
	int fd = open_as_user(search, pid, formatted("/tmp/perf-%u.map", inner), &file);

	if (fd >= 0 && file.st_nlink == 1 &&
	    (!file.st_uid || file.st_uid == last_in_status(pid, "\nUid:")) &&
	    file.st_mtim.tv_sec * NS_PER_SECOND + file.st_mtim.tv_nsec >= started &&
	    stat_field(pid, STAT_START_STACK) == search->start_stack)
		return fd;
	return open_if(fd, false);
}

static void *run_search(void *context)
{
	struct search *search = context;

	search->fd = search->find(search);
	return NULL;
}

static struct search *new_search(int (*find)(const struct search *), const struct mapping *mapping,
				 const struct lockcon_user_stack *copy)
{
	struct search *search = zalloc(sizeof(*search));

	*search = (struct search){
		find, .mapping = *mapping, .time = copy->time, .start_stack = copy->start_stack,
		.pid = copy->pid, .root = copy->root, .fd = -1,
	};
	search->mapping.path = formatted("%s", mapping->path ?: "");
	return search;
}

static int end_search(struct search *search)
{
	int fd = search->fd;

	free(search->mapping.path);
	free(search);
	return fd;
}

/*
 * A user's own FUSE mount, or the mmap_lock that is being profiled, may hold a search up for good.
 * So it runs in a thread, which is left behind if it is late. Takes over @search.
 */
static int search_in_time(struct search *search)
{
	static struct search *stuck[MAX_STUCK];
	static size_t nr_stuck;
	__u64 limit = read_clock(CLOCK_REALTIME) + PATIENCE_NS;
	const struct timespec deadline = { limit / NS_PER_SECOND, limit % NS_PER_SECOND };

	for (size_t i = nr_stuck; i--;) {
		if (pthread_tryjoin_np(stuck[i]->thread, NULL))
			continue;
		close(end_search(stuck[i]));
		stuck[i] = stuck[--nr_stuck];
	}
	if (nr_stuck == MAX_STUCK || pthread_create(&search->thread, NULL, run_search, search) ||
	    !pthread_timedjoin_np(search->thread, NULL, &deadline))
		return end_search(search);
	stuck[nr_stuck++] = search;
	return -1;
}

/* @has_moved_on: the process has called exec since @copy was made, or its pid has been reused. */
int open_program(const struct mapping *mapping, const struct lockcon_user_stack *copy,
		 bool has_moved_on)
{
	struct search *search;
	int fd;

	if (!mapping->inode)
		return -1;
	fd = copy->root ? -1 : open_by_path(mapping, 0, WAY_OWN, copy->time);
	if (fd >= 0)
		return fd;

	search = new_search(find_program, mapping, copy);
	search->has_moved_on = has_moved_on;
	return search_in_time(search);
}

/* The file of debug information that the file of @mapping calls @name. */
int open_linked_file(const struct mapping *mapping, const struct lockcon_user_stack *copy,
		     const char *name)
{
	struct search *search;

	if (strchr(name, '/') || strlen(name) > NAME_MAX)
		return -1;
	search = new_search(find_linked, mapping, copy);
	stpcpy(search->name, name);
	return search_in_time(search);
}

/* The file in which the process of @copy names the code that it has compiled. */
int open_jit_map(const struct lockcon_user_stack *copy)
{
	return search_in_time(new_search(find_jit_map, &(struct mapping){}, copy));
}

/* Only root can put a file in that folder, and a build id cannot lead out of it. */
int open_debug_file(const __u8 *build_id, size_t size)
{
	char *path = zalloc(sizeof(DEBUG_FOLDER "/.debug") + 2 * size);
	char *end = stpcpy(path, DEBUG_FOLDER);

	for (size_t i = 0; i < size; i++)
		end += sprintf(end, i ? "%02x" : "%02x/", build_id[i]);
	stpcpy(end, ".debug");
	return open_and_free(path, O_RDONLY);
}
