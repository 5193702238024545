// SPDX-License-Identifier: GPL-2.0
/* The recursion guards; see guard.h. */
#include "probe/guard.h"

DEFINE_PER_CPU(bool [LOCKCON_NR_CONTEXTS], lockcon_guards);
