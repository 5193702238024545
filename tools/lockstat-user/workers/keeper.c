// SPDX-License-Identifier: GPL-2.0
/* The helper that writes the captures of catch, since their disk may be the stall. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/memory.h"
#include "workers/keeper.h"

/* The names sort by age. A crash may leave a draft behind. */
#define PATTERN		"stall-[0-9]*T[0-9]*Z-*[0-9].data"
#define DRAFT		".draft-XXXXXX"
#define DRAFT_PATTERN	PATTERN ".draft-??????"
#define PATIENCE_MS	1000

/* A request. A capture comes in pieces, of which only the last is answered in earnest. */
struct piece {
	__u64 max_size;
	__u64 offset;
	__u64 file_size;
	char path[PATH_MAX];
	char data[32768];
};

#define NOT_THE_LAST	1

static int is_capture(const struct dirent *entry)
{
	return !fnmatch(PATTERN, entry->d_name, 0) || !fnmatch(DRAFT_PATTERN, entry->d_name, 0);
}

/* In the current folder, removes the oldest captures but @name until the rest fit in @room. */
static void make_room(const char *name, __u64 room)
{
	struct dirent **entries = NULL;
	struct stat file;
	__u64 used = 0;

	for (int i = scandir(".", &entries, is_capture, alphasort) - 1; i >= 0; i--) {
		if (strcmp(entries[i]->d_name, name) && !lstat(entries[i]->d_name, &file) &&
		    S_ISREG(file.st_mode)) {
			used += file.st_size;
			if (used > room)
				unlink(entries[i]->d_name);
		}
		free(entries[i]);
	}
	free(entries);
}

static int write_file(const char *name, const char *data, size_t size)
{
	char *draft = formatted("%s" DRAFT, name);
	int fd = mkstemp(draft), error = 0;
	FILE *file = fd < 0 ? NULL : must(fdopen(fd, "w"));

	if (!file || fwrite(data, 1, size, file) != size || fflush(file) || fsync(fd) ||
	    rename(draft, name))
		error = -errno;
	if (file && error)
		unlink(draft);
	if (file)
		fclose(file);
	free(draft);
	return error;
}

/* Returns 0 or a negative errno. The folder is left again, so that it can be unmounted. */
static int save(struct piece *last, const char *data)
{
	char *name = strrchr(last->path, '/');
	int error;

	*name++ = '\0';
	if (last->file_size > last->max_size)
		return -EFBIG;
	if (chdir(*last->path ? last->path : "/"))
		return -errno;
	make_room(name, last->max_size - last->file_size);
	error = write_file(name, data, last->file_size);
	return chdir("/") ? -errno : error;
}

static void serve(int socket)
{
	struct piece *piece = zalloc(sizeof(*piece));
	char *data = NULL;

	while (poll(&(struct pollfd){ socket, POLLIN }, 1, -1) >= 0) {
		size_t size = helper_receive(socket, piece, sizeof(*piece));
		int reply = NOT_THE_LAST;

		if (!size)
			continue;
		size -= offsetof(struct piece, data);
		if (!piece->offset)
			data = must(realloc(data, piece->file_size));
		memcpy(data + piece->offset, piece->data, size);
		if (piece->offset + size == piece->file_size)
			reply = save(piece, data);
		helper_reply(socket, &reply, sizeof(reply));
	}
}

/* It may wait for a stuck disk for any time. */
static const struct helper_job keeper_job = { "lockstat-helper", serve };

static void take_reply(void *context, const void *reply, size_t size)
{
	struct keeper *keeper = context;
	int error = *(const int *)reply;

	(void)size;
	if (error == NOT_THE_LAST)
		return;
	keeper->nr_unanswered--;
	keeper->nr_failed += error != 0;
	keeper->error = error ?: keeper->error;
}

/* Makes @folder if need be. Says why and returns -1 if it cannot be used. */
int keeper_start(struct keeper *keeper, const char *folder, __u64 max_size)
{
	char *inside = formatted("%s/.", folder);

	*keeper = (struct keeper){ .max_size = max_size, .made_folder = !mkdir(folder, 0700) };
	if ((keeper->made_folder || errno == EEXIST) && !access(inside, W_OK))
		keeper->folder = realpath(folder, NULL);
	if (!keeper->folder)
		warn("--dir needs a folder that can be made or written: %s", folder);
	free(inside);
	if (!keeper->folder)
		return -1;
	return helper_start(&keeper->helper, &keeper_job, take_reply, keeper);
}

/* For the stall @number, which began at @time. The caller frees the path. */
char *keeper_path(const struct keeper *keeper, __u64 time, __u64 number)
{
	time_t seconds = time / NS_PER_SECOND;
	char text[sizeof("20000101T000000Z")];
	struct tm fields;

	strftime(text, sizeof(text), "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &fields));
	return formatted("%s/stall-%s-%06llu.data", keeper->folder, text, number);
}

/* Takes the helper's answers. */
void keeper_poll(struct keeper *keeper)
{
	helper_poll(&keeper->helper);
	while (keeper->helper.has_died && keeper->nr_unanswered)
		take_reply(keeper, &(int){ -ESRCH }, sizeof(int));
}

/*
 * Returns 0 once the capture is on its disk, or else a negative errno. After -EINPROGRESS the
 * helper is still at it, and a failure will show in @keeper.
 */
int keeper_save(struct keeper *keeper, const char *path, const char *data, size_t size)
{
	struct piece piece = { keeper->max_size, .file_size = size };
	unsigned int nr_failed;

	keeper_poll(keeper);
	nr_failed = keeper->nr_failed;
	if (keeper->helper.has_died)
		return -ESRCH;
	if (snprintf(piece.path, sizeof(piece.path), "%s", path) >= PATH_MAX)
		return -ENAMETOOLONG;
	for (; piece.offset < size; piece.offset += sizeof(piece.data)) {
		size_t part = MIN(size - piece.offset, sizeof(piece.data));

		memcpy(piece.data, data + piece.offset, part);
		if (!helper_ask(&keeper->helper, &piece, offsetof(struct piece, data) + part))
			return -ENOBUFS;
	}

	/* A disk that is known to be behind is not waited for. */
	if (keeper->nr_unanswered++)
		return -EINPROGRESS;
	helper_await(&keeper->helper, PATIENCE_MS, PATIENCE_MS);
	if (keeper->nr_unanswered)
		return -EINPROGRESS;
	if (keeper->nr_failed == nr_failed)
		return 0;
	keeper->nr_failed--;
	return keeper->error;
}

/* For a watch that could not start. */
void keeper_undo_start(const struct keeper *keeper)
{
	if (keeper->made_folder && keeper->folder)
		rmdir(keeper->folder);
}

void keeper_stop(struct keeper *keeper)
{
	helper_stop(&keeper->helper);
	free(keeper->folder);
}
