// SPDX-License-Identifier: GPL-2.0
/* What the kernel publishes of a disk: its names, and how fast it has been. */
#include <ctype.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "symbols/disks.h"
#include "util/clock.h"
#include "util/file.h"

/* The completed requests of one disk, their summed time, and the time for which it was busy. */
struct disk_counter {
	UT_hash_handle hh;
	char name[32];
	__u64 nr;
	unsigned int ms;
	unsigned int busy_ms;
};

/* False if there is no such @device. */
static bool path_in_sysfs(__u64 device, char target[PATH_MAX])
{
	char *path = formatted("/sys/dev/block/%u:%u", major(device), minor(device));
	ssize_t length = readlink(path, target, PATH_MAX - 1);

	free(path);
	target[length > 0 ? length : 0] = '\0';
	return length > 0;
}

/* Leaves @name as it is if there is no such @device. */
void name_block_device(__u64 device, char *name, size_t size)
{
	char target[PATH_MAX];

	if (path_in_sysfs(device, target))
		snprintf(name, size, "%s", basename(target));
}

/* A partition goes by the name of its disk. */
void name_disk(struct link *link)
{
	bool is_part = *first_line("/sys/dev/block/%u:%u/partition", major(link->device),
				   minor(link->device)).text;
	char target[PATH_MAX];

	if (!path_in_sysfs(link->device, target))
		return;
	snprintf(link->device_name, sizeof(link->device_name), "%s",
		 basename(is_part ? dirname(target) : target));
	snprintf(link->alias, sizeof(link->alias), "%.31s",
		 first_line("/sys/block/%s/dm/name", link->device_name).text);
}

/* The block device with @name, or 0. */
__u64 device_named(const char *name)
{
	unsigned int major, minor;

	return sscanf(first_line("/sys/class/block/%s/dev", name).text, "%u:%u", &major,
		      &minor) == 2 ? makedev(major, minor) : 0;
}

/*
 * The device of the partition with that @number, or of the whole @disk for 0; 0 if there is none.
 */
__u64 partition_of(const struct link *disk, unsigned int number)
{
	const char *name = disk->device_name;
	char part[sizeof(disk->device_name) + 16];

	if (!*name || !number)
		return device_named(name);
	snprintf(part, sizeof(part), "%s%s%u", name, isdigit(name[strlen(name) - 1]) ? "p" : "",
		 number);
	return device_named(part);
}

void disk_counters_free(struct disk_counters *counters)
{
	hash_free(counters->by_name, free);
}

/* Replaces the reading in @counters. */
void disk_counters_read(struct disk_counters *counters)
{
	FILE *file = fopen("/proc/diskstats", "re");
	struct disk_counter disk = {};
	unsigned int write_ms;
	__u64 writes;

	disk_counters_free(counters);
	counters->time = module_time();
	while (file &&
	       fscanf(file, "%*u %*u %31s %llu %*u %*u %u %llu %*u %*u %u %*u %u%*[^\n]", disk.name,
		      &disk.nr, &disk.ms, &writes, &write_ms, &disk.busy_ms) == 6) {
		struct disk_counter *copy = memcpy(zalloc(sizeof(disk)), &disk, sizeof(disk));

		copy->nr += writes;
		copy->ms += write_ms;
		HASH_ADD_STR(counters->by_name, name, copy);
	}
	if (file)
		fclose(file);
}

/* Gives each disk of @links its figures from @since until now. The kernel's times wrap at 2^32. */
void time_disks(struct links *links, const struct disk_counters *since)
{
	struct disk_counter *before, *after, none = {};
	struct disk_counters now = {};
	unsigned int ms, busy_ms;

	for (__u32 id = 1; id <= links_nr(links); id++) {
		struct link *link = links_at(links, id);

		if (!*link->device_name)
			continue;
		if (!now.time)
			disk_counters_read(&now);
		HASH_FIND_STR(now.by_name, link->device_name, after);
		HASH_FIND_STR(since->by_name, link->device_name, before);
		before = before ?: &none;
		if (!after)
			continue;
		ms = after->ms - before->ms;
		busy_ms = after->busy_ms - before->busy_ms;
		link->nr_requests = after->nr > before->nr ? after->nr - before->nr : 0;
		link->request_time = link->nr_requests ? ms * NS_PER_MS / link->nr_requests : 0;
		link->depth = busy_ms ? ms * 100ULL / busy_ms : 0;
	}
	disk_counters_free(&now);
}
