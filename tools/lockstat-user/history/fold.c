// SPDX-License-Identifier: GPL-2.0
/*
 * Adds the rows of one profile to another, which may be from another run or another boot.
 *
 * The ids in a key mean something only within one run. So each is replaced by a hash of the name
 * that it stands for, and folding a row twice changes nothing. Pids and kernel stacks are dropped:
 * all the tasks of one name, process name and cgroup are one.
 */
#include <string.h>
#include <sys/param.h>

#include "history/fold.h"
#include "model/blocked.h"

/* @links has the id in @into of each link of @from that has been folded, or 0. */
struct folding {
	struct catalog *into;
	const struct catalog *from;
	__u32 *links;
};

/* FNV-1a, from @seed on. */
static __u64 hash_of(__u64 seed, const void *data, size_t size)
{
	__u64 hash = seed ^ 0xcbf29ce484222325ULL;

	for (const unsigned char *byte = data; size--; byte++)
		hash = (hash ^ *byte) * 0x100000001b3ULL;
	return hash;
}

static __u64 hash_of_text(__u64 seed, const char *text)
{
	return hash_of(hash_of(0, &seed, sizeof(seed)), text, strlen(text));
}

static __u64 fold_frame(const struct folding *folding, __u64 address)
{
	const struct frame *frame = catalog_frame(folding->from, address);

	if (!frame || !*frame->function)
		return 0;
	address = hash_of_text(frame->offset, frame->function);
	if (!catalog_frame(folding->into, address))
		catalog_add_frame(folding->into, address, frame->function, frame->offset);
	return address;
}

static __u64 fold_cgroup(const struct folding *folding, __u64 id)
{
	const struct cgroup *cgroup = catalog_cgroup(folding->from, id);

	if (!cgroup || !*cgroup->path)
		return 0;
	id = hash_of_text(0, cgroup->path);
	if (!catalog_cgroup(folding->into, id))
		catalog_add_cgroup(folding->into, id, cgroup->path);
	return id;
}

/* A process has its pid in the high half of its id. */
static __u64 fold_object(const struct folding *folding, __u64 id)
{
	const struct object *object = objects_find(&folding->from->objects, id);
	struct object_facts facts;

	if (!object)
		return 0;
	facts = object->facts;
	facts.id = object_type(id);
	if (object_type(id) == LOCKCON_OBJECT_PROCESS)
		facts.size = 0;
	if (object_type(id) == LOCKCON_OBJECT_PROCESS ||
	    !(has_owner(id) || facts.flags & OBJECT_ELSEWHERE))
		facts.pid = 0;
	facts.id |= hash_of(hash_of(0, &facts, sizeof(facts)), object->data, facts.size) << 8;
	if (object_type(id) == LOCKCON_OBJECT_PROCESS)
		facts.id = (__u32)facts.id;
	if (!objects_find(&folding->into->objects, facts.id))
		objects_put(&folding->into->objects, facts, object->data);
	return facts.id;
}

static __u32 fold_user_stack(const struct folding *folding, __u32 id)
{
	const struct user_stack *stack = user_stacks_find(&folding->from->user_stacks, id);
	struct user_stacks *stacks = &folding->into->user_stacks;

	if (stack)
		stack = user_stacks_add(stacks, HASH_COUNT(stacks->by_id) + 1, stack->text,
					stack->size);
	return stack ? stack->id : 0;
}

/* The place tells apart two locks that have had one address. */
static void fold_lock(const struct folding *folding, struct lockcon_key2 *key)
{
	const struct lock *lock = catalog_lock(folding->from, key);
	struct lock *copy;

	if (!lock || !lock->name)
		return;
	key->place = hash_of_text(0, full_name_of(lock));
	if (catalog_lock(folding->into, key))
		return;
	copy = catalog_add_lock(folding->into, key);
	copy->name = formatted("%s", lock->name);
	copy->full_name = lock->full_name ? formatted("%s", lock->full_name) : NULL;
}

static struct lockcon_key2 fold_key(const struct folding *folding, struct lockcon_key2 key)
{
	const char *call = catalog_call(folding->from, key.call);

