// SPDX-License-Identifier: GPL-2.0
/* Hands the events from which holders are worked out to each recording that keeps a journal. */
#include "sinks/recording/details.h"
#include "sinks/recording/holders.h"
#include "sinks/recording/journal.h"
#include "sinks/recording/running.h"
#include "sinks/stalls/releases.h"

void lockcon_journals_cancel(const struct lockcon_wait *wait)
{
	struct lockcon_recording *rec;

	lockcon_for_each_running(rec)
		if (rec->journal)
			lockcon_journal_cancel(rec->journal, wait);
}

void lockcon_journals_release(enum lockcon_context context, unsigned long lock,
			      enum lockcon_type type, const struct lockcon_frame *from)
{
	struct lockcon_wait holder = {
		.lock = lock, .pid = current->pid, .type = type, .context = context,
	};
	struct lockcon_recording *rec;
	struct lockcon_entry2 entry __uninitialized;

	lockcon_for_each_running(rec) {
		if (!rec->journal)
			continue;
		lockcon_journal_describe_release(rec->journal, rec->pid_ns, &holder, from, &entry);
		if (rec->holder_keys & LOCKCON_DETAIL_KEYS)
			lockcon_detail_holder(rec, &entry);
		if (rec->histories)
			lockcon_brief_release(rec, &entry, from);
		lockcon_journal_release(rec->journal, &entry);
	}
}

/* For an event that belongs to no task. */
void lockcon_journals_queue(enum lockcon_what what, u64 queue)
{
	struct lockcon_recording *rec;

	lockcon_for_each_running(rec)
		if (rec->journal)
			lockcon_journal_sched(rec->journal, what, lockcon_now(), 0, queue, 0);
}
