// SPDX-License-Identifier: GPL-2.0
/*
 * The waits that were in flight when a recording stopped. The stopping task and the
 * probes both add to the list, so a wait may come twice; it is read once.
 */
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "core/loss.h"
#include "core/task_slot.h"
#include "sinks/recording/in_flight.h"

/* What tells one wait from every other. */
struct identity {
	u64 start;
	unsigned long lock;
	pid_t pid;
	u16 cpu;
	u16 context;
};

struct item {
	struct identity identity;
	struct lockcon_row2 row;
};

struct lockcon_in_flight {
	atomic_t nr;		/* may exceed @max until the list is closed */
	unsigned int max;
	unsigned int next;	/* to be read */
	struct item items[];
};

struct lockcon_in_flight *lockcon_in_flight_new(void)
{
	/* A wait in each nest, twice. */
	unsigned int max = 2 * (LOCKCON_NR_SLOTS + LOCKCON_NR_CONTEXTS * num_possible_cpus());
	struct lockcon_in_flight *list = kvmalloc(struct_size(list, items, max), GFP_KERNEL);

	if (list)
		*list = (struct lockcon_in_flight){ .max = max };
	return list;
}

/* Safe in any context. */
void lockcon_in_flight_add(struct lockcon_in_flight *list, const struct lockcon_wait *wait,
			   const struct lockcon_row2 *row)
{
	unsigned int at;

	if (!list)
		return;
	at = atomic_fetch_inc_relaxed(&list->nr);
	if (at >= list->max) {
		lockcon_lose(LOCKCON_LOSS_NO_END);
		return;
	}
	list->items[at] = (struct item){
		.identity = { wait->start, wait->lock, wait->pid, wait->cpu, wait->context },
		.row = *row,
	};
}

static int compare(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct identity));
}

/* Gets the list ready to be read. Nobody may be adding to it. */
int lockcon_in_flight_close(struct lockcon_in_flight *list)
{
	if (!list)
		return -ENOMEM;
	atomic_set(&list->nr, min_t(unsigned int, atomic_read(&list->nr), list->max));
	sort(list->items, atomic_read(&list->nr), sizeof(struct item), compare, NULL);
	return 0;
}

bool lockcon_in_flight_next(struct lockcon_in_flight *list, struct lockcon_row2 *row)
{
	while (list && list->next < atomic_read(&list->nr)) {
		const struct item *item = &list->items[list->next++];

		if (item == list->items || compare(item - 1, item)) {
			*row = item->row;
			return true;
		}
	}
	return false;
}
