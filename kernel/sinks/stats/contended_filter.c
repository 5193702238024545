// SPDX-License-Identifier: GPL-2.0
/* The filter of the locks that have been waited for; see contended_filter.h. */
#include <linux/kernel.h>

#include "sinks/stats/contended_filter.h"

DECLARE_BITMAP(lockcon_contended, LOCKCON_CONTENDED_BITS);

/* Copies @set word by word, so that a lock which is in both never seems to be missing. */
void lockcon_contended_replace(const unsigned long *set)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(lockcon_contended); i++)
		if (READ_ONCE(lockcon_contended[i]) != set[i])
			WRITE_ONCE(lockcon_contended[i], set[i]);
}
