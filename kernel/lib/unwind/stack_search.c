// SPDX-License-Identifier: GPL-2.0
/*
 * Searches the stack of a sleeping task for signs of what the task is using. The words that
 * are found are not followed here. A stack has stale words, so a find is only a hint.
 * task_stack.c says what keeps the stack alive.
 */
#include <linux/pagemap.h>
#include <linux/sched/task_stack.h>

#include "lib/unwind/stack_search.h"
#include "lib/unwind/task_stack.h"

/* The part of @task's stack that is in use, less the user's registers. It may be empty. */
const unsigned long *lockcon_stack_in_use(struct task_struct *task, const unsigned long **end)
{
#ifdef CONFIG_X86
	unsigned long sp = READ_ONCE(task->thread.sp);
#else
	unsigned long sp = thread_saved_sp(task);
#endif

	*end = (unsigned long *)task_pt_regs(task);
	return sp >= (unsigned long)task_stack_page(task) ? (unsigned long *)sp : *end;
}

static unsigned int find_mention(struct task_struct *task, unsigned long *addresses,
				 unsigned int nr)
{
	const unsigned long *end, *word;
	unsigned int i;

	for (word = lockcon_stack_in_use(task, &end); word < end; word++)
		for (i = 0; i < nr; i++)
			if (READ_ONCE_NOCHECK(*word) == addresses[i])
				return i + 1;
	return 0;
}

/* 1 + the index of the first of @addresses that is found on @task's stack, or else 0. */
unsigned int lockcon_stack_mentions(struct task_struct *task, unsigned long *addresses,
				    unsigned int nr)
{
	return lockcon_with_stack_pinned(find_mention, task, addresses, nr);
}

#define WORD_OF(member)	(offsetof(struct wait_page_queue, member) / sizeof(long))

/* A task that waits on a folio keeps a struct wait_page_queue, which names both, on its stack. */
static unsigned int find_folio(struct task_struct *task, unsigned long *folio, unsigned int unused)
{
	const unsigned long *end, *word;

	for (word = lockcon_stack_in_use(task, &end); word + WORD_OF(wait.private) < end; word++) {
		u32 bit = READ_ONCE_NOCHECK(word[WORD_OF(bit_nr)]);

		*folio = READ_ONCE_NOCHECK(word[WORD_OF(folio)]);
		if (READ_ONCE_NOCHECK(word[WORD_OF(wait.private)]) == (unsigned long)task &&
		    (bit == PG_locked || bit == PG_writeback) &&
		    pfn_valid(page_to_pfn((struct page *)*folio)))
			return 1;
	}
	return 0;
}

/* The address of the folio for whose lock or writeback @task seems to be waiting, or 0. */
unsigned long lockcon_awaited_folio(struct task_struct *task)
{
	unsigned long folio;

	/* With other memory models, page_to_pfn() would follow the address. */
	if (!IS_ENABLED(CONFIG_SPARSEMEM_VMEMMAP))
		return 0;
	return lockcon_with_stack_pinned(find_folio, task, &folio, 1) ? folio : 0;
}
