// SPDX-License-Identifier: GPL-2.0
/* Probes on the kernel's tracepoints. Most are not exported, so they are found by name. */
#include <linux/string.h>

#include "sources/tracepoints.h"

static void match(struct tracepoint *tracepoint, void *list)
{
	struct lockcon_tracepoint *each;

	for (each = list; each->name; each++)
		if (!strcmp(tracepoint->name, each->name))
			each->tracepoint = tracepoint;
}

/* False unless the kernel has them all. */
bool lockcon_tracepoints_find(struct lockcon_tracepoint *list)
{
	for_each_kernel_tracepoint(match, list);
	while (list->tracepoint)
		list++;
	return !list->name;
}

static void detach(struct lockcon_tracepoint *first, struct lockcon_tracepoint *end)
{
	while (end-- > first)
		tracepoint_probe_unregister(end->tracepoint, end->probe, NULL);
	tracepoint_synchronize_unregister();
}

/* All of them in order, or none. */
int lockcon_tracepoints_attach(struct lockcon_tracepoint *list)
{
	struct lockcon_tracepoint *each;
	int err;

	for (each = list; each->name; each++) {
		err = tracepoint_probe_register(each->tracepoint, each->probe, NULL);
		if (err) {
			detach(list, each);
			return err;
		}
	}
	return 0;
}

/* In reverse order. No probe is running when it returns. */
void lockcon_tracepoints_detach(struct lockcon_tracepoint *list)
{
	struct lockcon_tracepoint *end = list;

	while (end->name)
		end++;
	detach(list, end);
}
