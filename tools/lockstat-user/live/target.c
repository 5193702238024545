// SPDX-License-Identifier: GPL-2.0
/* Puts the target, and the filters that the kernel can apply, into a struct lockcon_config. */
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "live/target.h"

static struct lockcon_array list_of(const UT_array *array)
{
	if (!array)
		return (struct lockcon_array){};
	return (struct lockcon_array){ (uintptr_t)utarray_front(array), utarray_len(array) };
}

static int find_cgroup(const char *word, __u64 *id)
{
	size_t length;
	const char *below = cgroup_below_root(word, &length);
	char *root = cgroup_mount_point(), *path = formatted("%s/%s", root ?: "", below);

	*id = root ? cgroup_id_at(path) : 0;
	if (!*id && root)
		warnx("-G: there is no cgroup %s; create it first, or name one above it", path);
	else if (!*id)
		warnx("-G needs cgroups of version 2; mount cgroup2");
	free(path);
	free(root);
	return *id ? 0 : -1;
}

/* Locks are named after the run, so the kernel can apply -L only if every item is an address. */
static __u64 lock_addresses(const struct filter *filter, __u64 *addresses)
{
	__u64 nr = 0;

	for_each_word(word, filter->locks, filter->locks_size) {
		char *end;
		__u64 address = strtoull(word, &end, 16);

		if (*end || address <= UINT32_MAX || nr == LOCKCON_MAX_FILTER)
			return 0;
		addresses[nr++] = address;
	}
	return nr;
}

/* @aim must outlive @config. Says what is wrong and returns -1 if a cgroup cannot be found. */
int target_apply(const struct target *target, const struct filter *filter, struct aim *aim,
		 struct lockcon_config *config)
{
	config->cpus = list_of(target->cpus);
	config->pids = list_of(target->pids ?: target->tids);
	if (config->pids.nr) {
		config->target = target->pids ? LOCKCON_TARGET_PROCESSES : LOCKCON_TARGET_THREADS;
	} else if (!target_is_set(target)) {
		aim->self = getpid();
		config->target = LOCKCON_TARGET_DESCENDANTS;
		config->pids = (struct lockcon_array){ (uintptr_t)&aim->self, 1 };
	}

	config->locks.address = (uintptr_t)aim->locks;
	config->locks.nr = lock_addresses(filter, aim->locks);

	config->cgroups.address = (uintptr_t)aim->cgroups;
	for_each_word(word, filter->cgroups, filter->cgroups_size) {
		if (config->cgroups.nr == LOCKCON_MAX_FILTER) {
			warnx("-G takes at most %d cgroups; name one above them",
			      LOCKCON_MAX_FILTER);
			return -1;
		}
		if (find_cgroup(word, &aim->cgroups[config->cgroups.nr++]))
			return -1;
	}
	return 0;
}

void target_free(struct target *target)
{
	UT_array *lists[] = { target->cpus, target->pids, target->tids };

	for (size_t i = 0; i < sizeof(lists) / sizeof(*lists); i++) {
		if (lists[i])
			utarray_free(lists[i]);
	}
}
