// SPDX-License-Identifier: GPL-2.0
/* Fires the contention tracepoints in ways that no lock in today's kernels does. */
#include <linux/string.h>
#include <linux/tracepoint.h>

#include "traffic.h"

/* Flags of contention_begin. */
#define SEMAPHORE	0
#define READ_AND_WRITE	0x6
#define UNDEFINED	0x1000

/* One more than lockcon follows. */
#define LEVELS		5

static struct semaphore traffic_pretended[LEVELS];

/* A tracepoint's iterator calls each of its probes. */
struct contention {
	void (*begin)(void *unused, void *lock, unsigned int flags);
	void (*end)(void *unused, void *lock, int ret);
};

/* Most kernels do not export these tracepoints. */
static void find_contention(struct tracepoint *tracepoint, void *arg)
{
	struct contention *contention = arg;

	if (!strcmp(tracepoint->name, "contention_begin"))
		contention->begin = tracepoint->iterator;
	else if (!strcmp(tracepoint->name, "contention_end"))
		contention->end = tracepoint->iterator;
}

/* Each script begins @begins waits, one inside another, and ends the outermost @ends of them. */
static const struct script {
	const char *name;
	unsigned int flags;
	int begins;
	int ends;
} scripts[] = {
	{ "plain", SEMAPHORE, 1, 1 },
	{ "new_flag", UNDEFINED, 1, 1 },
	{ "new_mixture", READ_AND_WRITE, 1, 1 },
	{ "too_deep", SEMAPHORE, LEVELS, LEVELS },
	{ "no_end", SEMAPHORE, 2, 1 },
	{ "no_begin", SEMAPHORE, 0, 1 },
};

static void play(const struct contention *contention, const struct script *script)
{
	int i;

	preempt_disable();
	for (i = 0; i < script->begins; i++)
		contention->begin(NULL, &traffic_pretended[i], script->flags);
	for (i = script->ends - 1; i >= 0; i--)
		contention->end(NULL, &traffic_pretended[i], 0);
	preempt_enable();
}

int traffic_pretend(const struct traffic_request *req)
{
	const struct script *script = NULL;
	struct contention contention = {};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(scripts); i++)
		if (!strcmp(scripts[i].name, req->name))
			script = &scripts[i];
	for_each_kernel_tracepoint(find_contention, &contention);
	if (!script || !contention.begin || !contention.end)
		return -ENOENT;

	for (i = 0; i < req->count; i++) {
		play(&contention, script);
		cond_resched();
	}
	return 0;
}
