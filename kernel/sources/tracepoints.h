/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SOURCES_TRACEPOINTS_H
#define LOCKCON_SOURCES_TRACEPOINTS_H

#include <linux/tracepoint.h>

/* A list of these ends with an empty one. */
struct lockcon_tracepoint {
	const char *name;
	void *probe;
	struct tracepoint *tracepoint;
};

bool lockcon_tracepoints_find(struct lockcon_tracepoint *list);
int lockcon_tracepoints_attach(struct lockcon_tracepoint *list);
void lockcon_tracepoints_detach(struct lockcon_tracepoint *list);

#endif /* LOCKCON_SOURCES_TRACEPOINTS_H */
