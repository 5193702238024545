// SPDX-License-Identifier: GPL-2.0
/* Writes to a path as a shell's ">" would, except that nothing is lost if a run cannot start. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "files/draft.h"
#include "files/output.h"
#include "util/memory.h"

#define MAX_LINKS_FOLLOWED	40
/* Holds most captures of a few seconds. A disk with less room is taken to be full. */
#define CAPTURE_RESERVE		(256 << 10)

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* With its final slash. */
static char *folder_of(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? formatted("%.*s", (int)(slash + 1 - path), path) : formatted("./");
}

static bool is_in_proc(const char *path)
{
	char *folder = folder_of(path);
	struct statfs filesystem;
	bool found = !statfs(folder, &filesystem) && filesystem.f_type == PROC_SUPER_MAGIC;

	free(folder);
	return found;
}

/* Follows the symlinks at the end of @path. Those in /proc stand for open files, and not names. */
static char *final_name(const char *path)
{
	char *name = formatted("%s", path), *folder, link[PATH_MAX];
	ssize_t size;

	for (int i = 0; i < MAX_LINKS_FOLLOWED && !is_in_proc(name); i++) {
		size = readlink(name, link, sizeof(link));
		if (size <= 0)
			break;
		folder = folder_of(name);
		free(name);
		name = formatted("%s%.*s", *link == '/' ? "" : folder, (int)size, link);
		free(folder);
	}
	return name;
}

/* N for /proc/self/fd/N, where /dev/stdout and its like lead. Otherwise -1. */
static int own_descriptor(const char *name)
{
	char *folder = folder_of(name), *end;
	long fd = strtol(basename(name), &end, 10);
	struct stat own, found;
	bool is_own = !*end && end != basename(name) && !stat("/proc/self/fd", &own) &&
		      !stat(folder, &found) && is_same_file(&own, &found);

	free(folder);
	return is_own && fd <= INT_MAX ? fd : -1;
}

/* Opening the file again would lose its position, and does not work for a socket. */
static FILE *share_descriptor(int fd)
{
	int flags = fcntl(fd, F_GETFL);

	if (flags < 0 || (flags & O_ACCMODE) == O_RDONLY) {
		errno = EBADF;
		return NULL;
	}
	return fd == STDOUT_FILENO ? stdout : fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 0), "w");
}

/* @old is the file that the draft will replace, or NULL. */
static FILE *open_draft(struct output *output, const struct stat *old)
{
	FILE *file = draft_open(output->target, &output->draft);
	mode_t mask = umask(0);
	int fd, error = 0;

	umask(mask);
	if (!file)
		return NULL;
	fd = fileno(file);
	if (output->mode == OUTPUT_CAPTURE)
		error = posix_fallocate(fd, 0, CAPTURE_RESERVE);
	else if (!old || !fchown(fd, old->st_uid, old->st_gid) || errno == EPERM)
		fchmod(fd, old ? old->st_mode & 0777 : 0666 & ~mask);
	if (error != ENOSPC && error != EDQUOT)
		return file;
	fclose(file);
	unlink(output->draft);
	errno = error;
	return NULL;
}

/* Lets the kernel follow the path, so that its rules for other users' symlinks apply. */
static FILE *open_through_kernel(struct output *output)
{
	bool existed = !access(output->path, F_OK), has_name;
	int fd = open(output->path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC,
		      output->mode == OUTPUT_CAPTURE ? 0600 : 0666);
	struct stat opened, named;

	if (fd < 0 || fstat(fd, &opened))
		return NULL;
	has_name = S_ISREG(opened.st_mode) && !lstat(output->target, &named) &&
		   is_same_file(&opened, &named) && !is_in_proc(output->target);
	if (has_name && output->mode != OUTPUT_STREAM) {
		close(fd);
		if (!existed)
			unlink(output->target);
		return open_draft(output, existed ? &opened : NULL);
	}
	if (existed || !has_name) {
		free(output->target);
		output->target = NULL;
	}
	output->has_old_contents = S_ISREG(opened.st_mode);
	return must(fdopen(fd, "w"));
}

static FILE *open_path(struct output *output)
{
	int fd = own_descriptor(output->target);
	struct stat old;
	bool exists = !lstat(output->path, &old);

	if (fd >= 0) {
		free(output->target);
		output->target = NULL;
		return share_descriptor(fd);
	}
	/* Unless a symlink is in the way or the file is another user's, it need not be opened. */
	if (output->mode != OUTPUT_STREAM && !strcmp(output->target, output->path) &&
	    (!exists || (S_ISREG(old.st_mode) && old.st_uid == geteuid())))
		return open_draft(output, exists ? &old : NULL);
	return open_through_kernel(output);
}

static void free_names(struct output *output)
{
	free(output->draft);
	free(output->target);
}

/* To standard output if @path is NULL. A file that exists keeps its contents for now. */
int output_open(struct output *output, const char *path, enum output_mode mode)
{
	*output = (struct output){ stdout, path, mode };
	if (!path)
		return 0;

	output->target = final_name(path);
	output->file = open_path(output);
	if (output->file)
		return 0;
	warn("--output needs a file that can be written: %s", path);
	free_names(output);
	return -1;
}

/* Empties the file, now that there will be a result. */
void output_begin(struct output *output)
{
	/* A file of /proc or /sys has no contents to lose, and may refuse this. */
	if (output->has_old_contents && !ftruncate(fileno(output->file), 0))
		output->has_old_contents = false;
}

static int keep_old(const char *path)
{
	char *old = formatted("%s.old", path);
	int failed = rename(path, old) && errno != ENOENT;

	free(old);
	return -failed;
}

static int put_in_place(const struct output *output)
{
	if ((output->mode != OUTPUT_CAPTURE || !keep_old(output->target)) &&
	    !rename(output->draft, output->target))
		return 0;
	warn("the result is in %s, since it cannot become %s", output->draft, output->path);
	return -1;
}

static int close_stream(FILE *file)
{
	bool failed = fflush(file) || ferror(file);

	return -(fclose(file) || failed);
}

int output_commit(struct output *output)
{
	FILE *file = output->file;
	int status = 0;

	if (output->draft ? draft_close(file, output->draft) : close_stream(file)) {
		warn("cannot write to %s", output->path ?: "standard output");
		output->is_lost = true;
		status = -1;
	} else if (output->draft) {
		status = put_in_place(output);
	}
	free_names(output);
	return status;
}

/* Leaves the path as it was before output_open(). */
void output_abandon(struct output *output)
{
	if (output->file != stdout)
		fclose(output->file);
	if (output->target)
		unlink(output->draft ?: output->target);
	free_names(output);
}
