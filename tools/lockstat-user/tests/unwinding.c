// SPDX-License-Identifier: GPL-2.0
/* The mapper and the unwinder, on this process's own stack. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "workers/mapper.h"
#include "workers/sandbox.h"
#include "printed.h"
#include "test.h"
#include "util/clock.h"

#define ENOUGH_MS	20000
#define LIBRARY		"build/check/linked.so"

static struct unwound reply;
static size_t reply_size;

static void keep_reply(void *context, const void *data, size_t size)
{
	(void)context;
	memcpy(&reply, data, size);
	reply_size = size;
}

TEST(the_sandbox_lets_nothing_be_opened_written_or_signalled)
{
	int file = open("/dev/null", O_RDWR), status;
	pid_t pid = fork();

	if (!pid)
		_exit(!sandbox_enter() || open("/etc/passwd", O_RDONLY) >= 0 ||
		      write(file, "", 1) >= 0 || socket(AF_UNIX, SOCK_STREAM, 0) >= 0 ||
		      !kill(0, 0) || read(file, &status, 1));
	CHECK(waitpid(pid, &status, 0) == pid && !status);
}

#ifdef __x86_64__

static struct lockcon_user_stack copy;
static int inner_line, outer_line;

static __attribute__((noipa, no_sanitize_address)) void inner(const char *top)
{
	static const int by_number[] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
		REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
	};
	static ucontext_t context;

	inner_line = (getcontext(&context), __LINE__);
	copy = (struct lockcon_user_stack){ 1, getpid(), module_time() };
	copy.ip = context.uc_mcontext.gregs[REG_RIP] - 1;
	copy.start_stack = *(__u64 *)dlsym(RTLD_DEFAULT, "__libc_stack_end");
	copy.sp = context.uc_mcontext.gregs[REG_RSP];
	for (size_t i = 0; i < 16; i++)
		copy.registers[i] = context.uc_mcontext.gregs[by_number[i]];
	for (; copy.size < MIN((__u64)top - copy.sp, LOCKCON_USER_STACK_SIZE); copy.size++)
		copy.stack[copy.size] = __atomic_load_n((char *)copy.sp + copy.size,
							__ATOMIC_RELAXED);
}

static __attribute__((noipa)) void outer(void)
{
	outer_line = (inner(__builtin_frame_address(0)), __LINE__);
}

/* The first two frames, as "FUNCTION:LINE FUNCTION:LINE". */
static char *unwound_frames(struct helper *helper)
{
	struct user_stacks stacks = {};
	char *text = formatted("%s", ""), *old;
	size_t nr = 0;

	CHECK(helper_ask(helper, &copy, sizeof(copy)));
	helper_await(helper, ENOUGH_MS, ENOUGH_MS);
	CHECK(!helper->nr_pending && !reply.unanswered);
	for_each_user_frame(frame, user_stacks_add(&stacks, 1, reply.text,
						   reply_size - offsetof(struct unwound, text))) {
		old = text;
		text = formatted(nr++ < 2 ? "%s%s:%s " : "%s", old, frame.function, frame.line);
		free(old);
	}
	user_stacks_free(&stacks);
	return text;
}

TEST(a_copy_of_a_stack_is_unwound_as_far_as_it_goes)
{
	struct helper helper;
	char *got, *want;

	CHECK(!helper_start(&helper, &mapper_job, keep_reply, NULL));
	outer();
	want = formatted("inner:%d outer:%d ", inner_line, outer_line);
	CHECK_TEXT(got = unwound_frames(&helper), want);
	free(got);

	copy.size = 0;
	strchr(want, ' ')[1] = '\0';
	CHECK_TEXT(got = unwound_frames(&helper), want);
	free(got);

	copy.ip = 1;
	CHECK_TEXT(got = unwound_frames(&helper), "");
	free(got);
	free(want);
	helper_stop(&helper);
}

TEST(the_mappings_of_another_program_give_no_names)
{
	struct helper helper;
	char *got;

	CHECK(!helper_start(&helper, &mapper_job, keep_reply, NULL));
	outer();
	copy.start_stack += 4096;
	CHECK_TEXT(got = unwound_frames(&helper), "");
	free(got);
	helper_stop(&helper);
}

