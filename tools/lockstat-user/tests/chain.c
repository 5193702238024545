// SPDX-License-Identifier: GPL-2.0
/* The rules that lead from a wait to its root. */
#include <string.h>

#include "model/blocked.h"
#include "model/names.h"
#include "scene.h"
#include "test.h"

#define MUTEX		LOCKCON_TYPE_MUTEX
#define SPINLOCK	LOCKCON_TYPE_SPINLOCK
#define RUNS(task, from, to)	scene_add(LOCKCON_SAMPLE_RUNNING, task, from, to)
#define QUEUES(task, from, to)	scene_add(LOCKCON_SAMPLE_QUEUED, task, from, to)

TEST(a_chain_has_what_the_holder_did_at_that_instant)
{
	instants(1000, 1500);
	waits('A', MUTEX, 1, 1000, 1500);
	owns('B', MUTEX, 1, 0, 1000, 1500);
	RUNS('B', 1000, 1090);
	waits('B', MUTEX, 2, 1100, 1190);
	owns('C', MUTEX, 2, 0, 1100, 1200);
	wakes(0, blocks('C', "io_schedule read", 1000, 1200), "end_io")->value = 8;
	QUEUES('B', 1200, 1390)->value = 77;
	RUNS('D', 1200, 1290)->cpu = 'B';
	scene_add(LOCKCON_SAMPLE_THROTTLED, 0, 1300, 1390)->value = 77;

	CHECK_TEXT(chain_of('A', 1050), "holder:B running");
	CHECK_TEXT(chain_of('A', 1150), "holder:B wait:mutex holder:C wait:io io");
	CHECK_TEXT(chain_of('A', 1250), "holder:B preempted:D");
	CHECK_TEXT(chain_of('A', 1350), "holder:B throttled");
	CHECK_TEXT(chain_of('A', 1450), "holder:B asleep");
}

TEST(a_holder_whose_samples_were_lost_is_not_said_to_sleep)
{
	instants(1000, 1200);
	waits('A', MUTEX, 1, 1000, 1200);
	owns('B', MUTEX, 1, 0, 1000, 1200);
	scene_add(LOCKCON_SAMPLE_LOST, 0, 1100, 1200);
	CHECK_TEXT(chain_of('A', 1050), "holder:B asleep");
	CHECK_TEXT(chain_of('A', 1150), "holder:B unknown");
}

static void wins(char task, __u64 lock, __u64 time, __u64 from, __u64 to)
{
	struct lockcon_sample *sample = RUNS(task, from, to);

	sample->key.lock = lock;
	sample->value = time * MS;
}

TEST(a_chain_passes_from_one_spinlock_to_another)
{
	instants(1000, 1100);
	waits('A', SPINLOCK, 1, 1000, 1100);
	wins('B', 1, 1001, 1010, 1040);
	wins('C', 1, 1045, 1050, 1090);
	waits('C', SPINLOCK, 2, 1055, 1090);
	wins('D', 2, 1056, 1060, 1090);
	CHECK_TEXT(chain_of('A', 1020), "holder:B running");
	CHECK_TEXT(chain_of('A', 1070), "holder:C wait:spinlock holder:D running");
}

TEST(a_spinlock_that_was_won_before_the_wait_has_no_sure_holder)
{
	instants(1000, 1100);
	waits('A', SPINLOCK, 1, 1000, 1100);
	wins('B', 1, 900, 1000, 1090);
	((struct lockcon_sample *)utarray_back(profile.samples.all))->key.caller = 5;
	RUNS('C', 1050, 1090)->key.caller = 5;
	CHECK_TEXT(chain_of('A', 1020), "holder:B? running");
	CHECK_TEXT(chain_of('A', 1070), "unknown");
}

TEST(a_lock_that_changes_hands_has_no_holder_to_blame)
{
	instants(1000, 1100);
	waits('A', MUTEX, 1, 1000, 1100);
	waits('B', MUTEX, 1, 990, 1050);
	owns(0, MUTEX, 1, LOCKCON_SAMPLE_FREE, 1000, 1050);
	QUEUES('B', 1000, 1020);
	RUNS('B', 1030, 1040);
	CHECK_TEXT(chain_of('A', 1010), "holder:B preempted");
	CHECK_TEXT(chain_of('A', 1030), "handover");
}

