// SPDX-License-Identifier: GPL-2.0
/* Names the links of chains. */
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "query/step.h"

#define MAX_MOUNTS 2

/* Empty if it is not known. */
const char *function_of(const struct catalog *catalog, const struct link *link)
{
	const struct frame *frame = catalog_frame(catalog, link->key.caller);

	return frame ? frame->function : "";
}

/* Likewise. */
const char *lock_name_of(const struct catalog *catalog, const struct link *link)
{
	return full_name_of(catalog_lock(catalog, &link->key));
}

static char *unless_empty(const char *name, int max)
{
	return *name ? formatted("%.*s", max, name) : NULL;
}

static char *object_of(const struct catalog *catalog, const struct link *link,
		       const struct link *disk)
{
	const struct lock *lock = catalog_lock(catalog, &link->key);

	if (link->device && !*disk->device_name)
		return formatted("%u:%u", major(link->device), minor(link->device));
	return unless_empty(link->device ? disk->device_name : lock && lock->name ? lock->name : "",
			    -1);
}

static char *mounts_of(const struct catalog *catalog, __u64 device)
{
	char *text = NULL, *more;
	size_t nr = 0;

	for (unsigned int i = 0; device && i < MAX_PARTITIONS && nr <= MAX_MOUNTS; i++) {
		const struct object *filesystem = objects_find(&catalog->objects,
							       filesystem_on(device, i));

		if (!filesystem || !(filesystem->facts.flags & OBJECT_MOUNTED))
			continue;
		more = formatted("%s%s%s", text ?: "", text ? " and " : "",
				 nr++ < MAX_MOUNTS ? filesystem->path : "more");
		free(text);
		text = more;
	}
	return text;
}

struct step step_of(const struct catalog *catalog, const struct link *link, unsigned int max_stack)
{
	const struct stack *stack = catalog_stack(catalog, link->key.stack);
	unsigned int nr_frames = stack ? MIN(stack->nr, max_stack) : 0;
	const struct link *disk = links_like(&catalog->links, disk_of(link), link);
	const struct link *limit = links_like(&catalog->links, limit_of(link), link);
	struct step step = {
		.kind = link->kind,
		.flags = link->flags,
		.type = link->key.type,
		.context = link->key.context,
		.pid = link->pid,
		.address = link->key.lock,
		.task = unless_empty(link->key.comm, LOCKCON_COMM_LEN),
		.function = unless_empty(function_of(catalog, link), -1),
		.object = object_of(catalog, link, disk),
		.mounts = mounts_of(catalog, link->device),
		.disk = disk,
		.limit = limit,
		.quota = limit->quota ? cgroup_name(catalog, limit->quota) : NULL,
		.full_name = unless_empty(lock_name_of(catalog, link), -1),
		.guarded = objects_find(&catalog->objects, link->key.object),
		.call = catalog_call(catalog, link->key.call),
		.cgroup = link->key.cgroup ? cgroup_name(catalog, link->key.cgroup) : NULL,
		.user_stack = user_stacks_find(&catalog->user_stacks, link->key.user_stack),
		.frames = zalloc((nr_frames + 1) * sizeof(*step.frames)),
	};

	for (unsigned int i = 0; i < nr_frames; i++)
		step.frames[i] = frame_name(catalog, stack->ips[i]);
	return step;
}

/* A step of all zeroes may be freed too. */
void step_free(struct step *step)
{
	for (char **frame = step->frames; frame && *frame; frame++)
		free(*frame);
	free(step->frames);
	free(step->task);
	free(step->function);
	free(step->object);
	free(step->mounts);
	free(step->quota);
	free(step->full_name);
	free(step->cgroup);
}
