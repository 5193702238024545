// SPDX-License-Identifier: GPL-2.0
/* Objects, full names, calls, user stacks and processes, in every format. */
#include "files/capture.h"
#include "printed.h"
#include "test.h"

#define FILE_A		(0x100 | LOCKCON_OBJECT_INODE)
#define FILE_B		(0x200 | LOCKCON_OBJECT_INODE)
#define PROCESS(pid)	((__u64)(pid) << 32 | LOCKCON_OBJECT_PROCESS)
#define WRITE		(LOCKCON_CALL_NATIVE | 1)
#define ODD_PATH	"/data/a,b\n\"\xff"
#define ODD_ESCAPED	"/data/a,b\\012\\042\\377"
#define ODD_IN_CSV	"/data/a\\054b\\012\\042\\377"

/* The last NUL is the string's own. */
static const char frames[] = "save\0/src/db.c\00012\0/bin/db\0000x10\0\0\0\0/bin/db\0000x20";

static void add_object(__u64 id, __u32 flags, const char *name, const void *data, size_t size)
{
	struct object_facts facts = { id, 12, 0x801, flags, 7, size };

	stpcpy(facts.name, name);
	CHECK(objects_put(&profile.catalog.objects, facts, data));
}

static void add_wait(__u32 pid, __u64 process, __u64 object, __u32 user_stack, __u64 time)
{
	struct row row = {
		.key = { 0xa0, .pid = pid, .type = LOCKCON_TYPE_MUTEX, .comm = "worker",
			 .object = object, .process = process, .call = WRITE, user_stack },
		.counts = counts_of_one(time, 0),
	};

	profile_add(&profile, &row);
}

static void save_sample(void)
{
	FILE *file = fopen("a", "w");

	CHECK(!capture_write(file, &profile, MAX_CAPTURE) && !fclose(file));
}

/* One address is the lock of two files in turn. Process 20 is a child of process 10. */
static void add_sample(void)
{
	struct user_stacks *stacks = &profile.catalog.user_stacks;
	struct lock *lock = catalog_add_lock(&profile.catalog,
					     &KEY(0xa0, .type = LOCKCON_TYPE_MUTEX));

	lock->name = formatted("kmalloc-2k+0x70");
	lock->full_name = formatted("thing.lock");
	catalog_add_call(&profile.catalog, WRITE, "write");
	add_object(FILE_A, OBJECT_MOUNTED, "sda1", ODD_PATH, strlen(ODD_PATH));
	add_object(FILE_B, 0, "sda1", "/b", 2);
	add_object(PROCESS(20), 0, "server", (__u32[]){ 10, 1 }, 8);
	for (__u32 id = 1; id <= 3; id++)
		user_stacks_expect(stacks, id);

	add_wait(20, PROCESS(20), FILE_A, 1, 300);
	add_wait(21, PROCESS(20), FILE_A, 2, 300);
	add_wait(21, PROCESS(20), FILE_A, 99, 150);
	add_wait(30, PROCESS(30), FILE_B, 3, 250);
	user_stacks_resolve(stacks, 1, frames, sizeof(frames));
	user_stacks_resolve(stacks, 2, frames, sizeof(frames));
	user_stacks_give_up(stacks);
	profile_settle_user_stacks(&profile);

	profile.about.keys = ~0U;
	enter_scratch();
	save_sample();
}

TEST(programs_keep_the_first_names_and_their_fields)
{
	add_sample();
	CHECK_TEXT(lockstat("report a -lqx, -F contended"),
		   "4, 1000, a0, kmalloc-2k+0x70, mutex\n");
	CHECK_TEXT(json_at("report a -l --json", "/rows/0/lock/name"), "kmalloc-2k+0x70");
	CHECK_TEXT(json_at("report a -l --json", "/rows/0/lock/full_name"), "thing.lock");
	CHECK(strstr(lockstat("report a -l"), "thing.lock (mutex)"));
	CHECK(strstr(lockstat("report a -cqx, -L thing.lock"), ", 0, kmalloc-2k+0x70, mutex\n"));
	CHECK(strstr(lockstat("report a -c -L kmalloc-2k"), "thing.lock (mutex)"));
}

TEST(a_row_lists_its_objects_as_text)
{
	add_sample();
	CHECK(strstr(lockstat("report a -l"),
		     "  " ODD_ESCAPED " 75%, inode 12 on sda1 (8:1), at /b from that"));
	CHECK_TEXT(json_at("report a -l --json", "/rows/0/lock/objects/0/path"), ODD_ESCAPED);
	CHECK_TEXT(json_at("report a -l --json", "/rows/0/lock/objects/1/time"), "250");
	CHECK_TEXT(lockstat("report a -lqx, -F contended --details"),
		   "4, 1000, a0, kmalloc-2k+0x70, mutex, thing.lock, " ODD_IN_CSV "\n");
	take_complaints();
}