TEST(a_reader_behind_a_writer_waits_for_the_last_reader_out)
{
	instants(1000, 1300);
	waits('A', LOCKCON_TYPE_RWSEM_R, 1, 1010, 1300);
	wakes('R', waits('W', LOCKCON_TYPE_RWSEM_W, 1, 1000, 1200), "reader");
	owns(0, LOCKCON_TYPE_RWSEM_W, 1, LOCKCON_SAMPLE_READERS, 1000, 1200);
	RUNS('R', 1000, 1200);
	CHECK_TEXT(chain_of('A', 1100), "queued_writer:W holder:R running");
}

TEST(a_real_time_writer_that_awaits_readers_is_not_the_holder)
{
	instants(1000, 1300);
	waits('A', LOCKCON_TYPE_RWLOCK_RT_R, 1, 1010, 1300);
	wakes('R', waits('W', LOCKCON_TYPE_RWLOCK_RT_W, 1, 1000, 1200), "reader");
	owns('W', LOCKCON_TYPE_RWLOCK_RT_R, 1, 0, 1000, 1200);
	RUNS('R', 1000, 1200);
	CHECK_TEXT(chain_of('W', 1100), "holder:R running");
	CHECK_TEXT(chain_of('A', 1100), "queued_writer:W holder:R running");
}

TEST(the_task_that_thaws_a_filesystem_is_never_blamed)
{
	const __u8 type = LOCKCON_TYPE_PCPU_SEM_R;

	instants(1000, 1600);
	wakes('T', waits('A', type, 1, 1000, 1200), "thaw");
	owns('F', type, 1, LOCKCON_SAMPLE_TAKER | LOCKCON_SAMPLE_EXITED, 1000, 1200);
	wakes('T', waits('A', type, 2, 1210, 1400), "thaw");
	owns(0, type, 2, LOCKCON_SAMPLE_TAKER, 1210, 1400);
	wakes('T', waits('A', type, 3, 1410, 1600), "thaw");
	owns('F', type, 3, LOCKCON_SAMPLE_TAKER, 1410, 1600);
	wakes('T', waits('A', type, 4, 1611, 1619), "thaw");
	CHECK_TEXT(chain_of('A', 1100), "holder:F exited");
	CHECK_TEXT(chain_of('A', 1300), "unknown_taker");
	CHECK_TEXT(chain_of('A', 1500), "holder:F left_held");
	CHECK_TEXT(chain_of('A', 1615), "unknown_taker");
}

TEST(a_task_with_the_address_of_a_dead_owner_is_not_blamed)
{
	instants(1000, 1400);
	waits('A', MUTEX, 1, 1000, 1400);
	owns(0, MUTEX, 1, LOCKCON_SAMPLE_EXITED, 1000, 1200);
	owns('N', MUTEX, 1, 0, 1200, 1400);
	for_each_sample(sample, &profile.samples) {
		if (sample->key.pid == 'N')
			sample->key.task_start = 1195 * MS;
	}
	CHECK_TEXT(chain_of('A', 1300), "exited");
}

static const char *woken_from(const char *functions)
{
	instants(1000, 1100);
	wakes('B', blocks('A', "wait_for_completion user", 1000, 1100), functions);
	RUNS('B', 1000, 1100);
	return chain_of('A', 1050);
}

TEST(a_blocked_wait_leads_to_its_waker)
{
	CHECK_TEXT(woken_from("try_to_wake_up complete finish"), "waker:B running");
}

TEST(the_sender_of_a_fatal_signal_is_no_root)
{
	CHECK_TEXT(woken_from("try_to_wake_up signal_wake_up_state"), "unknown");
}

TEST(the_task_that_runs_an_expired_timer_is_no_root)
{
	CHECK_TEXT(woken_from("try_to_wake_up process_timeout"), "delay");
}

TEST(a_waker_that_was_ahead_in_the_queue_is_only_another_victim)
{
	instants(1000, 1100);
	wakes('O', blocks('a', "lock_sock user", 1000, 1100), "release_sock user");
	for (char task = 'b'; task <= 'z'; task++)
		wakes(task - 1, blocks(task, "lock_sock user", 1000, 1100 + task),
		      "release_sock user");
	RUNS('O', 1000, 1100);
	CHECK_TEXT(chain_of('z', 1050), "waker:O running");
}

