// SPDX-License-Identifier: GPL-2.0
/*
 * explain --trace: the sampled waits, in the Trace Event format. A wakeup is a mark on the waker's
 * track and another on the waiter's, with an arrow between them.
 */
#include <sys/param.h>

#include "model/names.h"
#include "print/details.h"
#include "print/json_values.h"
#include "print/print.h"
#include "print/steps.h"
#include "print/words.h"
#include "query/timeline.h"
#include "util/array.h"

#define MAX_WORDS	1000
/* Interrupts, and tasks from outside the pid namespace, get numbers that no task can have. */
#define FIRST_FAKE_TID	0x800000

/* @end is that of the latest outermost wait that has been printed. */
struct track {
	UT_hash_handle hh;
	struct track_id {
		__u64 task_start;
		__u32 pid;
		__u16 context;
		__u16 cpu;
	} id;
	struct lockcon_key2 key;
	__u32 tid;
	__u64 end;
};

/* One sampled wait. @chief is the slice with the most of its time. */
struct wait {
	struct track *track;
	__u64 from;
	__u64 until;
	const struct slice *chief;
};

struct trace {
	FILE *out;
	const struct profile *profile;
	struct track *tracks;
	UT_array *waits;
	size_t nr_events;
};

static struct track *track_of(struct trace *trace, const struct lockcon_sample *sample)
{
	const struct lockcon_key2 *key = &sample->key;
	bool is_task = key->context == LOCKCON_CONTEXT_TASK && (key->pid || key->task_start);
	const struct track_id id = is_task ? (struct track_id){ key->task_start, key->pid } :
		(struct track_id){ .context = key->context, .cpu = sample->cpu };
	struct track *track;

	HASH_FIND(hh, trace->tracks, &id, sizeof(id), track);
	if (!track) {
		track = zalloc(sizeof(*track));
		track->id = id;
		track->tid = id.pid ?: FIRST_FAKE_TID + HASH_COUNT(trace->tracks);
		HASH_ADD(hh, trace->tracks, id, sizeof(id), track);
	}
	if (key->process || !track->key.process)
		track->key = *key;
	return track;
}

static void take_slice(const struct slice *slice, enum series series, void *context)
{
	struct trace *trace = context;
	struct wait *last = utarray_back(trace->waits), wait;

	/* A sample of a task on a CPU says nothing of when its work on memory began. */
	if (series == SERIES_RUNNING || slice->sample->kind == LOCKCON_SAMPLE_RUNNING)
		return;
	if (last && last->chief->sample == slice->sample) {
		last->until = slice->until;
		last->chief = slice->time > last->chief->time ? slice : last->chief;
		return;
	}
	wait = (struct wait){ track_of(trace, slice->sample), slice->from, slice->until, slice };
	if (slice->wake)
		track_of(trace, slice->wake);
	utarray_push_back(trace->waits, &wait);
}

/* Whole microseconds. With fractions, rounding in a viewer makes adjacent slices overlap. */
static __u64 stamp_of(const struct trace *trace, __u64 time)
{
	return (time - MIN(trace->profile->about.began, time)) / 1000;
}

static __u32 process_of(const struct track *track)
{
	return !track->id.pid ? FIRST_FAKE_TID : track->key.process >> 32 ?: track->tid;
}

static json_object *new_event(const struct trace *trace, const char *phase, json_object *name,
			      const struct track *track, __u64 time)
{
	json_object *event = new_object();

	set_text(event, "ph", phase);
	set(event, "name", name);
	set_text(event, "cat", "lockcon");
	set_number(event, "pid", process_of(track));
	set_number(event, "tid", track->tid);
	set_number(event, "ts", stamp_of(trace, time));
	return event;
}

static void put_event(struct trace *trace, json_object *event)
{
	emit(trace->out, trace->nr_events++ ? ",\n" : "", event);
}

static void print_track(FILE *out, const char *before, const struct track *track)
{
	if (track->id.context != LOCKCON_CONTEXT_TASK)
		fprintf(out, "%s%s on CPU %u", before, context_name(track->id.context).text,
			track->id.cpu);
	else
		print_name(out, before, tally_id_of(&track->key, 0).name);
}

static void put_name(struct trace *trace, const char *of, const struct track *track, char *name)
{
	json_object *event = new_event(trace, "M", text_of(of), track, 0);

	set(set(event, "args", new_object()), "name", take_words(name, MAX_WORDS));
	put_event(trace, event);
}

