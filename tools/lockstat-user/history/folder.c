// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the files of the history within their limit.
 *
 * Each piece is appended to the newest file as a gzip member, so a crash costs only the pieces that
 * were not yet on the disk. A new file begins with each run and each hour. An old file is thinned:
 * a file with longer intervals takes its place. A file is dropped only after two such steps.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "files/capture.h"
#include "files/draft.h"
#include "history/fold.h"
#include "history/folder.h"
#include "util/array.h"

#define HOUR_NS		(3600 * NS_PER_SECOND)
#define DAY_NS		(24 * HOUR_NS)
#define BLOCK_SIZE	4096
#define MAX_UNTRIMMED	60000	/* rows */

/* A file leaves its level at @age, or if there is no room at @least_age. */
static const struct level {
	const char *name;
	__u64 interval;
	__u64 age;
	__u64 least_age;
} levels[] = {
	{ "10s", PERIOD_NS, 3 * HOUR_NS },
	{ "1m", 60 * NS_PER_SECOND, 8 * DAY_NS, DAY_NS + HOUR_NS },
	{ "1h", HOUR_NS, 92 * DAY_NS },
};

#define LAST_LEVEL	(ARRAY_SIZE(levels) - 1)

struct time_in_name time_in_name(__u64 time)
{
	time_t seconds = time / NS_PER_SECOND;
	struct time_in_name name;
	struct tm fields;

	strftime(name.text, sizeof(name.text), "%Y%m%dT%H%M%SZ", gmtime_r(&seconds, &fields));
	return name;
}

static struct history_file file_named(__u64 began, unsigned int level)
{
	struct history_file file = { .began = began, .level = level };

	snprintf(file.name, sizeof(file.name), "history-%s-%s.gz", time_in_name(began).text,
		 levels[level].name);
	return file;
}

__u64 interval_of_file(const struct history_file *file)
{
	return levels[file->level].interval;
}

static bool parse_name(const char *name, struct history_file *file)
{
	struct tm fields = {};

	if (!strptime(name, "history-%Y%m%dT%H%M%SZ", &fields))
		return false;
	for (unsigned int level = 0; level <= LAST_LEVEL; level++) {
		*file = file_named(timegm(&fields) * NS_PER_SECOND, level);
		if (!strcmp(file->name, name))
			return true;
	}
	return false;
}

static int by_age(const void *left, const void *right)
{
	const struct history_file *a = left, *b = right;

	return compare(a->began, b->began) ?: compare(a->level, b->level);
}

/*
 * The oldest first; NULL, with errno set, if @folder cannot be read. After a crash, a file may be
 * followed by its thinned copy.
 */
UT_array *history_files(const char *folder)
{
	DIR *entries = opendir(folder);
	struct history_file file;
	const struct dirent *entry;
	struct stat status;
	UT_array *files;

	if (!entries)
		return NULL;
	files = array_of(sizeof(file));
	while ((entry = readdir(entries))) {
		char *path = formatted("%s/%s", folder, entry->d_name);

		if (parse_name(entry->d_name, &file) && !stat(path, &status) &&
		    S_ISREG(status.st_mode)) {
			file.size = roundup(status.st_size ?: 1, BLOCK_SIZE);
			utarray_push_back(files, &file);
		}
		free(path);
	}
	closedir(entries);
	if (utarray_len(files))
		utarray_sort(files, by_age);
	return files;
}

static __u64 size_of_all(const UT_array *files)
{
	__u64 size = 0;

	for_each_in_array(const struct history_file, file, files)
		size += file->size;
	return size;
}

__u64 history_size(const char *folder)
{
	UT_array *files = history_files(folder);
	__u64 size = files ? size_of_all(files) : 0;

	if (files)
		utarray_free(files);
	return size;
}

/* Replaces *@size with that of the result, which the caller frees. */
static void *gzipped(const void *data, size_t *size, int effort)
{
	z_stream stream = { .next_in = (void *)data, .avail_in = *size };
	void *packed;

	if (deflateInit2(&stream, effort, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY))
		out_of_memory();
	stream.avail_out = deflateBound(&stream, *size);
	packed = zalloc(stream.avail_out);
	stream.next_out = packed;
	deflate(&stream, Z_FINISH);
	*size = stream.total_out;
	deflateEnd(&stream);
	return packed;
}

static bool take_piece(const struct profile *piece, void *context)
{
	struct profile *thinned = context;

	fold(thinned, piece, ALL_TIME, thinned->about.interval);
	if (HASH_COUNT(thinned->entries) > MAX_UNTRIMMED)
		trim(thinned);
	return true;
}

