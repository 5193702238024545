/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that ends the program if it fails, and uthash's containers set to do the same. */
#ifndef LOCKSTAT_MEMORY_H
#define LOCKSTAT_MEMORY_H

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/status.h"

#define out_of_memory()		errx(STATUS_FAILED, "out of memory; try a shorter run, or filters")
#define uthash_fatal(message)	out_of_memory()
#define utarray_oom()		out_of_memory()

#define HASH_FUNCTION(key, size, hash)	((hash) = hash_words(key, size))

/* Eight bytes at a step. uthash's own function takes most of the time of reading a capture. */
static inline unsigned int hash_words(const void *key, size_t size)
{
	const char *at = key;
	unsigned long long hash = size, word;

	for (size_t step; size; at += step, size -= step) {
		step = size < sizeof(word) ? size : sizeof(word);
		word = 0;
		if (step == sizeof(word))
			memcpy(&word, at, sizeof(word));
		else
			memcpy(&word, at, step);
		hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15ULL;
	}
	return (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL >> 32;
}

#include <utarray.h>
#include <uthash.h>

#define for_each_in_hash(item, head) \
	for (typeof((head) + 0) (item) = (head); (item); (item) = (item)->hh.next)

#define for_each_in_array(type, item, array) \
	for (typeof(type) *(item) = NULL; ((item) = utarray_next(array, item));)

/* Empties the hash table, and passes each item to @release. */
#define hash_free(head, release) do {		\
	typeof(head) item = (head), next;	\
						\
	HASH_CLEAR(hh, head);			\
	for (; item; item = next) {		\
		next = item->hh.next;		\
		release(item);			\
	}					\
} while (0)

static inline void *must(void *allocated)
{
	if (!allocated)
		out_of_memory();
	return allocated;
}

static inline void *zalloc(size_t size)
{
	return must(calloc(1, size));
}

#define CHECKED_AS(...) __attribute__((__VA_ARGS__))

static inline CHECKED_AS(format(printf, 1, 2)) char *formatted(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
	return text;
}

static inline UT_array *array_of(size_t size)
{
	const UT_icd items = { .sz = size };
	UT_array *array;

	utarray_new(array, &items);
	return array;
}

#endif /* LOCKSTAT_MEMORY_H */
