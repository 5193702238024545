/* SPDX-License-Identifier: GPL-2.0 */
/* Who may use lockcon. Documentation/safety.rst gives the reasons. */
#ifndef LOCKCON_INTERFACES_ACCESS_H
#define LOCKCON_INTERFACES_ACCESS_H

#include <linux/capability.h>
#include <linux/security.h>

/* To read counts of others' tasks, or to put a hook on everybody's locks. */
static inline int lockcon_may_count(void)
{
	return perfmon_capable() ? 0 : -EPERM;
}

/* To see single events and stacks, which lockdown's confidentiality mode forbids even to root. */
static inline int lockcon_may_trace(void)
{
	return security_locked_down(LOCKDOWN_PERF);
}

#endif /* LOCKCON_INTERFACES_ACCESS_H */
