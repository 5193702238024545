/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_DESCRIBE_H
#define LOCKSTAT_DESCRIBE_H

#include "catch/incidents.h"
#include "query/entry.h"

void incident_describe(const struct incident *incident, struct catalog *catalog,
		       unsigned int max_stack, __u64 now, struct entry *entry);
struct profile incident_profile(const struct incidents *incidents, const struct incident *incident,
				__u64 now);
void entry_free(struct entry *entry);

#endif /* LOCKSTAT_DESCRIBE_H */
