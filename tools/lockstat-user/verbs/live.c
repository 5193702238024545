// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "catch/incidents.h"
#include "cli/rules.h"
#include "device/look.h"
#include "device/module.h"
#include "model/names.h"
#include "util/clock.h"
#include "verbs/live.h"

/* In millionths of all CPUs' time. */
#define DEFAULT_OVERHEAD	10000
#define WATCH_OVERHEAD		5000

/* Makes every check that needs no recording. live_close() follows, unless this fails. */
int live_open(struct live *live, const struct options *options, struct profile *profile)
{
	*live = (struct live){ options, profile };
	live->namer = (struct namer){ &live->session, BTF_FOLDER, KALLSYMS_FILE };
	module_time_init();
	if (module_ensure() || session_open(&live->session, LOCKCON_DEVICE))
		return STATUS_FAILED;
	session_use_cgroup_namespace(&live->session);
	if ((options->given & GIVEN(BY_CGROUP) || options->query.filter.cgroups) &&
	    cgroup_v1_in_use())
		warnx("cgroups of version 1 are mounted, but lockcon sees only those of version 2");
	if (!workload_open(&live->workload, options->target.pids, options->target.tids))
		return 0;
	session_close(&live->session);
	return STATUS_FAILED;
}

static void describe(struct about *about, const struct lockcon_config *config)
{
	struct utsname names;

	uname(&names);
	snprintf(about->kernel, sizeof(about->kernel), "%s", names.release);
	snprintf(about->host, sizeof(about->host), "%s", names.nodename);
	about->nr_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	about->keys = config->keys;
	about->holder_keys = config->holder_keys;
	about->flags = config->flags;
	about->max_stack = config->max_stack;
}

static int start_details(struct live *live, __u32 keys)
{
	live->namer.full_names = keys & LOCKCON_KEY_OBJECT;
	return details_start(&live->details, &live->session, &live->profile->catalog, keys,
			     live->options->target.pids);
}

/* Fills the profile with the waits in flight, in place of a recording. */
int live_list_waiters(struct live *live)
{
	const struct options *options = live->options;
	const struct query *query = &options->query;
	__u64 since;

	if (start_details(live, query->objects || query->filter.locks ? LOCKCON_KEY_OBJECT : 0))
		return STATUS_FAILED;
	since = module_time();
	if (take_look(&live->session, live->profile, true) || details_fetch(&live->details))
		return STATUS_FAILED;
	/* Like waiters share a line only if their stacks are known to be the same. */
	if (!options->layout.format->fixed_fields && !(options->given & GIVEN(NO_USER_STACKS))) {
		details_copy_stacks(&live->details, &live->profile->samples, since);
		details_finish(&live->details);
		profile_settle_user_stacks(live->profile);
	}
	analyse_look(live->profile);
	details_name_links(&live->details, &(__u32){ 0 });
	return 0;
}

/* live_close() must follow. */
int live_start(struct live *live, struct lockcon_config config, struct analysis analysis)
{
	const struct options *options = live->options;
	struct profile *profile = live->profile;
	struct aim aim;
	int status;

	live->analysis = analysis;
	live->analysis.is_live = true;
	live->session.budget = options->overhead ?: DEFAULT_OVERHEAD;
	live->session.worst = analysis.worst;
	config.rows = options->rows;
	if (target_apply(&options->target, &options->query.filter, &aim, &config) ||
	    start_details(live, config.keys | config.holder_keys))
		return STATUS_FAILED;
	/* These runs name locks while they record. */
	if (options->interval && options->verb != VERB_RECORD && config.keys & LOCKCON_KEY_LOCK)
		namer_prepare(&live->namer);
	live->cgroups_before = cgroups_activity(&options->query.filter);
	if (recorder_start(&live->recorder, &live->details, profile, &config))
		return STATUS_FAILED;

	describe(&profile->about, &config);
	profile->about.worst = analysis.worst;
	profile->about.interval = options->interval;
	profile->stamp = options->interval ? profile->about.began : 0;

	status = workload_start(&live->workload, options->command);
	if (status)
		return status;
	if (!options->command && !options->layout.quiet && options->verb != VERB_TOP &&
	    isatty(STDERR_FILENO))
		warnx("recording; press Ctrl-C to stop");
	return 0;
}

/* Starts a watch in place of a recording. The profile says what the captures of its stalls have. */
int live_start_watch(struct live *live)
{
	const struct options *options = live->options;
	struct lockcon_config config = {
		.keys = LOCKCON_KEY_OBJECT | LOCKCON_KEY_PROCESS |
			(options->given & GIVEN(NO_USER_STACKS) ? 0 : LOCKCON_KEY_USER_STACK),
		.flags = LOCKCON_RECORD_WATCH,
		.types = (__u32)options->query.filter.types,
	};
	struct aim aim;

	live->session.over = options->over;
	live->session.budget = options->overhead ?: WATCH_OVERHEAD;
	if (target_apply(&options->target, &options->query.filter, &aim, &config) ||
	    start_details(live, config.keys))
		return STATUS_FAILED;
	namer_prepare(&live->namer);
	if (recorder_start(&live->recorder, &live->details, live->profile, &config))
		return STATUS_FAILED;
	for_each_source(source, live->profile->status.unavailable)
		warnx("%s is not seen on this kernel", missed_without(source));
	live->cgroups_before = cgroups_activity(&options->query.filter);
	if (!live->cgroups_before.has_tasks)
		warnx("no task is in the cgroups of -G yet");

	config.keys |= LOCKCON_KEY_USER_STACK - 1;
	config.holder_keys = config.keys & ~(LOCKCON_KEY_LOCK | LOCKCON_KEY_LENGTH |
					     LOCKCON_KEY_OBJECT);
	config.flags |= LOCKCON_RECORD_STALLS;
	config.max_stack = LOCKCON_MAX_STACK;
	describe(&live->profile->about, &config);
	live->profile->about.worst = MAX_ENDED_VICTIMS;

	return workload_start(&live->workload, options->command);
}

