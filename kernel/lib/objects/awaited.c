// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the object that a blocked task waits on, from the wait queue entry on the task's stack.
 *
 * An entry is known by its task and its wake function. The entry for a folio names the folio. Any
 * other is linked to the head of its queue, which is part of the object, such as a journal or a
 * socket. A stack also has the remains of earlier entries, but those have been unlinked. An object
 * cannot be freed while an entry is linked to its queue, so the link is the lease on the object.
 */
#include <linux/pagemap.h>
#include <linux/sched/task_stack.h>
#include <linux/wait_bit.h>

#include "core/task_state.h"
#include "lib/naming/symbol.h"
#include "lib/objects/awaited.h"
#include "lib/objects/peek.h"
#include "lib/unwind/stack_search.h"
#include "lib/unwind/task_stack.h"

/* The entry is in one of the first frames after the scheduler's. */
#define MAX_WORDS	256

#define word_at(member)	((const u64 *)&(member))
#define read_word(member) READ_ONCE_NOCHECK(*word_at(member))

/* The function is not exported. */
static u8 wakes_for_folio(const char *function)
{
	return !strcmp(function, "wake_page_function");
}

static bool is_folio_waker(unsigned long function)
{
	static struct lockcon_class_cache wakers;

	return lockcon_function_class(&wakers, function, wakes_for_folio);
}

static bool is_plain_waker(wait_queue_func_t function)
{
	return function == autoremove_wake_function || function == default_wake_function ||
	       function == woken_wake_function || function == wake_bit_function;
}

/* The neighbours may be on other tasks' stacks, so they are not read. */
static u64 object_of_folio(struct lockcon_objects *objects, struct task_struct *task,
			   const struct wait_page_queue *queue, u64 next)
{
	struct lockcon_lease lease = { word_at(queue->wait.entry.next), next };
	struct lockcon_found found = {};

	lockcon_identify_folio(&found, read_word(queue->folio));
	return lockcon_object_id(objects, &found, task, &lease);
}

/* @to is @link's next or prev. It leads to the head if the entry is the last or the first. */
static u64 object_of_neighbour(struct lockcon_objects *objects, struct task_struct *task,
			       const struct list_head *link, struct list_head *const *to)
{
	struct lockcon_lease lease = { word_at(*to), read_word(*to) };
	const struct list_head *head = (void *)lease.value;
	struct list_head *back;

	if (!virt_addr_valid(head) ||
	    !lockcon_peek(back, *(to == &link->next ? &head->prev : &head->next)) || back != link)
		return 0;
	return lockcon_object_of_lock(objects, lease.value, task, &lease);
}

/* The entry on the stack of @task, which must stay alive; or NULL. */
static const struct wait_page_queue *find_entry(struct task_struct *task)
{
	const unsigned long *end, *word = lockcon_stack_in_use(task, &end);

	end = min(end, word + MAX_WORDS);
	for (; (const void *)word + sizeof(struct wait_page_queue) <= (const void *)end; word++) {
		/* Only the entry inside this is there, unless the wait is for a folio. */
		const struct wait_page_queue *queue = (const void *)word;
		const struct list_head *link = &queue->wait.entry;
		u64 function;

		if (read_word(queue->wait.private) != (unsigned long)task ||
		    read_word(link->next) == (unsigned long)link)
			continue;
		function = read_word(queue->wait.func);
		if (is_plain_waker((wait_queue_func_t)function) ||
		    (lockcon_in_iowait(task) && is_folio_waker(function)))
			return queue;
	}
	return NULL;
}

static unsigned int find_object(struct task_struct *task, unsigned long *words, unsigned int nr)
{
	const struct wait_page_queue *queue = find_entry(task);
	struct lockcon_objects *objects = (void *)words[0];
	const struct list_head *link;

	if (!queue)
		return 0;
	link = &queue->wait.entry;
	if (is_plain_waker((wait_queue_func_t)read_word(queue->wait.func)))
		words[1] = object_of_neighbour(objects, task, link, &link->prev) ?:
			   object_of_neighbour(objects, task, link, &link->next);
	else if (read_word(link->next) != (unsigned long)link)
		words[1] = object_of_folio(objects, task, queue, read_word(link->next));
	return 0;
}

/* The id of the object that @task, which is not the current task, sleeps on; or 0. */
u64 lockcon_object_of_sleeper(struct lockcon_objects *objects, struct task_struct *task)
{
	unsigned long words[] = { (unsigned long)objects, 0 };

	lockcon_with_stack_pinned(find_object, task, words, ARRAY_SIZE(words));
	return words[1];
}

static unsigned int find_head(struct task_struct *task, unsigned long *head, unsigned int nr)
{
	const struct wait_page_queue *queue = find_entry(task);

	if (queue && read_word(queue->wait.entry.next) == read_word(queue->wait.entry.prev))
		*head = read_word(queue->wait.entry.next) - offsetof(struct wait_queue_head, head);
	return 0;
}

/* The wait queue in the direct map whose only sleeper is @task; or NULL. It may be gone at once. */
const struct wait_queue_head *lockcon_queue_of_sleeper(struct task_struct *task)
{
	unsigned long head = 0;

	lockcon_with_stack_pinned(find_head, task, &head, 1);
	return virt_addr_valid((void *)head) ? (void *)head : NULL;
}
