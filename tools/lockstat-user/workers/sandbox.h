/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SANDBOX_H
#define LOCKSTAT_SANDBOX_H

#include <stdbool.h>

#define NOBODY	65534

bool sandbox_enter(void);
bool sandbox_works(void);

#endif /* LOCKSTAT_SANDBOX_H */
