// SPDX-License-Identifier: GPL-2.0
/* Reads the module's table and journal into the rows of a profile. */
#include <sys/param.h>

#include "live/link_names.h"
#include "live/recorder.h"
#include "util/array.h"
#include "util/clock.h"

#define TABLE_PERIOD_MS		100
#define JOURNAL_PERIOD_MS	20
#define ESTIMATES_PERIOD_NS	NS_PER_SECOND
#define BATCH			256
#define LEAST_TO_MERGE		1024
/* Looking at every task is worth its cost only for a wait that is this old. */
#define LONG_WAIT_NS		(50 * NS_PER_MS)

/* Makes one whole pass over the machine's tasks, whose entries join those of the journal. */
static int count_tasks(struct recorder *recorder)
{
	struct lockcon_entry2 entries[BATCH];
	int nr;

	while ((nr = session_tasks(recorder->session, &recorder->profile->catalog, entries,
				   ARRAY_SIZE(entries))) > 0) {
		for (int i = 0; i < nr; i++)
			sorter_add(&recorder->sorter, &entries[i], &recorder->blame);
	}
	return nr;
}

int recorder_start(struct recorder *recorder, struct details *details, struct profile *profile,
		   const struct lockcon_config *config, struct worst worst)
{
	struct lockcon_config wanted = *config;

	*recorder = (struct recorder){
		.session = details->session,
		.details = details,
		.profile = profile,
		.holders = config->flags & LOCKCON_RECORD_HOLDERS,
		.holds = config->flags & LOCKCON_RECORD_HOLDS,
		.stalls = config->flags & LOCKCON_RECORD_STALLS,
		.blame.profile = profile,
		.blame.worst = worst,
		.blame.realtime_offset = read_clock(CLOCK_REALTIME) - module_time(),
		.blame.hide_holder_tasks = !(config->holder_keys & LOCKCON_KEY_TASK),
	};
	/* held_by() needs the holder's start time, which comes with LOCKCON_KEY_TASK. */
	if (recorder->holders)
		wanted.holder_keys |= LOCKCON_KEY_TASK;
	if (session_start(details->session, &wanted))
		return -1;
	details->samples_stacks = config->flags & LOCKCON_RECORD_EVERY_USER_STACK;
	estimates_start(&recorder->estimates, profile, details->samples_stacks);
	if (recorder->stalls)
		chains_init(&recorder->chains, &recorder->blame, module_time());
	return config->flags & LOCKCON_RECORD_BRIEF ? count_tasks(recorder) : 0;
}

/* How often recorder_poll() must be called. */
int recorder_period_ms(const struct recorder *recorder)
{
	return recorder->holders || recorder->details->mapper.job ? JOURNAL_PERIOD_MS :
								    TABLE_PERIOD_MS;
}

static void add_row(struct recorder *recorder, const struct lockcon_row2 *from)
{
	struct row row = {
		.flags = from->flags & LOCKCON_ROW_OVERFLOW ? ROW_OVERFLOW : 0,
		.key = from->key,
		.counts = from->counts,
	};

	switch (from->flags & ~LOCKCON_ROW_OVERFLOW) {
	case 0:
		row.sort = ROW_WAITS;
		if (!recorder->holders)
			break;
		estimates_add_unjournalled(&recorder->estimates, &row);
		return;
	case LOCKCON_ROW_WAITING:
		row.sort = ROW_WAITING;
		break;
	case LOCKCON_ROW_HOLDS:
		row.sort = ROW_HOLDS;
		break;
	default:
		recorder->profile->about.nr_foreign++;
		return;
	}
	profile_add(recorder->profile, &row);
}

/* Makes one whole pass over the kernel's table. */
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

/* Makes one whole pass over the kernel's journal. */
static int drain_journal(struct recorder *recorder)
{
	struct lockcon_entry2 entries[BATCH];
	int nr;

	if (!recorder->holders)
		return details_fetch(recorder->details);
	do {
		nr = session_journal(recorder->session, &recorder->profile->catalog, entries,
				     ARRAY_SIZE(entries));
		/* A PASS ends a batch, and has the sorter feed the entries before it. */
		if (nr > 0 && entries[nr - 1].what == LOCKCON_ENTRY_PASS &&
		    details_fetch(recorder->details))
			return -1;
		for (int i = 0; i < nr; i++) {
			if (entries[i].what == LOCKCON_ENTRY_GAP)
				estimates_note_gap(&recorder->estimates, &entries[i]);
			sorter_add(&recorder->sorter, &entries[i], &recorder->blame);
		}
	} while (nr > 0 && entries[nr - 1].what != LOCKCON_ENTRY_PASS);
	return nr < 0 ? -1 : 0;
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
	worst_settle_user_stacks(&recorder->blame.worst, profile);
}

