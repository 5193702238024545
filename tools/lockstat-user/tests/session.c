// SPDX-License-Identifier: GPL-2.0
/* A memfd stands in for the device's rows, and __wrap_ioctl() for the rest. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device/look.h"
#include "run/recorder.h"
#include "module.h"
#include "printed.h"
#include "test.h"

#define NOBODY		65534

static struct {
	int rows_fd;
	char path[32];
	__u32 version;
	int start_error;
	bool symbols_gone;
	int nr_lookups;
	int nr_waiters;
	int nr_starved;
	__u64 nr_without_slot;
	struct lockcon_row2 row_at_stop;
} module = { .version = LOCKCON_ABI_VERSION };

static void emit(const struct lockcon_row2 *row)
{
	CHECK(write(module.rows_fd, row, sizeof(*row)) == sizeof(*row));
}

static int look_up(struct lockcon_symbol *symbol)
{
	__u64 address = symbol->address + symbol->distance;

	module.nr_lookups++;
	if (module.symbols_gone || address < FIRST || address >= END)
		return -ENOENT;
	snprintf(symbol->name, sizeof(symbol->name), address < SECOND ? "first" : "second");
	symbol->offset = address - (address < SECOND ? FIRST : SECOND);
	symbol->size = SECOND - FIRST;
	return 0;
}

static int list_untimed(const struct lockcon_fetch *fetch)
{
	const struct lockcon_array *array = &fetch->records;
	struct lockcon_waiter2 *waiters = (void *)array->address;

	if ((__u64)module.nr_waiters > array->nr)
		return -ENOSPC;
	for (int i = 0; i < module.nr_waiters; i++)
		waiters[i] = (struct lockcon_waiter2){ LOCKCON_WAITER_UNTIMED, .key.pid = 1 + i };
	/* One of the starved tasks gets its CPU after each list. */
	for (int i = 0; i < module.nr_starved; i++)
		waiters[i] = (struct lockcon_waiter2){
			LOCKCON_WAITER_STARVED, .time = 1000000000,
			.key = { .task_start = 1 + i, .pid = 1 + i },
		};
	return module.nr_starved ? module.nr_starved-- : module.nr_waiters;
}

static int fetch(int fd, const struct lockcon_fetch *fetch)
{
	if (fetch->what != LOCKCON_FETCH_ROWS)
		return fetch->what == LOCKCON_FETCH_STALLED ? list_untimed(fetch) : 0;
	return read(fd, (void *)fetch->records.address, fetch->records.nr * fetch->record_size) /
	       fetch->record_size;
}

static int answer(int fd, unsigned long request, void *argument)
{
	switch (request) {
	case LOCKCON_IOC_VERSION:
		*(__u32 *)argument = module.version;
		return 0;
	case LOCKCON_IOC_START2:
		return -module.start_error;
	case LOCKCON_IOC_STOP:
		emit(&module.row_at_stop);
		return 0;
	case LOCKCON_IOC_STATUS:
		*(struct lockcon_status *)argument = (struct lockcon_status){
			.duration = 42, .losses[LOCKCON_LOSS_NO_SLOT] = module.nr_without_slot,
		};
		return 0;
	case LOCKCON_IOC_FETCH:
		return fetch(fd, argument);
	case LOCKCON_IOC_SYMBOL:
		return look_up(argument);
	case LOCKCON_IOC_PLACE:
	case LOCKCON_IOC_HELPERS:
		return 0;
	}
	return -ENOTTY;
}

int __wrap_ioctl(int fd, unsigned long request, void *argument);

int __wrap_ioctl(int fd, unsigned long request, void *argument)
{
	int result = fd < 0 ? -EBADF : answer(fd, request, argument);

	errno = result < 0 ? -result : 0;
	return errno ? -1 : result;
}

static const char *load_module(void)
{
	module.rows_fd = memfd_create("rows", 0);
	snprintf(module.path, sizeof(module.path), "/proc/self/fd/%d", module.rows_fd);
	return module.path;
}

void module_refuse_start(int error)
{
	module.start_error = error;
}

/* No test may load the real module, or open its device. */
int __wrap_module_ensure(void)
{
	return 0;
}

int __wrap_session_open(struct session *session, const char *device)
{
	if (strcmp(device, LOCKCON_DEVICE))
		return __real_session_open(session, device);
	return __real_session_open(session, *module.path ? module.path : load_module());
}

TEST(a_missing_module_gets_one_line)
{
	struct session session;

	load_module();
	close(module.rows_fd);
	CHECK(session_open(&session, module.path) == -1);
	CHECK_COMPLAINT("'modprobe lockcon'");
}

TEST(missing_privilege_gets_one_line)
{
	struct session session;
	bool root = !geteuid();

	load_module();
	CHECK(!fchmod(module.rows_fd, 0));
	CHECK(!root || !seteuid(NOBODY));
	CHECK(session_open(&session, module.path) == -1);
	CHECK(!root || !seteuid(0));
	CHECK_COMPLAINT("run as root, or with CAP_PERFMON");
}

TEST(a_version_mismatch_says_which_side_is_old)
{
	struct session session;

	module.version = LOCKCON_ABI_VERSION + 1;
	CHECK(session_open(&session, load_module()) == -1);
	CHECK_COMPLAINT("upgrade lockstat");
	module.version = LOCKCON_ABI_VERSION - 1;
	CHECK(session_open(&session, module.path) == -1);
	CHECK_COMPLAINT("upgrade the module");
}

