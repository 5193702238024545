// SPDX-License-Identifier: GPL-2.0
/* For tests/unwinding.c. dwz moves the name of the inlined function out to a file of its own. */
#include <sys/cdefs.h>

struct shared_type {
	long first_member;
	long second_member;
} shared_variable;

void *outer_function(void *(*callback)(void));

static __always_inline void *inlined_function(void *(*callback)(void))
{
	void *result = callback();

	shared_variable.first_member++;
	return result;
}

void *outer_function(void *(*callback)(void))
{
	return inlined_function(callback);
}
