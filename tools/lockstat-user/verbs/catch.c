// SPDX-License-Identifier: GPL-2.0
/* The verb catch: sleeps until a wait is long, and then prints an entry and saves a capture. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <utlist.h>

#include "catch/describe.h"
#include "catch/limiter.h"
#include "catch/watcher.h"
#include "files/capture.h"
#include "print/duration.h"
#include "verbs/archive.h"
#include "verbs/live.h"
#include "verbs/show.h"
#include "verbs/verbs.h"
#include "workers/keeper.h"

#define NAMES_MS	1000	/* how long an entry waits for paths and user stacks */
#define LAST_SAVE_MS	3000
#define RETRY_NS	NS_PER_SECOND

/**
 * struct trap - one run of catch
 * @options: the command line
 * @out: where the entries go
 * @live: the session, the helpers and the command
 * @watcher: the stalls that are open
 * @limiter: decides which of them get entries
 * @keeper: saves their captures, and the history
 * @archive: makes the history and the metrics
 * @nr_slotless: the module's count of waits that it could not time, when that was last told
 * @lost_time: the same for the length of the waits whose samples found no room
 * @nr_unwritten: the entries that could not be written, since the last one that could
 * @nr_failures: of the helpers for names, when those were last told of
 */
struct trap {
	const struct options *options;
	FILE *out;
	struct live live;
	struct watcher watcher;
	struct limiter limiter;
	struct keeper keeper;
	struct archive archive;
	__u64 nr_slotless;
	__u64 lost_time;
	__u64 nr_unwritten;
	__u64 nr_failures;
};

static bool write_entry(struct trap *trap, const struct entry *entry)
{
	const struct layout *layout = &trap->options->layout;

	clearerr(trap->out);
	layout->format->entry(trap->out, entry, layout);
	return !fflush(trap->out) && !ferror(trap->out);
}

static struct entry warning_of(const char *text)
{
	return (struct entry){ ENTRY_WARNING, read_clock(CLOCK_REALTIME), .warning = text };
}

/* A full disk must not end the watch. */
static void print_entry(struct trap *trap, const struct entry *entry)
{
	char *text = formatted("%llu entries before this one could not be written",
			       trap->nr_unwritten);
	const struct entry gap = warning_of(text);

	/* The last entry may have been written in part. */
	if (trap->nr_unwritten)
		fputc('\n', trap->out);
	if (trap->nr_unwritten && write_entry(trap, &gap))
		trap->nr_unwritten = 0;
	if (!write_entry(trap, entry) && !trap->nr_unwritten++)
		warn("cannot write an entry; the watch goes on, and counts such entries");
	free(text);
}

/* Frees @text. */
static void print_warning(struct trap *trap, char *text)
{
	const struct entry entry = warning_of(text);

	print_entry(trap, &entry);
	free(text);
}

/* Returns what is wrong with the capture, or NULL. */
static char *save(struct trap *trap, const struct incident *incident, const char *path, __u64 now)
{
	struct profile profile = incident_profile(&trap->watcher.incidents, incident, now);
	size_t size;
	char *data;
	FILE *file = must(open_memstream(&data, &size));
	int error;

	capture_write(file, &profile, MAX_CAPTURE);
	samples_free(&profile.samples);
	fclose(file);
	error = keeper_save(&trap->keeper, path, data, size);
	free(data);

	if (error == -EINPROGRESS)
		return formatted("not written yet, since the disk is slow or stuck");
	return error ? formatted("not saved: %s", error == -EFBIG ? "it exceeds --dir-size" :
								    strerror(-error)) : NULL;
}

static void tell(struct trap *trap, struct incident *incident)
{
	struct profile *profile = trap->live.profile;
	char *warning = NULL, *path = NULL;
	struct entry entry;
	__u64 now;

	if (!incident->nameless)
		details_await(&trap->live.details, NAMES_MS);

	now = module_time();
	incident_describe(incident, &profile->catalog, trap->options->query.max_stack[WAITER], now,
			  &entry);
	if (trap->keeper.folder && !incident->nameless) {
		incident->time = incident->time ?: entry.time;
		path = keeper_path(&trap->keeper, incident->time, incident->number);
		warning = save(trap, incident, path, now);
	}
	entry.capture = path;
	entry.warning = warning;
	print_entry(trap, &entry);
	incident->nr_told = incident_nr_waits(incident);
	limiter_note_length(&trap->limiter, incident->likeness, entry.waits.wait_max, now);
	entry_free(&entry);
	free(warning);
	free(path);
}

static __u64 earlier(__u64 a, __u64 b)
{
	return a && b ? MIN(a, b) : a ?: b;
}

/* When @incident will be over, unless another wait joins it; 0 while one is in flight. */
static __u64 end_of(const struct incident *incident)
{
	return incident->nr_waiting ? 0 : incident->ended.last + LINGER_NS;
}

