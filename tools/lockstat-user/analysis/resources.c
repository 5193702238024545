// SPDX-License-Identifier: GPL-2.0
/* The roots that are no task: a CPU, a disk, memory, or a limit on one of those. */
#include <string.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "analysis/hops.h"
#include "model/blocked.h"
#include "util/path.h"

/* A sign of io.max at work, or of thrashing, holds for this long. */
#define RECENT_NS	(2 * NS_PER_SECOND)
#define MAX_SKIPPED	64

static struct link root_of_quota(const struct lockcon_sample *queueing)
{
	return (struct link){ .kind = LINK_THROTTLED, .key.cgroup = queueing->key.cgroup };
}

static bool has_idle_cpu(const struct chains *chains)
{
	const struct ref *ref;
	unsigned int nr = 0;

	for (__u64 cpu = 0; (ref = index_next_slot(&chains->index, SHELF_CPUS, cpu)); cpu++) {
		cpu = ref->slot.id;
		nr += !!index_innermost(&chains->index, ref->slot, chains->time);
	}
	return chains->is_sampled && nr < chains->profile->about.nr_cpus;
}

struct link root_of_queued(const struct chains *chains, const struct lockcon_sample *queueing)
{
	const struct slot queue = { queueing->value, 0, SHELF_THROTTLED };
	const struct lockcon_sample *rival;
	struct lockcon_key2 key;
	bool is_pinned;

	if (queueing->flags & LOCKCON_SAMPLE_QUOTA ||
	    index_oldest(&chains->index, queue, chains->time))
		return root_of_quota(queueing);
	rival = index_innermost(&chains->index, (struct slot){ queueing->cpu, 0, SHELF_CPUS },
				chains->time);
	/* With no rival, the CPU was waking from idle, unless the task has been found starved. */
	if (!rival || is_same_task(&rival->key, &queueing->key))
		return (struct link){
			.kind = LINK_PREEMPTED,
			.flags = length_of(queueing) < LASTING_NS ? LINK_BRIEF : 0,
		};
	key = rival->key;
	key.caller = 0;
	key.call = 0;
	key.user_stack = 0;
	/* Nobody can move a kernel thread that is bound to its CPU. */
	is_pinned = queueing->flags & LOCKCON_SAMPLE_PINNED &&
		    !(queueing->flags & LOCKCON_SAMPLE_KTHREAD) && has_idle_cpu(chains);
	return link_of_task(chains, LINK_PREEMPTED, is_pinned ? LINK_PINNED : 0, &key);
}

/*
 * Gives @root the disk of what @wait is about, unless it has one. A btrfs may have several disks,
 * and says only which is the first.
 */
static void find_disk(const struct chains *chains, const struct lockcon_sample *wait,
		      struct link *root)
{
	const struct objects *objects = &chains->catalog->objects;
	const struct object *object = objects_find(objects, wait->key.object);

	if (root->device || !object)
		return;
	if (object->facts.flags & OBJECT_NFS && root->kind == LINK_IO) {
		*root = (struct link){ .kind = LINK_SERVER };
	} else if (major(object->facts.device)) {
		root->device = object->facts.device;
	} else {
		object = objects_find(objects, device_under(object->facts.device));
		root->device = object ? object->facts.device : 0;
		root->flags |= root->device && root->kind == LINK_IO ? LINK_GUESS : 0;
	}
}

/* A request belongs to the nearest cgroup, at or above its task's, that has the io controller. */
static bool is_in_cgroup(const struct catalog *catalog, __u64 id, __u64 ancestor)
{
	const struct cgroup *own = catalog_cgroup(catalog, id);
	const struct cgroup *above = catalog_cgroup(catalog, ancestor);

	return id == ancestor || (own && above && *above->path &&
				  is_at_or_below(own->path, above->path, strlen(above->path)));
}

/* The sample of a request of the waiter's cgroup that io.max still held back at the instant. */
static const struct lockcon_sample *held_request(const struct chains *chains, const struct hop *hop)
{
	const struct lockcon_sample *wait = hop->wait;
	const struct slot disk = { hop->root.device, 0, SHELF_IO_LIMITS };
	const struct ref *ref = index_until(&chains->index, disk, wait->to);
	__u64 earliest = chains->time;

	if (wait->flags & LOCKCON_SAMPLE_ONGOING)
		earliest -= MIN(earliest, RECENT_NS);
	for (int i = 0; ref && ref->reach >= earliest && i < MAX_SKIPPED;
	     i++, ref = index_previous(&chains->index, ref)) {
		if (ref->sample->to >= earliest && ref->sample->to <= wait->to &&
		    is_in_cgroup(chains->catalog, wait->key.cgroup, ref->sample->key.cgroup))
			return ref->sample;
	}
	return NULL;
}

