// SPDX-License-Identifier: GPL-2.0
/*
 * explain --html: fills page.html with its style, its script and the data. The words are those of
 * the text report. Every list and every text has a limit, which keeps the page under 2 MB.
 */
#include <string.h>
#include <time.h>

#include "print/details.h"
#include "print/page/flames.h"
#include "print/words.h"
#include "query/timeline.h"
#include "util/clock.h"

#define MAX_LINE	240
#define MAX_PARAGRAPH	4000
#define MAX_VICTIMS	6
#define MAX_LINKS_DRAWN	64	/* of one finding */

#define EMBED(name, path)							\
	asm(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection"); \
	extern const char name[] CHECKED_AS(visibility("hidden"))

EMBED(page_html, "print/page/page.html");
EMBED(page_css, "print/page/page.css");
EMBED(page_js, "print/page/page.js");

#define line_from(...)		take_words(text_from(__VA_ARGS__), MAX_LINE)
#define paragraph_from(...)	take_words(text_from(__VA_ARGS__), MAX_PARAGRAPH)

static json_object *causes_as_json(const struct cause *parent, bool is_first, size_t *room)
{
	json_object *array = new_array();

	for (size_t i = 0; i < parent->nr_causes && *room; i++) {
		const struct cause *cause = &parent->causes[i];
		json_object *object = new_object();

		--*room;
		set(object, "text", line_from(print_cause, cause, parent, is_first));
		set_text(object, "link", is_root(cause->step.kind) ? "root" :
					 cause->step.kind == LINK_WAIT ? "wait" : "task");
		set_number(object, "time", cause->time);
		if (cause->functions->name)
			set(object, "function", line_from(print_name, "", cause->functions->name));
		set(object, "next", causes_as_json(cause, false, room));
		append(array, object);
	}
	return array;
}

static json_object *finding_as_json(const struct finding *finding, const struct about *about,
				    const struct layout *layout)
{
	json_object *object = new_object(), *victims = set(object, "victims", new_array());
	size_t room = MAX_LINKS_DRAWN;

	set(object, "root", line_from(print_chief_root, &finding->causes));
	set_number(object, "time", finding->time);
	for_each_in_hash(victim, finding->victims) {
		if (victim->matters && json_object_array_length(victims) < MAX_VICTIMS)
			append(victims, line_from(print_victim, victim, about));
	}
	set(object, "from", paragraph_from(print_user_callers, "", 0, finding->user_stack, layout));
	set_number(object, "chain_time", finding->causes.time);
	set(object, "chain", causes_as_json(&finding->causes, true, &room));
	set(object, "users", paragraph_from(print_users, finding));
	if (finding->remedy)
		set(object, "remedy", take_words(remedy_text(finding->remedy), MAX_PARAGRAPH));
	return object;
}

/* In thousandths of each bucket's @whole, or of its width. NULL if all are 0. */
static json_object *buckets_as_json(const struct buckets *buckets, const struct buckets *whole,
				    struct axis axis)
{
	json_object *array = sum_of(buckets->at, axis.nr) ? new_array() : NULL;

	for (size_t i = 0; array && i < axis.nr; i++) {
		__u64 of = whole ? whole->at[i] : axis.width;

		append(array,
		       must(json_object_new_uint64(of ? scaled(buckets->at[i], 1000, of) : 0)));
	}
	return array;
}

static json_object *series_as_json(const struct lane *lane, const struct timeline *timeline)
{
	json_object *array = new_array();

	for (enum series series = 0; series < NR_SERIES; series++)
		append(array,
		       buckets_as_json(&lane->series[series], &timeline->watched, timeline->axis));
	return array;
}

/* The page shows the times of day of the machine that made it, as the text does. */
static json_object *timeline_as_json(const struct timeline *timeline)
{
	json_object *object = new_object(), *lanes = set(object, "lanes", new_array()), *lane;
	time_t seconds = timeline->axis.from / NS_PER_SECOND;
	struct tm fields;

	localtime_r(&seconds, &fields);
	set_number(object, "from_ms", timeline->axis.from / NS_PER_MS + fields.tm_gmtoff * 1000);
	set_text(object, "zone", fields.tm_zone);
	set_number(object, "width", timeline->axis.width);
	set(object, "watched", buckets_as_json(&timeline->watched, NULL, timeline->axis));
	set(object, "series", series_as_json(&timeline->all, timeline));
	for (size_t i = 0; i < timeline->nr_lanes; i++) {
		lane = new_object();
		set(lane, "name", text_of(timeline->lanes[i].id.name));
		set_number(lane, "pid", timeline->lanes[i].pid);
		set(lane, "series", series_as_json(&timeline->lanes[i], timeline));
		append(lanes, lane);
	}
	return object;
}

static json_object *data_of(const struct profile *profile, const struct stalls *stalls,
			    const struct layout *layout)
{
	json_object *data = new_object(), *findings = set(data, "findings", new_array());
	const struct axis axis = axis_of(profile);

	set(data, "verdict", paragraph_from(print_verdict, stalls, layout));
	set(data, "about", line_from(print_about, &stalls->report));
	set(data, "budget", paragraph_from(print_budget, stalls));
	set(data, "notes", paragraph_from(print_footer, &stalls->report, false));
	for_each_finding(finding, stalls->findings)
		append(findings, finding_as_json(finding, &stalls->report.about, layout));
	if (axis.nr) {
		struct timeline *timeline = timeline_of(profile, stalls, axis);

		set(data, "timeline", timeline_as_json(timeline));
		free(timeline);
	}
	set(data, "flames", flames_as_json(profile, stalls, layout->max_stack));
	return data;
}

/* Only a "<" can end a script. page.js turns each DEL, which no escaped text has, back into one. */
static void print_data(FILE *out, json_object *data)
{
	for (const char *at = json_object_to_json_string_ext(data, JSON_C_TO_STRING_NOSLASHESCAPE);
	     *at; at++)
		fputc(*at == '<' ? '\177' : *at, out);
	json_object_put(data);
}

/* Prints *@rest up to @mark, and moves it past that. */
static void print_up_to(FILE *out, const char **rest, const char *mark)
{
	const char *at = strstr(*rest, mark);

	fwrite(*rest, 1, at - *rest, out);
	*rest = at + strlen(mark);
}

void print_page(FILE *out, const struct profile *profile, const struct query *by_lock,
		const struct stalls *stalls, const struct layout *layout)
{
	struct layout unwrapped = *layout;
	const char *rest = page_html;

	(void)by_lock;
	unwrapped.width = MAX_PARAGRAPH;
	print_up_to(out, &rest, "@page.css@");
	fputs(page_css, out);
	print_up_to(out, &rest, "@data@");
	print_data(out, data_of(profile, stalls, &unwrapped));
	print_up_to(out, &rest, "@page.js@");
	fputs(page_js, out);
	fputs(rest, out);
}
