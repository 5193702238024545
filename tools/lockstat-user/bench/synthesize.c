// SPDX-License-Identifier: GPL-2.0
/* usage: synthesize rows|samples NUMBER >CAPTURE. Makes up a large capture. */
#include <string.h>

#include "files/capture.h"
#include "util/clock.h"

#define FUNCTIONS	5000
#define STACKS		20000
#define DEPTH		12
#define TASKS		10000
#define HOT_LOCKS	1000
#define WAITS_AT_ONCE	20
#define PERIOD_NS	(10 * NS_PER_MS)

static struct lockcon_key2 party(__u64 lock)
{
	struct lockcon_key2 key = {
		.lock = lock, .type = LOCKCON_TYPE_MUTEX, .cgroup = 1,
		.pid = 1 + random() % TASKS, .stack = 1 + random() % STACKS,
	};

	key.caller = 1 + key.stack % FUNCTIONS;
	snprintf(key.comm, sizeof(key.comm), "task%u", key.pid);
	return key;
}

static void fill_catalog(struct catalog *catalog)
{
	char name[32];

	catalog_add_cgroup(catalog, 1, "/");
	for (int i = 1; i <= FUNCTIONS; i++) {
		snprintf(name, sizeof(name), "function%d", i);
		catalog_add_frame(catalog, i, name, 0x10);
	}
	for (__u32 id = 1; id <= STACKS; id++) {
		struct lockcon_stack stack = { id, DEPTH, { 1 + id % FUNCTIONS } };

		for (int i = 1; i < DEPTH; i++)
			stack.ips[i] = 1 + random() % FUNCTIONS;
		catalog_add_stack(catalog, &stack);
	}
}

static struct lockcon_key2 new_lock(struct profile *profile, long number)
{
	struct lockcon_key2 key = party(0xffff888000000000 + 64 * number);

	if (!catalog_lock(&profile->catalog, &key))
		catalog_add_lock(&profile->catalog, &key)->name = formatted("inode.i_rwsem");
	return key;
}

/* Half are waits, each for a lock of its own, and half blame. */
static void add_rows(struct profile *profile, long nr)
{
	profile->about.flags = LOCKCON_RECORD_HOLDERS;
	profile->status.duration = NS_PER_SECOND;
	for (long i = nr / 2; i > 0; i--) {
		struct row row = { ROW_WAITS, 0, new_lock(profile, i) };

		row.counts = counts_of_one(1 + random() % 1000000, 1);
		profile_add(profile, &row);

		row.sort = ROW_BLAME;
		row.flags = ROW_HAS_HOLDER;
		row.holder = party(row.key.lock);
		row.states[STATE_RUNNING] = row.counts.wait_total;
		profile_add(profile, &row);
	}
}

/* A wait that spans the instant at @time, its holder on a CPU, and the wakeup. */
static void add_wait(struct profile *profile, __u64 time, __u16 cpu)
{
	struct lockcon_sample sample = {
		LOCKCON_SAMPLE_WAIT, cpu, LOCKCON_SAMPLE_WANTED | LOCKCON_SAMPLE_WATCHED,
		time - PERIOD_NS / 2, time + PERIOD_NS / 3,
		.key = new_lock(profile, random() % HOT_LOCKS),
	};

	profile_add(profile, &(struct row){
		ROW_WAITS, 0, sample.key, .counts = counts_of_one(length_of(&sample), 1),
	});
	samples_add(&profile->samples, &sample);
	sample.key = party(sample.key.lock);
	sample.kind = LOCKCON_SAMPLE_WAKE;
	samples_add(&profile->samples, &sample);
	sample.kind = LOCKCON_SAMPLE_RUNNING;
	samples_add(&profile->samples, &sample);
}

static void add_samples(struct profile *profile, size_t nr)
{
	profile->about = (struct about){
		.keys = ~0U, .holder_keys = ~0U, .flags = LOCKCON_RECORD_STALLS,
		.has_samples = true,
	};
	for (__u64 time = PERIOD_NS; samples_nr(&profile->samples) < nr; time += PERIOD_NS) {
		samples_add(&profile->samples, &(struct lockcon_sample){
			LOCKCON_SAMPLE_INSTANT, .from = time, .to = time, .value = PERIOD_NS,
		});
		for (int i = 0; i < WAITS_AT_ONCE; i++)
			add_wait(profile, time, i);
		profile->status.duration = time + PERIOD_NS;
	}
}

int main(int argc, char **argv)
{
	struct profile profile = {};

	if (argc != 3)
		errx(EXIT_FAILURE, "give 'rows' or 'samples', and their number");
	fill_catalog(&profile.catalog);
	if (!strcmp(argv[1], "rows"))
		add_rows(&profile, atol(argv[2]));
	else
		add_samples(&profile, atol(argv[2]));
	capture_write(stdout, &profile, MAX_CAPTURE);
	if (fclose(stdout))
		err(EXIT_FAILURE, "cannot write the capture");
	return 0;
}
