// SPDX-License-Identifier: GPL-2.0
/* The helper processes, and the one for mounts on this process's own. */
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workers/mounts.h"
#include "printed.h"
#include "test.h"
#include "util/clock.h"

#define ENOUGH_MS 60000

static struct mount_message reply;
static size_t reply_size;

static void keep_reply(void *context, const void *data, size_t size)
{
	(void)context;
	memcpy(&reply, data, size);
	reply_size = size;
}

static void ask(struct helper *helper, const void *request, size_t size)
{
	CHECK(helper_ask(helper, request, size));
	helper_await(helper, ENOUGH_MS, ENOUGH_MS);
	CHECK(!helper->nr_pending);
}

static void never_answer(int socket)
{
	(void)socket;
	for (;;)
		pause();
}

TEST(a_stuck_helper_holds_up_nothing_and_its_queue_is_bounded)
{
	static char request[MAX_REPLY];
	struct helper helper;
	size_t nr = 0;
	pid_t pid;

	CHECK(!helper_start(&helper, &(struct helper_job){ "stuck", never_answer },
			    keep_reply, NULL));
	pid = helper.pid;
	while (helper_ask(&helper, request, sizeof(request))) {
		CHECK(++nr * sizeof(request) < 64 << 20);
		helper_poll(&helper);
	}
	helper_await(&helper, 10, 10);
	CHECK(helper.nr_pending == nr && !reply_size);
	helper_stop(&helper);
	while (!kill(pid, 0))
		waitpid(pid, NULL, 0);
}

static void spin(int socket)
{
	(void)socket;
	for (;;)
		sched_yield();
}

/* How many milliseconds pass until a helper with @job that owes a reply is given up on. */
static __u64 patience_with(struct helper_job job)
{
	__u64 began = module_time();
	struct helper helper;
	pid_t first;

	CHECK(!helper_start(&helper, &job, keep_reply, NULL) && helper_ask(&helper, "", 1));
	first = helper.pid;
	while (!helper_has_failed(&helper))
		helper_await(&helper, 50, 50);
	CHECK(helper_replace(&helper) && helper.pid != first && !helper.nr_pending);
	CHECK(!helper_has_failed(&helper));
	helper_stop(&helper);
	return (module_time() - began) / NS_PER_MS;
}

TEST(a_helper_that_sleeps_is_replaced_and_one_that_works_is_given_longer)
{
	CHECK(patience_with((struct helper_job){ "sleeps", never_answer, 200 }) >= 200);
	CHECK(patience_with((struct helper_job){ "works", spin, 200, 1000 }) >= 1000);
}

static const char *path_of(struct helper *helper, dev_t device, const char *path, __u64 time)
{
	struct mount_message message = { .time = time, .device = device };

	stpcpy(message.path, path);
	ask(helper, &message, mount_message_size(&message));
	return reply.flags & OBJECT_MOUNTED ? reply.path : "not mounted";
}

TEST(a_path_gets_the_mount_point_that_was_there_at_its_time)
{
	__u64 before = module_time();
	struct helper helper;
	struct stat proc;

	CHECK(!stat("/proc", &proc) && !helper_start(&helper, &mounts_job, keep_reply, NULL));
	CHECK_TEXT(path_of(&helper, proc.st_dev, "/1/stat", before), "not mounted");
	CHECK_TEXT(path_of(&helper, proc.st_dev, "/1/stat", ~0ULL), "/proc/1/stat");
	CHECK_TEXT(path_of(&helper, proc.st_dev, "/", ~0ULL), "/proc");
	CHECK_TEXT(path_of(&helper, proc.st_dev, "", ~0ULL), "/proc");
	CHECK_TEXT(path_of(&helper, 0xfffff, "/1/stat", ~0ULL), "not mounted");
	helper_stop(&helper);
}