/* When @incident is to have an entry that says that it is going on, or 0. A short one has none. */
static __u64 opening_of(const struct incident *incident)
{
	bool has_recurred = incident->ended.contended > 1 &&
			    incident->ended.last > incident->began + LINGER_NS;

	return !incident->number && (incident->nr_waiting || has_recurred) ? incident->due : 0;
}

static void attend_to(struct trap *trap, struct incident *incident, bool at_once)
{
	__u64 now = module_time(), due = earlier(opening_of(incident), end_of(incident));
	struct lockcon_counts waits = incident_counts(incident, now);
	bool is_over, was_told = incident->number;

	if (!incident_nr_waits(incident)) {
		incident_close(&trap->watcher.incidents, incident);
		return;
	}
	if (!due || (now < due && !at_once))
		return;
	incident->number = incident->number ?:
			   limiter_admit(&trap->limiter, incident->likeness, waits.wait_max, now);
	if (incident->number && incident->nr_waiting)
		watcher_read(&trap->watcher);
	is_over = !incident->nr_waiting && (at_once || now >= end_of(incident));
	incident->lingers = !is_over;
	incident->due = now + MAX(RETRY_NS, waits.wait_max / 4);
	if (incident->number && (is_over || !was_told))
		tell(trap, incident);
	else if (is_over)
		limiter_leave_out(&trap->limiter, incident->likeness, &waits, now);
	if (!is_over)
		return;
	trap->archive.metrics.nr_stalls[incident->root]++;
	incident_close(&trap->watcher.incidents, incident);
}

/* Oldest first. Any that open meanwhile are put before these, and are left for the next time. */
static void attend_to_all(struct trap *trap, bool at_once)
{
	struct incident *newest = trap->watcher.incidents.open, *next;

	for (struct incident *incident = newest ? newest->prev : NULL; incident; incident = next) {
		next = incident == newest ? NULL : incident->prev;
		attend_to(trap, incident, at_once);
	}
}

static __u64 nr_newly_slotless(struct trap *trap)
{
	struct lockcon_status status;

	return session_status(&trap->live.session, &status) ? 0 :
	       status.losses[LOCKCON_LOSS_NO_SLOT] - trap->nr_slotless;
}

/* The counts of the stalls that were still repeating at @now are left for later. */
static void tell_of_losses(struct trap *trap, __u64 now)
{
	__u64 lost_time = trap->live.profile->about.lost_time - trap->lost_time;
	__u64 nr_slotless = nr_newly_slotless(trap);
	struct duration lost = duration_of(lost_time);
	struct entry entry;

	while (limiter_next_count(&trap->limiter, now, &entry))
		print_entry(trap, &entry);
	if (lost_time)
		print_warning(trap, formatted("waits of %s %s in all came too fast to be read",
					      lost.number, lost.unit));
	trap->lost_time += lost_time;
	if (nr_slotless)
		print_warning(trap, formatted("%llu waits were not timed: too many waited at once",
					      nr_slotless));
	trap->nr_slotless += nr_slotless;
}

static void tell_of_captures(struct trap *trap)
{
	struct keeper *keeper = &trap->keeper;
	char *trouble;

	keeper_poll(keeper);
	while ((trouble = archive_trouble(&trap->archive)))
		print_warning(trap, trouble);
	if (keeper->nr_failed)
		print_warning(trap, formatted("%u captures that were not written yet are lost: %s",
					      keeper->nr_failed, strerror(-keeper->error)));
	keeper->nr_failed = 0;
}

static void tend_helpers(struct trap *trap)
{
	struct details *details = &trap->live.details;
	struct helper *keeper = &trap->keeper.helper;

	if (helper_has_failed(keeper) && helper_replace(keeper))
		session_set_helper(&trap->live.session, HELPER_KEEPER, keeper->pid);
	details_tend(details);
	if (details->nr_failures > trap->nr_failures)
		print_warning(trap, formatted("paths or user stacks may be missing: " NO_ANSWER));
	trap->nr_failures = details->nr_failures;
}

static int time_to_sleep_ms(const struct trap *trap)
{
	const struct watcher *watcher = &trap->watcher;
	__u64 due = earlier(earlier(watcher->recheck, watcher->fetch), trap->limiter.until);
	__u64 now = module_time();
	const struct incident *incident;

	due = earlier(due, archive_due(&trap->archive));
	if (now < watcher->next_read)
		due = earlier(due, watcher->next_read);
	DL_FOREACH(watcher->incidents.open, incident)
		due = earlier(due, earlier(opening_of(incident), end_of(incident)));
	/* Neither the end of a thread nor a helper that is late wakes the reader. */
	if (trap->options->target.tids || trap->keeper.helper.nr_pending ||
	    details_nr_pending(&trap->live.details))
		due = earlier(due, now + RETRY_NS);
	return (due - MIN(now, due) + NS_PER_MS - 1) / NS_PER_MS;
}

