// SPDX-License-Identifier: GPL-2.0
/* Empties the module's mailboxes into a catalog, by way of the helpers. */
#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "run/details.h"
#include "symbols/disks.h"
#include "symbols/link_names.h"
#include "util/array.h"
#include "util/clock.h"
#include "workers/mapper.h"
#include "workers/mounts.h"

#define OBJECT_BATCH		64
#define STACK_BATCH		32
/* A busy machine refills a mailbox as it is emptied, and the tables must be read too. */
#define MAX_BATCHES		16
/* With more stacks pending, the unwinder's share of new ones halves for each BACKLOG_STEP more. */
#define UNWINDER_BACKLOG	512
#define BACKLOG_STEP		32
#define MAX_LOOKED		1024	/* user stacks of one look */

/* How long a report waits for a helper that has stopped answering, and for one that is slow. */
#define PATIENCE_MS		3000
#define DEADLINE_MS		10000
#define START_MS		1000
#define CATCH_UP_MS		100

static void take_path(void *context, const void *reply, size_t size)
{
	struct details *details = context;
	struct objects *objects = &details->catalog->objects;
	const struct mount_message *message = reply;
	const struct object *object = objects_find(objects, message->id);
	struct object_facts facts;

	(void)size;
	/* A filesystem that has been unmounted since is still best known by where it was. */
	if (!object || (object->facts.flags & ~message->flags & OBJECT_MOUNTED))
		return;
	if (message->time < details->mounts_since && !(message->flags & OBJECT_MOUNTED))
		return;
	facts = object->facts;
	facts.flags = message->flags;
	facts.pid = message->pid;
	/* The kernel knows a filesystem of FUSE or of a server only by its type, or by a number. */
	if (is_whole_filesystem(facts.id) && *message->source &&
	    (!strcmp(facts.name, "fuse") || facts.flags & OBJECT_NFS))
		snprintf(facts.name, sizeof(facts.name), "%s", message->source);
	facts.size = strlen(message->path);
	objects_put(objects, facts, message->path);
}

static void take_stack(void *context, const void *reply, size_t size)
{
	struct details *details = context;
	struct user_stacks *stacks = &details->catalog->user_stacks;
	const struct unwound *unwound = reply;

	details->nr_failures += unwound->unanswered;
	if (unwound->unanswered)
		user_stacks_give_up_on(stacks, unwound->id);
	else
		user_stacks_resolve(stacks, unwound->id, unwound->text,
				    size - offsetof(struct unwound, text));
}

/* The helper knows only the mounts that it has seen before a wait. Any reply shows that it has. */
static void prepare_mounts(struct helper *mounts)
{
	const struct mount_message probe = {};

	helper_ask(mounts, &probe, mount_message_size(&probe));
	helper_await(mounts, START_MS, START_MS);
}

/* A process that is older than the run may exit as soon as its stall has ended. */
static void prepare_mapper(struct helper *mapper, const UT_array *pids)
{
	struct lockcon_user_stack probe = { .time = module_time() };

	for (size_t i = 0; !i || (pids && i < utarray_len(pids)); i++) {
		probe.pid = pids ? *(__u64 *)_utarray_eltptr(pids, i) : 0;
		helper_ask(mapper, &probe, sizeof(probe));
	}
	helper_await(mapper, START_MS, START_MS);
}

/* Starts the helpers that @keys need. @pids are the processes to be watched, or NULL. */
int details_start(struct details *details, struct session *session, struct catalog *catalog,
		  __u32 keys, const UT_array *pids)
{
	*details = (struct details){
		session, catalog, .has_objects = keys & (LOCKCON_KEY_OBJECT | LOCKCON_KEY_PROCESS),
	};
	if (keys & LOCKCON_KEY_OBJECT) {
		if (helper_start(&details->mounts, &mounts_job, take_path, details))
			return -1;
		prepare_mounts(&details->mounts);
	}
	if (keys & LOCKCON_KEY_USER_STACK) {
		if (helper_start(&details->mapper, &mapper_job, take_stack, details))
			return -1;
		prepare_mapper(&details->mapper, pids);
	}
	session->helpers[HELPER_MOUNTS] = details->mounts.pid;
	session->helpers[HELPER_MAPPER] = details->mapper.pid;
	return 0;
}

static char *socket_text(const struct lockcon_object *from)
{
	const typeof(from->socket) *socket = &from->socket;
	char addresses[2][INET6_ADDRSTRLEN];
	const char *open = socket->family == AF_INET6 ? "[" : "", *close = *open ? "]" : "";
	const char *protocol = socket->protocol == IPPROTO_TCP ? "TCP" :
			       socket->protocol == IPPROTO_UDP ? "UDP" : "IP";

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		if (!inet_ntop(socket->family, socket->addresses[i], addresses[i],
			       INET6_ADDRSTRLEN))
			return formatted("socket:[%llu]", from->inode);
	}
	if (!socket->ports[1])
		return formatted("%s %s%s%s:%u", protocol, open, addresses[0], close,
				 socket->ports[0]);
	return formatted("%s %s%s%s:%u to %s%s%s:%u", protocol, open, addresses[0], close,
			 socket->ports[0], open, addresses[1], close, socket->ports[1]);
}

