// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workers/workload.h"
#include "test.h"

static const UT_array *list_of(__u64 pid)
{
	static UT_array *list;

	list = list ?: array_of(sizeof(pid));
	utarray_clear(list);
	utarray_push_back(list, &pid);
	return pid ? list : NULL;
}

#define COMMAND(...)	((char *[]){ __VA_ARGS__, NULL })
#define SCRIPT(text)	COMMAND("sh", "-c", text)

static int run(pid_t watched, char *const *command)
{
	struct workload workload;
	int failure, status;

	CHECK(!workload_open(&workload, list_of(watched), NULL));
	failure = workload_start(&workload, command);
	while (!failure && !workload_wait(&workload, -1))
		;
	workload_stop(&workload);
	status = workload_close(&workload);
	return failure ?: status;
}

static int next_fatal_signal(void)
{
	int status;

	CHECK(wait(&status) > 0 && WIFSIGNALED(status));
	return WTERMSIG(status);
}

TEST(the_exit_status_is_passed_on)
{
	CHECK(run(0, SCRIPT("exit 0")) == 0);
	CHECK(run(0, SCRIPT("kill -TERM $$; exit 1")) == 128 + SIGTERM);
	signal(SIGCHLD, SIG_IGN);
	CHECK(run(0, SCRIPT("exit 7")) == 7);
}

TEST(a_command_that_cannot_run_exits_as_in_a_shell)
{
	CHECK(run(0, COMMAND("/dev/lockstat-no-such-command")) == 127);
	CHECK_COMPLAINT("cannot run /dev/lockstat-no-such-command: No such file");
	CHECK(run(0, COMMAND("/")) == 126);
	CHECK_COMPLAINT("cannot run /: Permission denied");
}

TEST(orphans_are_adopted_and_reaped)
{
	/* kill -0 succeeds on a zombie, so the loop ends only once it is reaped. */
	CHECK(run(0, SCRIPT("orphan=$(sleep 20 >/dev/null & echo $!)\n"
			    "grep -qx \"PPid:.$PPID\" /proc/$orphan/status; adopted=$?\n"
			    "kill $orphan\n"
			    "while kill -0 $orphan 2>/dev/null; do sleep 0.01; done\n"
			    "exit $((adopted + 5))")) == 5);
}

TEST(a_signal_ends_a_run_without_a_command)
{
	struct workload workload;

	CHECK(!workload_open(&workload, NULL, NULL) && !workload_start(&workload, NULL));
	CHECK(!workload_wait(&workload, 1));
	raise(SIGINT);
	CHECK(workload_wait(&workload, -1));
	raise(SIGTERM);
	CHECK(workload_close(&workload) == 0);
}

TEST(a_signal_is_passed_to_the_command)
{
	CHECK(run(0, SCRIPT("trap 'exit 3' TERM; kill $PPID; while :; do sleep 0.01; done")) == 3);
}

TEST(a_hangup_ends_the_run_and_nothing_that_follows_it_is_fatal)
{
	int ends[2];

	signal(SIGHUP, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
	CHECK(run(0, SCRIPT("trap 'exit 3' HUP; kill -HUP $PPID\n"
			    "while kill -0 $PPID; do sleep 0.01; done")) == 3);
	raise(SIGHUP);
	CHECK(!pipe(ends) && !close(ends[0]) && write(ends[1], "", 1) < 0);
}

/* As under "ssh -t host lockstat ...", where the kernel signals lockstat alone. */
TEST(the_hangup_of_a_terminal_reaches_the_command)
{
	int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
	struct workload workload;

	signal(SIGHUP, SIG_DFL);
	CHECK(!unlockpt(master) && setsid() > 0 && open(ptsname(master), O_RDWR) >= 0);
	CHECK(!workload_open(&workload, NULL, NULL));
	CHECK(!workload_start(&workload, COMMAND("sleep", "20")));
	close(master);
	while (!workload_wait(&workload, -1))
		;
	workload_stop(&workload);
	CHECK(workload_close(&workload) == 128 + SIGHUP && !workload.command);
}

TEST(under_nohup_a_hangup_ends_nothing)
{
	signal(SIGHUP, SIG_IGN);
	CHECK(run(0, SCRIPT("kill -HUP $PPID $$; sleep 1.5; exit 4")) == 4);
}

TEST(a_deaf_command_does_not_hold_up_the_report)
{
	CHECK(run(0, SCRIPT("trap '' INT; kill -INT $PPID; exec sleep 20")) == 128 + SIGINT);
	CHECK(next_fatal_signal() == SIGTERM);
}

TEST(the_end_of_the_watched_process_ends_the_run)
{
	pid_t watched = fork();

	if (!watched) {
		usleep(50000);
		_exit(9);
	}
	CHECK(run(watched, COMMAND("sleep", "20")) == 0);
	CHECK(next_fatal_signal() == SIGTERM);
}

TEST(watching_no_process_is_an_error)
{
	struct workload workload;

	CHECK(workload_open(&workload, list_of(0x7fffffff), NULL) == -1);
	CHECK_COMPLAINT("there is no process 2147483647");
}
