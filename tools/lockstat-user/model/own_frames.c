// SPDX-License-Identifier: GPL-2.0
/* Tells a program's own frames from those of its language's runtime and standard library. */
#include <fnmatch.h>

#include "model/own_frames.h"

/* Each list has patterns for fnmatch(), with ksh's alternatives. */
static const char *const binaries[] = {
	"*/lib@(c|m|pthread|rt|dl|gcc_s|stdc++|c++|std)[.-]*", "*/ld-*", "\\[vdso]",
	"*/?(lib)@(python[0-9]|node[.]so|uv[.]so)*", "*/bin/node", "*/jvm/*",
	"*/libj@(vm|ava|li).so", NULL,
};

static const char *const sources[] = {
	"/usr/include/*", "/usr/lib/python3*", "<frozen *", "*/library/@(std|core|alloc)/src/*",
	NULL,
};

static const char *const functions[] = {
	"@(_start|start_thread|*(_)clone?(3)|__libc_*|*syscall_cancel*)",
	/* C++ and Rust */
	"?(<|<&)@(std|core|alloc|__gnu_cxx)::*", "__rust_*",
	/* Go */
	"@(runtime|syscall|internal|os|io|bufio|net|sync|fmt|log|time|crypto|encoding)[./]*",
	"@(database/sql|compress/|text/|html/|reflect.|context.|bytes.|strings.|golang.org/x/sys/)*",
	/* Java and Node */
	"?(* )@(java|jdk|sun).*", "@(Interpreter|StubRoutines|call_stub|Builtin:)*", "* node:*",
	NULL,
};

static bool matches(const char *const *patterns, const char *name)
{
	while (*patterns && fnmatch(*patterns, name, FNM_EXTMATCH))
		patterns++;
	return *patterns;
}

static bool is_own(const struct user_frame *frame)
{
	return !matches(binaries, frame->binary) && !matches(sources, frame->source) &&
	       !matches(functions, frame->function);
}

/* Such a frame tells a developer nothing about what the program asked for. */
static bool is_glue(const struct user_frame *frame)
{
	static const char *const glue[] = {
		"", "*syscall_cancel*", "?(_)Py*", "@(Interpreter|Builtin:)*", NULL,
	};

	return matches(glue, frame->function);
}

/*
 * Puts at most @max frames of @stack in @frames, innermost first, and returns how many. They are
 * the function of a library that the program called, and then those of the program's own that have
 * names. A stack with none of those is taken as it is.
 */
size_t own_frames(const struct user_stack *stack, struct user_frame *frames, size_t max)
{
	struct user_frame called = {};
	size_t nr = 0;

	for_each_user_frame(frame, stack) {
		if (is_glue(&frame))
			continue;
		if (!is_own(&frame)) {
			called = frame;
			continue;
		}
		if (!nr && called.function && max > 1)
			frames[nr++] = called;
		frames[nr++] = frame;
		if (nr == max || !strcmp(frame.function, "main"))
			break;
	}
	if (nr)
		return nr;
	for_each_user_frame(frame, stack) {
		if (nr < max && (is_own(&frame) || !is_glue(&frame) || !called.function))
			frames[nr++] = frame;
	}
	return nr;
}
