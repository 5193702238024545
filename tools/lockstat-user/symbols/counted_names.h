/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_COUNTED_NAMES_H
#define LOCKSTAT_COUNTED_NAMES_H

#include "model/catalog.h"

void name_counted_locks(struct catalog *catalog);

#endif /* LOCKSTAT_COUNTED_NAMES_H */
