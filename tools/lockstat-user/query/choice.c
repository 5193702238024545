// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>

#include "model/owner.h"
#include "query/choice.h"
#include "query/spelling.h"
#include "util/array.h"

#define MAX_LISTED	5

/* @distance is 0 if the name matches. */
struct offered {
	UT_hash_handle hh;
	size_t distance;
	char name[];
};

static const char *after(const char *item, const char *prefix)
{
	return strncmp(item, prefix, strlen(prefix)) ? NULL : item + strlen(prefix);
}

/* Whether an @item of a filter by cgroup can only be a path. */
bool is_plain_path(const char *item)
{
	return !after(item, UNIT_ITEM) && !after(item, CONTAINER_ITEM) && !strpbrk(item, "*?[") &&
	       item[strspn(item, "0123456789abcdef")];
}

static const char *typed(const char *item)
{
	return after(item, UNIT_ITEM) ?: after(item, CONTAINER_ITEM) ?: item;
}

static void add_name(struct choice *choice, const char *name, bool matches)
{
	const char *word = typed(choice->item);
	struct offered *offered;
	char *stem;

	HASH_FIND_STR(choice->names, name, offered);
	if (offered || !*name)
		return;
	offered = zalloc(sizeof(*offered) + strlen(name) + 1);
	stpcpy(offered->name, name);
	stem = must(strndup(name, after(choice->item, CONTAINER_ITEM) ? strlen(word) :
									strcspn(name, ".@")));
	if (!matches)
		offered->distance = 1 + (strcasestr(name, word) ? 0 : edit_distance(word, stem));
	HASH_ADD_STR(choice->names, name, offered);
	free(stem);
}

/* Returns whether the process @name, or the cgroup at the path @name, is one that was meant. */
bool choice_offer(struct choice *choice, const char *name)
{
	bool matches = choice->is_process ? !strncmp(name, choice->item, LOCKCON_COMM_LEN - 1) :
					    cgroup_is_named(name, choice->item);
	const struct owner owner = owner_of(choice->is_process ? "" : name);

	choice->has_match |= matches;
	if (after(choice->item, UNIT_ITEM))
		add_name(choice, owner.is_container ? "" : owner.name, matches);
	else if (after(choice->item, CONTAINER_ITEM) || (matches && owner.is_container))
		add_name(choice, owner.is_container ? owner.name : "", matches);
	else
		add_name(choice, name, matches);
	return matches;
}

static int by_distance(const struct offered *a, const struct offered *b)
{
	return compare(a->distance, b->distance) ?: strcmp(a->name, b->name);
}

/* Any user can name a process. */
static void list_names(const struct choice *choice, const char *lead, size_t max_distance)
{
	size_t nr = 0;

	for_each_in_hash(each, choice->names) {
		if (nr == MAX_LISTED || each->distance > max_distance)
			break;
		fputs(nr++ ? ", " : lead, stderr);
		for (const unsigned char *at = (const void *)each->name; *at; at++)
			fprintf(stderr, isprint(*at) ? "%c" : "\\%03o", *at);
	}
	fputc('\n', stderr);
}

/* Says why and returns -1 if the name has matched nothing, or is the prefix of two containers. */
int choice_conclude(struct choice *choice)
{
	const char *word = typed(choice->item);
	const struct offered *second;
	bool is_ambiguous;

	HASH_SORT(choice->names, by_distance);
	second = choice->names ? choice->names->hh.next : NULL;
	is_ambiguous = second && !second->distance && !choice->is_process &&
		       !strncasecmp(choice->names->name, word, strlen(word)) &&
		       !after(choice->item, UNIT_ITEM) && !strchr(word, '/');
	if (is_ambiguous) {
		fprintf(stderr, "lockstat: '%s' begins the ids of several containers", word);
		list_names(choice, "; give more of one: ", 0);
	} else if (!choice->has_match) {
		fprintf(stderr, "lockstat: no %s called '%s' %s",
			choice->is_process ? "process" : after(choice->item, UNIT_ITEM) ? "unit" :
			after(choice->item, CONTAINER_ITEM) ? "container" : "cgroup", word,
			choice->where);
		list_names(choice, "; nearest: ", ~0UL);
	}
	hash_free(choice->names, free);
	return is_ambiguous || !choice->has_match ? -1 : 0;
}

/*
 * Checks the names in @filter, and adds the processes that it names to @pids, for the sake of their
 * descendants. Fails as choice_conclude() does, but for a name with no match only if @must_match.
 */
int choose_in_profile(const struct profile *profile, struct filter *filter, UT_array *pids,
		      bool must_match)
{
	const struct catalog *catalog = &profile->catalog;
	int status = 0;

	for_each_word(word, filter->processes, filter->processes_size) {
		struct choice choice = { word, "was seen at work in that time", true, !must_match };

		for_each_in_hash(object, catalog->objects.by_id) {
			__u64 pid = process_pid(object->facts.id);

			if (object_type(object->facts.id) == LOCKCON_OBJECT_PROCESS &&
			    choice_offer(&choice, object->facts.name) && pid && pids &&
			    utarray_len(pids) < LOCKCON_MAX_FILTER)
				utarray_push_back(pids, &pid);
		}
		status |= choice_conclude(&choice);
	}
	for_each_word(word, filter->cgroups, filter->cgroups_size) {
		struct choice choice = { word, "was seen at work in that time", false,
					 !must_match };

		if (is_plain_path(word))
			continue;
		for_each_in_hash(cgroup, catalog->cgroups)
			choice_offer(&choice, cgroup->path);
		status |= choice_conclude(&choice);
	}
	return status;
}
