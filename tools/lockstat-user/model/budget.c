// SPDX-License-Identifier: GPL-2.0
#include "model/blocked.h"
#include "model/budget.h"
#include "model/names.h"

/* For the time in a wait of @type. */
enum budget_line budget_line_of(unsigned int type)
{
	if (is_spinning(type) || type == BLOCKED_RTNL_RETRY || type == BLOCKED_RECLAIM)
		return BUDGET_RUNNING;
	if (type == BLOCKED_CPU)
		return BUDGET_CPU_WAIT;
	if (is_blocked(type))
		return type == BLOCKED_UNTRACKED ? BUDGET_LOCKS : BUDGET_BLOCKED;
	return is_grace(type) ? BUDGET_GRACE : BUDGET_LOCKS;
}
