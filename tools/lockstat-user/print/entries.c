// SPDX-License-Identifier: GPL-2.0
/* The entries of catch, as text and as JSON. */
#include <time.h>

#include "print/details.h"
#include "print/json_chains.h"
#include "print/print.h"
#include "print/steps.h"
#include "print/words.h"
#include "util/clock.h"

static void print_date(FILE *out, __u64 nanoseconds)
{
	time_t seconds = nanoseconds / NS_PER_SECOND;
	char date[sizeof("2000-01-01 ")];
	struct tm fields;

	strftime(date, sizeof(date), "%F ", localtime_r(&seconds, &fields));
	fputs(date, out);
	print_time_of_day(out, nanoseconds);
}

static void print_chief_wait(FILE *out, const struct entry *entry, const struct layout *layout)
{
	const struct step *wait = entry->chain;

	fprintf(out, TOPIC, "wait");
	print_task_of(out, wait);
	print_function_of(out, wait);
	print_cgroup_of(out, wait);
	if (entry->waits.contended > 1)
		print_duration(out, ": ", entry->length, "");
	fputc('\n', out);
	print_stacks(out, wait, TOPIC_WIDTH + 2, layout);
}

static void print_chain(FILE *out, const struct entry *entry, const struct layout *layout)
{
	for (size_t i = 1; i < entry->nr_steps; i++) {
		const struct step *step = &entry->chain[i];
		int indent = 2 * (i - 1);

		fprintf(out, TOPIC "%*s", i == 1 ? "why" : "", indent, "");
		if (is_root(step->kind)) {
			fputs("root: ", out);
			print_root(out, step, step - 1, entry->event == ENTRY_ONGOING);
			if (entry->seen_after)
				print_duration(out, " (seen ", entry->seen_after,
					       " into the wait)");
		} else if (step->kind == LINK_WAIT) {
			print_inner_wait(out, step);
		} else {
			print_party_step(out, step);
			print_function_of(out, step);
		}
		fputc('\n', out);
		if (step->kind == LINK_HOLDER || step->kind == LINK_WAKER)
			print_stacks(out, step, TOPIC_WIDTH + indent + 4, layout);
	}
}

static void print_headline(FILE *out, const struct entry *entry)
{
	const struct lockcon_counts *waits = &entry->waits;

	fprintf(out, " stall %llu%s: ", entry->number,
		entry->event == ENTRY_ONGOING ? " is going on" :
		entry->is_sequel ? " has ended" : "");
	if (waits->contended > 1)
		fprintf(out, "%llu waits of up to ", waits->contended);
	else
		print_name(out, "", *entry->waiters->name ? entry->waiters->name : "an interrupt");
	if (waits->contended == 1)
		fputs(entry->nr_waiting ? " has waited " : " waited ", out);
	print_duration(out, "", waits->wait_max, entry->end_missed ? " or so" : "");
	fputs(entry->is_series && waits->contended == 1 ? ", in many short waits," : "", out);
	if (entry->nr_steps) {
		fputs(waits->contended > 1 ? ", such as for " : " for ", out);
		print_awaited(out, entry->chain);
	}
}

static void print_waiters(FILE *out, const struct entry *entry)
{
	__u64 rest = entry->waits.contended;

	fprintf(out, TOPIC, "waiters");
	for (size_t i = 0; i < MAX_NAMED_WAITERS && entry->waiters[i].nr; i++) {
		print_name(out, i ? ", " : "",
			   *entry->waiters[i].name ? entry->waiters[i].name : "interrupts");
		fprintf(out, " (%llu)", entry->waiters[i].nr);
		rest -= entry->waiters[i].nr;
	}
	fprintf(out, rest ? ", and %llu more waits" : "", rest);
	fprintf(out, entry->nr_waiting ? "; %llu not ended\n" : "\n", entry->nr_waiting);
}

static void print_stall(FILE *out, const struct entry *entry, const struct layout *layout)
{
	print_headline(out, entry);
	fprintf(out, "%s\n", plain(layout));
	if (entry->waits.contended > 1)
		print_waiters(out, entry);
	if (entry->nr_steps) {
		print_chief_wait(out, entry, layout);
		print_chain(out, entry, layout);
	}
	print_remedy(out, entry->remedy, layout);
	if (!entry->capture)
		return;
	fprintf(out, TOPIC, "capture");
	print_name(out, "", entry->capture);
	if (entry->warning)
		print_name(out, ": ", entry->warning);
	fputc('\n', out);
}

void print_entry_text(FILE *out, const struct entry *entry, const struct layout *layout)
{
	fputs(bold(layout), out);
	print_date(out, entry->time);
	if (entry->event == ENTRY_WARNING) {
		print_name(out, " warning: ", entry->warning);
	} else if (entry->event == ENTRY_LEFT_OUT) {
		fprintf(out, entry->number ? " left out %llu more like stall %llu" :
					     " left out %llu other stalls",
			entry->nr_stalls, entry->number);
		fprintf(out, ", with %llu waits", entry->waits.contended);
		print_duration(out, " of up to ", entry->waits.wait_max, "");
	} else {
		print_stall(out, entry, layout);
		return;
	}
	fprintf(out, "%s\n", plain(layout));
}

static void set_stall(json_object *object, const struct entry *entry)
{
	json_object *waiters = set(object, "waiters", new_array());
	json_object *chain = set(object, "chain", new_array());

	set_number(object, "waiting", entry->nr_waiting);
	set_flag(object, "end_missed", entry->end_missed);
	set_flag(object, "series", entry->is_series);
	for (size_t i = 0; i < MAX_NAMED_WAITERS && entry->waiters[i].nr; i++) {
		json_object *waiter = new_object();

		set_text(waiter, "comm", entry->waiters[i].name);
		set_number(waiter, "contended", entry->waiters[i].nr);
		append(waiters, waiter);
	}
	for (size_t i = 0; i < entry->nr_steps; i++)
		append(chain, step_as_json(&entry->chain[i]));
	if (entry->nr_steps)
		set_number(json_object_array_get_idx(chain, 0), "time", entry->length);
	if (entry->seen_after)
		set_number(object, "seen_after", entry->seen_after);
	set(object, "remedy", remedy_as_json(entry->remedy));
	set_text(object, "capture", entry->capture ?: "");
}

void print_entry_json(FILE *out, const struct entry *entry, const struct layout *layout)
{
#define NAME(id, name) name,
	static const char *const events[] = { ENTRY_EVENTS(NAME) };
	json_object *object = new_object();

	(void)layout;
	set_text(object, "event", events[entry->event]);
	set_number(object, "time", entry->time);
	if (entry->number)
		set_number(object, entry->nr_stalls ? "like" : "stall", entry->number);
	if (entry->nr_stalls)
		set_number(object, "stalls", entry->nr_stalls);
	if (entry->event != ENTRY_WARNING) {
		set_number(object, "contended", entry->waits.contended);
		set_number(object, "wait_total", entry->waits.wait_total);
		set_number(object, "wait_max", entry->waits.wait_max);
	}
	if (entry->event == ENTRY_ONGOING || entry->event == ENTRY_ENDED)
		set_stall(object, entry);
	if (entry->warning)
		set_text(object, "warning", entry->warning);
	emit(out, "", object);
	fputc('\n', out);
}
