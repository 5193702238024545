// SPDX-License-Identifier: GPL-2.0
/*
 * Gives each object an id, and posts the object's description to the reader.
 *
 * An id is a keyed hash of what the object is, such as a device, an inode number and a generation.
 * The object's address alone would not do, since the next file reuses that. Every wait computes the
 * id, so the module keeps no list of objects. Only the first wait for an object in each second pays
 * for a description. If the mailbox is full, the next wait tries again.
 */
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/vmalloc.h>
#include <net/sock.h>

#include "lib/objects/objects.h"
#include "lib/objects/path.h"
#include "lib/objects/peek.h"
#include "lib/store/key_fields.h"

#define NR_SLOTS	1024
#define TYPE_MASK	0xffULL

static_assert(sizeof(struct lockcon_object) == 2048);

/**
 * struct identity - what tells an object from all others of its type
 * @device: its filesystem's, or its own
 * @number: an inode's number, or a process's pid
 * @incarnation: what tells it from an earlier object with that number
 * @path: a hash of a file's path, where the above is not enough
 * @leader: the process, or NULL
 */
struct identity {
	dev_t device;
	u64 number;
	u64 incarnation;
	u64 path;
	struct task_struct *leader;
};

static bool identify_process(struct task_struct *task, struct identity *identity)
{
	/* A leader is reaped last. Once @task has been reaped, its leader may be long gone. */
	if (!pid_alive(task))
		return false;
	identity->leader = READ_ONCE(task->group_leader);
	identity->number = task->tgid;
	/* An exec by another thread copies this from the old leader to the new one. */
	identity->incarnation = data_race(identity->leader->start_time);
	return true;
}

/* The next filesystem to be mounted may get the same device number and the same address. */
static bool identify_filesystem(const struct super_block *sb, struct identity *identity)
{
	return lockcon_peek(identity->device, sb->s_dev) &&
	       lockcon_peek(identity->incarnation, *(const u64 *)&sb->s_uuid);
}

#define LAST_PATH_BITS	10

/* By the hash of an inode: that hash in the high half, and its latest path's in the low half. */
static u64 last_paths[1 << LAST_PATH_BITS];

/* An unlinked inode loses its dentry before it is evicted, and must stay the same object. */
static u32 path_of_inode(const struct lockcon_found *found, const struct identity *identity)
{
	u32 inode = hash_64(identity->incarnation ^ identity->number, 32);
	u64 *slot = &last_paths[inode % ARRAY_SIZE(last_paths)], last = READ_ONCE(*slot);
	u32 path = hash_64(lockcon_hash_path(found), 32);
	unsigned int links;

	if (path && last != ((u64)inode << 32 | path))
		WRITE_ONCE(*slot, (u64)inode << 32 | path);
	if (!path && upper_32_bits(last) == inode && lockcon_peek(links, found->inode->__i_nlink) &&
	    !links)
		return lower_32_bits(last);
	return path;
}

/*
 * A generation tells an inode from an earlier one with its number. But overlayfs, FUSE and others
 * leave the generation 0, and the subvolumes of a btrfs repeat both. There the path must serve, so
 * a file that is renamed becomes another object.
 */
static bool identify_inode(const struct lockcon_found *found, struct identity *identity)
{
	typeof(((struct inode *)0)->i_ino) number;
	unsigned long magic;
	u32 generation;

	if (!lockcon_peek(number, found->inode->i_ino) ||
	    !lockcon_peek(generation, found->inode->i_generation) ||
	    !lockcon_peek(magic, found->sb->s_magic))
		return false;
	identity->number = number;
	identity->incarnation ^= (unsigned long)found->inode ^ (u64)generation << 32;
	if (!generation || magic == BTRFS_SUPER_MAGIC)
		identity->path = path_of_inode(found, identity);
	return true;
}

