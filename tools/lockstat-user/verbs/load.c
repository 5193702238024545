// SPDX-License-Identifier: GPL-2.0
/* Makes a profile of the past: of a capture, of a history, or of a part of either. */
#include <fnmatch.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "cli/rules.h"
#include "files/capture.h"
#include "history/fold.h"
#include "history/folder.h"
#include "query/choice.h"
#include "query/diff.h"
#include "query/timeline.h"
#include "verbs/load.h"
#include "verbs/show.h"

/**
 * struct part - which time is wanted
 * @period: as the user has given it
 * @before: unless it is NULL, the time just before this profile is wanted, and of equal length
 * @now: for a history, what ages count back from
 */
struct part {
	struct period period;
	const struct profile *before;
	__u64 now;
};

/*
 * Refuses a query for data that was not recorded, since an empty report would suggest no
 * contention.
 */
static int check_capture(const char *path, const struct options *options, const struct about *about)
{
	const struct query *query = &options->query;
	__u32 missing = query_config(query).flags & ~about->flags;

	if (missing & LOCKCON_RECORD_HOLDERS && !about->has_samples)
		warnx("%s has no holders; record without --no-holders", path);
	else if (missing & LOCKCON_RECORD_STALLS)
		warnx("%s is from before lockcon saw blocked waits; record again", path);
	else if (missing & LOCKCON_RECORD_HOLDS)
		warnx("%s has no acquisitions or hold times; record with --hold", path);
	else if ((query->filter.pids || query->by_process) && !(about->keys & LOCKCON_KEY_PROCESS))
		warnx("%s is from before lockcon kept processes; record again, or use -t", path);
	else if (filter_has_path(&query->filter) && !(about->keys & LOCKCON_KEY_OBJECT))
		warnx("%s is from before lockcon kept paths; record again, or use a name", path);
	else if (options->given & GIVEN(USER_STACKS) && !(about->keys & LOCKCON_KEY_USER_STACK))
		warnx("%s has no user stacks; record with --user-stacks", path);
	else if (query->rows == ROW_WORST && query->max_lines > about->worst)
		warnx("%s keeps the %u worst waits; give a smaller -E", path, about->worst);
	else if (options->layout.format->needs_samples && !about->has_samples)
		warnx("%s has no samples to make a trace of; record again, or use --html", path);
	else if (options->interval && !about->interval)
		warnx("%s has no intervals; record with -I", path);
	else if (options->interval && options->interval % about->interval)
		warnx("%s has intervals of %g s; give -I a multiple of that", path,
		      (double)about->interval / NS_PER_SECOND);
	else
		return 0;
	return -1;
}

static bool has_period(const struct part *part)
{
	return part->period.since || part->period.until;
}

/* Nothing is later than @now. */
static int span_of(const struct part *part, __u64 now, struct span *span)
{
	if (part->before) {
		span->until = part->before->about.began;
		span->from = span->until - MIN(part->before->status.duration, span->until - 1);
		return 0;
	}
	if (period_span(&part->period, now, span))
		return -1;
	if (part->period.until)
		span->until = MIN(span->until, MAX(now, span->from));
	return 0;
}

/* Times count back from the end of the capture, whenever that was made. */
static int analyse_part(const char *path, const struct part *part, struct analysis analysis,
			struct profile *profile)
{
	const struct about *about = &profile->about;
	__u64 end = about->began + profile->status.duration;
	struct span span;

	if (!about->has_samples || !(about->flags & LOCKCON_RECORD_STALLS)) {
		warnx("%s has no samples to choose a time from; drop --since and --until", path);
		return -1;
	}
	if (span_of(part, end, &span))
		return -1;
	span = (struct span){ MAX(span.from, about->began), MIN(span.until, end) };
	if (span.from >= span.until) {
		warnx("%s has nothing of that time; it is from %s to %s", path,
		      date_of(about->began).text, date_of(end).text);
		return -1;
	}
	analyse_window(profile, analysis, about->origin + (span.from - about->began),
		       about->origin + (span.until - about->began));
	profile->window.source = PART_OF_RUN;
	return 0;
}

static int load_capture(const char *path, const struct part *part, const struct options *options,
			struct profile *profile)
{
	struct analysis analysis = analysis_for(options);