TEST(a_refused_start_gets_a_remedy)
{
	const struct lockcon_config config = {};
	struct session session;

	CHECK(!session_open(&session, load_module()));
	module.start_error = EBUSY;
	CHECK(session_start(&session, &config) == -1);
	CHECK_COMPLAINT("end another lockstat");
	module.start_error = ESRCH;
	CHECK(session_start(&session, &config) == -1);
	CHECK_COMPLAINT("has ended");
	module.start_error = ENETDOWN;
	CHECK(session_start(&session, &config) == -1);
	CHECK_COMPLAINT("'sysctl kernel.ftrace_enabled=1'");
	module.start_error = ENOTTY;
	CHECK(session_start(&session, &config) == -1);
	CHECK_COMPLAINT("older than lockstat; run 'rmmod lockcon'");
	module.start_error = ENOMEM;
	CHECK(session_start(&session, &config) == -1);
	CHECK_COMPLAINT("smaller -M");
}

static void start(struct recorder *recorder, struct session *session)
{
	static struct details details;

	details.session = session;
	CHECK(!session_open(session, load_module()));
	CHECK(!recorder_start(recorder, &details, &profile, &(struct lockcon_config){}));
}

TEST(a_row_of_a_newer_sort_is_counted_and_left_out)
{
	struct recorder recorder;
	struct session session;

	start(&recorder, &session);
	emit(&(struct lockcon_row2){ .flags = 1ULL << 63 });
	CHECK(!recorder_poll(&recorder));
	CHECK(!profile.entries && profile.about.nr_foreign == 1);
}

TEST(a_pass_is_read_whole_and_another_follows_the_stop)
{
	const struct lockcon_row2 row = { .counts.contended = 1 };
	struct recorder recorder;
	struct session session;

	start(&recorder, &session);
	for (int i = 0; i < 1000; i++)
		emit(&row);
	CHECK(!recorder_poll(&recorder));
	CHECK(HASH_COUNT(profile.entries) == 1 && profile.entries->row.counts.contended == 1000);

	module.row_at_stop = row;
	CHECK(!recorder_stop(&recorder));
	CHECK(profile.entries->row.counts.contended == 1001 && profile.status.duration == 42);
	profile_free(&profile);
}

TEST(locks_past_the_limit_are_counted_without_a_name)
{
	struct recorder recorder;
	struct session session;

	start(&recorder, &session);
	session.max_names = 3;
	for (int i = 0; i < 20; i++)
		emit(&(struct lockcon_row2){ .key.lock = END + i % 10, .counts.contended = 1 });
	CHECK(!recorder_poll(&recorder));
	CHECK(HASH_COUNT(profile.catalog.locks) == 3 && HASH_COUNT(profile.entries) == 4);
	for (struct profile_entry *entry = profile.entries; entry; entry = entry->hh.next)
		CHECK(entry->row.counts.contended == (entry->row.flags & ROW_OVERFLOW ? 14 : 2));
	profile_free(&profile);
}

TEST(names_are_fetched_once_and_outlive_their_module)
{
	const struct lockcon_row2 row = { .key = { .lock = SECOND, .caller = SECOND } };
	const struct lockcon_row2 nameless = { .key.lock = END };
	const struct frame *caller;
	struct recorder recorder;
	struct session session;

	start(&recorder, &session);
	emit(&row);
	emit(&nameless);
	emit(&nameless);
	CHECK(!recorder_poll(&recorder));
	module.symbols_gone = true;
	module.row_at_stop = row;
	CHECK(!recorder_stop(&recorder));
	CHECK(module.nr_lookups == 3);

	CHECK_TEXT(catalog_lock(&profile.catalog, &row.key)->name, "second");
	/* A return address at the very end of a function is still that function's. */
	caller = catalog_frame(&profile.catalog, SECOND);
	CHECK(!strcmp(caller->function, "first") && caller->offset == SECOND - FIRST);
	profile_free(&profile);
}

static const char *footer_with_in_flight(int nr)
{
	struct recorder recorder;
	struct session session;

	profile_free(&profile);
	profile = (struct profile){};
	start(&recorder, &session);
	module.row_at_stop = (struct lockcon_row2){ LOCKCON_ROW_WAITING, .counts.contended = nr };
	CHECK(!recorder_stop(&recorder));
	return printed("-q");
}

TEST(waiters_that_found_no_slot_are_reported)
{
	CHECK(!strstr(footer_with_in_flight(2000), "slots"));
	CHECK(strstr(footer_with_in_flight(8000), "more tasks may be waiting than have slots"));
	CHECK(!strstr(printed("-q"), "in no row"));
	module.nr_without_slot = 3;
	CHECK(strstr(footer_with_in_flight(1), "some waits are in no row: more tasks waited"));
}

TEST(a_filter_says_how_many_waiters_it_could_not_judge)
{
	struct session session;

	module.nr_waiters = 300;
	CHECK(!session_open(&session, load_module()) &&
	      !take_look(&session, &profile, true));
	CHECK_TEXT(printed("-qx, -Y mutex"),
		   "waiters left out, since -L and -Y need to know their lock: 300\n");
	CHECK_TEXT(printed("-qx, -Y mutex -S elsewhere"),
		   "-S 'elsewhere' matches no recorded wait\n");
}

TEST(a_task_is_starved_only_if_a_second_list_says_so)
{
	struct session session;
	int pids = 0;

	module.nr_starved = 2;
	CHECK(!session_open(&session, load_module()) && !take_look(&session, &profile, true));
	for_each_sample(sample, &profile.samples)
		pids += sample->kind == LOCKCON_SAMPLE_QUEUED ? sample->key.pid : 0;
	CHECK(pids == 1);
}
