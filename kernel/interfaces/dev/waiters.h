/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_DEV_WAITERS_H
#define LOCKCON_INTERFACES_DEV_WAITERS_H

#include "interfaces/dev/output.h"

int lockcon_waiters_list(struct lockcon_output *out);

#endif /* LOCKCON_INTERFACES_DEV_WAITERS_H */
