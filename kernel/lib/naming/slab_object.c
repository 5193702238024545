// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the slab object that holds a lock. The slab allocator keeps its structures private,
 * so the fields that are needed are found at load, in a cache whose values are known.
 */
#include <linux/kfence.h>
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "lib/naming/slab_object.h"

#define SAMPLE_NAME	"kmalloc-1k"
#define SAMPLE_SIZE	SZ_1K
#define CACHE_SEARCH	160	/* bytes of a kmem_cache, which has more */

/* A run of fields in SLUB's kmem_cache. @stride is the distance between objects. */
struct layout {
	slab_flags_t flags;
	unsigned long unused;
	u32 stride;
	u32 object;
};

static struct {
	bool known;
	unsigned int cache;	/* in a slab's first page */
	unsigned int layout;	/* in a kmem_cache */
	unsigned int name;	/* likewise */
} offsets __ro_after_init;

static struct page *slab_of(const void *address)
{
	struct page *page;

	/* KFENCE puts an object anywhere in its page. */
	if (!virt_addr_valid(address) || is_kfence_address(address))
		return NULL;
	page = virt_to_head_page(address);
	return PageSlab(page) ? page : NULL;
}

/*
 * A lock keeps its slab and its cache alive, and a wait keeps its lock alive. But another
 * task's wait may end at any time, so what is read counts only if the @lease still holds.
 */
static __always_inline bool peek(void *to, const void *from, size_t size,
				 const struct lockcon_lease *lease)
{
	if (lease)
		return !copy_from_kernel_nofault(to, from, size) && lockcon_lease_holds(lease);
	memcpy(to, from, size);
	return true;
}

static __always_inline bool find_in_slab(const void *lock, union lockcon_slab_object *object,
					 const struct lockcon_lease *lease)
{
	const void *page = offsets.known ? slab_of(lock) : NULL, *cache;
	struct layout layout;
	const char *name;
	unsigned int i;

	if (!page || !peek(&cache, page + offsets.cache, sizeof(cache), lease) ||
	    !peek(&layout, cache + offsets.layout, sizeof(layout), lease) || !layout.stride ||
	    !peek(&name, cache + offsets.name, sizeof(name), lease))
		return false;
	/* A red zone, whose width is not known here, comes before each object of such a cache. */
	if (layout.flags & SLAB_RED_ZONE)
		return false;

	object->offset = (u32)(lock - page_address(page)) % layout.stride;
	object->size = layout.object;
	for (i = 0; i < sizeof(object->cache) - 1; i++) {
		if (!peek(&object->cache[i], &name[i], 1, lease))
			return false;
		if (!object->cache[i])
			break;
	}
	return true;
}

/**
 * lockcon_slab_object_find - find the slab object that holds a lock; safe in any context
 * @lock: its address
 * @object: zeroed by the caller, and receives the answer
 * @lease: NULL if the current context holds or waits for @lock
 *
 * Return: false if the lock is in no slab, its cache has red zones, or the lease has run out.
 */
bool lockcon_slab_object_find(const void *lock, union lockcon_slab_object *object,
			      const struct lockcon_lease *lease)
{
	return lease ? find_in_slab(lock, object, lease) : find_in_slab(lock, object, NULL);
}

/* If not, no lock in a slab has a place or an object. */
bool lockcon_slab_layout_is_known(void)
{
	return offsets.known;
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
	bool has_layout = false;
	unsigned int at;

	for (at = sizeof(long); at < sizeof(struct page) && !offsets.cache; at += sizeof(long))
		if (*(const void **)(page + at) == cache)
			offsets.cache = at;

	/* With CONFIG_SLUB_TINY, the flags may come first. */
	for (at = 0; at < CACHE_SEARCH && !has_layout; at += sizeof(long)) {
		const struct layout *layout = cache + at;

		has_layout = layout->object == SAMPLE_SIZE && layout->stride >= SAMPLE_SIZE;
		offsets.layout = at;
	}

	for (at = sizeof(long); at < CACHE_SEARCH && !offsets.name; at += sizeof(long))
		if (is_sample_name(*(const char **)(cache + at)))
			offsets.name = at;

	return offsets.cache && has_layout && offsets.name;
}

void __init lockcon_slab_layout_init(void)
{
	struct kmem_cache *cache = kmalloc_caches[KMALLOC_NORMAL][kmalloc_index(SAMPLE_SIZE)];
	union lockcon_slab_object object = {};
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

	/* If these are not found at offset 0, the layout is wrong or the caches have red zones. */
	for (i = 0; i < ARRAY_SIZE(objects); i++) {
		if (slab_of(objects[i]) &&
		    (!find_in_slab(objects[i], &object, NULL) || object.offset))
			offsets.known = false;
		if (objects[i])
			kmem_cache_free(cache, objects[i]);
	}
}