static void learn_path(struct details *details, const struct lockcon_object *from,
		       struct object_facts facts)
{
	struct objects *objects = &details->catalog->objects;
	struct mount_message message = {
		from->id, from->time, from->device, from->pid, facts.flags,
	};
	/* A file that has lost its last name keeps the path that it had. */
	bool has_path = *from->path || is_whole_filesystem(from->id);

	facts.size = strlen(from->path);
	facts.flags |= has_path ? OBJECT_UNANSWERED : 0;
	if ((!objects_find(objects, from->id) && !objects_put(objects, facts, from->path)) ||
	    !has_path)
		return;
	memcpy(message.path, from->path, facts.size);
	helper_ask(&details->mounts, &message, mount_message_size(&message));
}

/* A wait for the object that has not ended may be for its disk. */
static void learn_disk(struct catalog *catalog, const struct object_facts *facts)
{
	struct object_facts disk = { device_under(facts->device), .device = facts->device };

	if (!major(facts->device) && is_on_filesystem(facts->id) &&
	    !objects_find(&catalog->objects, disk.id)) {
		disk.device = device_named(facts->name);
		objects_put(&catalog->objects, disk, "");
	}
	if (major(disk.device))
		prepend(&catalog->links, disk_of(&(struct link){ .device = disk.device }), 0);
}

static void learn_object(struct details *details, const struct lockcon_object *from)
{
	struct object_facts facts = { from->id, from->inode, from->device, from->flags, from->pid };
	struct objects *objects = &details->catalog->objects;
	const struct object *known = objects_find(objects, from->id);
	size_t nr = 0;
	char *text;

	memcpy(facts.name, from->name, sizeof(facts.name));
	/* NFS names a filesystem by its device's number. */
	if (is_on_filesystem(from->id) && !major(from->device) && isdigit(*facts.name))
		facts.flags |= OBJECT_NFS;
	if (!known)
		learn_disk(details->catalog, &facts);
	if (is_on_filesystem(from->id)) {
		learn_path(details, from, facts);
	} else if (object_type(from->id) == LOCKCON_OBJECT_SOCKET) {
		text = socket_text(from);
		facts.size = strlen(text);
		objects_put(objects, facts, text);
		free(text);
	} else if (object_type(from->id) == LOCKCON_OBJECT_PROCESS) {
		/* An orphan is still a descendant of the process that started it. */
		while (nr < ARRAY_SIZE(from->ancestors) && from->ancestors[nr])
			nr++;
		facts.size = known ? known->facts.size : nr * sizeof(*from->ancestors);
		objects_put(objects, facts, known ? known->data : from->ancestors);
	} else {
		if (object_type(from->id) == LOCKCON_OBJECT_DEVICE)
			name_block_device(from->device, facts.name, sizeof(facts.name));
		objects_put(objects, facts, "");
	}
}

/* Completes the links after the first *@nr_named, and asks where their disks are mounted. */
void details_name_links(struct details *details, __u32 *nr_named)
{
	struct catalog *catalog = details->catalog;
	__u32 id = *nr_named;

	name_links(catalog, nr_named);
	while (details->mounts.job && id++ < *nr_named) {
		const struct link *disk = links_at(&catalog->links, id);

		for (unsigned int i = 0; *disk->device_name && i < MAX_PARTITIONS; i++) {
			const struct lockcon_object filesystem = {
				.id = filesystem_on(disk->device, i), .time = module_time(),
				.device = partition_of(disk, i),
			};

			if (filesystem.device)
				learn_path(details, &filesystem,
					   (struct object_facts){ filesystem.id, 0,
								  filesystem.device });
		}
	}
}

static int fetch_objects(struct details *details)
{
	struct lockcon_object objects[OBJECT_BATCH];
	int nr = session_fetch(details->session, LOCKCON_FETCH_OBJECTS, objects, sizeof(*objects),
			       ARRAY_SIZE(objects));

	for (int i = 0; i < nr; i++)
		learn_object(details, &objects[i]);
	return nr;
}

/* Chooses at random, and the more sparingly the further behind @mapper is. */
static bool is_sampled(const struct helper *mapper)
{
	size_t excess = mapper->nr_pending - MIN(mapper->nr_pending, UNWINDER_BACKLOG);

	return !(random() % (1UL << MIN(excess / BACKLOG_STEP, 30)));
}

