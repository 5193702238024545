// SPDX-License-Identifier: GPL-2.0
/* A report on a capture, or on a folder of catch. */
#include <sys/param.h>

#include "verbs/load.h"
#include "verbs/show.h"
#include "verbs/verbs.h"

/* The intervals of a history begin at round times. */
static __u64 origin_of(const struct profile *profile)
{
	const struct about *about = &profile->about;

	return about->began -
	       (profile->window.source == HISTORY ? about->began % about->interval : 0);
}

/* The start of the first interval, from @from on, that has any rows; or else 0. */
static __u64 next_interval(const struct profile *profile, __u64 from, __u64 length)
{
	__u64 first = ~0ULL, began = origin_of(profile);

	for_each_in_hash(entry, profile->entries) {
		if (!is_single(entry->row.sort) && entry->row.began >= from)
			first = MIN(first, entry->row.began);
	}
	return first == ~0ULL ? 0 : began + (first - began) / length * length;
}

static void show_intervals(FILE *out, const struct profile *profile, struct options *options)
{
	__u64 end = profile->about.began + profile->status.duration, from = origin_of(profile);
	struct query query = options->query;

	while ((query.from = next_interval(profile, from, options->interval))) {
		from = query.from + options->interval;
		if (from < query.from)
			break;
		query.until = MIN(from, MAX(end, query.from + options->interval -
					    profile->about.interval + 1));
		show(out, profile, &query, options);
	}
}

int verb_report(struct options *options)
{
	struct profile profile = {};
	int status = STATUS_FAILED;
	struct output output;

	if (!load_input(options, &profile) && !open_report(&output, options)) {
		if (options->interval)
			show_intervals(output.file, &profile, options);
		show(output.file, &profile, &options->query, options);
		status = output_commit(&output) ? STATUS_FAILED : 0;
	}
	profile_free(&profile);
	return status;
}
