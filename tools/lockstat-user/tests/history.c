// SPDX-License-Identifier: GPL-2.0
/* The history of catch: its files, its thinning, and the times and names that select from it. */
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/times.h"
#include "files/capture.h"
#include "history/fold.h"
#include "history/folder.h"
#include "model/blocked.h"
#include "model/owner.h"
#include "print/print.h"
#include "scene.h"
#include "test.h"
#include "util/array.h"

#define SECOND	NS_PER_SECOND
#define HOUR	(3600 * SECOND)
#define MIDNIGHT (1767312000 * SECOND)	/* 2026-01-02 UTC */
#define ID	"0123456789abcdef0123456789abcdef0123456789abcdef0123456789ab"

static struct history_writer writer;
static __u64 max_size = 50 << 20;

/* Each run has ids of its own. */
static void lose(struct profile *run, const char *comm, const char *cgroup, __u64 time)
{
	static __u64 id;
	struct links *links = &run->catalog.links;
	struct row row = { ROW_CHAIN, .counts = counts_of_one(time, 0) };
	struct object_facts process = { ++id << 32 | LOCKCON_OBJECT_PROCESS, .pid = id };

	row.key = KEY(.type = BLOCKED_IO, .cgroup = id, .caller = id, .pid = id,
		      .process = process.id, .call = LOCKCON_CALL_NATIVE);
	stpcpy(row.key.comm, comm);
	stpcpy(process.name, comm);
	objects_put(&run->catalog.objects, process, "");
	catalog_add_cgroup(&run->catalog, id, cgroup);
	catalog_add_frame(&run->catalog, id, "submit_and_wait", 4);
	row.chain = prepend(links,
			    (struct link){ .kind = LINK_WAIT, .key = KEY(.type = BLOCKED_IO) },
			    links_add(links, (struct link){ .kind = LINK_IO, .device = 0x800 }));
	profile_add(run, &row);
}

/* Appends @run, as the @length from @time on. */
static void append(struct profile *run, __u64 time, __u64 length)
{
	struct row covered = { ROW_COVERED, .counts = counts_of_one(length, time + length) };
	struct profile piece = {};
	size_t size;
	char *data;
	FILE *out = open_memstream(&data, &size);

	covered.counts.wait_min = time;
	profile_add(run, &covered);
	run->about = (struct about){
		.keys = ~0U, .flags = LOCKCON_RECORD_STALLS, .has_samples = 1, .host = "db1",
	};
	fold(&piece, run, ALL_TIME, PERIOD_NS);
	trim(&piece);
	capture_write(out, &piece, MAX_CAPTURE);
	fclose(out);
	CHECK(!history_append(&writer, time, data, size, max_size));
	free(data);
	profile_free(&piece);
	profile_free(run);
}

/* In each period from @from to @until, nginx loses @time. */
static void watch(__u64 from, __u64 until, __u64 time)
{
	for (; from < until; from += PERIOD_NS) {
		struct profile run = { .stamp = from };

		lose(&run, "nginx", "/system.slice/nginx.service", time);
		lose(&run, "java", "/system.slice/docker-" ID "cdef.scope", MS);
		lose(&run, "java", "/system.slice/docker-" ID "ffff.scope", MS);
		append(&run, from, PERIOD_NS);
	}
}

static __u64 lost_between(__u64 from, __u64 until)
{
	struct profile sum = {};
	__u64 time = 0;

	CHECK(!history_read(".", (struct span){ from, until }, 0, &sum));
	for_each_in_hash(entry, sum.entries)
		time += entry->row.sort == ROW_CHAIN ? entry->row.counts.wait_total : 0;
	profile_free(&sum);
	return time;
}

static void make_night(void)
{
	enter_scratch();
	watch(MIDNIGHT + 3 * HOUR, MIDNIGHT + 3 * HOUR + 600 * SECOND, MS);
	watch(MIDNIGHT + 3 * HOUR + 600 * SECOND, MIDNIGHT + 3 * HOUR + 720 * SECOND, 4 * SECOND);
	writer = (struct history_writer){};
	watch(MIDNIGHT + 3 * HOUR + 840 * SECOND, MIDNIGHT + 3 * HOUR + 960 * SECOND, MS);
}

TEST(a_time_and_a_unit_select_from_the_history_and_a_reboot_is_a_gap)
{
	const char *report;

	make_night();
	report = lockstat("explain . --since 2026-01-02T03:10 --until 03:15 --unit nginx");
	CHECK(strstr(report, "nginx (nginx.service) lost 48.01 s") == report);
	CHECK(strstr(report, "5.00 min from 2026-01-02 03:10:00, on db1, "));
	CHECK(strstr(report, "gap: no history from 2026-01-02 03:12:00 to 2026-01-02 03:14:00\n"));
	CHECK(strstr(lockstat("explain . --since 2026-01-02T03:00 --until 03:10"), "No stall: "));
	CHECK(strstr(lockstat("explain . --since 2026-01-02T03:12 --until 03:15"), "has gaps"));
	CHECK_TEXT(json_at("explain . --json -u nginx", "/budget/blocked"), "48072000000");
	CHECK(strstr(lockstat("explain ."), "lost 48.07 s"));
	CHECK(strstr(lockstat("explain . -p nginx"), "lost 48.07 s"));
	CHECK(strstr(lockstat("explain . -p java"), "No stall"));
	CHECK(strstr(lockstat("diff . --since 2026-01-02T03:10 --until 03:12"),
		     " 36.00 ms     48.02 s    I/O"));
	take_complaints();
	CHECK(!lockstat("explain . --since 2026-01-03"));
	CHECK_COMPLAINT("has no history for that time");
}

