// SPDX-License-Identifier: GPL-2.0
#include <sys/param.h>

#include "query/query.h"

static __u32 keys_of(const struct query *query, enum party party)
{
	unsigned int dimensions = dimensions_of(query, party);

	return (dimensions & DIMENSION(CALLER) ? LOCKCON_KEY_CALLER : 0) |
	       (dimensions & DIMENSION(TASK) ? LOCKCON_KEY_TASK : 0) |
	       (dimensions & DIMENSION(CGROUP) ? LOCKCON_KEY_CGROUP : 0) |
	       (dimensions & DIMENSION(TASK) && query->by_process ? LOCKCON_KEY_PROCESS : 0) |
	       (has_calls(query, party) ? LOCKCON_KEY_CALL : 0) |
	       (query->by_user_stack[party] ? LOCKCON_KEY_USER_STACK : 0) |
	       (query->max_stack[party] ? LOCKCON_KEY_STACK | LOCKCON_KEY_CALLER : 0);
}

/* Whether @query asks anything about the waiters. The exact rows of holders do not name those. */
bool query_needs_waiters(const struct query *query)
{
	const struct filter *filter = &query->filter;

	return (query->rows == ROW_BLAME && keys_of(query, WAITER)) || filter->functions ||
	       filter->pids || filter->cgroups;
}

/* Returns the minimal recording that answers @query. The caller sets the target. */
struct lockcon_config query_config(const struct query *query)
{
	struct lockcon_config config = {
		.keys = keys_of(query, WAITER) | filter_keys(&query->filter),
		.holder_keys = keys_of(query, HOLDER),
		.types = (__u32)query->filter.types,
		.max_stack = MAX(query->max_stack[WAITER], query->max_stack[HOLDER]),
	};

	if (query->dimensions & DIMENSION(LOCK))
		config.keys |= LOCKCON_KEY_LOCK | (query->objects ? LOCKCON_KEY_OBJECT : 0);
	if (query->lengths)
		config.keys |= LOCKCON_KEY_LENGTH;
	/* A lock with no symbol or known type is named after its callers. */
	if (config.keys & (LOCKCON_KEY_LOCK | LOCKCON_KEY_STACK))
		config.keys |= LOCKCON_KEY_CALLER;
	/* -S matches against the whole stack, however few frames are printed. */
	if (query->filter.functions)
		config.max_stack = LOCKCON_MAX_STACK;

	if (query->rows == ROW_HOLDS)
		config.flags = LOCKCON_RECORD_HOLDS;
	else if (query->rows != ROW_WAITS)
		config.flags = LOCKCON_RECORD_HOLDERS;
	if (query->by_user_stack[WAITER] || query->by_user_stack[HOLDER])
		config.flags |= LOCKCON_RECORD_EVERY_USER_STACK;
	if (wants_blocked(&query->filter))
		config.flags |= LOCKCON_RECORD_STALLS;
	return config;
}