int recorder_poll(struct recorder *recorder)
{
	__u64 now = module_time();

	if (drain_journal(recorder))
		return -1;
	if (++recorder->nr_polls * recorder_period_ms(recorder) % TABLE_PERIOD_MS &&
	    !estimates_are_behind(&recorder->estimates))
		return 0;
	if (now >= recorder->estimates_due) {
		estimates_settle(&recorder->estimates);
		recorder->estimates_due = now + ESTIMATES_PERIOD_NS;
	}
	name_links(&recorder->profile->catalog, &recorder->nr_links_named);
	merge_unwound(recorder);
	/* With a journal, the table has only the holds, and the waits that came in a gap. */
	if (recorder->holders && !recorder->holds && !estimates_are_behind(&recorder->estimates))
		return 0;
	return drain_table(recorder);
}

/* Reads the journal and the table now, regardless of their polling periods. */
int recorder_drain(struct recorder *recorder)
{
	int error = drain_journal(recorder) ?: drain_table(recorder);

	blame_flush(&recorder->blame);
	estimates_settle(&recorder->estimates);
	return error;
}

static int take_snapshot(struct details *details, struct catalog *catalog,
			 struct snapshot *snapshot)
{
	struct lockcon_waiter2 *waiters;
	int nr = session_waiters(details->session, catalog, &waiters);

	snapshot_init(snapshot, catalog, waiters, nr < 0 ? 0 : nr);
	return nr < 0 ? -1 : details_fetch(details);
}

/* If this fails, the waits in flight only lack their chains. */
static void look_at_long_waits(struct recorder *recorder, struct snapshot *snapshot)
{
	if (recorder->blame.now - chains_oldest_wait(&recorder->chains) >= LONG_WAIT_NS)
		take_snapshot(recorder->details, &recorder->profile->catalog, snapshot);
}

/* Adds rows for the waits that are in flight now, to a recording of stalls that goes on. */
void recorder_add_in_flight(struct recorder *recorder)
{
	typeof(recorder->profile->intercept) intercept = recorder->profile->intercept;
	struct snapshot snapshot = {};

	look_at_long_waits(recorder, &snapshot);
	/* These waits will be added again when they end, so they are no part of a sample. */
	recorder->profile->intercept = NULL;
	chains_add_in_flight(&recorder->chains, &snapshot, recorder->blame.now, true);
	recorder->profile->intercept = intercept;
	snapshot_free(&snapshot);
	name_links(&recorder->profile->catalog, &recorder->nr_links_named);
}

/* Starts the profile's links afresh. The caller must have copied them, and frees that copy. */
void recorder_forget_links(struct recorder *recorder)
{
	recorder->profile->catalog.links = (struct links){};
	recorder->nr_links_named = 0;
	chains_forget_links(&recorder->chains);
}

/* Ends the recording. The profile is complete after recorder_free(). */
int recorder_stop(struct recorder *recorder)
{
	struct profile *profile = recorder->profile;

	if (recorder->stalls) {
		if (drain_journal(recorder))
			return -1;
		look_at_long_waits(recorder, &recorder->last_look);
		if (count_tasks(recorder))
			return -1;
	}
	recorder->stopped = module_time();
	return session_stop(recorder->session, &profile->status) ?: recorder_drain(recorder);
}

void recorder_free(struct recorder *recorder)
{
	struct profile *profile = recorder->profile;

	sorter_finish(&recorder->sorter, &recorder->blame);
	if (recorder->blame.observe) {
		chains_add_in_flight(&recorder->chains, &recorder->last_look, recorder->stopped,
				     false);
		chains_free(&recorder->chains);
		name_links(&profile->catalog, &recorder->nr_links_named);
		profile->about.links_lost = profile->catalog.links.nr_lost;
	}
	snapshot_free(&recorder->last_look);
	blame_free(&recorder->blame);
	estimates_finish(&recorder->estimates);
}

/* Adds rows for each wait in flight. No recording needs to be running. */
int list_waiters(struct details *details, struct profile *profile)
{
	struct snapshot snapshot;
	int status = take_snapshot(details, &profile->catalog, &snapshot);

	snapshot_add_rows(&snapshot, profile);
	snapshot_free(&snapshot);
	return status;
}