TEST(a_name_that_is_unknown_or_ambiguous_lists_the_nearest)
{
	make_night();
	CHECK(!lockstat("explain . --unit ngnix"));
	CHECK_COMPLAINT("'ngnix' was seen at work in that time; nearest: nginx.service");
	CHECK(!lockstat("explain . -p jav"));
	CHECK_COMPLAINT("nearest: java, nginx");
	CHECK(!lockstat("explain . --container 0123"));
	CHECK_COMPLAINT("several containers; give more of one: " ID "cdef, " ID "ffff");
	CHECK(strstr(lockstat("explain . --container " ID "c"), "active for 84.00 ms"));
	CHECK(strstr(lockstat("explain . -G " ID "c"), "active for 84.00 ms"));
	CHECK(strstr(lockstat("explain . -G */docker-*"), "active for 168.00 ms"));
}

TEST(cgroups_have_the_names_that_their_managers_give_them)
{
	CHECK(cgroup_is_named("/system.slice/system-postgresql.slice/postgresql@17-main.service",
			      "unit:postgresql"));
	CHECK(cgroup_is_named("/system.slice/nginx.service/workers", "unit:nginx.service"));
	CHECK(!cgroup_is_named("/system.slice/nginx-exporter.service", "unit:nginx"));
	CHECK(cgroup_is_named("/kubepods/burstable/pod1/" ID "cdef", "container:0123"));
	CHECK(!cgroup_is_named("/machine.slice/libpod-conmon-" ID "cdef.scope", "container:0123"));
	CHECK(cgroup_is_named("/docker-" ID "cdef.scope/system.slice/a.service", "container:0123"));
	CHECK_TEXT(owner_of("/user.slice/user@0.service/app.slice/a.service").name, "a.service");
}

TEST(a_restart_within_one_period_loses_nothing)
{
	struct profile run;

	enter_scratch();
	for (__u64 i = 0; i < 3; i++) {
		run = (struct profile){ .stamp = MIDNIGHT };
		lose(&run, "a", "/", SECOND);
		writer = (struct history_writer){};
		append(&run, MIDNIGHT, 3 * SECOND);
	}
	CHECK(lost_between(0, ~0ULL) == 3 * SECOND);
}

TEST(a_history_that_was_cut_short_opens_up_to_the_cut)
{
	__u64 before = 0, lost;
	size_t size;
	char *data;

	enter_scratch();
	watch(MIDNIGHT, MIDNIGHT + 40 * SECOND, 998 * MS);
	data = read_file(writer.name, &size);
	for (size_t cut = size / 3; cut <= size; cut++) {
		write_file(writer.name, data, cut);
		lost = lost_between(0, ~0ULL);
		CHECK(lost >= before && lost >= SECOND && !(lost % SECOND));
		before = lost;
	}
	CHECK(before == 4 * SECOND && !*take_complaints());
	free(data);
}

TEST(trimming_bounds_the_rows_and_keeps_the_time_and_the_largest)
{
	struct profile run = { .stamp = MIDNIGHT }, sum = {};
	char name[LOCKCON_COMM_LEN];

	enter_scratch();
	for (unsigned int i = 1; i <= 5000; i++) {
		snprintf(name, sizeof(name), "task%u", i);
		lose(&run, name, "/", i * MS);
	}
	append(&run, MIDNIGHT, PERIOD_NS);
	CHECK(!history_read(".", ALL_TIME, 0, &sum) && HASH_COUNT(sum.entries) < 250);
	CHECK(lost_between(0, ~0ULL) == 5000 * 5001 / 2 * MS);
	CHECK(strstr(lockstat("explain . -p task5000"), "task5000 lost 5.00 s"));
	profile_free(&sum);
}

/* One piece in ten minutes stands for sixty. */
TEST(old_history_is_thinned_before_it_is_dropped)
{
	__u64 end = MIDNIGHT + 12 * 24 * HOUR;
	struct stat status;

	enter_scratch();
	max_size = 2 << 20;
	for (__u64 time = MIDNIGHT; time < end; time += 600 * SECOND)
		watch(time, time + PERIOD_NS, 998 * MS);
	CHECK(lost_between(0, ~0ULL) == 12 * 24 * 6 * SECOND);
	CHECK(lost_between(end - 23 * HOUR, end - 23 * HOUR + 60 * SECOND) == SECOND);
	CHECK(lost_between(MIDNIGHT, MIDNIGHT + 60 * SECOND) == 6 * SECOND);
	CHECK(!lockstat("report . -I 60"));
	CHECK_COMPLAINT("has intervals of 3600 s");
	CHECK(!stat("history-20260102T000000Z-1h.gz", &status) && (status.st_mode & 0777) == 0600);

	max_size = 200 << 10;
	watch(end, end + PERIOD_NS, 998 * MS);
	CHECK(history_size(".") <= max_size && access("history-20260102T000000Z-1h.gz", F_OK));
	CHECK(lost_between(end - 23 * HOUR, end - 23 * HOUR + 60 * SECOND) == SECOND);
}

