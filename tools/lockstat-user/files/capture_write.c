// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/param.h>
#include <zlib.h>

#include "files/capture.h"
#include "files/capture_format.h"

/* An overflow row that belongs to no interval has only a sort, a type and a context. */
#define MAX_ROWS_WRITTEN (MAX_ROWS + MAX_OVERFLOW_ROWS + MAX_WORST_ROWS + \
			  NR_ROW_SORTS * (UCHAR_MAX + 1) * LOCKCON_NR_CONTEXTS)
#define ROW_RECORD_SIZE	 (sizeof(struct record_header) + sizeof(struct row))

static_assert(MAX_ROWS_WRITTEN <= MAX_ROWS_READ, "the reader must take every row");
static_assert(MAX_ROWS_WRITTEN * ROW_RECORD_SIZE + MAX_SAMPLES * sizeof(struct lockcon_sample) <
	      MAX_CAPTURE * 4 / 5, "the rows must leave room for names");

/**
 * struct writer - a capture that is being written
 * @out: the file
 * @crc: of all that is in it so far
 * @room: the bytes that the rows leave for names and stacks
 * @nr_left_out: the names and stacks that did not fit
 */
struct writer {
	FILE *out;
	__u32 crc;
	__u64 room;
	size_t nr_left_out;
};

static void put(struct writer *writer, const void *data, size_t size)
{
	writer->crc = crc32(writer->crc, data, size);
	fwrite(data, 1, size, writer->out);
}

static size_t less_trailing_zeroes(const void *data, size_t size)
{
	while (size && !((const char *)data)[size - 1])
		size--;
	return size;
}

static size_t record_size(const void *data, size_t size)
{
	return sizeof(struct record_header) + less_trailing_zeroes(data, size);
}

static void put_record(struct writer *writer, enum record_tag tag, const void *data, size_t size)
{
	size = less_trailing_zeroes(data, size);
	put(writer, &(struct record_header){ tag, size }, sizeof(struct record_header));
	put(writer, data, size);
}

static bool put_if_room(struct writer *writer, enum record_tag tag, const void *data, size_t size)
{
	if (record_size(data, size) > writer->room) {
		writer->nr_left_out++;
		return false;
	}
	writer->room -= record_size(data, size);
	put_record(writer, tag, data, size);
	return true;
}

static bool put_bytes(struct writer *writer, enum record_tag tag, __u64 id, __u64 detail,
		      const char *bytes, size_t size)
{
	struct named named;

	named.id = id;
	named.detail = detail;
	memcpy(named.name, bytes, size);
	return put_if_room(writer, tag, &named, offsetof(struct named, name) + size);
}

static bool put_named(struct writer *writer, enum record_tag tag, __u64 id, __u64 detail,
		      const char *name)
{
	return put_bytes(writer, tag, id, detail, name,
			 strnlen(name, sizeof(((struct named *)0)->name) - 1));
}

static void put_lock(struct writer *writer, const struct lock *lock)
{
	__u64 detail = (__u64)lock->id.kind << 32 | lock->id.place;

	if (put_named(writer, RECORD_LOCK, lock->id.address, detail, lock->name ?: "") &&
	    lock->full_name)
		put_named(writer, RECORD_FULL_NAME, lock->id.address, detail, lock->full_name);
}

static void put_object(struct writer *writer, const struct object *object)
{
	struct saved_object saved;

	saved.facts = object->facts;
	saved.facts.size = MIN(saved.facts.size, sizeof(saved.data));
	memcpy(saved.data, object->data, saved.facts.size);
	put_if_room(writer, RECORD_OBJECT, &saved, sizeof(saved.facts) + saved.facts.size);
}

static void put_catalog(struct writer *writer, const struct catalog *catalog)
{
	for_each_in_hash(frame, catalog->frames)
		put_named(writer, RECORD_FRAME, frame->address, frame->offset, frame->function);
	for_each_in_hash(stack, catalog->stacks) {
		struct lockcon_stack copy = { stack->id, stack->nr };

		memcpy(copy.ips, stack->ips, stack->nr * sizeof(*stack->ips));
		put_if_room(writer, RECORD_STACK, &copy, sizeof(copy));
	}
	for_each_in_hash(lock, catalog->locks)
		put_lock(writer, lock);
	for_each_in_hash(cgroup, catalog->cgroups)
		put_named(writer, RECORD_CGROUP, cgroup->id, 0, cgroup->path);
	for_each_in_hash(call, catalog->calls)
		put_named(writer, RECORD_CALL, call->id, 0, call->name);
	for_each_in_hash(object, catalog->objects.by_id)
		put_object(writer, object);
	for_each_in_hash(stack, catalog->user_stacks.by_id)
		put_bytes(writer, RECORD_USER_STACK, stack->id, stack->size, stack->text,
			  stack->size);
}

static __u64 size_without_catalog(const struct profile *profile)
{
	__u64 size = sizeof(struct file_header) + sizeof(struct record_header) + sizeof(__u32) +
		     record_size(&profile->about, sizeof(profile->about)) +
		     record_size(&profile->status, sizeof(profile->status)) +
		     record_size(&profile->budget, sizeof(profile->budget));

	for (__u32 id = 1; id <= links_nr(&profile->catalog.links); id++)
		size += record_size(links_at(&profile->catalog.links, id), sizeof(struct link));
	for_each_sample(sample, &profile->samples)
		size += record_size(sample, sizeof(*sample));
	for_each_in_hash(entry, profile->entries)
		size += record_size(&entry->row, sizeof(entry->row));
	return size;
}

/*
 * Writes every row, sample and link, and as many names as fit in @max_size bytes.
 * Returns how many of those it has left out. A failure shows in ferror().
 */
size_t capture_write(FILE *out, const struct profile *profile, __u64 max_size)
{
	struct file_header header = {
		.version = CAPTURE_VERSION,
		.history = profile->window.source == HISTORY ? HISTORY_VERSION : 0,
	};
	struct writer writer = { out };
	__u32 crc;

	writer.room = max_size - MIN(size_without_catalog(profile), max_size);
	memcpy(header.magic, CAPTURE_MAGIC, sizeof(header.magic));
	put(&writer, &header, sizeof(header));
	put_record(&writer, RECORD_ABOUT, &profile->about, sizeof(profile->about));
	put_record(&writer, RECORD_STATUS, &profile->status, sizeof(profile->status));
	put_record(&writer, RECORD_BUDGET, &profile->budget, sizeof(profile->budget));
	put_catalog(&writer, &profile->catalog);
	for (__u32 id = 1; id <= links_nr(&profile->catalog.links); id++)
		put_record(&writer, RECORD_LINK, links_at(&profile->catalog.links, id),
			   sizeof(struct link));
	for_each_in_hash(entry, profile->entries)
		put_record(&writer, RECORD_ROW, &entry->row, sizeof(entry->row));
	for_each_sample(sample, &profile->samples)
		put_record(&writer, RECORD_SAMPLE, sample, sizeof(*sample));

	put(&writer, &(struct record_header){ RECORD_END, sizeof(crc) },
	    sizeof(struct record_header));
	crc = writer.crc;
	put(&writer, &crc, sizeof(crc));
	return writer.nr_left_out;
}
