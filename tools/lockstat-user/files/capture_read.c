// SPDX-License-Identifier: GPL-2.0
/* A capture may come from anywhere, so nothing in it is trusted. */
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>

#include "files/capture.h"
#include "files/capture_format.h"
#include "files/input.h"
#include "util/array.h"

#define COPY_AGAIN "copy or record it again"

union record {
	char bytes[MAX_RECORD];
	__u32 crc;
	struct about about;
	struct lockcon_status status;
	struct lockcon_stack stack;
	struct named named;
	struct row row;
	struct lockcon_sample sample;
	struct link link;
	struct budget budget;
	struct saved_object object;
};

/* @bytes reads @input, which zlib decompresses if gzip has compressed it. */
struct reader {
	struct input input;
	gzFile bytes;
	__u32 crc;
	__u32 version;
	bool is_history;
	bool is_newer;
};

#define COMPRESSED(with, command) \
	"is compressed with " with "; use '" command " FILE | lockstat explain -', or unpack it"

/* The files that people take for captures, by their first bytes. */
static const struct impostor {
	const char *magic;
	const char *refusal;
} impostors[] = {
	{ "PERFILE2",		"is perf's; use 'perf lock', or 'lockstat record' anew" },
	{ "version ",		"looks like a stats file; use 'lockstat stats FILE'" },
	{ "\3757zXZ",		COMPRESSED("xz", "xzcat") },
	{ "\x28\xb5\x2f\xfd",	COMPRESSED("zstd", "zstdcat") },
	{ "BZh",		COMPRESSED("bzip2", "bzcat") },
	{ "\x04\x22\x4d\x18",	COMPRESSED("lz4", "lz4cat") },
	{ "PK\x03\x04",		COMPRESSED("zip", "unzip -p") },
	{ "\x1f\x8b",		COMPRESSED("gzip more than once", "zcat") },
};

static const struct impostor *impostor_of(const struct file_header *header)
{
	for (size_t i = 0; i < ARRAY_SIZE(impostors); i++) {
		if (!memcmp(header->magic, impostors[i].magic, strlen(impostors[i].magic)))
			return &impostors[i];
	}
	return NULL;
}

/* Whether the file at @path begins like a capture, or if @or_impostor like one of impostors[]. */
bool capture_is_likely(const char *path, bool or_impostor)
{
	gzFile bytes = gzopen(path, "re");
	struct file_header header = {};

	gzread(bytes, &header, sizeof(header));
	gzclose(bytes);
	return !memcmp(header.magic, CAPTURE_MAGIC, sizeof(header.magic)) ||
	       (or_impostor && impostor_of(&header));
}

/* Says why a read came short, which is @otherwise if the file simply ended. Returns -1. */
static int refuse_short(const struct reader *reader, const char *otherwise)
{
	int error;

	gzerror(reader->bytes, &error);
	if (error != Z_ERRNO)
		return input_refuse(&reader->input, "is %s; " COPY_AGAIN,
				    error == Z_DATA_ERROR ? "compressed, and damaged" :
				    error ? "compressed, and truncated" : otherwise);
	warn("cannot read %s", reader->input.name);
	return -1;
}

static int get(struct reader *reader, void *data, size_t size)
{
	if (gzread(reader->bytes, data, size) != (int)size)
		return refuse_short(reader, "truncated");
	reader->crc = crc32(reader->crc, data, size);
	return input_use(&reader->input, size);
}