TEST(the_mappings_of_a_jit_compiler_do_not_crowd_out_the_files)
{
	size_t page = getpagesize();
	char *code = mmap(NULL, 6000 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *got;
	struct helper helper;

	for (size_t i = 0; i < 6000; i += 2)
		CHECK(!mprotect(code + i * page, page, PROT_EXEC));
	CHECK(!helper_start(&helper, &mapper_job, keep_reply, NULL));
	outer();
	CHECK(strstr(got = unwound_frames(&helper), "inner:"));
	free(got);
	helper_stop(&helper);
}

static void *copy_stack(void)
{
	outer();
	return __builtin_return_address(0);
}

/* Makes the copy that of a wait in the library at @path, inside its inlined function. */
static void wait_in(const char *path)
{
	void *library = dlopen(path, RTLD_NOW), *(*function)(void *(*callback)(void));

	CHECK(library);
	function = dlsym(library, "outer_function");
	copy.ip = (__u64)function(copy_stack) - 1;
	copy.size = 0;
}

static void expect_function(struct helper *helper, bool expected)
{
	char *got = unwound_frames(helper);

	CHECK(!!strstr(got, "outer_function:") == expected);
	free(got);
}

/* Opening the FIFO would never end. */
TEST(a_file_that_a_program_names_is_not_opened)
{
	struct helper helper;

	CHECK(!helper_start(&helper, &mapper_job, keep_reply, NULL));
	wait_in(LIBRARY);
	expect_function(&helper, true);
	helper_stop(&helper);
}

TEST(a_file_that_has_been_overwritten_since_the_wait_gives_no_names)
{
	size_t size;
	char *data = read_file(LIBRARY, &size);
	struct helper helper;
	int fd;

	enter_scratch();
	write_file("copy.so", data, size);
	usleep(50000);
	CHECK(!helper_start(&helper, &mapper_job, keep_reply, NULL));
	wait_in("./copy.so");
	expect_function(&helper, true);

	usleep(50000);
	fd = open("copy.so", O_WRONLY);
	CHECK(write(fd, data, 4) == 4 && !close(fd));
	expect_function(&helper, false);
	helper_stop(&helper);
	free(data);
}

/* The value after @key in /proc/@pid/status; empty if there is no such process. */
static const char *status_of(pid_t pid, const char *key)
{
	static char value[256];
	char *path = formatted("/proc/%d/status", pid), line[256];
	FILE *file = fopen(path, "r");

	*value = '\0';
	while (file && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, key, strlen(key)))
			sscanf(line + strlen(key), "%255s", value);
	}
	if (file)
		fclose(file);
	free(path);
	return value;
}

static pid_t living_child_of(pid_t parent)
{
	DIR *processes = opendir("/proc");
	const struct dirent *entry;
	pid_t child = 0;

	while ((entry = readdir(processes))) {
		pid_t pid = atoi(entry->d_name);

		if (atoi(status_of(pid, "PPid:")) == parent && *status_of(pid, "State:") != 'Z')
			child = pid;
	}
	closedir(processes);
	CHECK(child);
	return child;
}

TEST(the_unwinder_has_no_privileges_and_is_replaced_if_it_dies_or_stops)
{
	struct helper helper;
	pid_t unwinder;

	CHECK(!helper_start(&helper, &mapper_job, keep_reply, NULL));
	wait_in(LIBRARY);
	expect_function(&helper, true);
	unwinder = living_child_of(helper.pid);
	CHECK_TEXT(status_of(unwinder, "CapPrm:"), "0000000000000000");
	CHECK_TEXT(status_of(unwinder, "Seccomp:"), "2");
	CHECK(atoi(status_of(unwinder, "Uid:")));

	CHECK(!kill(unwinder, SIGKILL));
	expect_function(&helper, true);
	CHECK(!kill(living_child_of(helper.pid), SIGSTOP));
	expect_function(&helper, true);
	helper_stop(&helper);
}

#endif
