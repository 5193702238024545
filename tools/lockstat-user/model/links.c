// SPDX-License-Identifier: GPL-2.0
/* Keeps each distinct link once (hash consing), so that a whole chain is one 32-bit id. */
#include <stddef.h>

#include "model/links.h"

#define IDENTITY_SIZE offsetof(struct link, pid)

struct link_entry {
	UT_hash_handle hh;
	__u32 id;
	struct link link;
};

const char *link_kind_name(enum link_kind kind)
{
#define NAME(id, name) name,
	static const char *const names[] = { LINK_KINDS(NAME) };

	return names[kind];
}

/* An id that @links does not have gives the unknown root. */
struct link *links_at(const struct links *links, __u32 id)
{
	static struct link unknown;

	if (!id || id > links_nr(links))
		return &unknown;
	return &(*(struct link_entry **)_utarray_eltptr(links->by_id, id - 1))->link;
}

static __u32 append(struct links *links, const struct link *link)
{
	struct link_entry *entry = zalloc(sizeof(*entry));

	links->by_id = links->by_id ?: array_of(sizeof(entry));
	utarray_push_back(links->by_id, &entry);
	entry->id = links_nr(links);
	entry->link = *link;
	entry->link.length = links_at(links, link->next)->length + 1;
	HASH_ADD(hh, links->by_content, link, IDENTITY_SIZE, entry);
	return entry->id;
}

/* Drops the links from after @wait up to and including the next wait. */
static void shorten(const struct links *links, struct link *wait)
{
	const struct link *link = links_at(links, wait->next);

	while (!is_root(link->kind) && link->kind != LINK_WAIT)
		link = links_at(links, link->next);
	if (link->kind == LINK_WAIT) {
		wait->next = link->next;
		wait->flags |= LINK_CUT;
	}
}

/* Returns the id of @link, or that of the unknown root if there is no room for @link. */
__u32 links_add(struct links *links, struct link link)
{
	struct link_entry *entry;

	if (link.kind == LINK_WAIT && links_at(links, link.next)->length + 3 >= MAX_CHAIN)
		shorten(links, &link);

	/* A workload may wait for any number of files, and its roots matter more. */
	if (links_nr(links) >= MAX_LINKS / 2)
		link.key.object = 0;
	HASH_FIND(hh, links->by_content, &link, IDENTITY_SIZE, entry);
	if (entry) {
		if (entry->link.pid != link.pid)
			entry->link.pid = 0;
		return entry->id;
	}
	if (links_nr(links) < MAX_LINKS && links_at(links, link.next)->length < MAX_CHAIN)
		return append(links, &link);
	links->nr_lost++;
	return 0;
}

/* The link of @links that is @plain, if that has been looked up; or else @otherwise. */
const struct link *links_like(const struct links *links, struct link plain,
			      const struct link *otherwise)
{
	struct link_entry *entry;

	HASH_FIND(hh, links->by_content, &plain, IDENTITY_SIZE, entry);
	return plain.kind && entry && (*entry->link.device_name || *entry->link.limit ||
				       *entry->link.user) ? &entry->link : otherwise;
}

const struct link *root_of_chain(const struct links *links, __u32 chain)
{
	const struct link *link = links_at(links, chain);

	while (!is_root(link->kind))
		link = links_at(links, link->next);
	return link;
}

/* The plainest link for the disk of @root; all zeroes if it has none. */
struct link disk_of(const struct link *root)
{
	return (struct link){ .kind = root->device ? LINK_IO : 0, .device = root->device };
}

/* The same for the limit that @root may be due to. */
struct link limit_of(const struct link *root)
{
	struct link plain = { .kind = root->kind, .key.cgroup = root->key.cgroup };

	if (root->kind == LINK_RUNNING && root->flags & LINK_MEMORY_SIGNS)
		plain.kind = LINK_MEMORY;
	else if (root->kind == LINK_IO_LIMIT)
		plain.device = root->device;
	else if (root->kind != LINK_THROTTLED && root->kind != LINK_MEMORY &&
		 root->kind != LINK_DIRTY)
		return (struct link){};
	return plain;
}

/* Adds a link from a capture, under the next id. False if @link cannot be one. */
bool links_load(struct links *links, const struct link *link)
{
	if (link->kind >= NR_LINK_KINDS || link->next > links_nr(links) ||
	    links_nr(links) >= MAX_LINKS || links_at(links, link->next)->length >= MAX_CHAIN ||
	    link->device_name[sizeof(link->device_name) - 1] ||
	    link->alias[sizeof(link->alias) - 1] || link->limit[sizeof(link->limit) - 1] ||
	    link->user[sizeof(link->user) - 1])
		return false;
	append(links, link);
	return true;
}

/* Drops the links after the first @nr. */
void links_truncate(struct links *links, __u32 nr)
{
	while (links_nr(links) > nr) {
		struct link_entry *entry = *(struct link_entry **)utarray_back(links->by_id);

		HASH_DEL(links->by_content, entry);
		utarray_pop_back(links->by_id);
		free(entry);
	}
}

void links_free(struct links *links)
{
	hash_free(links->by_content, free);
	if (links->by_id)
		utarray_free(links->by_id);
	*links = (struct links){};
}