static int keep_watch(struct trap *trap)
{
	struct watcher *watcher = &trap->watcher;
	struct live *live = &trap->live;
	struct pollfd device = { .events = POLLIN };
	bool is_due, is_full;

	while (!live->over) {
		/* poll() passes over a negative descriptor. */
		device.fd = module_time() < watcher->next_read ? -1 : live->session.fd;
		live->over = workload_poll(&live->workload, &device, time_to_sleep_ms(trap));
		is_due = archive_is_due(&trap->archive);
		if (((device.revents || live->over || is_due) && watcher_read(watcher)) ||
		    watcher_tick(watcher))
			return STATUS_FAILED;
		is_full = watcher_is_full(watcher);
		if (is_full && watcher_read(watcher))
			return STATUS_FAILED;
		attend_to_all(trap, is_full);
		if (is_due || is_full)
			archive_update(&trap->archive, is_full);
		if (is_full && watcher_empty(watcher))
			return STATUS_FAILED;

		if (live->profile->about.lost_time > trap->lost_time || nr_newly_slotless(trap))
			limiter_open_window(&trap->limiter, module_time());
		if (trap->limiter.until && module_time() >= trap->limiter.until)
			tell_of_losses(trap, module_time());
		tell_of_captures(trap);
		tend_helpers(trap);
	}
	return 0;
}

static int finish(struct trap *trap)
{
	struct details *details = &trap->live.details;
	const struct incident *incident;
	struct lockcon_status status;
	struct lockcon_counts waits;

	attend_to_all(trap, true);
	DL_FOREACH(trap->watcher.incidents.open, incident) {
		__u64 now = module_time();

		waits = incident_counts(incident, now);
		if (!incident->number && waits.contended)
			limiter_leave_out(&trap->limiter, incident->likeness, &waits, now);
	}
	tell_of_losses(trap, ~0ULL);
	archive_finish(&trap->archive);
	details_catch_up(details);
	details->nr_failures += details->mounts.nr_overdue + details->mapper.nr_overdue;
	tend_helpers(trap);
	helper_await(&trap->keeper.helper, LAST_SAVE_MS, LAST_SAVE_MS);
	tell_of_captures(trap);
	if (trap->keeper.nr_unanswered)
		print_warning(trap, formatted("%u captures were never written: the disk is stuck",
					      trap->keeper.nr_unanswered));
	if (trap->nr_unwritten)
		warnx("the last %llu entries could not be written", trap->nr_unwritten);
	clearerr(trap->out);
	return session_stop(&trap->live.session, &status) ? STATUS_FAILED : 0;
}

static int arm(struct trap *trap)
{
	const struct options *options = trap->options;
	struct duration over = duration_of(options->over);
	struct live *live = &trap->live;
	int status;

	if (options->folder && keeper_start(&trap->keeper, options->folder, options->folder_size))
		return STATUS_FAILED;
	live->session.helpers[HELPER_KEEPER] = trap->keeper.helper.pid;
	if (archive_open(&trap->archive, &trap->watcher, &trap->keeper, options->metrics))
		return STATUS_FAILED;
	live->session.helpers[HELPER_METRICS] = trap->archive.exporter.helper.pid;
	trap->watcher = (struct watcher){
		&live->recorder, &live->namer,
		{ live->profile, with_blocked(options->query.filter), options->over },
	};
	/* The kernel applies -G. */
	trap->watcher.incidents.filter.cgroups = NULL;

	status = live_start_watch(live);
	if (!status) {
		watcher_start(&trap->watcher);
		archive_start(&trap->archive);
	}
	/* lockstat's own disk may be the stall. Without CAP_IPC_LOCK this may fail. */
	mlockall(MCL_CURRENT | MCL_ONFAULT);
	if (!status && !options->layout.quiet)
		warnx("watching for waits over %s %s", over.number, over.unit);
	return status;
}

int verb_catch(struct options *options)
{
	struct trap trap = { options };
	struct profile profile = {};
	int status, command_status;
	struct output output;

	if (live_open(&trap.live, options, &profile))
		return STATUS_FAILED;
	if (prepare_report(&output, options)) {
		live_close(&trap.live, false);
		return STATUS_FAILED;
	}
	trap.out = output.file;

	status = arm(&trap);
	if (status) {
		keeper_undo_start(&trap.keeper);
		output_abandon(&output);
	} else {
		output_begin(&output);
		status = keep_watch(&trap) ?: finish(&trap);
		status = output_commit(&output) ? STATUS_FAILED : status;
	}
	incidents_free(&trap.watcher.incidents);
	archive_close(&trap.archive);
	keeper_stop(&trap.keeper);
	command_status = live_close(&trap.live, false);
	profile_free(&profile);
	return status ?: trap.live.workload.signal ? 0 : command_status;
}
