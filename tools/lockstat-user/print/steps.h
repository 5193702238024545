/* SPDX-License-Identifier: GPL-2.0 */
/* The links of a chain in words. */
#ifndef LOCKSTAT_STEPS_H
#define LOCKSTAT_STEPS_H

#include <stdio.h>

#include "query/step.h"

void print_whereabouts(FILE *out, __u32 pid, const char *cgroup);
void print_task_of(FILE *out, const struct step *step);
void print_function_of(FILE *out, const struct step *step);
void print_cgroup_of(FILE *out, const struct step *step);
void print_awaited(FILE *out, const struct step *wait);
void print_inner_wait(FILE *out, const struct step *wait);
void print_party_step(FILE *out, const struct step *step);
void print_root(FILE *out, const struct step *root, const struct step *before, bool now);

#endif /* LOCKSTAT_STEPS_H */