static int read_header(struct reader *reader, struct profile *profile)
{
	const struct input *input = &reader->input;
	struct file_header header = {};
	int got = gzread(reader->bytes, &header, sizeof(header));
	size_t size = MAX(got, 0);

	if (!size)
		return refuse_short(reader, "empty");
	if (impostor_of(&header))
		return input_refuse(input, "%s", impostor_of(&header)->refusal);
	if (memcmp(header.magic, CAPTURE_MAGIC, MIN(size, sizeof(header.magic))))
		return input_refuse(input, "is not a capture; make one with 'lockstat record'");
	if (size < sizeof(header))
		return refuse_short(reader, "truncated");
	reader->is_newer = header.version > CAPTURE_VERSION || header.history > HISTORY_VERSION;
	if (header.version > CAPTURE_VERSION)
		return input_refuse(input, "is of a newer format, %u; upgrade lockstat",
				    header.version);
	if (reader->is_newer || !header.history != !reader->is_history)
		return input_refuse(input, "is history, or damaged; name its folder, or "
				    COPY_AGAIN);
	profile->window.source = header.history ? HISTORY : WHOLE_RUN;
	reader->version = header.version;
	reader->crc = crc32(0, (const void *)&header, sizeof(header));
	return 0;
}

static bool add_named(struct catalog *catalog, enum record_tag tag, const struct named *named)
{
	const struct lock_id id = { named->id, named->detail, named->detail >> 32 };
	struct lock *lock = catalog_lock_by_id(catalog, &id);

	if (tag == RECORD_FRAME && !catalog_frame(catalog, named->id))
		catalog_add_frame(catalog, named->id, named->name, named->detail);
	else if (tag == RECORD_CGROUP && !catalog_cgroup(catalog, named->id))
		catalog_add_cgroup(catalog, named->id, named->name);
	else if (tag == RECORD_LOCK && !lock)
		catalog_add_lock_by_id(catalog, &id)->name = formatted("%s", named->name);
	else if (tag == RECORD_FULL_NAME && lock && !lock->full_name)
		lock->full_name = formatted("%s", named->name);
	else if (tag == RECORD_CALL && !catalog_call(catalog, named->id))
		catalog_add_call(catalog, named->id, named->name);
	else
		return false;
	return true;
}

static bool add_user_stack(struct user_stacks *stacks, const struct named *named)
{
	return named->detail <= MAX_USER_STACK_BYTES && !user_stacks_find(stacks, named->id) &&
	       user_stacks_add(stacks, named->id, named->name, named->detail);
}

/* Objects that were replaced by larger ones may have overshot the limit, which is no damage. */
static bool add_object(struct objects *objects, const struct saved_object *saved)
{
	if (saved->facts.size > sizeof(saved->data) || objects_find(objects, saved->facts.id))
		return false;
	objects_put(objects, saved->facts, saved->data);
	return true;
}

/* The flags that a row of @sort can have in a capture. The rest are for the stats file's rows. */
static __u32 flags_of(enum row_sort sort)
{
	if (sort == ROW_NOW)
		return ROW_OVERFLOW | ROW_HAS_HOLDER | ROW_READERS | ROW_UNTIMED;
	return ROW_OVERFLOW | (sort == ROW_BLAME || sort == ROW_WORST ? ROW_HAS_HOLDER : 0);
}

static bool add_row(struct profile *profile, const struct row *row)
{
	struct lock *lock = row->key.object ? catalog_lock(&profile->catalog, &row->key) : NULL;

	if (row->sort >= (profile->window.source == HISTORY ? ROW_DIFF : NR_ROW_SORTS) ||
	    row->sort == NR_ROW_SORTS || row->flags & ~flags_of(row->sort) ||
	    HASH_COUNT(profile->entries) > MAX_ROWS_READ)
		return false;
	if (lock)
		lock->object = row->key.object;
	profile_add_as_is(profile, row);
	return true;
}

