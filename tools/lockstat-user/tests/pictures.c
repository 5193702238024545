// SPDX-License-Identifier: GPL-2.0
/* The data of explain --html and --trace. tools/browser shows both to a real browser. */
#include <json-c/json.h>
#include <string.h>

#include "files/capture.h"
#include "model/blocked.h"
#include "scene.h"
#include "test.h"

#define LOCK	0x1000

static void save_scene(__u64 duration)
{
	FILE *file;

	enter_scratch();
	instants(1000, 1000 + duration);
	profile.about = (struct about){
		.began = 1000000 * MS, .origin = 1000 * MS, .has_samples = true,
		.flags = LOCKCON_RECORD_STALLS | LOCKCON_RECORD_WATCH,
		.keys = ~0U, .holder_keys = ~0U,
	};
	profile.status.duration = duration * MS;
	file = fopen("scene", "w");
	CHECK(file && !capture_write(file, &profile, MAX_CAPTURE) && !fclose(file));
}

/* From 1.5 s to 2.5 s, A waits for B's mutex, and B for a disk. */
static void save_stall(void)
{
	struct lockcon_sample *wait = waits('A', LOCKCON_TYPE_MUTEX, LOCK, 1500, 2500);

	wait->flags |= LOCKCON_SAMPLE_LONG;
	set_stack(&wait->key, "open_file");
	wakes('B', wait, "close_file");
	owns('B', LOCKCON_TYPE_MUTEX, LOCK, 0, 1500, 2500);
	wait = blocks('B', "io_schedule read_block sync_file", 1495, 2500);
	wait->flags |= LOCKCON_SAMPLE_LONG;
	wakes(0, wait, "end_io")->value = 0x800;
	save_scene(2000);
}

static json_object *at(json_object *top, const char *pointer)
{
	json_object *value;

	CHECK(!json_pointer_get(top, pointer, &value));
	return value;
}

#define text_at(top, pointer)	json_object_get_string(at(top, pointer))
#define item_of(array, i)	json_object_array_get_idx(array, i)

static json_object *data_of(const char *page)
{
	const char *start = "application/json\">";

	CHECK(page && strstr(page, start) && strstr(take_complaints(), "estimates"));
	return must(json_tokener_parse(strstr(page, start) + strlen(start)));
}

TEST(the_chart_has_each_waiter_for_as_long_as_it_waited)
{
	json_object *data, *series;
	size_t nr;

	save_stall();
	data = data_of(lockstat("explain --html -i scene"));
	series = at(data, "/timeline/series/0");
	nr = json_object_array_length(series);
	CHECK(nr > 40);
	for (size_t i = 0; i < nr; i++) {
		__u64 middle = 1000 + (2 * i + 1) * 1000 / nr;
		int thousandths = json_object_get_int(item_of(series, i));

		if (middle < 1470 || middle > 2530)
			CHECK(!thousandths);
		if (middle > 1530 && middle < 2470)
			CHECK(thousandths > 1990 && thousandths <= 2000);
	}
	CHECK(json_object_array_length(at(data, "/timeline/lanes")) == 2);
	json_object_put(data);
}

TEST(the_holders_stack_stands_on_the_waiters)
{
	json_object *data, *frame;
	char names[300], *end = names;

	save_stall();
	data = data_of(lockstat("explain --html -i scene"));
	frame = item_of(at(data, "/flames"), 4);
	for (; frame; frame = item_of(frame, 3))
		end += sprintf(end, "%s;", text_at(frame, "/0"));
	CHECK_TEXT(names, "A;open_file;waits for a lock (mutex);held by B;sync_file;read_block;"
			  "waits for I/O;I/O on 8:0;");
	json_object_put(data);
}

TEST(a_trace_has_each_wait_and_an_arrow_from_its_waker)
{
	json_object *trace, *events;
	char text[500], *end = text;

	save_stall();
	trace = json_tokener_parse(lockstat("explain --trace -i scene"));
	events = at(trace, "/traceEvents");
	for (size_t i = 0; i < json_object_array_length(events); i++) {
		json_object *event = item_of(events, i);
		json_object *length = json_object_object_get(event, "dur");

		if (*text_at(event, "/ph") != 'M' && (!length || json_object_get_int(length)))
			end += sprintf(end, "%s %d %d+%d;", text_at(event, "/ph"),
				       json_object_get_int(at(event, "/tid")) % 256,
				       json_object_get_int(at(event, "/ts")) / 1000,
				       json_object_get_int(length) / 1000);
	}
	CHECK_TEXT(text,
		   "X 66 495+1005;s 2 1500+0;f 66 1500+0;X 65 500+1000;s 66 1500+0;f 65 1500+0;");
	json_object_put(trace);
	take_complaints();
	CHECK(!lockstat("explain --trace samples/history-1"));
	CHECK_COMPLAINT("a history has no threads");
}

TEST(a_page_stays_under_two_megabytes_and_names_stay_text)
{
	char name[400];
	const char *page;

	memset(name, '<', sizeof(name));
	for (int i = 0; i < 3000; i++) {
		struct lockcon_sample *wait;

		sprintf(name, "%d", i);
		*strchr(name, '\0') = '<';
		sprintf(name + 180, "/script> b%d c%d", i, i);
		wait = blocks('A', name, 1000 + 10 * i, 1200 + 10 * i + i % 1000);
		wait->flags |= LOCKCON_SAMPLE_LONG;
		wait->key.pid = 1 + i;
		wait->key.call = LOCKCON_CALL_NATIVE;
		sprintf(wait->key.comm, "</script>%d", i % 500);
	}
	save_scene(40000);
	page = lockstat("explain --html -i scene");
	CHECK(*take_complaints() && strlen(page) > 200000 && strlen(page) < 2000000);
	for (int i = 0; i < 2; i++)
		page = strstr(page, "</script>") + 1;
	CHECK(!strstr(page, "</script>"));
}
