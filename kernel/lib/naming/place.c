// SPDX-License-Identifier: GPL-2.0
/*
 * Where a lock lies: the facts from which the reader names one with no symbol.
 *
 * What can change, such as the slab cache that owns a page, is noted while the
 * lock is in use. The slab allocator keeps its structures private, so the three
 * fields that are needed are found at load, in a cache whose values are known.
 */
#include <linux/kernel_stat.h>
#include <linux/kfence.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <asm/sections.h>

#include "core/loss.h"
#include "core/nest.h"
#include "lib/naming/place.h"
#include "lib/naming/symbol.h"
#include "lib/store/depot.h"

#define SAMPLE_NAME	"kmalloc-1k"
#define SAMPLE_SIZE	SZ_1K
#define CACHE_SEARCH	160	/* bytes of a kmem_cache, which has more */
#define MAX_PERCPU_SIZE	SZ_4M

/* SLUB keeps the distance between objects just before their size. */
struct sizes {
	u32 stride;
	u32 object;
};

static struct {
	bool known;
	unsigned int cache;	/* in a slab's first page */
	unsigned int sizes;	/* in a kmem_cache */
	unsigned int name;	/* likewise */
} offsets __ro_after_init;

/* What the depot keeps. */
union in_slab {
	struct {
		u32 offset;
		u32 size;
		char cache[sizeof_field(struct lockcon_place, cache)];
	};
	unsigned long words[40 / sizeof(long)];
};

#define within(address, object) ((address) - (unsigned long)&(object) < sizeof(object))

/* Pointers are compared, and not followed, so @waiter may be any task. */
u32 lockcon_role_of(unsigned long lock, const struct task_struct *waiter)
{
	struct sighand_struct *sighand = rcu_access_pointer(waiter->sighand);
	struct mm_struct *mm = READ_ONCE(waiter->mm);

	if (mm && within(lock, mm->mmap_lock))
		return LOCKCON_ROLE_MMAP_LOCK;
	if (sighand && within(lock, sighand->siglock))
		return LOCKCON_ROLE_SIGLOCK;
	return LOCKCON_ROLE_NONE;
}

static struct page *slab_of(const void *address)
{
	struct page *page;

	/* KFENCE puts an object anywhere in its page. */
	if (!virt_addr_valid(address) || is_kfence_address(address))
		return NULL;
	page = virt_to_head_page(address);
	return PageSlab(page) ? page : NULL;
}

/* Another task's wait: the frame that it is in, and when it began. */
struct other_wait {
	const struct lockcon_wait *live;
	u64 start;
};

/*
 * A lock keeps its slab and its cache alive, and a wait keeps its lock alive. But an
 * @other's wait may end at any time, so what is read counts only if that wait is still on.
 */
static __always_inline bool peek(void *to, const void *from, size_t size,
				 const struct other_wait *other)
{
	if (other)
		return !copy_from_kernel_nofault(to, from, size) &&
		       lockcon_still_waiting(other->live, other->start);
	memcpy(to, from, size);
	return true;
}

static __always_inline bool find_in_slab(const void *lock, union in_slab *place,
					 const struct other_wait *other)
{
	const void *page = offsets.known ? slab_of(lock) : NULL, *cache;
	struct sizes sizes;
	const char *name;
	unsigned int i;

	if (!page || !peek(&cache, page + offsets.cache, sizeof(cache), other) ||
	    !peek(&sizes, cache + offsets.sizes, sizeof(sizes), other) || !sizes.stride ||
	    !peek(&name, cache + offsets.name, sizeof(name), other))
		return false;

	place->offset = (u32)(lock - page_address(page)) % sizes.stride;
	place->size = sizes.object;
	for (i = 0; i < sizeof(place->cache) - 1; i++) {
		if (!peek(&place->cache[i], &name[i], 1, other))
			return false;
		if (!place->cache[i])
			break;
	}
	return true;
}

static __always_inline u32 find_place(unsigned long lock, const struct task_struct *waiter,
				      const struct other_wait *other)
{
	u32 role = lockcon_role_of(lock, waiter);
	union in_slab place = {};

	if (role || !find_in_slab((void *)lock, &place, other))
		return role;
	return lockcon_depot_save(LOCKCON_DEPOT_PLACE, place.words, ARRAY_SIZE(place.words));
}

/* For a lock that the current context holds or waits for. The caller holds the depot. */
u32 lockcon_place_of(unsigned long lock, const struct task_struct *waiter)
{
	return find_place(lock, waiter, NULL);
}

/* The same for @wait, which is a copy of the one in @live. */
u32 lockcon_place_of_other(const struct lockcon_wait *wait, const struct lockcon_wait *live,
			   const struct task_struct *waiter)
{
	return find_place(wait->lock, waiter, &(struct other_wait){ live, wait->start });
}

/* An address just past @cpu's static variables. The area reserved for modules follows them. */
static unsigned long end_of_variables(int cpu)
{
#ifdef MODULE
	return (unsigned long)per_cpu_ptr(&lockcon_losses, cpu) + PERCPU_MODULE_RESERVE;
#else
	return (unsigned long)__per_cpu_end + per_cpu_offset(cpu) + PERCPU_MODULE_RESERVE;
#endif
}