TEST(a_history_of_version_1_opens)
{
	const char *report;
	size_t size;
	char *expected;

	enter_scratch();
	expected = read_file("samples/history-1.txt", &size);
	report = lockstat("explain -v samples/history-1");
	CHECK(report && strstr(report, "Root: I/O on dm-0"));
	CHECK_TEXT(report, expected);
	free(expected);
}

TEST(a_part_of_a_capture_has_its_share_of_a_long_wait)
{
	enter_scratch();
	CHECK(strstr(lockstat("explain samples/stalls/io_quota.data.gz --since 2s --until 1s"),
		     "1.00 s from "));
	CHECK(!symlink("samples/stalls/file_lock-flock.data.gz", "two.data"));
	CHECK_TEXT(json_at("explain two.data --json --since 1s --until 500ms",
			   "/verdict/wait_total"), "1000000000");
	take_complaints();
	CHECK(!lockstat("explain samples/format-3.data --since 1s"));
	CHECK_COMPLAINT("has no samples to choose a time from");
}

/* At 01:00 on that day in Berlin. */
static const char *span_text(const char *since, const char *until)
{
	static char text[100];
	struct span span;

	setenv("TZ", "CET-1", 1);
	tzset();
	if (period_span(&(struct period){ since, until }, MIDNIGHT, &span))
		return "refused";
	snprintf(text, sizeof(text), "%s", date_of(until ? span.until : span.from).text);
	return text;
}

TEST(times_are_as_for_journalctl)
{
	static const char *const alike[] = {
		"23:30", "23:30:00", " 23:30 ", "90min", "-90min", "1.5h", "1h 30min ago",
		"1 hour 30 minutes ago", "-1h30m", "yesterday 23:30", "2026-01-01 23:30",
		"@1767306600", "2026-01-01T22:30:00Z", "2026-01-01 22:30 UTC",
		"2026-01-01T17:30:00.250-05:00", "Thu 2026-01-01 23:30", NULL,
	};

	for (const char *const *text = alike; *text; text++)
		CHECK_TEXT(span_text(*text, NULL), "2026-01-01 23:30:00");
	CHECK_TEXT(span_text("00:30", NULL), "2026-01-02 00:30:00");
	CHECK_TEXT(span_text("18:30-11:00", NULL), "2026-01-01 06:30:00");
	CHECK_TEXT(span_text("today", NULL), "2026-01-02 00:00:00");
	CHECK_TEXT(span_text("23:50", "00:10"), "2026-01-02 00:10:00");
	CHECK_TEXT(span_text("yesterday", "now"), "2026-01-02 01:00:00");
	for (const char *const *text =
		     NAMES("", "10", "25:00", "2026-04-31", "10 parsecs", "@", "now+", "03:10 pm");
	     *text; text++)
		CHECK_TEXT(span_text(*text, NULL), "refused");
	take_complaints();
	CHECK_TEXT(span_text("5min", "10min"), "refused");
	CHECK_COMPLAINT("swap them");
}

static char *metrics_after(struct stall_metrics *metrics, struct profile *run)
{
	static char *text;
	size_t size;
	FILE *out;

	free(text);
	out = open_memstream(&text, &size);
	stall_metrics_add(metrics, run);
	print_stall_metrics(out, metrics);
	stall_metrics_mark_shown(metrics);
	fclose(out);
	profile_free(run);
	return text;
}

TEST(metrics_begin_at_zero_and_have_bounded_labels)
{
	struct stall_metrics metrics = {};
	struct profile run = {};
	char path[64];

	lose(&run, "a", "/system.slice/a\"b.service/worker", 2500 * MS);
	lose(&run, "a", "/user.slice/session-1.scope", SECOND);
	CHECK(strstr(metrics_after(&metrics, &run), "b.service\",root=\"io\"} 0.000000000\n"));
	run = (struct profile){};
	for (unsigned int i = 0; i < 1000; i++) {
		snprintf(path, sizeof(path), "/job%u", i);
		lose(&run, "a", path, SECOND);
	}
	CHECK(strstr(metrics_after(&metrics, &run),
		     "{cgroup=\"/system.slice/a\\\\042b.service\",root=\"io\"} 2.500000000\n"));
	run = (struct profile){};
	CHECK(strstr(metrics_after(&metrics, &run), "\"[other]\",root=\"io\"} 902.0"));
	CHECK(strstr(metrics_after(&metrics, &run), "\"/user.slice\",root=\"io\"} 1.0"));
	stall_metrics_free(&metrics);
}
