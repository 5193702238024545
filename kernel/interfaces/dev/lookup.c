// SPDX-License-Identifier: GPL-2.0
/* The ioctls that say what the addresses and ids in a key stand for. */
#include <linux/cgroup.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "interfaces/dev/handles.h"
#include "interfaces/dev/lookup.h"
#include "lib/naming/place.h"
#include "lib/naming/symbol.h"
#include "lib/store/depot.h"

int lockcon_lookup_symbol(struct lockcon_symbol __user *arg, bool hidden)
{
	struct lockcon_ksym sym;
	s64 distance;
	u64 address;

	if (get_user(address, &arg->address) || get_user(distance, &arg->distance))
		return -EFAULT;
	/* Bound the offset, or userspace could learn the distance between two hidden addresses. */
	if (distance < -LOCKCON_MAX_DISTANCE || distance > LOCKCON_MAX_DISTANCE)
		return -EINVAL;
	/* 0 is no handle, and some kernels have symbols just above it. */
	if (!address || !lockcon_symbol_find(lockcon_from_handle(hidden, address) + distance, &sym))
		return -ENOENT;

	sym.name[sizeof(arg->name) - 1] = '\0';
	if (put_user(sym.offset, &arg->offset) || put_user(sym.size, &arg->size) ||
	    copy_to_user(arg->name, sym.name, strlen(sym.name) + 1))
		return -EFAULT;
	return 0;
}

/* The caller holds the depot. */
int lockcon_lookup_stack(struct lockcon_stack __user *arg, bool hidden)
{
	const unsigned long *ips;
	unsigned int nr, i;
	u32 id;

	if (get_user(id, &arg->id))
		return -EFAULT;
	ips = lockcon_depot_fetch(LOCKCON_DEPOT_STACK, id, &nr);
	if (!ips)
		return -ENOENT;

	for (i = 0; i < nr; i++)
		if (put_user(lockcon_to_handle(hidden, ips[i]), &arg->ips[i]))
			return -EFAULT;
	return put_user(nr, &arg->nr);
}

/* The caller holds the depot. */
int lockcon_lookup_place(struct lockcon_place __user *arg, bool hidden)
{
	struct lockcon_place place;

	if (copy_from_user(&place, arg, sizeof(place)))
		return -EFAULT;
	place.lock = lockcon_from_handle(hidden, place.lock);
	if (!place.lock || lockcon_place_describe(&place))
		return -ENOENT;
	place.lock = lockcon_to_handle(hidden, place.lock);
	/* Given handles for nearby addresses, repeated calls could walk to any address. */
	place.object = lockcon_to_hash(hidden, place.object);
	return copy_to_user(arg, &place, sizeof(place)) ? -EFAULT : 0;
}

#ifdef CONFIG_CGROUPS

/* Not by cgroup_path_ns(), whose mutex may be the very lock that is stuck. */
int lockcon_lookup_cgroup(struct lockcon_cgroup __user *arg)
{
	struct cgroup *cgroup;
	int err = -ENOMEM;
	char *path;
	u64 id;

	if (get_user(id, &arg->id))
		return -EFAULT;
	cgroup = cgroup_get_from_id(id);
	if (IS_ERR(cgroup))
		return -ENOENT;

	path = kzalloc(sizeof(arg->path), GFP_KERNEL);
	if (path) {
		cgroup_path(cgroup, path, sizeof(arg->path) - 1);
		err = copy_to_user(arg->path, path, strlen(path) + 1) ? -EFAULT : 0;
	}
	kfree(path);
	cgroup_put(cgroup);
	return err;
}

#else

int lockcon_lookup_cgroup(struct lockcon_cgroup __user *arg)
{
	return -ENOENT;
}

#endif