static bool identity_of(const struct lockcon_found *found, struct identity *identity)
{
	if (found->owner)
		return identify_process(found->owner, identity);
	if (found->type == LOCKCON_OBJECT_DEVICE)
		return lockcon_peek(identity->device, found->inode->i_rdev);
	if (!identify_filesystem(found->sb, identity))
		return false;
	if (found->inode)
		return identify_inode(found, identity);

	/* A dentry may have no inode. */
	identity->number = (unsigned long)found->dentry ?: (unsigned long)found->sb;
	if (found->dentry)
		identity->path = lockcon_hash_path(found);
	return true;
}

static u32 pid_of(const struct lockcon_objects *objects, struct task_struct *task)
{
	return objects->pid_ns == &init_pid_ns ? task->tgid :
						 task_tgid_nr_ns(task, objects->pid_ns);
}

static void describe_process(const struct lockcon_objects *objects, struct task_struct *task,
			     struct lockcon_object *object)
{
	unsigned int i;

	object->pid = pid_of(objects, task);
	/* A rename may tear the name, but keeps the last NUL. */
	memcpy(object->name, task->comm, LOCKCON_COMM_LEN);
	lockcon_pad_name(object->name, LOCKCON_COMM_LEN);
	/*
	 * A parent that exits gives its children another, which is what keeps each link valid. But
	 * a task that has been reaped is no longer on its parent's list of children, and an idle
	 * task never was.
	 */
	for (i = 0; i < LOCKCON_MAX_ANCESTORS && task->pid && pid_alive(task); i++) {
		task = rcu_dereference_check(task->real_parent, rcu_read_lock_sched_held());
		object->ancestors[i] = pid_of(objects, task);
		if (!object->ancestors[i])
			break;
	}
}

static bool describe_socket(const struct sock *sk, struct lockcon_object *object)
{
	typeof(object->socket) *socket = &object->socket;
	struct sock_common common;

	if (!lockcon_peek(common, sk->__sk_common) ||
	    !lockcon_peek(socket->protocol, sk->sk_protocol))
		return false;
	socket->family = common.skc_family;
	/* In other families these fields have other uses, and some hold kernel addresses. */
	if (common.skc_family == AF_INET) {
		memcpy(socket->addresses[0], &common.skc_rcv_saddr, sizeof(__be32));
		memcpy(socket->addresses[1], &common.skc_daddr, sizeof(__be32));
#if IS_ENABLED(CONFIG_IPV6)
	} else if (common.skc_family == AF_INET6) {
		memcpy(socket->addresses[0], &common.skc_v6_rcv_saddr, sizeof(struct in6_addr));
		memcpy(socket->addresses[1], &common.skc_v6_daddr, sizeof(struct in6_addr));
#endif
	} else {
		return true;
	}
	socket->ports[0] = common.skc_num;
	socket->ports[1] = ntohs(common.skc_dport);
	return true;
}

/* Returns whether the description is complete, or else is worth another try. */
static bool describe(const struct lockcon_objects *objects, const struct lockcon_found *found,
		     const struct identity *identity, struct lockcon_object *object)
{
	if (identity->leader) {
		describe_process(objects, identity->leader, object);
		return true;
	}
	object->device = new_encode_dev(identity->device);
	if (found->type == LOCKCON_OBJECT_DEVICE)
		return true;
	object->inode = found->inode ? identity->number : 0;
	if (copy_from_kernel_nofault(object->name, found->sb->s_id, sizeof(object->name) - 1))
		return false;
	/* The device's name was written over that of the filesystem's type. */
	lockcon_pad_name(object->name, sizeof(object->name));
	if (found->sk)
		return describe_socket(found->sk, object);
	return (!found->inode && !found->dentry) || lockcon_copy_path(found, object);
}