static void send_to_mapper(struct details *details, const struct lockcon_user_stack *copy)
{
	user_stacks_expect(&details->catalog->user_stacks, copy->id);
	if (!helper_ask(&details->mapper, copy, sizeof(*copy)))
		user_stacks_give_up_on(&details->catalog->user_stacks, copy->id);
}

/* Returns the id of the copy, or 0. The helper starts with the first one. */
static __u32 copy_stack_of(struct details *details, __u32 pid, __u64 since)
{
	struct lockcon_user_stack copy;

	if (user_stacks_was_sent(&details->catalog->user_stacks, pid))
		return pid;
	if (!session_user_stack(details->session, pid, since, &copy))
		return 0;
	if (!details->mapper.job &&
	    helper_start(&details->mapper, &mapper_job, take_stack, details))
		return 0;
	copy.id = pid;
	send_to_mapper(details, &copy);
	return pid;
}

/*
 * Gives user stacks to the holders, and then the waiters, of a look that began at @since. A task
 * that has no kernel stack there was on a CPU, and so has moved on.
 */
void details_copy_stacks(struct details *details, struct samples *look, __u64 since)
{
	const struct user_stacks *stacks = &details->catalog->user_stacks;

	errno = 0;
	for (int waiters = false; waiters <= true; waiters++) {
		for_each_sample(sample, look) {
			bool is_waiter = sample->kind == LOCKCON_SAMPLE_WAIT;
			struct lockcon_key2 *key = &sample->key;

			if (errno == ETIMEDOUT || user_stacks_nr_copies(stacks) == MAX_LOOKED)
				return;
			if (key->stack && waiters == is_waiter)
				key->user_stack = copy_stack_of(details, key->pid, since);
		}
	}
}

static int fetch_stacks(struct details *details)
{
	struct user_stacks *stacks = &details->catalog->user_stacks;
	struct lockcon_user_stack copies[STACK_BATCH];
	int nr = session_fetch(details->session, LOCKCON_FETCH_USER_STACKS, copies, sizeof(*copies),
			       ARRAY_SIZE(copies));

	for (const struct lockcon_user_stack *copy = copies; copy < copies + nr; copy++) {
		stacks->nr_unnamed += copy->missed;
		if (details->samples_stacks && !is_sampled(&details->mapper))
			stacks->nr_unnamed++;
		else
			send_to_mapper(details, copy);
	}
	return nr;
}

static int fetch_all(struct details *details, int (*fetch)(struct details *), int batch)
{
	int nr = batch;

	for (int i = 0; nr == batch && i < MAX_BATCHES; i++)
		nr = fetch(details);
	return nr < 0 ? -1 : 0;
}

size_t details_nr_pending(const struct details *details)
{
	return details->mounts.nr_pending + details->mapper.nr_pending;
}

/* Returns whether @helper has been replaced. */
static bool tend(struct details *details, struct helper *helper, enum session_helper which)
{
	helper_poll(helper);
	if (!helper_has_failed(helper))
		return false;
	details->nr_failures += helper->pid != 0;
	if (!helper_replace(helper))
		return false;
	session_set_helper(details->session, which, helper->pid);
	return true;
}

/* Takes the helpers' replies, and replaces a helper that has died or stopped answering. */
void details_tend(struct details *details)
{
	if (tend(details, &details->mounts, HELPER_MOUNTS)) {
		prepare_mounts(&details->mounts);
		details->mounts_since = module_time();
	}
	if (tend(details, &details->mapper, HELPER_MAPPER))
		user_stacks_give_up(&details->catalog->user_stacks);
}

/* To be called after keys have been fetched, and before they go into rows. */
int details_fetch(struct details *details)
{
	if ((details->has_objects && fetch_all(details, fetch_objects, OBJECT_BATCH)) ||
	    (details->mapper.job && fetch_all(details, fetch_stacks, STACK_BATCH)))
		return -1;
	details_tend(details);
	return 0;
}

/* Gives each helper @limit_ms for the requests that have not been waited for in vain before. */
void details_await(struct details *details, int limit_ms)
{
	helper_await_new(&details->mounts, limit_ms);
	helper_await_new(&details->mapper, limit_ms);
}

/* Gives the helpers a moment, before a report on a recording that goes on. */
void details_catch_up(struct details *details)
{
	helper_await(&details->mounts, CATCH_UP_MS, CATCH_UP_MS);
	helper_await(&details->mapper, CATCH_UP_MS, CATCH_UP_MS);
}

/* Waits for the helpers until the deadline. Whatever is missing then stays so. */
void details_finish(struct details *details)
{
	helper_await(&details->mounts, PATIENCE_MS, DEADLINE_MS);
	helper_await(&details->mapper, PATIENCE_MS, DEADLINE_MS);
	if (details->catalog)
		user_stacks_give_up(&details->catalog->user_stacks);
}

/* @details may be all zeroes. */
void details_stop(struct details *details)
{
	helper_stop(&details->mounts);
	helper_stop(&details->mapper);
}