/* Returns false if @record is invalid or a duplicate. */
static bool add_record(struct profile *profile, enum record_tag tag, union record *record)
{
	switch (tag) {
	case RECORD_ABOUT:
		profile->about = record->about;
		return !record->about.kernel[sizeof(record->about.kernel) - 1] &&
		       !record->about.host[sizeof(record->about.host) - 1];
	case RECORD_STATUS:
		profile->status = record->status;
		return true;
	case RECORD_STACK:
		if (record->stack.nr > LOCKCON_MAX_STACK ||
		    catalog_stack(&profile->catalog, record->stack.id))
			return false;
		catalog_add_stack(&profile->catalog, &record->stack);
		return true;
	case RECORD_FRAME:
	case RECORD_LOCK:
	case RECORD_CGROUP:
	case RECORD_FULL_NAME:
	case RECORD_CALL:
		return add_named(&profile->catalog, tag, &record->named);
	case RECORD_USER_STACK:
		return add_user_stack(&profile->catalog.user_stacks, &record->named);
	case RECORD_OBJECT:
		return add_object(&profile->catalog.objects, &record->object);
	case RECORD_ROW:
		return add_row(profile, &record->row);
	case RECORD_SAMPLE:
		if (record->sample.kind >= LOCKCON_NR_SAMPLE_KINDS ||
		    record->sample.kind == LOCKCON_SAMPLE_LIFETIMES ||
		    record->sample.to < record->sample.from || record->sample.to >> 62 ||
		    !profile->about.has_samples)
			return false;
		samples_add(&profile->samples, &record->sample);
		return true;
	case RECORD_LINK:
		return links_load(&profile->catalog.links, &record->link);
	case RECORD_BUDGET:
		profile->budget = record->budget;
		return true;
	default:
		return false;
	}
}

static int read_records(struct reader *reader, struct profile *profile)
{
	struct record_header header;
	union record record = {};

	while (!get(reader, &header, sizeof(header))) {
		__u32 crc = reader->crc;

		/* The last byte stays zero, and ends any name. */
		if (header.size >= sizeof(record))
			return input_refuse(&reader->input, "is damaged; " COPY_AGAIN);
		if (get(reader, &record, header.size))
			return -1;
		if (header.tag == RECORD_END && record.crc == crc &&
		    (reader->is_history || gzgetc(reader->bytes) < 0))
			return 0;
		capture_migrate(reader->version, header.tag, &record);
		if (!add_record(profile, header.tag, &record))
			return input_refuse(&reader->input, "is damaged; " COPY_AGAIN);
		memset(&record, 0, MAX(header.size, sizeof(struct row)));
	}
	return -1;
}

static int open_reader(struct reader *reader, const char *path)
{
	if (input_open(&reader->input, path, MAX_CAPTURE, "make a capture with 'lockstat record'"))
		return -1;
	reader->bytes = gzdopen(dup(fileno(reader->input.file)), "r");
	if (reader->bytes)
		return 0;
	warn("cannot read %s", reader->input.name);
	input_close(&reader->input);
	return -1;
}

static int close_reader(struct reader *reader, int status)
{
	gzclose(reader->bytes);
	input_close(&reader->input);
	return status;
}

/* Fills an empty @profile. If the file is not whole, says why and returns -1. */
int capture_read(const char *path, struct profile *profile)
{
	struct reader reader = {};

	if (open_reader(&reader, path))
		return -1;
	return close_reader(&reader,
			    read_header(&reader, profile) ?: read_records(&reader, profile));
}

static bool has_more(struct reader *reader)
{
	return gzungetc(gzgetc(reader->bytes), reader->bytes) >= 0;
}

/*
 * A file of history is a series of pieces, each like a capture. Passes them to @take in turn, until
 * that returns false. A piece that is cut short or damaged ends the file in silence. Says why and
 * returns -1 if the file cannot be read.
 */
int history_file_read(const char *path, bool (*take)(const struct profile *piece, void *context),
		      void *context)
{
	struct reader reader = { .is_history = true };
	bool more = true;
	int status = 0, error;

	if (open_reader(&reader, path))
		return -1;
	reader.input.is_quiet = true;
	while (more && has_more(&reader)) {
		struct profile piece = {};

		more = !read_header(&reader, &piece) && !read_records(&reader, &piece) &&
		       take(&piece, context);
		profile_free(&piece);
	}
	if (reader.is_newer) {
		warnx("%s is of a newer format; upgrade lockstat", path);
		status = -1;
	}
	gzerror(reader.bytes, &error);
	return close_reader(&reader, error == Z_ERRNO ? -1 : status);
}
