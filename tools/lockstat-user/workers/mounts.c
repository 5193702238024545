// SPDX-License-Identifier: GPL-2.0
/*
 * The helper that turns a path within a filesystem into a path that the user can type. The module
 * cannot do that: an inode does not know through which mount it was reached.
 *
 * A filesystem may be unmounted before its paths arrive, and its device number given to another.
 * So the helper follows the changes to its mount table, and keeps each mount for a while after it
 * has gone. The answer is from the mounts that are known to have been there at the time of the
 * wait.
 *
 * The kernel does not signal a change when a folder above a mount point is renamed. So a request
 * about a time after the latest reading has the table read again.
 */
#include <fcntl.h>
#include <libmount/libmount.h>
#include <poll.h>
#include <stdint.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/path.h"
#include "workers/mounts.h"

#define OWN_MOUNTS	"/proc/self/mountinfo"
#define KEEP_GONE_NS	(10 * NS_PER_SECOND)
/* A table with thousands of mounts may change all the time. Reading it may take 1/4 of a CPU. */
#define PAUSE_FACTOR	3
#define MAX_DEPTH	32	/* of mounts on mounts */
#define MAX_OTHER_MOUNTS 4096	/* in the table of another namespace, which any user can fill */

/**
 * struct mount - one line of a mountinfo file
 * @hh: by @key
 * @id: its number
 * @parent: that of the mount that it is on
 * @device: its filesystem's
 * @root: the folder of that filesystem that is mounted; empty for the whole
 * @point: where; empty for the root
 * @came: when the table was read that has had the mount ever since
 * @seen: when the latest was read that had it
 * @gone: when a table was read that no longer had it, or 0
 * @source: the start of what has been mounted
 * @key: the mount's ids, device, root and point. @point is its end, and @root is stored after it.
 */
struct mount {
	UT_hash_handle hh;
	int id;
	int parent;
	dev_t device;
	const char *root;
	const char *point;
	__u64 came;
	__u64 seen;
	__u64 gone;
	char source[32];
	char key[];
};

/* @pid is 0 for the helper's own table. Another process's is read only once it is needed. */
struct table {
	struct mount *mounts;
	__u64 read;
	pid_t pid;
};

static const char *unless_root(const char *folder)
{
	return folder && strcmp(folder, "/") ? folder : "";
}

static void add_mount(struct table *table, struct libmnt_fs *line)
{
	const char *root = unless_root(mnt_fs_get_root(line));
	const char *point = unless_root(mnt_fs_get_target(line));
	char *key = formatted("%d %d %ju %zu %s%s", mnt_fs_get_id(line), mnt_fs_get_parent_id(line),
			      (uintmax_t)mnt_fs_get_devno(line), strlen(root), root, point);
	struct mount *mount;

	HASH_FIND_STR(table->mounts, key, mount);
	if (!mount) {
		mount = zalloc(sizeof(*mount) + strlen(key) + strlen(root) + 2);
		mount->id = mnt_fs_get_id(line);
		mount->parent = mnt_fs_get_parent_id(line);
		mount->device = mnt_fs_get_devno(line);
		mount->point = stpcpy(mount->key, key) - strlen(point);
		mount->root = memcpy(mount->key + strlen(key) + 1, root, strlen(root));
		snprintf(mount->source, sizeof(mount->source), "%s", mnt_fs_get_source(line) ?: "");
		HASH_ADD_STR(table->mounts, key, mount);
	}
	if (!mount->seen || mount->gone)
		mount->came = table->read;
	mount->seen = table->read;
	mount->gone = 0;
	free(key);
}

static void read_table(struct table *table, const char *path)
{
	struct libmnt_iter *iterator = must(mnt_new_iter(MNT_ITER_FORWARD));
	struct libmnt_table *lines;
	struct mount *mount, *next;
	struct libmnt_fs *line;

	table->read = module_time();
	lines = mnt_new_table_from_file(path);
	while (lines && !mnt_table_next_fs(lines, iterator, &line))
		add_mount(table, line);
	mnt_unref_table(lines);
	mnt_free_iter(iterator);

	HASH_ITER(hh, table->mounts, mount, next) {
		if (mount->seen != table->read && !mount->gone)
			mount->gone = table->read;
		if (mount->gone && table->read - mount->gone > KEEP_GONE_NS) {
			HASH_DEL(table->mounts, mount);
			free(mount);
		}
	}
}

/*
 * For a reading with no mount or unmount since the one before. A mount that seems to be new has
 * only had a folder renamed, so it takes over the past of the line that it had.
 */
static void follow_renames(struct table *table)
{
	struct mount *old, *next;

	HASH_ITER(hh, table->mounts, old, next) {
		if (old->gone != table->read)
			continue;
		for_each_in_hash(mount, table->mounts) {
			if (mount->id == old->id && mount->came == table->read)
				mount->came = old->came;
		}
		HASH_DEL(table->mounts, old);
		free(old);
	}
}

/* One change of the table may have taken @mount away, and given its device to another. */
static bool was_replaced(const struct table *table, const struct mount *mount)
{
	for_each_in_hash(other, table->mounts) {
		if (other->device == mount->device && other->came == mount->gone)
			return true;
	}
	return false;
}

