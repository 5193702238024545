/* SPDX-License-Identifier: GPL-2.0 */
/* The values that options take. A function that fails says why, and returns -1. */
#ifndef LOCKSTAT_VALUES_H
#define LOCKSTAT_VALUES_H

#include "query/columns.h"
#include "query/filter.h"
#include "util/memory.h"

long parse_number(const char *option, const char *text, long min, long max);
int parse_separator(const char **separator, const char *text);
int parse_interval(__u64 *interval, const char *text);
int parse_threshold(__u64 *threshold, const char *text);
int parse_overhead(__u32 *overhead, const char *text);
int parse_size(__u64 *size, const char *text);

/* These parse the argument of the option that getopt has just returned. */
int parse_fields(struct column_list *list, const char *option, char *const *argv);
int parse_types(__u64 *types, const char *option, char *const *argv);
int parse_names(char **argz, size_t *size, const char *option, char *const *argv);
int parse_locks(char **argz, size_t *size, char *const *argv);
int parse_pids(UT_array **pids, const char *option, char *const *argv);
int parse_processes(UT_array **pids, struct filter *filter, char *const *argv);
int parse_owners(struct filter *filter, const char *prefix, const char *option, char *const *argv);
int parse_cpus(UT_array **cpus, char *const *argv);

#endif /* LOCKSTAT_VALUES_H */
