/* SPDX-License-Identifier: GPL-2.0 */
/* Looks for kernel addresses in what the kernel has written, while kptr_restrict is 2. */
#ifndef ANSWERS_H
#define ANSWERS_H

#include <err.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>

#define KERNEL_SPACE	0xffff800000000000ULL
#define KERNEL_IMAGE	0xffffffff80000000ULL
/* From here up are small negative numbers. */
#define KERNEL_END	0xffffffffff000000ULL

static bool addresses_are_hidden(void)
{
	FILE *file = fopen("/proc/sys/kernel/kptr_restrict", "r");
	bool hidden = file && getc(file) == '2';

	if (file)
		fclose(file);
	return hidden;
}

/*
 * A handle is a random number, and one in 130,000 looks like an address. So the third such
 * word fails the test, or the first that is in x86's kernel image.
 */
static void check_word(const char *call, __u64 word)
{
	static __thread __u64 suspects[2];

	if (word < KERNEL_SPACE || word >= KERNEL_END || word == suspects[0] || word == suspects[1])
		return;
	if (word >= KERNEL_IMAGE || suspects[1])
		errx(1, "%s gave away the address %#llx", call, word);
	suspects[!!suspects[0]] = word;
}

/* Checks each word that differs from what was there @before. */
static void check_answer(const char *call, const void *answer, const void *before, size_t size)
{
	const __u64 *words = answer, *old = before;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		if (!old || words[i] != old[i])
			check_word(call, words[i]);
}

#endif /* ANSWERS_H */
