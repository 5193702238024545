/* SPDX-License-Identifier: GPL-2.0 */
/* What lockstat can be asked to do. Each returns the status to exit with. */
#ifndef LOCKSTAT_VERBS_H
#define LOCKSTAT_VERBS_H

#include "cli/options.h"

/* @options is not const, since the verbs finish filling in options->layout. */
int verb_run(struct options *options);
int verb_contention(struct options *options);
int verb_record(struct options *options);
int verb_report(struct options *options);
int verb_diff(struct options *options);
int verb_top(struct options *options);
int verb_catch(struct options *options);
int verb_stats(struct options *options);
int verb_check(struct options *options);

#endif /* LOCKSTAT_VERBS_H */
