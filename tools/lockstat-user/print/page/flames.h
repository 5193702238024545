/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_FLAMES_H
#define LOCKSTAT_FLAMES_H

#include "print/json_values.h"
#include "query/stalls.h"

struct json_object *flames_as_json(const struct profile *profile, const struct stalls *stalls,
				   unsigned int max_stack);

#endif /* LOCKSTAT_FLAMES_H */
