// SPDX-License-Identifier: GPL-2.0
/* Adds up the part of a history that a user has asked for, and finds its gaps. */
#include <sys/param.h>

#include "files/capture.h"
#include "history/fold.h"
#include "history/folder.h"
#include "util/array.h"

/* No file spans more, and a shorter time that was not watched is no gap. */
#define LONGEST_FILE_NS	(3600 * NS_PER_SECOND)
#define LEAST_GAP_NS	NS_PER_SECOND
/* The history of a catch that is running may end this long ago. */
#define BEHIND_NS	(PERIOD_NS + 5 * NS_PER_SECOND)

/**
 * struct reading - one query
 * @profile: the sum so far
 * @span: the time that is wanted
 * @interval: of the sum's rows, or 0
 * @coarsest: the longest interval of the pieces in the sum
 * @covered: the counts of each ROW_COVERED in the sum
 */
struct reading {
	struct profile *profile;
	struct span span;
	__u64 interval;
	__u64 coarsest;
	UT_array *covered;
};

static bool take_piece(const struct profile *piece, void *context)
{
	struct reading *reading = context;
	bool is_past = true;

	for_each_in_hash(entry, piece->entries) {
		const struct row *row = &entry->row;

		if (row->sort != ROW_COVERED || row->began >= reading->span.until)
			continue;
		is_past = false;
		if (row->began + piece->about.interval <= reading->span.from)
			continue;
		utarray_push_back(reading->covered, &row->counts);
		reading->coarsest = MAX(reading->coarsest, piece->about.interval);
	}
	fold(reading->profile, piece, reading->span, reading->interval);
	return !is_past;
}

static void add_gap(struct window *window, __u64 from, __u64 until)
{
	if (until < from + LEAST_GAP_NS)
		return;
	if (window->nr_gaps < MAX_GAPS)
		window->gaps[window->nr_gaps] = (struct span){ from, until };
	window->nr_gaps++;
}

static int by_start(const void *a, const void *b)
{
	return compare(((const struct lockcon_counts *)a)->wait_min,
		       ((const struct lockcon_counts *)b)->wait_min);
}

/* The report is about whole intervals, so it may begin before the span does, and end after it. */
static void describe(struct reading *reading)
{
	struct profile *profile = reading->profile;
	struct span span = reading->span;
	const struct lockcon_counts *first;
	__u64 watched = 0, now = read_clock(CLOCK_REALTIME), end;

	utarray_sort(reading->covered, by_start);
	first = utarray_front(reading->covered);
	profile->about.began = MIN(span.from ?: ~0ULL, first->wait_min);
	profile->about.nr_instants = 0;
	profile->about.lost_time = 0;
	profile->about.coarse_time = 0;
	end = profile->about.began;
	for_each_in_array(const struct lockcon_counts, each, reading->covered) {
		add_gap(&profile->window, end, each->wait_min);
		end = MAX(end, each->last);
		watched += each->wait_total;
		profile->about.nr_instants += each->contended;
		profile->about.lost_time += each->wait_spin;
		profile->about.coarse_time += each->failed;
	}
	span.until = MIN(span.until, now);
	if ((span.from || span.until < now) && span.until > end && end + BEHIND_NS < now) {
		add_gap(&profile->window, end, span.until);
		end = span.until;
	}
	profile->status.duration = end - profile->about.began;
	profile->window.missing = profile->status.duration - MIN(watched, profile->status.duration);
	if (profile->window.missing < LEAST_GAP_NS)
		profile->window.missing = 0;
}

static void refuse(const char *folder, const UT_array *files)
{
	const struct history_file *first = utarray_front(files), *last = utarray_back(files);

	if (first)
		warnx("%s has no history for that time; its files begin from %s to %s", folder,
		      date_of(first->began).text, date_of(last->began).text);
	else
		warnx("%s has no history; 'lockstat catch --dir %s' keeps one", folder, folder);
}

/* A file with long intervals may have rows from before its first piece. */
static bool may_have(const struct history_file *file, struct span span)
{
	return file->began + LONGEST_FILE_NS > span.from &&
	       file->began / LONGEST_FILE_NS * LONGEST_FILE_NS < span.until;
}

__u64 history_interval(const char *folder, struct span span, size_t max)
{
	static const unsigned int seconds[] = { 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600 };
	__u64 least = 0, until = MIN(span.until, read_clock(CLOCK_REALTIME));
	__u64 from = span.from, end = 0;
	UT_array *files = history_files(folder);

	if (!files)
		return 0;
	for_each_in_array(const struct history_file, file, files) {
		if (!may_have(file, span))
			continue;
		from = from ?: file->began;
		end = file->began + LONGEST_FILE_NS;
		least = MAX(least, interval_of_file(file));
	}
	utarray_free(files);
	/* With no time given, a report ends where the history does. */
	if (!span.from && span.until == ~0ULL)
		until = MIN(until, end);
	least = MAX(least, (until - MIN(from, until)) / max);
	for (size_t i = 0; i < ARRAY_SIZE(seconds); i++) {
		if (seconds[i] * NS_PER_SECOND >= least)
			return seconds[i] * NS_PER_SECOND;
	}
	return roundup(least, LONGEST_FILE_NS);
}

static int read_files(const char *folder, const UT_array *files, struct reading *reading)
{
	const struct history_file *before = NULL;
	int status = 0;

	for_each_in_array(const struct history_file, file, files) {
		char *path = formatted("%s/%s", folder, file->name);
		bool is_copy = before && before->began == file->began;

		if (!status && !is_copy && may_have(file, reading->span))
			status = history_file_read(path, take_piece, reading);
		before = file;
		free(path);
	}
	return status;
}

int history_read(const char *folder, struct span span, __u64 interval, struct profile *profile)
{
	struct reading reading = { profile, span, interval };
	UT_array *files = history_files(folder);
	int status;

	if (!files) {
		warn("cannot read the history in %s, which 'lockstat catch --dir' keeps", folder);
		return -1;
	}
	reading.covered = array_of(sizeof(struct lockcon_counts));
	status = read_files(folder, files, &reading);
	if (!status && !utarray_len(reading.covered)) {
		refuse(folder, files);
		status = -1;
	}
	if (!status && interval % MAX(reading.coarsest, 1)) {
		warnx("that part of the history has intervals of %llu s; give -I a multiple of it",
		      reading.coarsest / NS_PER_SECOND);
		status = -1;
	}
	if (!status) {
		describe(&reading);
		fold_figures_of_disks(profile);
	}
	utarray_free(reading.covered);
	utarray_free(files);
	return status;
}
