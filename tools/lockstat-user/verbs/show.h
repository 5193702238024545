/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SHOW_H
#define LOCKSTAT_SHOW_H

#include "analysis/analysis.h"
#include "cli/options.h"
#include "files/output.h"

int prepare_report(struct output *output, struct options *options);
int open_report(struct output *output, struct options *options);
void show(FILE *out, const struct profile *profile, const struct query *query,
	  struct options *options);
struct analysis analysis_for(const struct options *options);
void add_user_stacks(struct lockcon_config *config, const struct options *options, bool unasked);
struct lockcon_config config_for(const struct options *options);

#endif /* LOCKSTAT_SHOW_H */
