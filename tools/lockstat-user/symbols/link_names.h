/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_LINK_NAMES_H
#define LOCKSTAT_LINK_NAMES_H

#include "model/catalog.h"

void name_links(struct catalog *catalog, __u32 *nr_named);
void rename_limit(struct catalog *catalog, __u32 chain);

#endif /* LOCKSTAT_LINK_NAMES_H */
