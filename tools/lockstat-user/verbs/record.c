// SPDX-License-Identifier: GPL-2.0
/* The verb record: saves a capture with every key that a report could need. */
#include <string.h>
#include <unistd.h>

#include "cli/view.h"
#include "files/capture.h"
#include "files/output.h"
#include "model/blocked.h"
#include "util/array.h"
#include "verbs/live.h"
#include "verbs/show.h"
#include "verbs/verbs.h"

static struct lockcon_config everything(const struct options *options)
{
	const __u32 who = LOCKCON_KEY_TASK | LOCKCON_KEY_CALLER | LOCKCON_KEY_STACK |
			  LOCKCON_KEY_CGROUP | LOCKCON_KEY_PROCESS | LOCKCON_KEY_CALL;
	bool holders = !(options->given & GIVEN(NO_HOLDERS));
	struct lockcon_config config = {
		.keys = who | LOCKCON_KEY_LOCK | LOCKCON_KEY_LENGTH | LOCKCON_KEY_OBJECT,
		.holder_keys = holders ? who : 0,
		.flags = (holders ? LOCKCON_RECORD_HOLDERS | LOCKCON_RECORD_STALLS : 0) |
			 (options->given & GIVEN(HOLD) ? LOCKCON_RECORD_HOLDS : 0),
		.max_stack = options->max_stack ?: LOCKCON_MAX_STACK,
		.types = (__u32)options->query.filter.types,
	};

	add_user_stacks(&config, options, holders);
	return config;
}

/*
 * Drops the rows that fail @filter, now that locks and stacks have names. Returns the number
 * of waits that are left.
 */
static __u64 apply_filter(struct profile *profile, struct filter filter)
{
	struct profile_entry *entry, *next;
	__u64 waits = 0;

	/* The kernel has already applied the cgroup filter. */
	filter.cgroups = NULL;
	HASH_ITER(hh, profile->entries, entry, next) {
		if (!filter_passes(&filter, &profile->catalog, &entry->row)) {
			HASH_DEL(profile->entries, entry);
			free(entry);
		} else if (entry->row.sort == ROW_WAITS) {
			waits += entry->row.counts.contended;
		}
	}
	/* The exact rows of holders do not say where their waiters were, so all are dropped. */
	if (filter.functions)
		profile->about.flags &= ~LOCKCON_RECORD_HOLDERS;
	for_each_sample(sample, &profile->samples) {
		const struct row row = { ROW_WAITS, .key = sample->key };

		if (sample->flags & LOCKCON_SAMPLE_WANTED &&
		    !filter_passes(&filter, &profile->catalog, &row))
			sample->flags &= ~LOCKCON_SAMPLE_WANTED;
		waits += sample->kind == LOCKCON_SAMPLE_WAIT &&
			 sample->flags & LOCKCON_SAMPLE_WANTED &&
			 !(sample->flags & SAMPLE_LOOKED) && is_blocked(sample->key.type);
	}
	return waits;
}

/* The run may be impossible to repeat, so its capture goes wherever there is room. */
static void rescue(const struct profile *profile)
{
	const char *const folders[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "/dev/shm" };
	bool saved = false;

	for (size_t i = !folders[0]; i < ARRAY_SIZE(folders) && !saved; i++) {
		char *path = formatted("%s/lockstat-XXXXXX.data", folders[i]);
		int fd = mkstemps(path, strlen(".data"));

		if (fd >= 0) {
			FILE *file = must(fdopen(fd, "w"));

			capture_write(file, profile, MAX_CAPTURE);
			saved = !ferror(file);
			saved &= !fclose(file);
		}
		if (saved)
			warnx("the capture is in %s instead", path);
		else if (fd >= 0)
			unlink(path);
		free(path);
	}
}

static int save(struct profile *profile, struct output *output, const struct options *options)
{
	__u64 nr_in_flight = profile_nr_in_flight(profile);
	__u64 waits = apply_filter(profile, with_blocked(options->query.filter));
	bool to_stdout = output->file == stdout;
	size_t nr_left_out;

	output_begin(output);
	nr_left_out = capture_write(output->file, profile, MAX_CAPTURE);
	if (output_commit(output)) {
		if (output->is_lost)
			rescue(profile);
		return STATUS_FAILED;
	}
	if (!to_stdout && !options->layout.quiet)
		warnx("%llu waits are in %s", waits, options->output);
	if (nr_left_out)
		warnx("%zu names did not fit in the capture; record less, or with filters",
		      nr_left_out);
	if (profile->about.watched_none)
		fputs(WATCHED_NONE "\n", stderr);
	print_missing_paths(stderr, objects_nr_unanswered(&profile->catalog.objects));
	print_unanswered_stacks(stderr, &profile->about);
	print_slotless(stderr, &profile->status, nr_in_flight);
	return 0;
}

static int open_capture(struct output *output, const char *path)
{
	if (output_open(output, path, OUTPUT_CAPTURE))
		return -1;
	if (!isatty(fileno(output->file)))
		return 0;
	warnx("a capture is not for a terminal; give -o a file, or use a pipe");
	output_abandon(output);
	return -1;
}

int verb_record(struct options *options)
{
	const struct analysis analysis = {
		.worst = options->given & GIVEN(NO_HOLDERS) ? 0 : DEFAULT_WORST,
	};
	struct profile profile = {};
	int status, command_status;
	struct output output;
	struct live live;

	if (options->given & GIVEN(NO_HOLDERS) && wants_blocked(&options->query.filter)) {
		warnx("blocked waits come with the holders; drop --no-holders");
		return STATUS_FAILED;
	}
	if (open_capture(&output, options->output))
		return STATUS_FAILED;
	if (live_open(&live, options, &profile)) {
		output_abandon(&output);
		return STATUS_FAILED;
	}

	/* A capture on standard output must have it to itself. */
	live.workload.output_to_stderr = output.file == stdout;
	status = live_run(&live, everything(options), analysis);
	command_status = live_close(&live, !status);
	if (status)
		output_abandon(&output);
	else
		status = save(&profile, &output, options);
	profile_free(&profile);
	return status ?: command_status;
}
