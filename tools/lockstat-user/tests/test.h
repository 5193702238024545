/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TEST_H
#define LOCKSTAT_TEST_H

#include <stdbool.h>

struct test {
	const char *name;
	void (*run)(void);
	struct test *next;
};

void test_register(struct test *test);

/* Each test runs in a process of its own, and ends at its first failed check. */
#define TEST(name)							\
	static void test_##name(void);					\
	static void __attribute__((constructor)) add_##name(void)	\
	{								\
		static struct test test = { #name, test_##name, 0 };	\
									\
		test_register(&test);					\
	}								\
	static void test_##name(void)

void check(bool ok, const char *condition, const char *file, int line);
void check_text(const char *got, const char *want, const char *file, int line);
const char *take_complaints(void);
void check_complaint(const char *part, const char *file, int line);

#define CHECK(condition)	check(condition, #condition, __FILE__, __LINE__)
#define CHECK_TEXT(got, want)	check_text(got, want, __FILE__, __LINE__)
/* Since the last such check, stderr got exactly one line, and it holds @part. */
#define CHECK_COMPLAINT(part)	check_complaint(part, __FILE__, __LINE__)

#endif /* LOCKSTAT_TEST_H */