static void qualify_disk(const struct chains *chains, struct hop *hop)
{
	const struct lockcon_sample *wait = hop->wait, *held = held_request(chains, hop);

	if (held)
		hop->root = (struct link){
			.kind = LINK_IO_LIMIT,
			.key.cgroup = held->key.cgroup,
			.device = held->value,
		};
	else if (stack_has(chains->catalog, &wait->key, FUNCTION_NEEDS_REQUEST))
		hop->root.flags |= LINK_FULL;
	else if (length_of(wait) < BRIEF_NS && !(wait->flags & LOCKCON_SAMPLE_ONGOING))
		hop->root.flags |= LINK_BRIEF;
}

/* The module knows only some refaults, so one of those also speaks for the reads around it. */
static bool is_beside_refault(const struct chains *chains, const struct lockcon_sample *wait)
{
	const struct ref *ref = index_from(&chains->index, slot_of_refaults(&wait->key),
					   wait->from - MIN(RECENT_NS, wait->from));

	return ref && ref->time <= wait->to + RECENT_NS &&
	       (ref->time <= wait->to || is_same_task(&ref->sample->key, &wait->key)) &&
	       ref->sample->key.cgroup == wait->key.cgroup &&
	       is_reading_file(chains->catalog, &ref->sample->key) &&
	       is_reading_file(chains->catalog, &wait->key);
}

/* Says what is really behind a chain that ends at a disk or a timer. @before may be NULL. */
void find_resource(const struct chains *chains, struct hop *hop, const struct hop *before)
{
	__u16 memory = memory_signs(chains->catalog, hop->wait) ?:
		       is_beside_refault(chains, hop->wait) ? LINK_REFAULT : 0;
	struct link *root = &hop->root;

	if (root->kind == LINK_IO || root->kind == LINK_DIRTY)
		find_disk(chains, hop->wait, root);
	/* A journal's thread writes to the device of that journal. */
	if (root->kind == LINK_IO && before && before->wait->key.type == BLOCKED_JOURNAL)
		find_disk(chains, before->wait, root);

	if (memory && (root->kind == LINK_IO || root->kind == LINK_DELAY ||
		       (root->kind == LINK_UNKNOWN && memory == LINK_OVER_HIGH)))
		*root = (struct link){
			.kind = LINK_MEMORY, .flags = memory, .key.cgroup = hop->wait->key.cgroup,
			.device = root->device,
		};
	else if (root->kind == LINK_IO)
		qualify_disk(chains, hop);
}

/*
 * A resource must be looked up while it exists. So this makes the link for the one that @sample may
 * lead to as soon as the sample has come, and a capture keeps that link.
 */
void seed_root(struct catalog *catalog, const struct lockcon_sample *sample)
{
	struct link root = { .key.cgroup = sample->key.cgroup };

	if (sample->kind == LOCKCON_SAMPLE_WAKE && sample->value)
		root = (struct link){ .kind = LINK_IO, .device = sample->value };
	else if (sample->kind == LOCKCON_SAMPLE_USAGE && sample->key.lock)
		root = (struct link){ .kind = LINK_IO, .device = sample->key.lock };
	else if (sample->kind == LOCKCON_SAMPLE_QUEUED && length_of(sample) >= NS_PER_MS)
		root.kind = LINK_THROTTLED;
	else if (sample->kind == LOCKCON_SAMPLE_IO_LIMIT)
		root = (struct link){ .kind = LINK_IO_LIMIT,
				      .key = root.key,
				      .device = sample->value };
	else if (sample->kind == LOCKCON_SAMPLE_WAIT && sample->key.type == BLOCKED_DIRTY)
		root = (struct link){ .kind = LINK_DIRTY };
	else if (memory_signs(catalog, sample))
		root.kind = LINK_MEMORY;
	prepend(&catalog->links, root, 0);
}