static bool was_there(const struct table *table, const struct mount *mount, __u64 time)
{
	return table->pid || (mount->came <= time && (!mount->gone || time <= mount->seen ||
						      (time <= mount->gone &&
						       !was_replaced(table, mount))));
}

static bool is_under(const char *path, const char *folder)
{
	return is_at_or_below(path, folder, strlen(folder));
}

/* Whether @path would lead into another mount: one on @mount, or on a folder above it. */
static bool is_covered(const struct table *table, const struct mount *mount, const char *path,
		       __u64 time)
{
	const struct mount *child = NULL;

	for (int depth = 0; mount && depth < MAX_DEPTH; depth++) {
		const struct mount *parent = NULL;

		for_each_in_hash(other, table->mounts) {
			if (other == mount || other == child || !was_there(table, other, time))
				continue;
			if (other->id == mount->parent)
				parent = other;
			if (other->parent == mount->id && *other->point &&
			    is_under(path, other->point))
				return true;
		}
		path = mount->point;
		child = mount;
		mount = parent;
	}
	return false;
}

/* The whole path of @message through @mount, or NULL if that does not lead to it. */
static char *path_through(const struct table *table, const struct mount *mount,
			  const struct mount_message *message)
{
	const char *rest;
	char *path;

	if (mount->device != message->device || !was_there(table, mount, message->time) ||
	    (*message->path && !is_under(message->path, mount->root)))
		return NULL;
	rest = *message->path ? message->path + strlen(mount->root) : "";
	path = formatted("%s%s", mount->point, strcmp(rest, "/") ? rest : "");
	if (!is_covered(table, mount, path, message->time))
		return path;
	free(path);
	return NULL;
}

/* Gives @message its path through the mount that shows the most of the filesystem, if any. */
static bool complete(const struct table *table, struct mount_message *message)
{
	size_t shortest = SIZE_MAX;
	char *best = NULL;

	for_each_in_hash(mount, table->mounts) {
		char *path = strlen(mount->root) < shortest ? path_through(table, mount, message) :
							      NULL;

		if (!path)
			continue;
		free(best);
		best = path;
		memcpy(message->source, mount->source, sizeof(message->source));
		shortest = strlen(mount->root);
	}
	if (!best)
		return false;
	snprintf(message->path, sizeof(message->path), "%s", *best ? best : "/");
	message->flags |= OBJECT_MOUNTED;
	free(best);
	return true;
}

static bool is_in_other_namespace(pid_t pid)
{
	char *path = formatted("/proc/%d/ns/mnt", pid);
	struct stat own, other;
	bool differs = !stat("/proc/self/ns/mnt", &own) && !stat(path, &other) &&
		       own.st_ino != other.st_ino;

	free(path);
	return differs;
}

/* @other is the table of the process that was last asked about. */
static void complete_elsewhere(struct table *other, struct mount_message *message)
{
	char *path;

	if ((pid_t)message->pid != other->pid || other->read < message->time) {
		hash_free(other->mounts, free);
		other->pid = message->pid;
		path = formatted("/proc/%d/mountinfo", other->pid);
		read_table(other, path);
		free(path);
	}
	if (HASH_COUNT(other->mounts) <= MAX_OTHER_MOUNTS && complete(other, message))
		message->flags |= OBJECT_ELSEWHERE;
}

/**
 * struct own_table - the table of the helper's own namespace
 * @table: as last read
 * @changes: becomes ready after a mount or an unmount, until it is polled
 * @has_changed: it has been ready since the last reading began
 * @next_read: the earliest time for the next reading
 */
struct own_table {
	struct table table;
	struct pollfd changes;
	bool has_changed;
	__u64 next_read;
};

static void read_own(struct own_table *own)
{
	__u64 used = read_clock(CLOCK_THREAD_CPUTIME_ID);
	bool had_changed;

	usleep((own->next_read - MIN(module_time(), own->next_read)) / 1000);
	had_changed = poll(&own->changes, 1, 0) || own->has_changed;
	read_table(&own->table, OWN_MOUNTS);
	own->has_changed = poll(&own->changes, 1, 0);
	if (!had_changed && !own->has_changed)
		follow_renames(&own->table);
	own->next_read = module_time() +
			 PAUSE_FACTOR * (read_clock(CLOCK_THREAD_CPUTIME_ID) - used);
}

static void serve(int socket)
{
	struct own_table own = { .changes = { open(OWN_MOUNTS, O_RDONLY), POLLPRI } };
	struct pollfd fds[] = { { socket, POLLIN }, own.changes };
	struct mount_message message;
	struct table other = {};

	read_own(&own);
	while (poll(fds, 2, own.has_changed ? 0 : -1) >= 0) {
		bool is_asked = helper_receive(socket, &message, sizeof(message));

		own.has_changed |= fds[1].revents;
		if (own.has_changed || (is_asked && message.time > own.table.read))
			read_own(&own);
		if (!is_asked)
			continue;
		if (!complete(&own.table, &message) && is_in_other_namespace(message.pid))
			complete_elsewhere(&other, &message);
		helper_reply(socket, &message, mount_message_size(&message));
	}
}

/* A new helper knows nothing of earlier times, so one that may only be held up is given longer. */
const struct helper_job mounts_job = { "lockstat-helper", serve, 5000 };
