// SPDX-License-Identifier: GPL-2.0
/*
 * usage: busy_month DAYS SECONDS
 *
 * Writes the history of a busy machine to the current folder, within catch's default limit, and
 * prints the folder's size and this process's memory after each day. There is one piece for each
 * SECONDS. Each has more rows than trimming keeps: of 40 services, 400 names of tasks, 300 kernel
 * functions and 2,000 files.
 */
#include <string.h>
#include <sys/resource.h>

#include "files/capture.h"
#include "history/fold.h"
#include "history/folder.h"
#include "model/blocked.h"

#define NR_ROWS		1500
#define HISTORY_SIZE	(50 << 20)
#define DAY_NS		(86400 * NS_PER_SECOND)

/* From 1 to @nr; the small ones are the most common. */
static __u64 choose(unsigned int nr)
{
	return 1 + drand48() * drand48() * drand48() * nr;
}

static void add_names(struct catalog *catalog)
{
	char name[64];

	for (__u64 id = 1; id <= 2000; id++) {
		struct object_facts file = { id << 8 | LOCKCON_OBJECT_INODE, id, 0x800,
					     OBJECT_MOUNTED };

		file.size = sprintf(name, "/var/lib/data/base/%lu/%lu", random(), random());
		objects_put(&catalog->objects, file, name);
		sprintf(name, "kernel_function_%lx", random());
		catalog_add_frame(catalog, id, name, id);
		sprintf(name, "/system.slice/service%llu.service", id);
		catalog_add_cgroup(catalog, id, name);
	}
}

static void add_row(struct profile *run, enum row_sort sort)
{
	struct row row = { sort, .counts = counts_of_one(random() / choose(1000), random()) };
	struct links *links = &run->catalog.links;
	struct link wait = { .kind = LINK_WAIT }, waker = { .kind = LINK_WAKER };
	__u64 task = choose(400);

	row.key = (struct lockcon_key2){
		.caller = choose(300), .cgroup = task % 40 + 1, .type = BLOCKED_OTHER + choose(9),
		.object = choose(2000) << 8 | LOCKCON_OBJECT_INODE, .call = LOCKCON_CALL_NATIVE,
	};
	sprintf(row.key.comm, "task%u", (__u16)task);
	wait.key = key_with(row.key, LOCKCON_KEY_CALLER | LOCKCON_KEY_OBJECT);
	sprintf(waker.key.comm, "task%u", (__u16)choose(400));
	if (sort == ROW_CHAIN)
		row.chain = prepend(links, wait, prepend(links, waker, links_root(links, LINK_IO)));
	profile_add(run, &row);
}

static void append(struct history_writer *writer, struct profile *run, __u64 length)
{
	struct row covered = { ROW_COVERED, .counts = counts_of_one(length, run->stamp + length) };
	struct profile piece = {};
	size_t size;
	char *data;
	FILE *out = must(open_memstream(&data, &size));

	covered.counts.wait_min = run->stamp;
	profile_add(run, &covered);
	for (int i = 0; i < NR_ROWS; i++)
		add_row(run, i % 2 ? ROW_CHAIN : i % 4 ? ROW_WAITS : ROW_RUNNING);
	fold(&piece, run, ALL_TIME, PERIOD_NS);
	trim(&piece);
	capture_write(out, &piece, MAX_CAPTURE);
	fclose(out);
	if (history_append(writer, run->stamp, data, size, HISTORY_SIZE))
		errx(1, "cannot write the history");
	free(data);
	profile_free(&piece);
	profile_drop_rows(run);
	links_free(&run->catalog.links);
}

int main(int argc, char **argv)
{
	__u64 end = read_clock(CLOCK_REALTIME) / PERIOD_NS * PERIOD_NS, step, begin;
	struct profile run = { .about = { .flags = LOCKCON_RECORD_STALLS, .has_samples = 1 } };
	struct history_writer writer = {};
	struct rusage usage;

	if (argc != 3 || atoi(argv[1]) < 1 || atoi(argv[2]) < 10)
		errx(2, "usage: busy_month DAYS SECONDS");
	begin = end - atoi(argv[1]) * DAY_NS;
	step = atoi(argv[2]) * NS_PER_SECOND;
	add_names(&run.catalog);
	for (run.stamp = begin; run.stamp < end; run.stamp += step) {
		append(&writer, &run, step);
		if ((run.stamp + step - begin) % DAY_NS >= step)
			continue;
		getrusage(RUSAGE_SELF, &usage);
		printf("day %llu: %llu KiB of history, and at most %ld KiB of memory\n",
		       (run.stamp + step - begin) / DAY_NS, history_size(".") >> 10,
		       usage.ru_maxrss);
	}
	return 0;
}
