/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_DISPLAY_H
#define LOCKSTAT_DISPLAY_H

#include "print/print.h"
#include "verbs/trends.h"

/**
 * struct display - what top shows
 * @terminal: ncurses'
 * @profile: what it is about
 * @verdict: on that profile, in words
 * @trends: the findings of the last minute
 * @query: for the list of locks
 * @layout: of that list
 * @report: its answer
 * @selected: the line under the cursor
 * @opened: a copy of the line whose lock is being explained; its name is NULL if none is
 * @scrolled: how many lines of that explanation are above the screen
 * @paused: the user wants it to stay as it is
 */
struct display {
	void *terminal;
	const struct profile *profile;
	char *verdict;
	struct trends trends;
	struct query query;
	struct layout layout;
	struct report report;
	size_t selected;
	struct line opened;
	size_t scrolled;
	bool paused;
};

int display_open(struct display *display, const struct query *query, const struct layout *layout);
void display_show(struct display *display, const struct profile *profile);
bool display_take_keys(struct display *display, int timeout_ms);
void display_close(struct display *display);

#endif /* LOCKSTAT_DISPLAY_H */
