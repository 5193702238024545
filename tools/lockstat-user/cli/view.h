/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_VIEW_H
#define LOCKSTAT_VIEW_H

#include "cli/rules.h"

#define DEFAULT_WORST 10

int view_apply(struct options *options);

#endif /* LOCKSTAT_VIEW_H */