	if (call && !catalog_call(folding->into, key.call))
		catalog_add_call(folding->into, key.call, call);
	fold_lock(folding, &key);
	key.caller = fold_frame(folding, telling_caller(folding->from, &key));
	key.cgroup = fold_cgroup(folding, key.cgroup);
	key.object = fold_object(folding, key.object);
	key.process = fold_object(folding, key.process);
	key.user_stack = fold_user_stack(folding, key.user_stack);
	key.stack = 0;
	key.length = 0;
	key.pid = 0;
	key.task_start = 0;
	return key;
}

static void fold_mounts(const struct folding *folding, __u64 disk)
{
	for (unsigned int i = 0; i < MAX_PARTITIONS; i++) {
		const struct object *filesystem = objects_find(&folding->from->objects,
							       filesystem_on(disk, i));

		if (filesystem && filesystem->facts.flags & OBJECT_MOUNTED)
			objects_put(&folding->into->objects, filesystem->facts, filesystem->data);
	}
}

/* What the machine has said of a resource; the latest word stands. */
static void fold_resource(const struct folding *folding, struct link plain)
{
	const struct link *known = links_like(&folding->from->links, plain, NULL);
	struct links *links = &folding->into->links;
	struct link *copy;
	__u32 id;

	if (!known)
		return;
	plain.key = fold_key(folding, plain.key);
	id = links_add(links, plain);
	if (!id)
		return;
	copy = links_at(links, id);
	memcpy(copy->device_name, known->device_name,
	       offsetof(struct link, request_time) - offsetof(struct link, device_name));
	copy->quota = fold_cgroup(folding, known->quota);
	if (plain.kind == LINK_IO)
		fold_mounts(folding, plain.device);
}

/* A link's next has a smaller id than the link itself. */
static __u32 fold_chain(const struct folding *folding, __u32 id)
{
	const struct link *link = links_at(&folding->from->links, id);

	if (!id || id > links_nr(&folding->from->links))
		return 0;
	if (!folding->links[id]) {
		fold_resource(folding, disk_of(link));
		fold_resource(folding, limit_of(link));
		folding->links[id] = links_add(&folding->into->links, (struct link){
			fold_chain(folding, link->next), link->kind, link->flags,
			fold_key(folding, link->key), link->device, link->pid,
		});
	}
	return folding->links[id];
}

static bool is_kept(const struct row *row, struct span span, __u64 its_interval)
{
	return row->sort != ROW_BLAME && row->sort != ROW_HOLDS && !is_single(row->sort) &&
	       row->began < span.until && row->began + MAX(its_interval, 1) > span.from;
}

/**
 * fold - add the rows of a profile to a history
 * @into: is empty, or has only been folded into
 * @from: any profile that has been analysed
 * @span: only the rows of the intervals that overlap this are added
 * @interval: the length of those of @into, which begin at its multiples; 0 for just one
 */
void fold(struct profile *into, const struct profile *from, struct span span, __u64 interval)
{
	const struct folding folding = {
		&into->catalog, &from->catalog,
		zalloc((links_nr(&from->catalog.links) + 1) * sizeof(*folding.links)),
	};

	for_each_in_hash(entry, from->entries) {
		struct row row = entry->row;

		if (!is_kept(&row, span, from->about.interval))
			continue;
		row.key = fold_key(&folding, row.key);
		row.chain = fold_chain(&folding, row.chain);
		into->stamp = interval ? row.began / interval * interval : 0;
		profile_add(into, &row);
		into->about = from->about;
		into->status.sources = from->status.sources;
		into->status.unavailable = from->status.unavailable;
	}
	into->about.interval = interval;
	into->window.source = HISTORY;
	free(folding.links);
}

/* Gives the links of the disks the means of all the requests that @profile has rows for. */
void fold_figures_of_disks(struct profile *profile)
{
	struct links *links = &profile->catalog.links;
	struct lockcon_counts *sums = zalloc((links_nr(links) + 1) * sizeof(*sums));

	for_each_in_hash(entry, profile->entries) {
		if (entry->row.sort == ROW_REQUESTS)
			counts_add(&sums[entry->row.chain], &entry->row.counts);
	}
	for (__u32 id = 1; id <= links_nr(links); id++) {
		if (!sums[id].contended)
			continue;
		links_at(links, id)->request_time = sums[id].wait_total / sums[id].contended;
		links_at(links, id)->depth = scaled(sums[id].wait_total, 100,
						    sums[id].wait_spin ?: sums[id].wait_total ?: 1);
	}
	free(sums);
}
