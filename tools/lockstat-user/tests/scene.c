// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "analysis/chain.h"
#include "model/blocked.h"
#include "model/names.h"
#include "scene.h"
#include "test.h"

/* The task 0 is an interrupt. */
struct lockcon_key2 task_key(char task)
{
	return task ? KEY(.pid = task, .task_start = task, .comm = { task }) :
		      KEY(.context = LOCKCON_CONTEXT_SOFTIRQ);
}

void set_stack(struct lockcon_key2 *key, const char *functions)
{
	static __u32 nr_frames, nr_stacks;
	struct lockcon_stack stack = { 0x10000 + ++nr_stacks };
	char *copy = strdup(functions);

	for (char *name = strtok(copy, " "); name; name = strtok(NULL, " ")) {
		__u64 address = 0;

		for_each_in_hash(frame, profile.catalog.frames)
			address = strcmp(frame->function, name) ? address : frame->address;
		if (!address)
			catalog_add_frame(&profile.catalog, address = ++nr_frames, name, 0);
		stack.ips[stack.nr++] = address;
	}
	catalog_add_stack(&profile.catalog, &stack);
	free(copy);
	key->stack = stack.id;
}

struct lockcon_sample *scene_add(enum lockcon_sample_kind kind, char task, __u64 from, __u64 to)
{
	samples_add(&profile.samples, &(struct lockcon_sample){
		kind, task, .from = from * MS, .to = to * MS, .key = task_key(task),
	});
	return utarray_back(profile.samples.all);
}

struct lockcon_sample *waits(char task, __u8 type, __u64 lock, __u64 from, __u64 to)
{
	struct lockcon_sample *wait = scene_add(LOCKCON_SAMPLE_WAIT, task, from, to);

	wait->flags = LOCKCON_SAMPLE_WANTED | LOCKCON_SAMPLE_WATCHED;
	wait->key.type = type;
	wait->key.lock = lock;
	return wait;
}

struct lockcon_sample *blocks(char task, const char *functions, __u64 from, __u64 to)
{
	struct lockcon_sample *wait = waits(task, 0, 0, from, to);

	wait->flags |= LOCKCON_SAMPLE_BLOCKED;
	set_stack(&wait->key, functions);
	blocked_classify(&profile.catalog, &wait->key, false);
	return wait;
}

struct lockcon_sample *wakes(char task, const struct lockcon_sample *of, const char *functions)
{
	const struct lockcon_sample wait = *of;
	struct lockcon_sample *wake = scene_add(LOCKCON_SAMPLE_WAKE, task, wait.from / MS,
						wait.to / MS);

	wake->flags = wait.flags & LOCKCON_SAMPLE_BLOCKED;
	wake->key.lock = wake->flags ? wait.key.task_start : wait.key.lock;
	wake->key.type = wake->flags ? 0 : wait.key.type;
	set_stack(&wake->key, functions);
	return wake;
}

void instants(__u64 from, __u64 to)
{
	for (; from < to; from += 10)
		scene_add(LOCKCON_SAMPLE_INSTANT, 0, from, from)->value = 10 * MS;
}

void owns(char task, __u8 type, __u64 lock, __u32 flags, __u64 from, __u64 to)
{
	for (; from < to; from += 10) {
		struct lockcon_sample *owner = scene_add(LOCKCON_SAMPLE_OWNER, task, from, from);

		owner->flags = flags;
		owner->key.context = LOCKCON_CONTEXT_TASK;
		owner->key.lock = lock;
		owner->key.type = type;
	}
}

const char *chain_text(__u32 chain)
{
	static char text[1000];
	const struct link *link = links_at(&profile.catalog.links, chain);
	char *end = text;

	do {
		link = links_at(&profile.catalog.links, link->next);
		end += sprintf(end, "%s%s", end == text ? "" : " ", link_kind_name(link->kind));
		if (link->kind == LINK_WAIT)
			end += sprintf(end, ":%s", type_name(link->key.type).text);
		else if (*link->key.comm)
			end += sprintf(end, ":%s", link->key.comm);
		end = stpcpy(end, link->flags & LINK_GUESS ? "?" : "");
	} while (!is_root(link->kind));
	return text;
}

const char *chain_of(char task, __u64 time)
{
	const struct lockcon_key2 key = task_key(task);
	const struct lockcon_sample *wait;
	struct chains chains;
	__u32 chain;

	chains_init(&chains, &profile, CHAINS_BY_NAME);
	wait = index_innermost(&chains.index, slot_of_task(SHELF_WAITS, &key), time * MS);
	CHECK(wait);
	chain = chain_at(&chains, wait, time * MS, 0, NULL);
	chains_free(&chains);
	return chain_text(chain);
}