	if (capture_read(path, profile) || check_capture(path, options, &profile->about))
		return -1;
	if (has_period(part) && options->interval) {
		warnx("a part of a capture has no intervals; drop -I, or --since and --until");
		return -1;
	}
	if (has_period(part))
		return analyse_part(path, part, analysis, profile);
	if (analysis.activity && !(profile->about.flags & LOCKCON_RECORD_STALLS) &&
	    !profile->about.has_samples)
		analyse_without_chains(profile);
	if (!profile->about.has_samples)
		return 0;
	analysis.in_flight = true;
	analysis.has_stopped = true;
	analyse(profile, &analysis);
	analyse_budget(profile);
	return 0;
}

static int is_stall(const struct dirent *entry)
{
	return !fnmatch(STALL_PATTERN, entry->d_name, 0);
}

/* Adds up the captures in a folder that has no history. Returns how many are of @span. */
static size_t load_stalls(const char *folder, struct span span, const struct options *options,
			  struct profile *profile)
{
	struct span all = { ~0ULL };
	struct dirent **entries = NULL;
	int nr = scandir(folder, &entries, is_stall, alphasort);

	for (int i = 0; i < nr; i++) {
		char *path = formatted("%s/%s", folder, entries[i]->d_name);
		struct profile stall = {};

		if (!load_capture(path, &(struct part){}, options, &stall) &&
		    stall.about.began < span.until &&
		    stall.about.began + stall.status.duration > span.from) {
			all.from = MIN(all.from, stall.about.began);
			all.until = MAX(all.until, stall.about.began + stall.status.duration);
			fold(profile, &stall, ALL_TIME, 0);
			profile->window.nr_stalls++;
		}
		profile_free(&stall);
		free(entries[i]);
		free(path);
	}
	free(entries);
	if (!profile->window.nr_stalls)
		return 0;
	profile->about.began = all.from;
	profile->about.has_samples = false;
	profile->status.duration = all.until - all.from;
	profile->window.source = STALLS;
	return profile->window.nr_stalls;
}

/* JSON has every column unasked. */
static void drop_percentiles(struct options *options)
{
	struct column_list *list = &options->layout.columns;
	size_t nr = 0;

	for (size_t i = 0; i < list->nr; i++) {
		if (!is_percentile(list->at[i]))
			list->at[nr++] = list->at[i];
	}
	list->nr = nr;
	options->query.lengths = false;
}

static int check_history(struct options *options)
{
	const struct query *query = &options->query;

	if (!options->layout.chosen && !query->histograms && !is_percentile(query->sort))
		drop_percentiles(options);
	if (query->rows != ROW_WAITS || query->lengths || query->max_stack[WAITER])
		warnx("a history has no holders, lengths or kernel stacks; use explain");
	else if (options->layout.format->needs_samples)
		warnx("a history has no threads to trace; use --html, or the capture of one stall");
	else if (query->filter.pids && utarray_len(query->filter.pids))
		warnx("a history has no pids; give -p the name of the process");
	else
		return 0;
	return -1;
}

static int load_folder(const char *folder, const struct part *part, struct options *options,
		       struct profile *profile)
{
	struct span span;

	if (check_history(options) || span_of(part, part->now, &span))
		return -1;
	if (!history_size(folder) && !options->interval &&
	    load_stalls(folder, span, options, profile))
		return 0;
	return history_read(folder, span, analysis_for(options).slices ?
			    history_interval(folder, span, MAX_BUCKETS) : options->interval,
			    profile);
}

static int load(const char *path, const struct part *part, struct options *options,
		struct profile *profile)
{
	struct stat status;

	if (strcmp(path, SERVICE_FOLDER) && (stat(path, &status) || !S_ISDIR(status.st_mode)))
		return load_capture(path, part, options, profile);
	return load_folder(path, part, options, profile);
}

int load_input(struct options *options, struct profile *profile)
{
	const struct part part = { options->periods[0], .now = read_clock(CLOCK_REALTIME) };

	return load(options->input, &part, options, profile) ?:
	       choose_in_profile(profile, &options->query.filter, options->target.pids, true);
}

/* One period is for both of two inputs. With one input, it is compared with the time before it. */
int load_sides(struct options *options, struct profile *profiles)
{
	const struct period *periods = options->periods;
	bool has_two = periods[AFTER].since || periods[AFTER].until;
	__u64 now = read_clock(CLOCK_REALTIME);

	for (enum side side = NR_SIDES; side--;) {
		bool is_earlier = side == BEFORE && !has_two &&
				  options->operands[BEFORE] == options->operands[AFTER];
		const struct part part = {
			periods[has_two ? side : 0], is_earlier ? &profiles[AFTER] : NULL, now,
		};

		if (load(options->operands[side], &part, options, &profiles[side]) ||
		    choose_in_profile(&profiles[side], &options->query.filter, NULL, side == AFTER))
			return -1;
	}
	return 0;
}