/* Whether -G has been given, and no task has been in its cgroups since the start. */
bool live_cgroups_stayed_empty(const struct live *live)
{
	struct cgroup_activity now;

	if (live->cgroups_before.has_tasks)
		return false;
	now = cgroups_activity(&live->options->query.filter);
	return !now.has_tasks && now.cpu_time == live->cgroups_before.cpu_time;
}

static bool watched_none(const struct live *live)
{
	const struct profile *profile = live->profile;

	/* Only a recording of stalls counts its tasks. */
	if (!(profile->about.flags & LOCKCON_RECORD_STALLS))
		return !profile->entries && live_cgroups_stayed_empty(live);
	for_each_in_hash(entry, profile->entries) {
		if (entry->row.sort == ROW_WAITS || entry->row.sort == ROW_WAITING)
			return false;
	}
	return !profile->budget.nr_tasks;
}

static __s64 left_of_interval(const struct live *live)
{
	const struct about *about = &live->profile->about;

	/* CLOCK_REALTIME can be stepped, so measure with CLOCK_MONOTONIC. */
	return live->profile->stamp + live->options->interval -
	       (module_time() - about->origin + about->began);
}

/* Sleeps for at most @timeout_ms, and then polls the recording. */
int live_poll(struct live *live, int timeout_ms)
{
	timeout_ms = MIN(timeout_ms, recorder_period_ms(&live->recorder));
	if (live->options->interval)
		timeout_ms = MIN(timeout_ms, MAX(left_of_interval(live), 0) / (__s64)NS_PER_MS + 1);
	live->over = workload_wait(&live->workload, timeout_ms);
	return !live->over && recorder_poll(&live->recorder) ? STATUS_FAILED : 0;
}

/* Makes the rows of the waits that have ended since the last call; if @in_flight, of the rest. */
void live_analyse(struct live *live, bool in_flight)
{
	if (!live->recorder.has_samples)
		return;
	live->analysis.in_flight = in_flight;
	analyse(live->profile, &live->analysis);
	recorder_name_links(&live->recorder);
	for_each_sample(sample, &live->profile->samples)
		sample->flags &= ~LOCKCON_SAMPLE_WANTED;
	if (live->analysis.has_stopped)
		analyse_budget(live->profile);
}

/*
 * If the current interval is over, starts the next and returns true. In that case @query,
 * unless NULL, is set to select the interval that has ended.
 */
bool live_end_interval(struct live *live, struct query *query)
{
	struct profile *profile = live->profile;
	__u64 interval = live->options->interval, from = profile->stamp;

	if (!interval || live->over || left_of_interval(live) > 0)
		return false;
	/* An error can be ignored here, since the next live_poll() will meet it again. */
	if (live->options->verb == VERB_TOP)
		recorder_look(&live->recorder);
	recorder_drain(&live->recorder);
	if (query) {
		live_analyse(live, live->options->verb == VERB_TOP);
		recorder_time_disks(&live->recorder, false);
	}
	profile->stamp += interval * (1 + -left_of_interval(live) / interval);
	if (query) {
		query->from = from;
		query->until = profile->stamp;
		name_locks(&live->namer, profile);
		details_catch_up(&live->details);
	}
	return true;
}

/* Reads the last rows and samples, unless @status says that the run has failed. */
int live_stop(struct live *live, int status)
{
	if (!status && recorder_stop(&live->recorder))
		status = STATUS_FAILED;
	recorder_free(&live->recorder);
	live->analysis.has_stopped = true;
	live->profile->about.watched_none = watched_none(live);
	return status;
}

/* Starts the recording, polls it until the run is over, and stops it. */
int live_run(struct live *live, struct lockcon_config config, struct analysis analysis)
{
	int status = live_start(live, config, analysis);

	if (status)
		return status;
	while (!status && !live->over) {
		status = live_poll(live, INT_MAX);
		live_end_interval(live, NULL);
	}
	return live_stop(live, status);
}

/* Ends the command, and returns its status. If @with_names, completes the profile's names. */
int live_close(struct live *live, bool with_names)
{
	workload_stop(&live->workload);
	if (with_names) {
		name_locks(&live->namer, live->profile);
		details_finish(&live->details);
		profile_settle_user_stacks(live->profile);
	}
	recorder_free(&live->recorder);
	details_stop(&live->details);
	namer_free(&live->namer);
	session_close(&live->session);
	return workload_close(&live->workload);
}
