// SPDX-License-Identifier: GPL-2.0
/* Reads the module's table and journal into the rows of a profile. */
#include "live/recorder.h"
#include "util/array.h"
#include "util/clock.h"

#define TABLE_PERIOD_MS		100
#define JOURNAL_PERIOD_MS	20
#define BATCH			256

int recorder_start(struct recorder *recorder, struct session *session, struct profile *profile,
		   const struct lockcon_config *config, struct worst worst)
{
	struct lockcon_config wanted = *config;

	*recorder = (struct recorder){
		.session = session,
		.profile = profile,
		.holders = config->flags & LOCKCON_RECORD_HOLDERS,
		.blame.profile = profile,
		.blame.worst = worst,
		.blame.realtime_offset = read_clock(CLOCK_REALTIME) - read_clock(CLOCK_MONOTONIC),
		.blame.hide_holder_tasks = !(config->holder_keys & LOCKCON_KEY_TASK),
	};
	/* held_by() needs the holder's start time, which comes with LOCKCON_KEY_TASK. */
	if (recorder->holders)
		wanted.holder_keys |= LOCKCON_KEY_TASK;
	return session_start(session, &wanted);
}

/* How often recorder_poll() must be called. */
int recorder_period_ms(const struct recorder *recorder)
{
	return recorder->holders ? JOURNAL_PERIOD_MS : TABLE_PERIOD_MS;
}

static void add_row(struct recorder *recorder, const struct lockcon_row *from)
{
	struct row row = {
		.flags = from->flags & LOCKCON_ROW_OVERFLOW ? ROW_OVERFLOW : 0,
		.key = from->key,
		.counts = from->counts,
	};

	switch (from->flags & ~LOCKCON_ROW_OVERFLOW) {
	case 0:
		row.sort = ROW_WAITS;
		if (recorder->holders)
			blame_nobody(recorder->profile, &row);
		break;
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
	struct lockcon_row rows[BATCH];
	int nr;

	while ((nr = session_rows(recorder->session, &recorder->profile->catalog, rows,
				  ARRAY_SIZE(rows))) > 0) {
		for (int i = 0; i < nr; i++)
			add_row(recorder, &rows[i]);
	}
	return nr;
}

/* Makes one whole pass over the kernel's journal. */
static int drain_journal(struct recorder *recorder)
{
	struct lockcon_entry entries[BATCH];
	int nr;

	if (!recorder->holders)
		return 0;
	do {
		nr = session_journal(recorder->session, &recorder->profile->catalog, entries,
				     ARRAY_SIZE(entries));
		for (int i = 0; i < nr; i++)
			sorter_add(&recorder->sorter, &entries[i], &recorder->blame);
	} while (nr > 0 && entries[nr - 1].what != LOCKCON_ENTRY_PASS);
	return nr < 0 ? -1 : 0;
}

int recorder_poll(struct recorder *recorder)
{
	if (drain_journal(recorder))
		return -1;
	if (++recorder->nr_polls * recorder_period_ms(recorder) % TABLE_PERIOD_MS)
		return 0;
	return drain_table(recorder);
}

/* Reads the journal and the table now, regardless of their polling periods. */
int recorder_drain(struct recorder *recorder)
{
	int error = drain_journal(recorder) ?: drain_table(recorder);

	blame_flush(&recorder->blame);
	return error;
}

/* Ends the recording. The profile is complete after recorder_free(). */
int recorder_stop(struct recorder *recorder)
{
	return session_stop(recorder->session, &recorder->profile->status) ?:
	       recorder_drain(recorder);
}

void recorder_free(struct recorder *recorder)
{
	sorter_finish(&recorder->sorter, &recorder->blame);
	blame_free(&recorder->blame);
}

/* Adds a row for each wait in flight. No recording needs to be running. */
int list_waiters(struct session *session, struct profile *profile)
{
	struct lockcon_waiter *waiters;
	int nr = session_waiters(session, &profile->catalog, &waiters);
	__u64 now = read_clock(CLOCK_REALTIME);

	for (int i = 0; i < nr; i++) {
		const struct lockcon_waiter *waiter = &waiters[i];
		struct row row = {
			.sort = ROW_NOW,
			.key = waiter->key,
			.holder = waiter->holder,
			.began = now - waiter->time,
			.counts = counts_of_one(waiter->time, 0),
		};

		row.holder.type = row.key.type;
		if (waiter->flags & LOCKCON_WAITER_HOLDER)
			row.flags |= ROW_HAS_HOLDER;
		if (waiter->flags & LOCKCON_WAITER_READERS)
			row.flags |= ROW_READERS;
		if (waiter->flags & LOCKCON_WAITER_UNTIMED) {
			row.flags |= ROW_UNTIMED;
			row.began = 0;
		}
		profile_add(profile, &row);
	}
	free(waiters);
	return nr < 0 ? -1 : 0;
}