/* The CPU whose static variables @address could be among, or -1. */
int lockcon_cpu_of(unsigned long address)
{
	unsigned long nearest = MAX_PERCPU_SIZE;
	int cpu, found = -1;

	for_each_possible_cpu(cpu) {
		unsigned long end = end_of_variables(cpu);

		if (end - address < nearest) {
			nearest = end - address;
			found = cpu;
		}
	}
	return found;
}

static enum lockcon_role role_at(unsigned long lock, u32 id)
{
	int node, i;

	if (id)
		return id < LOCKCON_NR_ROLES ? id : LOCKCON_ROLE_NONE;

	for_each_online_node(node)
		for (i = 0; i < MAX_NR_ZONES; i++)
			if (within(lock, NODE_DATA(node)->node_zones[i].lock))
				return LOCKCON_ROLE_ZONE_LOCK;
	return LOCKCON_ROLE_NONE;
}

/* The role or symbol of a key's lock and place, for kfree(); NULL if it has neither. */
char *lockcon_lock_name(unsigned long lock, u32 id)
{
#define NAME(id, name) name,
	static const char * const role_names[] = { LOCKCON_ROLES(NAME) };
	enum lockcon_role role = role_at(lock, id);
	struct lockcon_ksym sym;

	if (role)
		return kstrdup(role_names[role], GFP_KERNEL);
	/* The mark of an empty section can hide the first variable of a module. */
	if (!lockcon_symbol_find(lock, &sym) || str_has_prefix(sym.name, "__start_") ||
	    str_has_prefix(sym.name, "__stop_"))
		return NULL;
	if (!sym.offset)
		return kstrdup(sym.name, GFP_KERNEL);
	return kasprintf(GFP_KERNEL, "%s+%#lx", sym.name, sym.offset);
}

/* Fills in @place from its lock and id. The caller holds the depot. */
int lockcon_place_describe(struct lockcon_place *place)
{
	const union in_slab *saved;
	unsigned int nr;
	int cpu;

	*place = (struct lockcon_place){
		.lock = place->lock,
		.id = place->id,
		.role = role_at(place->lock, place->id),
	};
	if (place->role)
		return 0;

	if (!place->id) {
		cpu = lockcon_cpu_of(place->lock);
		if (cpu >= 0) {
			place->memory = LOCKCON_MEMORY_PERCPU;
			place->offset = (long)(place->lock - (unsigned long)&kstat_cpu(cpu));
		}
		return 0;
	}

	saved = (const void *)lockcon_depot_fetch(LOCKCON_DEPOT_PLACE, place->id, &nr);
	if (!saved)
		return -ENOENT;
	place->memory = LOCKCON_MEMORY_SLAB;
	place->offset = saved->offset;
	place->object = place->lock - saved->offset;
	place->size = saved->size;
	memcpy(place->cache, saved->cache, sizeof(place->cache) - 1);
	return 0;
}

static bool __init is_sample_name(const char *text)
{
	char c;
	int i;

	/* A byte at a time, so as not to run off the end of something else. */
	for (i = 0; i < sizeof(SAMPLE_NAME); i++)
		if (get_kernel_nofault(c, &text[i]) || c != SAMPLE_NAME[i])
			return false;
	return true;
}

static bool __init find_offsets(const void *cache, const void *page)
{
	unsigned int at;

	for (at = sizeof(long); at < sizeof(struct page) && !offsets.cache; at += sizeof(long))
		if (*(const void **)(page + at) == cache)
			offsets.cache = at;

	for (at = sizeof(u32); at < CACHE_SEARCH && !offsets.sizes; at += sizeof(u32)) {
		const struct sizes *sizes = cache + at;

		if (sizes->object == SAMPLE_SIZE && sizes->stride >= SAMPLE_SIZE)
			offsets.sizes = at;
	}

	for (at = sizeof(long); at < CACHE_SEARCH && !offsets.name; at += sizeof(long))
		if (is_sample_name(*(const char **)(cache + at)))
			offsets.name = at;

	return offsets.cache && offsets.sizes && offsets.name;
}

void __init lockcon_place_init(void)
{
	struct kmem_cache *cache = kmalloc_caches[KMALLOC_NORMAL][kmalloc_index(SAMPLE_SIZE)];
	union in_slab place = {};
	void *objects[3] = {};
	unsigned int i;

	/* SLAB's fields could pass for SLUB's, and give wrong names. */
	if (IS_ENABLED(CONFIG_SLAB))
		return;

	for (i = 0; i < ARRAY_SIZE(objects); i++)
		objects[i] = kmem_cache_alloc(cache, GFP_KERNEL);

	/* Any one of them may have come from KFENCE. */
	for (i = 0; i < ARRAY_SIZE(objects) && !offsets.known; i++)
		offsets.known = slab_of(objects[i]) && find_offsets(cache, slab_of(objects[i]));

	/* With red zones, objects are not where they are looked for. */
	for (i = 0; i < ARRAY_SIZE(objects); i++) {
		if (find_in_slab(objects[i], &place, NULL) && place.offset)
			offsets.known = false;
		if (objects[i])
			kmem_cache_free(cache, objects[i]);
	}
}