TEST(a_path_selects_what_is_at_or_below_it)
{
	static const char *const paths[] = {
		"/data", "/data/", "//data/./x/..", "/", ODD_IN_CSV, "/b,/data",
		"*/a*", "*/data", "*ta/a*", "*/data/*",
	};

	add_sample();
	for (size_t i = 0; i < sizeof(paths) / sizeof(*paths); i++) {
		char *words = formatted("report a --by-name -qx, -F contended -L %s", paths[i]);

		CHECK_TEXT(lockstat(words), "3, 750, 0, worker\n");
		free(words);
	}
	take_complaints();
	CHECK_TEXT(lockstat("report a -qx, -L /dat"), "");
	CHECK(strstr(take_complaints(), "-L '/dat' matches no recorded wait; nearest: /data"));
	CHECK_TEXT(lockstat("report a -qx, -L */dat"), "");
	CHECK(strstr(take_complaints(), "-L '*/dat' matches no recorded wait"));
}

TEST(names_that_a_helper_did_not_give_are_no_all_clear)
{
	add_sample();
	CHECK(strstr(lockstat("explain a -L /b"), "No stall passes"));
	CHECK(strstr(lockstat("explain a"), "user stacks missing because a helper process died"));
	CHECK(!strstr(lockstat("report a -l"), "paths missing"));

	add_object(FILE_B, OBJECT_UNANSWERED, "sda1", "/b", 2);
	save_sample();
	CHECK(strstr(lockstat("explain a -L /b"), "Not known: -L needs the paths of files"));
	CHECK(!strstr(lockstat("explain a -L /b"), "No stall passes"));
	CHECK(strstr(lockstat("report a -l"), "paths missing because a helper process died or"));
	CHECK_TEXT(json_at("explain a -L /b --json", "/verdict/known"), "false");
	take_complaints();
}

TEST(a_flame_graph_has_the_names_of_templates_as_they_are)
{
	static const char frame[] = "map<int, a&b>::at;\0\0\0/bin/db\0000x10";

	add_sample();
	user_stacks_add(&profile.catalog.user_stacks, 77, frame, sizeof(frame));
	add_wait(40, PROCESS(40), FILE_A, 77, 5);
	save_sample();
	CHECK(strstr(lockstat("report a --user-stacks --folded"),
		     "map<int, a&b>::at\\073;write()"));
	take_complaints();
}

TEST(threads_are_grouped_and_selected_by_process)
{
	add_sample();
	CHECK_TEXT(lockstat("report a --by-process -qx, -F contended"),
		   "3, 750, 20, server\n1, 250, 30, worker\n");
	CHECK_TEXT(lockstat("report a --by-name -qx, -F contended -p 10"), "3, 750, 0, worker\n");
	CHECK_TEXT(lockstat("report a --by-name -qx, -F contended -p 30"), "1, 250, 0, worker\n");
}

TEST(copies_of_one_user_stack_make_one_row)
{
	add_sample();
	CHECK(strstr(lockstat("report a --by-name --user-stacks -qx, -F contended"),
		     "2, 600, 0, worker, write, save:/bin/db+0x20\n2, 400, 0, worker, write, "));
	CHECK(strstr(take_complaints(), "not copied or unwound in time: 1\n"));
	CHECK(strstr(lockstat("report a --user-stacks"), "\t\t\tsave (db.c:12)\n\t\t\tdb+0x20\n"));
	CHECK(strstr(lockstat("report a --user-stacks --folded"), "/bin/db+0x20;save;write();"));
	take_complaints();
}

TEST(an_older_capture_is_refused_what_it_lacks)
{
	enter_scratch();
	CHECK(!lockstat("report samples/format-2.data -p 1"));
	CHECK_COMPLAINT("before lockcon kept processes");
	CHECK(!lockstat("report samples/format-2.data -L /tmp"));
	CHECK_COMPLAINT("before lockcon kept paths");
	CHECK(!lockstat("report samples/format-2.data --user-stacks"));
	CHECK_COMPLAINT("has no user stacks");
}

/* It was recorded in a guest, around selftests/asker on a file and its tmpfs. Never replace it. */
TEST(format_3_still_opens)
{
	const char *explain = "explain -i samples/format-3.data --json -L super_block.s_umount";
	size_t size;
	char *expected;

	enter_scratch();
	expected = read_file("samples/format-3.csv", &size);
	CHECK_TEXT(lockstat("report samples/format-3.data --blocked --pairs -l --user-stacks -x,"),
		   expected);
	CHECK_TEXT(json_at(explain, "/stalls/0/lock/objects/0/path"), "/tmp/s/mnt");
	CHECK_TEXT(json_at(explain, "/stalls/0/chains/0/0/call"), "write");
	CHECK_TEXT(json_at(explain, "/stalls/0/holders/0/holder/user_stack/4/function"), "inlined");
	CHECK(strstr(lockstat("report samples/format-3.data --by-process -L /tmp/s/mnt/log -qx,"),
		     ", asker\n"));
	take_complaints();
	free(expected);
}
