/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_LOAD_H
#define LOCKSTAT_LOAD_H

#include "cli/options.h"

/* These fill empty profiles. They say why and return -1 unless those can answer @options. */
int load_input(struct options *options, struct profile *profile);
int load_sides(struct options *options, struct profile *profiles);

#endif /* LOCKSTAT_LOAD_H */
