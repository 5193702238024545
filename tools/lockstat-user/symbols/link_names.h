/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_LINK_NAMES_H
#define LOCKSTAT_LINK_NAMES_H

#include "model/catalog.h"

void name_block_device(__u64 device, char *name, size_t size);
void name_links(struct catalog *catalog, __u32 *nr_named);

#endif /* LOCKSTAT_LINK_NAMES_H */
