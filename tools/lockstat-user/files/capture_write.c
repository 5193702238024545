// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <zlib.h>

#include "files/capture.h"
#include "files/capture_format.h"

struct writer {
	FILE *out;
	__u32 crc;
};

static void put(struct writer *writer, const void *data, size_t size)
{
	writer->crc = crc32(writer->crc, data, size);
	fwrite(data, 1, size, writer->out);
}

static void put_record(struct writer *writer, enum record_tag tag, const void *data, size_t size)
{
	while (size && !((const char *)data)[size - 1])
		size--;
	put(writer, &(struct record_header){ tag, size }, sizeof(struct record_header));
	put(writer, data, size);
}

static void put_named(struct writer *writer, enum record_tag tag, __u64 id, __u64 detail,
		      const char *name)
{
	size_t length = strnlen(name, sizeof(((struct named *)0)->name) - 1);
	struct named named;

	named.id = id;
	named.detail = detail;
	memcpy(named.name, name, length);
	put_record(writer, tag, &named, offsetof(struct named, name) + length);
}

static void put_catalog(struct writer *writer, const struct catalog *catalog)
{
	for_each_in_hash(frame, catalog->frames)
		put_named(writer, RECORD_FRAME, frame->address, frame->offset, frame->function);
	for_each_in_hash(stack, catalog->stacks) {
		struct lockcon_stack copy = { stack->id, stack->nr };

		memcpy(copy.ips, stack->ips, stack->nr * sizeof(*stack->ips));
		put_record(writer, RECORD_STACK, &copy, sizeof(copy));
	}
	for_each_in_hash(lock, catalog->locks)
		put_named(writer, RECORD_LOCK, lock->id.address,
			  (__u64)lock->id.kind << 32 | lock->id.place, lock->name ?: "");
	for_each_in_hash(cgroup, catalog->cgroups)
		put_named(writer, RECORD_CGROUP, cgroup->id, 0, cgroup->path);
}

/* A failure shows in ferror(). */
void capture_write(FILE *out, const struct profile *profile)
{
	struct file_header header = { .version = CAPTURE_VERSION };
	struct writer writer = { out };
	__u32 crc;

	memcpy(header.magic, CAPTURE_MAGIC, sizeof(header.magic));
	put(&writer, &header, sizeof(header));
	put_record(&writer, RECORD_ABOUT, &profile->about, sizeof(profile->about));
	put_record(&writer, RECORD_STATUS, &profile->status, sizeof(profile->status));
	put_catalog(&writer, &profile->catalog);
	for_each_in_hash(entry, profile->entries)
		put_record(&writer, RECORD_ROW, &entry->row, sizeof(entry->row));

	put(&writer, &(struct record_header){ RECORD_END, sizeof(crc) },
	    sizeof(struct record_header));
	crc = writer.crc;
	put(&writer, &crc, sizeof(crc));
}
