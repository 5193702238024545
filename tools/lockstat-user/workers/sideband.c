// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/array.h"
#include "util/clock.h"
#include "workers/sideband.h"

#define RING_BYTES	(256 << 10)
#define LARGEST_RECORD	(sizeof(struct sideband_record) + PATH_MAX + sizeof(__u64))

void sideband_init(struct sideband *sideband, UT_array *fds)
{
	*sideband = (struct sideband){
		fds, utarray_len(fds), 0, array_of(sizeof(void *)), array_of(sizeof(void *)),
	};
}

static void close_events(struct sideband *sideband)
{
	while (utarray_len(sideband->fds) > sideband->nr_others) {
		close(((struct pollfd *)utarray_back(sideband->fds))->fd);
		utarray_pop_back(sideband->fds);
	}
	for_each_in_array(void *, ring, sideband->rings)
		munmap(*ring, getpagesize() + RING_BYTES);
	utarray_clear(sideband->rings);
	for_each_in_array(void *, record, sideband->pending)
		free(*record);
	utarray_clear(sideband->pending);
}

/*
 * Opens an event on each CPU that is online, in place of any earlier events. The records of only
 * some CPUs would mislead. So if one is refused, as perf_event_paranoid may do, this leaves none
 * open and returns false.
 */
bool sideband_open(struct sideband *sideband)
{
	/* An event of a CPU, unlike one of a task, adds nothing to a task switch. */
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
		.mmap = 1, .mmap2 = 1, .comm = 1, .comm_exec = 1, .task = 1,
		.sample_id_all = 1, .sample_type = PERF_SAMPLE_TIME,
		.use_clockid = 1, .clockid = CLOCK_MONOTONIC,
		.watermark = 1, .wakeup_watermark = RING_BYTES / 8,
	};

	close_events(sideband);
	sideband->opened = module_time();
	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
		struct pollfd event = { fd, POLLIN };
		void *ring;

		if (fd < 0 && errno == ENODEV)
			continue;
		utarray_push_back(sideband->fds, &event);
		ring = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			    fd, 0);
		if (ring == MAP_FAILED) {
			close_events(sideband);
			return false;
		}
		utarray_push_back(sideband->rings, &ring);
	}
	return true;
}

static __u64 time_of(const struct sideband_record *record)
{
	return *(const __u64 *)((const char *)record + record->header.size - sizeof(__u64));
}

/* Returns whether the ring was too full to be sure that it has every record. */
static bool read_ring(struct perf_event_mmap_page *ring, UT_array *records)
{
	const char *data = (const char *)ring + ring->data_offset;
	__u64 head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail = ring->data_tail;
	bool was_full = head - tail > RING_BYTES - LARGEST_RECORD;

	while (tail < head) {
		size_t at = tail % RING_BYTES;
		size_t size = ((const struct perf_event_header *)(data + at))->size;
		size_t before_end = MIN(size, RING_BYTES - at);
		void *record = zalloc(MAX(size, sizeof(struct sideband_record)));

		memcpy(mempcpy(record, data + at, before_end), data, size - before_end);
		utarray_push_back(records, &record);
		tail += size;
	}
	__atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
	return was_full;
}

static int by_time(const void *left, const void *right)
{
	return compare(time_of(*(void *const *)left), time_of(*(void *const *)right));
}

/* Gives @take the records in order of time, and returns the time up to which it has had them. */
__u64 sideband_read(struct sideband *sideband, sideband_fn *take, void *context)
{
	__u64 now = module_time();
	bool was_full = false;
	size_t nr = 0;

	for_each_in_array(void *, ring, sideband->rings)
		was_full |= read_ring(*ring, sideband->pending);
	if (!utarray_len(sideband->pending))
		return now;

	utarray_sort(sideband->pending, by_time);
	for_each_in_array(struct sideband_record *, record, sideband->pending) {
		if (time_of(*record) > now)
			break;
		take(context, *record, time_of(*record));
		free(*record);
		nr++;
	}
	utarray_erase(sideband->pending, 0, nr);
	/* The kernel reports a loss only along with that CPU's next record, which may come late. */
	if (was_full)
		take(context, &(struct sideband_record){ { PERF_RECORD_LOST } }, now);
	return now;
}
