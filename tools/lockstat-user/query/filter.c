// SPDX-License-Identifier: GPL-2.0
#include <argz.h>
#include <string.h>

#include "query/filter.h"

#define for_each_word(word, list, size) \
	for (const char *(word) = NULL; ((word) = argz_next(list, size, word));)

/* What a recording must tell apart for @filter. */
__u32 filter_keys(const struct filter *filter)
{
	return (filter->locks ? LOCKCON_KEY_LOCK : 0) | (filter->functions ? LOCKCON_KEY_STACK : 0);
}

/* A name without an offset stands for all the offsets. */
static bool is_called(const struct lock *lock, const char *word)
{
	size_t length = strlen(word);
	char *end;

	if (lock->name && !strncmp(lock->name, word, length) && strchr("+", lock->name[length]))
		return true;
	return strtoull(word, &end, 16) == lock->id.address && !*end;
}

static bool has_lock(const struct filter *filter, const struct lock *lock)
{
	for_each_word(word, filter->locks, filter->locks_size) {
		if (lock && is_called(lock, word))
			return true;
	}
	return false;
}

static bool is_function(const struct filter *filter, const struct catalog *catalog, __u64 ip)
{
	char *name = frame_name(catalog, ip);
	bool found = false;

	for_each_word(word, filter->functions, filter->functions_size) {
		/* The offset is there only for a word that was copied with its own. */
		const char *at = strstr(name, word);

		found |= at && at < strchrnul(name, '+');
	}
	free(name);
	return found;
}

static bool has_function(const struct filter *filter, const struct catalog *catalog,
			 const struct lockcon_key *key)
{
	const struct stack *stack = catalog_stack(catalog, key->stack);

	for (__u32 i = 0; stack && i < stack->nr; i++) {
		if (is_function(filter, catalog, stack->ips[i]))
			return true;
	}
	return !stack && key->caller && is_function(filter, catalog, key->caller);
}

bool filter_passes(const struct filter *filter, const struct catalog *catalog,
		   const struct row *row)
{
	const struct lockcon_key *key = &row->key;

	if (row->flags & ROW_UNTIMED && (filter->types || filter->locks))
		return false;
	if (filter->types && (key->type >= LOCKCON_NR_TYPES || !(filter->types & 1U << key->type)))
		return false;
	/* Nothing more is known of these, so they cannot be ruled out. */
	if (row->flags & ROW_OVERFLOW)
		return true;
	return (!filter->locks || has_lock(filter, catalog_lock(catalog, key))) &&
	       (!filter->functions || has_function(filter, catalog, key));
}

/* The first of @filter's locks that @catalog does not have, or NULL. */
const char *filter_unmatched_lock(const struct filter *filter, const struct catalog *catalog)
{
	for_each_word(word, filter->locks, filter->locks_size) {
		const struct lock *lock = catalog->locks;

		while (lock && !is_called(lock, word))
			lock = lock->hh.next;
		if (!lock)
			return word;
	}
	return NULL;
}

void filter_free(struct filter *filter)
{
	free(filter->locks);
	free(filter->functions);
}
