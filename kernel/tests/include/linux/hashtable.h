/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's chained hash tables. Few buckets, so that keys often share one. */
#ifndef SHIM_HASHTABLE_H
#define SHIM_HASHTABLE_H

#include <linux/list.h>

#define SHIM_BUCKETS	7

#define hlist_node			list_head
#define DECLARE_HASHTABLE(name, bits)	struct list_head name[SHIM_BUCKETS]
#define hash_add(table, node, key)	list_add_tail(node, &(table)[(key) % SHIM_BUCKETS])
#define hash_del			list_del

static inline void hash_init(struct list_head *table)
{
	for (int i = 0; i < SHIM_BUCKETS; i++)
		INIT_LIST_HEAD(&table[i]);
}

#define hash_for_each_possible(table, entry, link, key) \
	list_for_each_entry(entry, &(table)[(key) % SHIM_BUCKETS], link)

#define hash_for_each(table, i, entry, link)			\
	for ((i) = 0; (i) < SHIM_BUCKETS; (i)++)		\
		list_for_each_entry(entry, &(table)[i], link)

#define hash_for_each_safe(table, i, ahead, entry, link)	\
	for ((i) = 0; (i) < SHIM_BUCKETS; (i)++)		\
		list_for_each_entry_safe(entry, ahead, &(table)[i], link)

#endif /* SHIM_HASHTABLE_H */
