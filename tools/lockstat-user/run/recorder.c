// SPDX-License-Identifier: GPL-2.0
/* Reads the module's tables and samples into a profile. */
#include <sys/param.h>
#include <unistd.h>

#include "analysis/chain.h"
#include "device/look.h"
#include "run/recorder.h"
#include "util/array.h"
#include "util/clock.h"
#include "util/file.h"

#define TABLE_PERIOD_MS		100
#define STACKS_PERIOD_MS	20
#define ESTIMATES_PERIOD_NS	NS_PER_SECOND
#define RECENT_NS		(60 * NS_PER_SECOND)
/* The looks during a run are this far apart at least, and get one part in this many of a CPU. */
#define LOOK_PERIOD_NS		NS_PER_SECOND
#define LOOK_SHARE		200
#define BATCH			256
#define LEAST_TO_MERGE		1024

/* The fields of a budget that are about the machine, since its boot. */
static struct budget machine_times(void)
{
	__u64 user, nice, system, irq, softirq, stolen, tick = NS_PER_SECOND / sysconf(_SC_CLK_TCK);

	if (sscanf(first_line("/proc/stat").text, "cpu %llu %llu %llu %*u %*u %llu %llu %llu",
		   &user, &nice, &system, &irq, &softirq, &stolen) != 6)
		return (struct budget){};
	return (struct budget){
		.busy = (user + nice + system + irq + softirq + stolen) * tick,
		.stolen = stolen * tick, .interrupts = (irq + softirq) * tick,
	};
}

/* Sets the times of the profile's start too. */
int recorder_start(struct recorder *recorder, struct details *details, struct profile *profile,
		   const struct lockcon_config *config)
{
	*recorder = (struct recorder){
		.session = details->session,
		.details = details,
		.profile = profile,
		.has_samples = takes_samples(config->flags),
		.estimates.profile = profile,
		.look_due = module_time() + LOOK_PERIOD_NS,
	};
	details->samples_stacks = config->flags & LOCKCON_RECORD_EVERY_USER_STACK;
	if (session_start(details->session, config) ||
	    session_status(details->session, &profile->status))
		return -1;
	profile->about.origin = module_time() - profile->status.duration;
	profile->about.began = read_clock(CLOCK_REALTIME) - profile->status.duration;
	profile->about.has_samples = recorder->has_samples;
	if (recorder->has_samples) {
		disk_counters_read(&recorder->disks);
		recorder->machine = machine_times();
	}
	return 0;
}

/* How often recorder_poll() must be called. */
int recorder_period_ms(const struct recorder *recorder)
{
	return recorder->details->samples_stacks ? STACKS_PERIOD_MS : TABLE_PERIOD_MS;
}

/* The samples will say what the holder was doing in the time that is left unknown here. */
static struct row row_of_holder(const struct lockcon_row2 *from)
{
	static const enum state states[] = {
		[LOCKCON_CHARGE_HELD] = STATE_UNKNOWN,
		[LOCKCON_CHARGE_HANDOVER] = STATE_HANDOVER,
		[LOCKCON_CHARGE_TAKEN] = STATE_UNKNOWN,
		[LOCKCON_CHARGE_NO_TAKER] = STATE_NO_TAKER,
		[LOCKCON_CHARGE_GAVE_UP] = STATE_GAVE_UP,
		[LOCKCON_CHARGE_UNSEEN] = STATE_UNSEEN,
	};
	const struct lockcon_key2 *key = &from->key;
	unsigned int charge = LOCKCON_CHARGE_OF(key->length);
	bool is_lost = from->flags & LOCKCON_ROW_OVERFLOW || charge >= ARRAY_SIZE(states);
	enum state state = is_lost ? STATE_LOST : states[charge];
	struct row row = {
		.sort = ROW_BLAME,
		.key = { key->lock, .type = key->type, .place = key->place, .object = key->object },
		.holder.type = key->type,
		.counts = from->counts,
	};

	if (has_holder(state)) {
		row.flags = ROW_HAS_HOLDER;
		row.holder = key_with(*key, ~(LOCKCON_KEY_LOCK | LOCKCON_KEY_OBJECT |
					      LOCKCON_KEY_LENGTH));
		row.holder.type = LOCKCON_HOLDER_TYPE(key->length);
	}
	row.states[state] = from->counts.wait_total;
	return row;
}

static void add_row(struct recorder *recorder, const struct lockcon_row2 *from)
{
	struct row row = { .key = from->key, .counts = from->counts };

	switch (from->flags & ~LOCKCON_ROW_OVERFLOW) {
	case 0:
		row.sort = ROW_WAITS;
		break;
	case LOCKCON_ROW_WAITING:
		row.sort = ROW_WAITING;
		break;
	case LOCKCON_ROW_HOLDS:
		row.sort = ROW_HOLDS;
		break;
	case LOCKCON_ROW_HOLDER:
		row = row_of_holder(from);
		break;
	default:
		recorder->profile->about.nr_foreign++;
		return;
	}
	row.flags |= from->flags & LOCKCON_ROW_OVERFLOW ? ROW_OVERFLOW : 0;
	if (recorder->details->samples_stacks)
		estimates_add(&recorder->estimates, &row);
	else
		profile_add(recorder->profile, &row);
}

/* Makes one whole pass over the kernel's tables. */
static int drain_table(struct recorder *recorder)
{
	struct lockcon_row2 rows[BATCH];
	int nr;

	while ((nr = session_rows(recorder->session, &recorder->profile->catalog, rows,
				  ARRAY_SIZE(rows))) > 0) {
		if (details_fetch(recorder->details))
			return -1;
		for (int i = 0; i < nr; i++)
			add_row(recorder, &rows[i]);
	}
	return nr;
}

