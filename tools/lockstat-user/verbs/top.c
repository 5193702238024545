// SPDX-License-Identifier: GPL-2.0
/* The stalls of the latest interval, on a screen that follows them. */
#include <unistd.h>

#include "verbs/display.h"
#include "verbs/live.h"
#include "verbs/load.h"
#include "verbs/show.h"
#include "verbs/verbs.h"

#define KEY_PERIOD_MS 20

/* Drops the rows of @shown, and its links if those are its own. */
static void drop_shown(struct profile *shown, const struct profile *recorded)
{
	profile_drop_rows(shown);
	if (shown->catalog.links.by_id != recorded->catalog.links.by_id)
		links_free(&shown->catalog.links);
}

/* Moves the rows of the interval in @window to @shown, which borrows the names. */
static void take_interval(struct profile *shown, struct recorder *recorder, struct query window)
{
	struct profile *recorded = recorder->profile;

	drop_shown(shown, recorded);
	/* The module describes an object again within a second, if it is still waited for. */
	if (recorded->catalog.objects.bytes >= MAX_OBJECT_BYTES)
		objects_free(&recorded->catalog.objects);
	*shown = *recorded;
	recorded->entries = NULL;
	recorded->slices = NULL;
	recorded->about.coarse_time = 0;
	/* Or else the chains of past intervals would leave no room for new ones. */
	if (links_nr(&recorded->catalog.links) > MAX_LINKS / 2) {
		recorded->catalog.links = (struct links){};
		recorder->nr_links_named = 0;
	}
	/* The budget is settled only when a run ends. */
	shown->budget = (struct budget){};
	shown->about.began = window.from;
	shown->status.duration = window.until - window.from;
}

/* Closes @display when the run is over. */
static int follow(struct live *live, struct display *display, struct profile *shown)
{
	struct query window = {};
	int status = 0;

	while (!status && !live->over && display_take_keys(display, KEY_PERIOD_MS)) {
		status = live_poll(live, 0);
		if (status || !live_end_interval(live, &window))
			continue;
		if (session_status(&live->session, &live->profile->status))
			status = STATUS_FAILED;
		samples_forget_before(&live->profile->samples, live->profile->about.looked);
		live->profile->about.watched_none = live_cgroups_stayed_empty(live);
		if (display->paused) {
			profile_drop_rows(live->profile);
		} else {
			take_interval(shown, &live->recorder, window);
			display_show(display, shown);
		}
	}
	display_close(display);
	return status;
}

static int top_live(struct options *options)
{
	struct profile recorded = {}, shown = {};
	struct query query = options->query;
	struct display display;
	struct live live;
	int status;

	/* Starting takes a while, and its errors must stay on the screen. */
	if (isatty(STDOUT_FILENO))
		warnx("starting");
	if (live_open(&live, options, &recorded))
		return STATUS_FAILED;
	/* The kernel applies the cgroup filter. */
	query.filter.cgroups = NULL;

	status = live_start(&live, config_for(options), analysis_for(options));
	if (!status) {
		status = display_open(&display, &query, &options->layout) ? STATUS_FAILED :
			 follow(&live, &display, &shown);
	}
	/* top has no use for a final read. */
	live_close(&live, false);
	drop_shown(&shown, &recorded);
	profile_free(&recorded);
	return status;
}

static int top_of_capture(struct options *options)
{
	struct profile profile = {};
	int status = STATUS_FAILED;
	struct display display;

	if (!load_input(options, &profile) &&
	    !display_open(&display, &options->query, &options->layout)) {
		display_show(&display, &profile);
		display_take_keys(&display, -1);
		display_close(&display);
		status = 0;
	}
	profile_free(&profile);
	return status;
}

int verb_top(struct options *options)
{
	return options->input ? top_of_capture(options) : top_live(options);
}
