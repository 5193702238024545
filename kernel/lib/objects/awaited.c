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

/* The address of wake_page_function(), once it has been seen. It is not exported. */
static unsigned long folio_waker;

static noinline bool is_folio_waker(unsigned long function)
{
	struct lockcon_ksym sym;

	if (!READ_ONCE(folio_waker) && lockcon_symbol_find(function, &sym) && !sym.offset &&
	    !strcmp(sym.name, "wake_page_function"))
		WRITE_ONCE(folio_waker, function);
	return function && function == READ_ONCE(folio_waker);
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

/* The words from @word to @end are @task's stack, which must stay alive. */
static u64 search(struct lockcon_objects *objects, struct task_struct *task,
		  const unsigned long *word, const unsigned long *end)
{
	end = min(end, word + MAX_WORDS);
	for (; (const void *)word + sizeof(struct wait_page_queue) <= (const void *)end; word++) {
		/* Only the entry inside this is there, unless the wait is for a folio. */
		const struct wait_page_queue *queue = (const void *)word;
		const struct list_head *link = &queue->wait.entry;
		u64 function, next;

		if (read_word(queue->wait.private) != (unsigned long)task)
			continue;
		function = read_word(queue->wait.func);
		next = read_word(link->next);
		if (next == (unsigned long)link)
			continue;
		if (is_plain_waker((wait_queue_func_t)function))
			return object_of_neighbour(objects, task, link, &link->prev) ?:
			       object_of_neighbour(objects, task, link, &link->next);
		if (lockcon_in_iowait(task) && is_folio_waker(function))
			return object_of_folio(objects, task, queue, next);
	}
	return 0;
}

static unsigned int search_pinned(struct task_struct *task, unsigned long *words, unsigned int nr)
{
	const unsigned long *end, *start = lockcon_stack_in_use(task, &end);

	words[1] = search((struct lockcon_objects *)words[0], task, start, end);
	return 0;
}

/* The id of the object that @task, which is not the current task, sleeps on; or 0. */
u64 lockcon_object_of_sleeper(struct lockcon_objects *objects, struct task_struct *task)
{
	unsigned long words[] = { (unsigned long)objects, 0 };

	lockcon_with_stack_pinned(search_pinned, task, words, ARRAY_SIZE(words));
	return words[1];
}
