// SPDX-License-Identifier: GPL-2.0
/* The helper that writes the files of catch, since their disk may be the stall. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files/draft.h"
#include "history/folder.h"
#include "util/memory.h"
#include "workers/keeper.h"

#define DRAFT_PATTERN	"@(stall|history)-*" DRAFT_SUFFIX "??????"
#define PATIENCE_MS	1000
/* The history gets this part of the folder at most, and the captures get the rest. */
#define HISTORY_PART	2

/* A request. A file comes in pieces, and all but the last are answered NOT_THE_LAST. */
struct piece {
	enum keeper_file sort;
	__u64 max_size;
	__u64 time;
	__u64 offset;
	__u64 file_size;
	char path[PATH_MAX];
	char data[32768];
};

struct reply {
	enum keeper_file sort;
	int error;
};

#define NOT_THE_LAST	1

static int is_capture(const struct dirent *entry)
{
	return !fnmatch(STALL_PATTERN, entry->d_name, 0) ||
	       !fnmatch(DRAFT_PATTERN, entry->d_name, FNM_EXTMATCH);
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

static int save_here(const struct piece *last, const char *name, const char *data)
{
	static struct history_writer writer;
	__u64 room;
	int error = 0;

	if (last->sort == KEEPER_METRICS)
		return write_file_whole(name, data, last->file_size, 0644);
	if (last->sort == KEEPER_HISTORY) {
		error = history_append(&writer, last->time, data, last->file_size,
				       last->max_size / HISTORY_PART);
		/* The captures have made room for the growth of this file already. */
		if (!error && !writer.is_new)
			return 0;
	}
	room = history_size(".");
	room = last->max_size - MIN(room ? room + last->max_size / HISTORY_PART / NEWEST_PART : 0,
				    last->max_size / HISTORY_PART);
	if (last->sort == KEEPER_HISTORY) {
		make_room("", room);
		return error;
	}
	if (last->file_size > room)
		return -EFBIG;
	make_room(name, room - last->file_size);
	return write_file_whole(name, data, last->file_size, 0600);
}

/* Returns 0 or a negative errno. The folder is left again, so that it can be unmounted. */
static int save(struct piece *last, const char *data)
{
	char *name = strrchr(last->path, '/');
	int error;

	*name++ = '\0';
	if (chdir(*last->path ? last->path : "/"))
		return -errno;
	error = save_here(last, name, data);
	return chdir("/") ? -errno : error;
}

static void serve(int socket)
{
	struct piece *piece = zalloc(sizeof(*piece));
	char *data = NULL;

	while (poll(&(struct pollfd){ socket, POLLIN }, 1, -1) >= 0) {
		size_t size = helper_receive(socket, piece, sizeof(*piece));
		struct reply reply = { piece->sort, NOT_THE_LAST };

		if (!size)
			continue;
		size -= offsetof(struct piece, data);
		if (!piece->offset)
			data = must(realloc(data, piece->file_size));
		memcpy(data + piece->offset, piece->data, size);
		if (piece->offset + size == piece->file_size)
			reply.error = save(piece, data);
		helper_reply(socket, &reply, sizeof(reply));
	}
}

/* It may wait for a stuck disk for any time. */
static const struct helper_job keeper_job = { "lockstat-helper", serve };

static void take_reply(void *context, const void *data, size_t size)
{
	const struct reply *reply = data;
	struct keeper *keeper = context;

	(void)size;
	if (reply->error == NOT_THE_LAST)
		return;
	if (reply->sort != KEEPER_CAPTURE) {
		keeper->standing_error = reply->error;
		return;
	}
	keeper->nr_unanswered--;
	keeper->nr_failed += reply->error != 0;
	keeper->error = reply->error ?: keeper->error;
}

/* For the file of metrics at @path. Says why and returns -1 if that cannot be written. */
int keeper_start_for_file(struct keeper *keeper, const char *path)
{
	char *copy = formatted("%s", path);
	struct stat status;

	*keeper = (struct keeper){ .folder = realpath(dirname(copy), NULL) };
	free(copy);
	if (keeper->folder && !access(keeper->folder, W_OK) &&
	    (stat(path, &status) || S_ISREG(status.st_mode)))
		return helper_start(&keeper->helper, &keeper_job, take_reply, keeper);
	warnx("--prometheus needs a regular file, in a folder that can be written: not %s", path);
	return -1;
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

	/* Two histories of one time would add up. */
	keeper->lock = opendir(keeper->folder);
	keeper->has_history = !keeper->lock || !flock(dirfd(keeper->lock), LOCK_EX | LOCK_NB) ||
			      errno != EWOULDBLOCK;
	if (!keeper->has_history)
		warnx("another catch keeps the history in %s; this one adds only captures", folder);
	return helper_start(&keeper->helper, &keeper_job, take_reply, keeper);
}

/* For the stall @number, which began at @time. The caller frees the path. */
char *keeper_path(const struct keeper *keeper, __u64 time, __u64 number)
{
	return formatted("%s/stall-%s-%06llu.data", keeper->folder, time_in_name(time).text,
			 number);
}

/* Takes the helper's answers. */
void keeper_poll(struct keeper *keeper)
{
	helper_poll(&keeper->helper);
	while (keeper->helper.has_died && keeper->nr_unanswered)
		take_reply(keeper, &(struct reply){ KEEPER_CAPTURE, -ESRCH }, 0);
}

static int send_file(struct keeper *keeper, struct piece *piece, const char *path, const char *data)
{
	keeper_poll(keeper);
	if (keeper->helper.has_died)
		return -ESRCH;
	if (snprintf(piece->path, sizeof(piece->path), "%s", path) >= PATH_MAX)
		return -ENAMETOOLONG;
	for (; piece->offset < piece->file_size; piece->offset += sizeof(piece->data)) {
		size_t part = MIN(piece->file_size - piece->offset, sizeof(piece->data));

		memcpy(piece->data, data + piece->offset, part);
		if (!helper_ask(&keeper->helper, piece, offsetof(struct piece, data) + part))
			return -ENOBUFS;
	}
	return 0;
}

/* For the metrics, or the piece of history that begins at @time. It does not wait. */
void keeper_send(struct keeper *keeper, enum keeper_file sort, const char *name, __u64 time,
		 const char *data, size_t size)
{
	struct piece piece = { sort, keeper->max_size, time, .file_size = size };
	char *path = formatted("%s/%s", keeper->folder, name);

	keeper->standing_error = send_file(keeper, &piece, path, data) ?: keeper->standing_error;
	keeper_poll(keeper);
	free(path);
}

/*
 * Returns 0 once the capture is on its disk, or else a negative errno. After -EINPROGRESS the
 * helper is still at it, and a failure will show in @keeper.
 */
int keeper_save(struct keeper *keeper, const char *path, const char *data, size_t size)
{
	struct piece piece = { KEEPER_CAPTURE, keeper->max_size, .file_size = size };
	int error = send_file(keeper, &piece, path, data);
	unsigned int nr_failed = keeper->nr_failed;

	if (error)
		return error;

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
	if (keeper->lock)
		closedir(keeper->lock);
	free(keeper->folder);
}
