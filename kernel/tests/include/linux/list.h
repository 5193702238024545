/* SPDX-License-Identifier: GPL-2.0 */
/* Stands in for the kernel's circular lists. */
#ifndef SHIM_LIST_H
#define SHIM_LIST_H

struct list_head {
	struct list_head *next, *prev;
};

static inline void INIT_LIST_HEAD(struct list_head *head)
{
	*head = (struct list_head){ head, head };
}

static inline void list_add_tail(struct list_head *node, struct list_head *head)
{
	*node = (struct list_head){ .next = head, .prev = head->prev };
	node->prev->next = node;
	node->next->prev = node;
}

static inline void list_del(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	*node = (struct list_head){};
}

static inline void list_move_tail(struct list_head *node, struct list_head *head)
{
	list_del(node);
	list_add_tail(node, head);
}

/* The entry that has @node at @offset; NULL at the end of the list. */
static inline void *shim_entry(struct list_head *node, const struct list_head *head, size_t offset)
{
	return node == head ? NULL : (char *)node - offset;
}

static inline void *shim_after(const void *entry, const struct list_head *head, size_t offset)
{
	const struct list_head *node = entry + offset;

	return shim_entry(node->next, head, offset);
}

#define list_first_entry(head, type, link) \
	((type *)shim_entry((head)->next, head, offsetof(type, link)))

#define shim_next(entry, head, link) \
	shim_after(entry, head, offsetof(typeof(*(entry)), link))

#define list_for_each_entry(entry, head, link)					\
	for ((entry) = list_first_entry(head, typeof(*(entry)), link); (entry);	\
	     (entry) = shim_next(entry, head, link))

#define list_for_each_entry_safe(entry, ahead, head, link)			\
	for ((entry) = list_first_entry(head, typeof(*(entry)), link);		\
	     (entry) && ((ahead) = shim_next(entry, head, link), true); (entry) = (void *)(ahead))

#endif /* SHIM_LIST_H */