static void put_names(struct trace *trace, const struct track *track)
{
	const struct object *process = objects_find(&trace->profile->catalog.objects,
						    track->key.process);

	put_name(trace, "thread_name", track, text_from(print_track, "", track));
	put_name(trace, "process_name", track,
		 !track->id.pid ? formatted("no process") :
		 process ? escaped(process->facts.name, "") : text_from(print_track, "", track));
}

static void print_chain(FILE *out, const struct catalog *catalog, __u32 chain)
{
	const struct link *link = links_at(&catalog->links, chain);
	struct cause parent = {}, cause = {};

	for (bool is_first = true; is_first || !is_root(parent.step.kind); is_first = false) {
		cause.step = step_of(catalog, link, 0);
		fputs(is_first ? "" : is_root(link->kind) ? "; root: " : "; ", out);
		print_cause(out, &cause, &parent, is_first);
		step_free(&parent.step);
		parent = cause;
		link = links_at(&catalog->links, link->next);
	}
	step_free(&parent.step);
}

static void put_mark(struct trace *trace, const char *phase, const struct track *track, __u64 time,
		     char *name, size_t id)
{
	json_object *event = new_event(trace, "X", take_words(name, MAX_WORDS), track, time);

	set_number(event, "dur", 0);
	put_event(trace, event);
	event = new_event(trace, phase, text_of("wakeup"), track, time);
	set_number(event, "id", id);
	set_text(event, "bp", "e");
	put_event(trace, event);
}

static void put_wait(struct trace *trace, const struct wait *wait, const struct layout *layout)
{
	const struct catalog *catalog = &trace->profile->catalog;
	const struct about *about = &trace->profile->about;
	const struct slice *slice = wait->chief;
	const struct user_stack *stack = user_stacks_find(&catalog->user_stacks,
							  slice->key.user_stack);
	struct step step = step_of(catalog, links_at(&catalog->links, slice->chain), 0);
	struct track *waker = slice->wake ? track_of(trace, slice->wake) : NULL;
	struct track *track = wait->track;
	/* The slices of a track must nest, but a wait for a CPU begins in the wait before it. */
	__u64 from = wait->until > track->end ? MAX(wait->from, track->end) : wait->from, woken;
	json_object *name = take_words(text_from(print_awaited, &step), MAX_WORDS);
	json_object *event = new_event(trace, "X", name, track, from);
	json_object *args = set(event, "args", new_object());
	size_t arrow;

	step_free(&step);
	track->end = MAX(track->end, wait->until);
	set_number(event, "dur", stamp_of(trace, wait->until) - stamp_of(trace, from));
	set(args, "why", take_words(text_from(print_chain, catalog, slice->chain), MAX_WORDS));
	if (stack)
		set(args, "from",
		    take_words(text_from(print_user_callers, "", 0, stack, layout), MAX_WORDS));
	if (slice->sample->flags & LOCKCON_SAMPLE_ONGOING)
		set_flag(args, "not_ended", true);
	put_event(trace, event);

	woken = waker ? slice->wake->to + about->began - about->origin : 0;
	if (!waker || woken > about->began + trace->profile->status.duration)
		return;
	arrow = trace->nr_events;
	put_mark(trace, "s", waker, woken, text_from(print_track, "wakes ", track), arrow);
	/* Chromium drops an arrow whose two ends have the same time. */
	put_mark(trace, "f", track, MAX(woken + 1000, wait->until),
		 text_from(print_track, "woken by ", waker), arrow);
}

static int by_start(const void *left, const void *right)
{
	const struct wait *a = left, *b = right;

	return compare(a->from, b->from) ?: compare(b->until, a->until);
}

void print_trace(FILE *out, const struct profile *profile, const struct query *by_lock,
		 const struct stalls *stalls, const struct layout *layout)
{
	struct trace trace = { out, profile, .waits = array_of(sizeof(struct wait)) };
	json_object *about = new_object();
	struct layout unwrapped = *layout;

	(void)by_lock;
	unwrapped.width = MAX_WORDS;
	set(about, "run", take_words(text_from(print_about, &stalls->report), MAX_WORDS));
	set(about, "verdict", take_words(text_from(print_verdict, stalls, NULL), MAX_WORDS));
	emit(out, "{\"otherData\":", about);
	fputs(",\"traceEvents\":[\n", out);

	visit_slices(profile, stalls, take_slice, &trace);
	if (utarray_len(trace.waits))
		utarray_sort(trace.waits, by_start);
	for_each_in_hash(track, trace.tracks)
		put_names(&trace, track);
	for_each_in_array(const struct wait, wait, trace.waits)
		put_wait(&trace, wait, &unwrapped);
	fputs("\n]}\n", out);
	utarray_free(trace.waits);
	hash_free(trace.tracks, free);
}