static void awaits_file_lock(char task, char holder)
{
	struct lockcon_sample *wait = waits(task, BLOCKED_FILE_LOCK, 0, 1005, 2005);

	wait->flags |= LOCKCON_SAMPLE_BLOCKED | LOCKCON_SAMPLE_LONG;
	wakes(holder, wait, "locks_wake_up_blocks");
}

/* Each task in the cycle looks like one more victim, ahead in the same queue. */
TEST(a_cycle_of_file_locks_is_no_queue)
{
	instants(1000, 3000);
	awaits_file_lock('A', 'B');
	awaits_file_lock('B', 'C');
	awaits_file_lock('C', 'A');
	awaits_file_lock('D', 'A');
	awaits_file_lock('E', 'D');
	CHECK_TEXT(chain_of('A', 1300),
		   "holder:B wait:file-lock holder:C wait:file-lock holder:A deadlock");
	CHECK_TEXT(chain_of('E', 1300),
		   "holder:A wait:file-lock holder:B wait:file-lock holder:C wait:file-lock holder:A deadlock");
}

TEST(only_a_cycle_that_has_lasted_is_a_deadlock)
{
	instants(1000, 1500);
	waits('A', MUTEX, 1, 1000, 1500)->flags |= LOCKCON_SAMPLE_ONGOING;
	waits('B', MUTEX, 2, 1000, 1050);
	waits('B', MUTEX, 2, 1100, 1500)->flags |= LOCKCON_SAMPLE_ONGOING;
	owns('B', MUTEX, 1, 0, 1000, 1500);
	owns('A', MUTEX, 2, 0, 1000, 1500);
	CHECK_TEXT(chain_of('A', 1020), "holder:B wait:mutex holder:A unknown");
	CHECK_TEXT(chain_of('A', 1300), "holder:B wait:mutex holder:A deadlock");
}

TEST(a_long_chain_keeps_its_root_and_a_full_table_is_counted)
{
	struct links *links = &profile.catalog.links;
	const struct link *link;
	__u32 chain = links_root(links, LINK_GRACE);

	for (int i = 0; i < 100; i++) {
		chain = links_add(links, (struct link){ chain, LINK_HOLDER });
		chain = links_add(links, (struct link){ chain, LINK_WAIT, .key.lock = i });
	}
	link = links_at(links, chain);
	CHECK(link->length <= MAX_CHAIN && link->flags & LINK_CUT);
	while (link->next)
		link = links_at(links, link->next);
	CHECK(link->kind == LINK_GRACE);

	while (!links->nr_lost)
		chain = links_add(links,
				  (struct link){ .kind = LINK_IO, .device = links_nr(links) });
	CHECK(!chain && links_nr(links) == MAX_LINKS);
}

TEST(the_waiting_code_gives_the_type_and_the_caller_comes_after_it)
{
	static const char *const cases[][3] = {
		{ "folio-lock", "user", "io_schedule folio_wait_bit_common __filemap_get_folio" },
		{ "writeback", "user", "io_schedule folio_wait_bit_common folio_wait_writeback" },
		{ "buffer", "user",
		  "io_schedule bit_wait_io __wait_on_bit out_of_line_wait_on_bit" },
		{ "journal", "user", "bit_wait_io __wait_on_bit do_get_write_access" },
		{ "work", "user", "schedule_timeout wait_for_completion __flush_work.isra.0" },
		{ "io", "user", "io_schedule_timeout wait_for_completion_io submit_bio_wait" },
		{ "vma-lock", "user", "__vma_start_exclude_readers __vma_start_write" },
		{ "other", "schedule_on_each_cpu", "schedule_on_each_cpu" },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		char *functions = formatted("__schedule schedule %s user outer", cases[i][2]);
		struct lockcon_key2 key = {};

		set_stack(&key, functions);
		blocked_classify(&profile.catalog, &key, false);
		CHECK_TEXT(type_name(key.type).text, cases[i][0]);
		CHECK_TEXT(blocked_name(&profile.catalog, &key), cases[i][1]);
		free(functions);
	}
}