/* Takes @file to its next level, or removes it if there is none. */
static int thin(const struct history_file *file)
{
	struct profile thinned = {};
	char *data, *packed;
	size_t size;
	int error;
	FILE *out;

	if (file->level == LAST_LEVEL)
		return unlink(file->name) ? -errno : 0;
	thinned.about.interval = levels[file->level + 1].interval;
	if (history_file_read(file->name, take_piece, &thinned)) {
		profile_free(&thinned);
		return -EPROTO;
	}
	trim(&thinned);
	out = must(open_memstream(&data, &size));
	capture_write(out, &thinned, MAX_CAPTURE);
	fclose(out);
	packed = gzipped(data, &size, Z_DEFAULT_COMPRESSION);
	error = write_file_whole(file_named(file->began, file->level + 1).name, packed, size, 0600);
	profile_free(&thinned);
	free(packed);
	free(data);
	return error ?: unlink(file->name) ? -errno : 0;
}

/* The file that is to be thinned next, if any. One whose size has been set to 0 is left alone. */
static struct history_file *choose(const UT_array *files, __u64 now, bool needs_room)
{
	struct history_file *oldest = NULL, *chosen = NULL;

	for_each_in_array(struct history_file, file, files) {
		const struct level *level = &levels[file->level];
		__u64 age = now - MIN(file->began, now);

		if (!file->size)
			continue;
		if (age > level->age)
			return file;
		oldest = oldest ?: file;
		if (file->level < (chosen ? chosen->level : LAST_LEVEL) && age >= level->least_age)
			chosen = file;
	}
	return needs_room ? chosen ?: oldest : NULL;
}

/*
 * Files that cannot be thinned are passed over. If that leaves no room, the oldest go as they are.
 */
static void make_room(__u64 now, __u64 room)
{
	UT_array *files = history_files(".");
	struct history_file *file;
	struct stat status;
	__u64 used;

	if (!files)
		return;
	used = size_of_all(files);
	while ((file = choose(files, now, used > room))) {
		bool has_failed = thin(file);

		used -= has_failed ? 0 : file->size;
		file->size = 0;
		if (has_failed || file->level == LAST_LEVEL)
			continue;
		*file = file_named(file->began, file->level + 1);
		file->size = stat(file->name, &status) ? 0 : roundup(status.st_size, BLOCK_SIZE);
		used += file->size;
	}
	for_each_in_array(const struct history_file, each, files) {
		if (used > room && !stat(each->name, &status) && !unlink(each->name))
			used -= MIN(used, roundup((__u64)status.st_size, BLOCK_SIZE));
	}
	utarray_free(files);
}

static int append(const char *name, const void *data, size_t size, bool is_new)
{
	int fd = open(name, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW |
			    (is_new ? O_CREAT | O_EXCL : 0), 0600);
	ssize_t written = fd < 0 ? -1 : write(fd, data, size);
	int error = written < 0 ? -errno : (size_t)written < size ? -ENOSPC : 0;

	if (fd >= 0 && error && is_new)
		unlink(name);
	if (fd >= 0)
		close(fd);
	return error;
}

/* An earlier run may have begun a file in the same period, and may have left it cut short. */
static struct history_file unused_name(__u64 time)
{
	for (unsigned int level = 0; level <= LAST_LEVEL; level++) {
		if (!access(file_named(time, level).name, F_OK))
			return unused_name(time + NS_PER_SECOND);
	}
	return file_named(time, 0);
}

/* Adds the @piece that begins at @time. After an error, the next piece begins a new file. */
int history_append(struct history_writer *writer, __u64 time, const void *piece, size_t size,
		   __u64 max_size)
{
	void *packed = gzipped(piece, &size, Z_BEST_SPEED);
	struct stat status;
	bool is_new = stat(writer->name, &status) || time < writer->began ||
		      time / HOUR_NS != writer->began / HOUR_NS ||
		      status.st_size + size > max_size / NEWEST_PART;
	int error = -EFBIG;

	writer->is_new = is_new;
	if (is_new) {
		writer->began = time;
		stpcpy(writer->name, unused_name(time).name);
	}
	if (roundup(size, BLOCK_SIZE) <= max_size) {
		/* The newest file has room to grow, so this need not be done for every piece. */
		if (is_new)
			make_room(time,
				  max_size -
					  MAX(max_size / NEWEST_PART, roundup(size, BLOCK_SIZE)));
		error = append(writer->name, packed, size, is_new);
	}
	if (error)
		*writer = (struct history_writer){};
	free(packed);
	return error;
}