static void add_sample(struct profile *profile, const struct lockcon_sample *sample)
{
	if (sample->kind == LOCKCON_SAMPLE_LIFETIMES) {
		if (profile->about.flags & LOCKCON_RECORD_STALLS) {
			profile->budget.nr_tasks = sample->from;
			profile->budget.lines[BUDGET_ASLEEP] = sample->value;
		}
		return;
	}
	if (sample->kind == LOCKCON_SAMPLE_LOST)
		profile->about.lost_time += sample->value;
	if (sample->flags & LOCKCON_SAMPLE_COARSE)
		profile->about.coarse_time += sample->value;
	seed_root(&profile->catalog, sample);
	samples_add(&profile->samples, sample);
}

void recorder_name_links(struct recorder *recorder)
{
	details_name_links(recorder->details, &recorder->nr_links_named);
}

/*
 * Gives the disks their figures for the run so far, or if @is_recent for its last minute at most.
 */
void recorder_time_disks(struct recorder *recorder, bool is_recent)
{
	if (is_recent && module_time() - recorder->disks.time > RECENT_NS)
		disk_counters_read(&recorder->disks);
	time_disks(&recorder->profile->catalog.links, &recorder->disks);
}

static void time_machine(struct recorder *recorder)
{
	const struct budget now = machine_times(), *before = &recorder->machine;
	struct budget *budget = &recorder->profile->budget;

	budget->busy = now.busy - MIN(before->busy, now.busy);
	budget->stolen = now.stolen - MIN(before->stolen, now.stolen);
	budget->interrupts = now.interrupts - MIN(before->interrupts, now.interrupts);
}

/* Makes one whole pass over the kernel's samples, and fetches what their keys refer to. */
int recorder_drain_samples(struct recorder *recorder)
{
	struct lockcon_sample samples[BATCH];
	int nr = recorder->has_samples ? BATCH : 0;

	while (nr == BATCH) {
		nr = session_samples(recorder->session, &recorder->profile->catalog, samples,
				     BATCH);
		for (int i = 0; i < nr; i++)
			add_sample(recorder->profile, &samples[i]);
	}
	if (nr < 0 || details_fetch(recorder->details))
		return -1;
	if (recorder->has_samples)
		recorder_name_links(recorder);
	return 0;
}

/* Until its user stack has been unwound, each wait has rows of its own. */
static void merge_unwound(struct recorder *recorder)
{
	struct profile *profile = recorder->profile;
	__u64 nr_resolved = profile->catalog.user_stacks.nr_resolved;

	if (nr_resolved - recorder->nr_settled <
	    MIN(MAX(HASH_COUNT(profile->entries) / 8, LEAST_TO_MERGE), MAX_USER_COPIES / 4))
		return;
	recorder->nr_settled = nr_resolved;
	profile_settle_user_stacks(profile);
}

/* Only a look can say who held a file lock, or had a pipe open, during a wait that times out. */
static int look_if_due(struct recorder *recorder, __u64 now)
{
	__u64 used = read_clock(CLOCK_THREAD_CPUTIME_ID);

	if (!(recorder->profile->about.flags & LOCKCON_RECORD_STALLS) ||
	    now < MAX(recorder->look_due, recorder->profile->about.looked + LOOK_PERIOD_NS))
		return 0;
	if (recorder_look(recorder))
		return -1;
	used = read_clock(CLOCK_THREAD_CPUTIME_ID) - used;
	recorder->look_due = now + MAX(LOOK_PERIOD_NS, LOOK_SHARE * used);
	return 0;
}

int recorder_poll(struct recorder *recorder)
{
	__u64 now = module_time();

	if (++recorder->nr_polls * recorder_period_ms(recorder) % TABLE_PERIOD_MS)
		return details_fetch(recorder->details);
	if (now >= recorder->estimates_due) {
		estimates_settle(&recorder->estimates);
		recorder->estimates_due = now + ESTIMATES_PERIOD_NS;
	}
	merge_unwound(recorder);
	return recorder_drain_samples(recorder) ?: drain_table(recorder) ?:
	       look_if_due(recorder, now);
}

/* Reads the samples and the tables now, regardless of their polling period. */
int recorder_drain(struct recorder *recorder)
{
	int error = recorder_drain_samples(recorder) ?: drain_table(recorder);

	estimates_settle(&recorder->estimates);
	return error;
}

/*
 * Adds the samples of the waits in flight. If the list cannot be had, those waits only lack their
 * chains. The samples that are read afterwards have each wait that the list has missed.
 */
int recorder_look(struct recorder *recorder)
{
	take_look(recorder->session, recorder->profile, false);
	for_each_sample(sample, &recorder->profile->samples) {
		if (sample->flags & SAMPLE_LOOKED)
			seed_root(&recorder->profile->catalog, sample);
	}
	return recorder_drain_samples(recorder);
}

/* Ends the recording. */
int recorder_stop(struct recorder *recorder)
{
	if (recorder->has_samples && recorder_look(recorder))
		return -1;
	if (session_stop(recorder->session, &recorder->profile->status) || recorder_drain(recorder))
		return -1;
	if (recorder->profile->budget.nr_tasks) {
		time_machine(recorder);
		recorder_time_disks(recorder, false);
	}
	return 0;
}

/* @recorder may be all zeroes. */
void recorder_free(struct recorder *recorder)
{
	if (recorder->profile)
		estimates_settle(&recorder->estimates);
	disk_counters_free(&recorder->disks);
}
