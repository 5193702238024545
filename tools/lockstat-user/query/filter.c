// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "model/owner.h"
#include "query/filter.h"
#include "util/path.h"

/* Returns the LOCKCON_KEY_* flags that a recording needs for @filter to be applied. */
__u32 filter_keys(const struct filter *filter)
{
	return (filter->locks ? LOCKCON_KEY_LOCK | LOCKCON_KEY_OBJECT : 0) |
	       (filter->functions ? LOCKCON_KEY_STACK : 0) |
	       (filter->cgroups ? LOCKCON_KEY_CGROUP : 0);
}

bool filter_has_path(const struct filter *filter)
{
	for_each_word(word, filter->locks, filter->locks_size) {
		if (is_path_item(word))
			return true;
	}
	return false;
}

/* @word may be a shell pattern. Without "+offset", it matches every offset. */
static bool is_whole_name(const char *name, const char *word)
{
	size_t length = strlen(word);
	char *symbol;
	bool matches;

	if (!strncmp(name, word, length) && strchr("+", name[length]))
		return true;
	if (!strpbrk(word, "*?["))
		return false;
	symbol = must(strndup(name, strcspn(name, "+")));
	matches = !fnmatch(word, name, FNM_NOESCAPE) || !fnmatch(word, symbol, FNM_NOESCAPE);
	free(symbol);
	return matches;
}

/* A lock such as "inode.i_rwsem" also goes by its field, "i_rwsem". */
static bool is_name(const char *name, const char *word)
{
	while (name && !is_whole_name(name, word))
		name = strchr(name, '.') ? strchr(name, '.') + 1 : NULL;
	return name;
}

static bool is_called(const struct lock *lock, const char *word)
{
	char *end;

	return is_name(lock->name, word) || is_name(lock->full_name, word) ||
	       (strtoull(word, &end, 16) == lock->id.address && !*end);
}

/* Whether @object, which may be NULL, is at or below @word, which is a path or a pattern. */
static bool is_under(const struct object *object, const char *word)
{
	const int flags = FNM_NOESCAPE | FNM_PATHNAME | FNM_LEADING_DIR;
	size_t length = strcmp(word, "/") ? strlen(word) : 0;

	if (!object || !(object->facts.flags & OBJECT_MOUNTED))
		return false;
	if (is_at_or_below(object->path, word, length))
		return true;
	/* A pattern that is not absolute may match from any folder on. */
	for (const char *rest = object->path; fnmatch(word, rest, flags); rest++) {
		rest = strchr(rest, '/');
		if (!rest || *word == '/')
			return false;
	}
	return true;
}

static bool has_lock(const struct filter *filter, const struct catalog *catalog,
		     const struct row *row)
{
	const struct lockcon_key2 *key = &row->key;
	const struct lock *lock = catalog_lock(catalog, key);
	/* The module names no object for a hold. */
	__u64 object = lock && row->sort == ROW_HOLDS ? lock->object : key->object;

	for_each_word(word, filter->locks, filter->locks_size) {
		if (is_path_item(word) ? is_under(objects_find(&catalog->objects, object), word) :
		    is_blocked(key->type) ? is_whole_name(blocked_name(catalog, key), word) :
					    lock && is_called(lock, word))
			return true;
	}
	return false;
}

static bool has_process(const struct filter *filter, const struct catalog *catalog, __u64 process)
{
	const struct object *object = objects_find(&catalog->objects, process);

	for_each_word(word, filter->processes, filter->processes_size) {
		if (object && !strncmp(object->facts.name, word, LOCKCON_COMM_LEN - 1))
			return true;
	}
	for_each_in_array(const __u64, pid, filter->pids) {
		if (is_in_process(&catalog->objects, process, *pid))
			return true;
	}
	return false;
}

static bool has_type(const struct filter *filter, unsigned int type)
{
	if (type < END_OF_TYPES && filter->types >> type & 1)
		return true;
	return is_blocked(type) ? filter->blocked : !filter->types;
}

static bool is_function(const struct filter *filter, const struct catalog *catalog, __u64 ip)
{
	const struct frame *frame = catalog_frame(catalog, ip);

	for_each_word(word, filter->functions, filter->functions_size) {
		/* An -S item may have "+offset", as when it is pasted from a report. */
		const char *plus = strchrnul(word, '+');

		if (frame && memmem(frame->function, strlen(frame->function), word, plus - word) &&
		    (!*plus || strtoull(plus + 1, NULL, 16) == frame->offset))
			return true;
	}
	return false;
}

static bool has_cgroup(const struct filter *filter, const struct cgroup *cgroup)
{
	for_each_word(word, filter->cgroups, filter->cgroups_size) {
		if (cgroup && cgroup_is_named(cgroup->path, word))
			return true;
	}
	return false;
}

static bool has_function(const struct filter *filter, const struct catalog *catalog,
			 const struct lockcon_key2 *key)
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
	const struct lockcon_key2 *key = &row->key;

	if (row->flags & ROW_UNTIMED && (filter->types || filter->locks))
		return false;
	/* Such a row has no lock or type to filter by, so it always passes. */
	if (row->flags & ROW_TYPELESS)
		return true;
	if (!has_type(filter, key->type))
		return false;
	if (row->flags & ROW_OVERFLOW)
		return true;
	return (!filter->locks || has_lock(filter, catalog, row)) &&
	       (!filter->pids || has_process(filter, catalog, key->process)) &&
	       (!filter->functions || has_function(filter, catalog, key)) &&
	       (!filter->cgroups || has_cgroup(filter, catalog_cgroup(catalog, key->cgroup)));
}

void filter_free(struct filter *filter)
{
	free(filter->locks);
	free(filter->functions);
	free(filter->cgroups);
	free(filter->processes);
}