/* Posts the description of the object with @id, unless the reader has a recent one. */
static void post(struct lockcon_objects *objects, u64 id, const struct lockcon_found *found,
		 const struct identity *identity, struct task_struct *waiter,
		 const struct lockcon_lease *lease)
{
	/* An exec gives a process another name, which the reader is to have at once. */
	u64 execs = identity->leader ? READ_ONCE(identity->leader->self_exec_id) : 0;
	u64 tag = id + (jiffies / HZ + (execs << 32)) * GOLDEN_RATIO_64;
	u64 *sent = &objects->sent[hash_64(tag, LOCKCON_SENT_BITS)];
	struct lockcon_object *object;
	struct lockcon_ticket ticket;
	bool complete;

	if (READ_ONCE(*sent) == tag)
		return;
	object = lockcon_mailbox_claim(&objects->box, NR_SLOTS, &ticket);
	if (!object)
		return;

	memset(object, 0, sizeof(*object));
	object->id = id;
	object->time = lockcon_now();
	object->pid = in_task() ? pid_of(objects, waiter) : 0;
	complete = describe(objects, found, identity, object);
	if (!lockcon_lease_holds(lease)) {
		/* What has been copied may be anything, and no later record is to show it. */
		memset(object, 0, sizeof(*object));
		lockcon_mailbox_cancel(&objects->box, ticket);
		return;
	}
	lockcon_mailbox_post(&objects->box, ticket);
	if (complete)
		WRITE_ONCE(*sent, tag);
}

static u64 hash_of(const struct lockcon_objects *objects, const struct identity *identity)
{
	return siphash_4u64(identity->device, identity->number, identity->incarnation,
			    identity->path, &objects->secret);
}

/* For an object that @waiter waits on. The answer counts only if @lease holds. */
u64 lockcon_object_id(struct lockcon_objects *objects, const struct lockcon_found *found,
		      struct task_struct *waiter, const struct lockcon_lease *lease)
{
	struct identity identity = {};
	u64 id = found->type;

	if (id && id != LOCKCON_OBJECT_PAGE_TABLE && identity_of(found, &identity) &&
	    lockcon_lease_holds(lease)) {
		id |= hash_of(objects, &identity) & ~TYPE_MASK;
		post(objects, id, found, &identity, waiter, lease);
	}
	return lockcon_lease_holds(lease) ? id : 0;
}

/* @lease is NULL if the current context holds or waits for @lock. */
u64 lockcon_object_of_lock(struct lockcon_objects *objects, unsigned long lock,
			   struct task_struct *waiter, const struct lockcon_lease *lease)
{
	unsigned long *barren = &objects->barren[hash_long(lock, LOCKCON_BARREN_BITS)];
	unsigned long tag = lock ^ (jiffies * BIT(48));
	struct lockcon_found found;

	/* If the memory has been reused since, the answer is only "not known". */
	if (READ_ONCE(*barren) == tag && !lockcon_part_of(waiter, lock))
		return 0;
	found = (struct lockcon_found){};
	lockcon_identify(&found, lock, waiter, &objects->owners, lease);
	if (!found.type && !lease)
		WRITE_ONCE(*barren, tag);
	return lockcon_object_id(objects, &found, waiter, lease);
}

u64 lockcon_process_id(struct lockcon_objects *objects, struct task_struct *task)
{
	struct identity identity = {};
	u64 id;

	if (!identify_process(task, &identity))
		return 0;
	/* A start time is no secret, and so needs no keyed hash. */
	id = (u64)pid_of(objects, task) << 32 | (hash_64(identity.incarnation, 32) & ~TYPE_MASK) |
	     LOCKCON_OBJECT_PROCESS;
	post(objects, id, NULL, &identity, task, NULL);
	return id;
}

/* For a reader that is the current task. */
struct lockcon_objects *lockcon_objects_new(void)
{
	struct lockcon_objects *objects = vzalloc(sizeof(*objects));

	if (!objects)
		return NULL;
	objects->pid_ns = get_pid_ns(task_active_pid_ns(current));
	get_random_bytes(&objects->secret, sizeof(objects->secret));
	if (!lockcon_mailbox_init(&objects->box, NR_SLOTS, sizeof(struct lockcon_object)))
		return objects;
	lockcon_objects_free(objects);
	return NULL;
}

/* The next wait for each object describes it again. */
void lockcon_objects_forget(struct lockcon_objects *objects)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(objects->sent); i++)
		WRITE_ONCE(objects->sent[i], 0);
}

void lockcon_objects_free(struct lockcon_objects *objects)
{
	if (!objects)
		return;
	lockcon_mailbox_free(&objects->box);
	put_pid_ns(objects->pid_ns);
	vfree(objects);
}
