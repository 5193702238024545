// SPDX-License-Identifier: GPL-2.0
/*
 * Confines the process that parses users' programs. A program can name other files, such as in
 * .gnu_debugaltlink, and libdw opens some of those by itself. A program may also be made to exploit
 * a fault in the parser. So the process gives up its privileges, and every system call but those
 * for its own memory, for reading the files that it is handed, and for its socket.
 */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <seccomp.h>
#include <signal.h>
#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/array.h"
#include "util/memory.h"
#include "workers/sandbox.h"

/* A small file can have compressed sections that unpack to any size. */
#define MAX_GROWTH	(8ULL << 30)

static void limit_memory(void)
{
	FILE *file = fopen("/proc/self/statm", "re");
	unsigned long long pages;

	if (file && fscanf(file, "%llu", &pages) == 1) {
		rlim_t size = pages * getpagesize() + MAX_GROWTH;

		/* This fails only if the limit is lower already. */
		setrlimit(RLIMIT_AS, &(struct rlimit){ size, size });
	}
	if (file)
		fclose(file);
}

static bool drop_privileges(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	/* Without CAP_SETGID and CAP_SETUID, the process stays the user that it is. */
	if (!setgroups(0, NULL) && !setgid(NOBODY) && setuid(NOBODY) && errno != EPERM)
		return false;
	/* A change of user has cleared the signal. */
	return !syscall(SYS_capset, &header, none) && !prctl(PR_SET_DUMPABLE, 0L) &&
	       !prctl(PR_SET_PDEATHSIG, (long)SIGKILL);
}

/* The call is allowed if its argument @index, masked with @mask, is @value. */
static bool allow_if(scmp_filter_ctx filter, int call, unsigned int index, __u64 mask, __u64 value)
{
	return !seccomp_rule_add(filter, SCMP_ACT_ALLOW, call, 1,
				 SCMP_CMP(index, SCMP_CMP_MASKED_EQ, mask, value));
}

static bool filter_calls(void)
{
	static const int allowed[] = {
		SCMP_SYS(recvmsg), SCMP_SYS(sendto), SCMP_SYS(poll), SCMP_SYS(ppoll),
		SCMP_SYS(read), SCMP_SYS(pread64), SCMP_SYS(lseek), SCMP_SYS(fstat),
		SCMP_SYS(close), SCMP_SYS(brk), SCMP_SYS(munmap), SCMP_SYS(mremap),
		SCMP_SYS(madvise), SCMP_SYS(futex), SCMP_SYS(clock_gettime),
		SCMP_SYS(sigaltstack), SCMP_SYS(restart_syscall), SCMP_SYS(exit_group),
	};
	scmp_filter_ctx filter = must(seccomp_init(SCMP_ACT_ERRNO(EACCES)));
	bool ok = allow_if(filter, SCMP_SYS(mmap), 2, PROT_EXEC, 0) &&
		  allow_if(filter, SCMP_SYS(mprotect), 2, PROT_EXEC, 0) &&
		  allow_if(filter, SCMP_SYS(fcntl), 1, ~0U, F_GETFD) &&
		  /* Some versions of glibc make fstat() of this. */
		  allow_if(filter, SCMP_SYS(newfstatat), 3, AT_EMPTY_PATH, AT_EMPTY_PATH);

	for (size_t i = 0; ok && i < ARRAY_SIZE(allowed); i++)
		ok = !seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
	ok = ok && !seccomp_load(filter);
	seccomp_release(filter);
	return ok;
}

/* For a process with one thread. If this fails, the process must not go on. */
bool sandbox_enter(void)
{
	limit_memory();
	return drop_privileges() && filter_calls();
}

/* Tries it in a child process. */
bool sandbox_works(void)
{
	int status;
	pid_t pid;

	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid)
		_exit(!sandbox_enter());
	return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}
