/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_JSON_CHAINS_H
#define LOCKSTAT_JSON_CHAINS_H

#include "print/json_values.h"
#include "query/hangs.h"
#include "query/stalls.h"

/* Each returns a new JSON value, which the caller owns. */
struct json_object *verdict_as_json(const struct stalls *stalls);
struct json_object *budget_as_json(const struct report *report);
struct json_object *remedy_as_json(const struct remedy *remedy);
json_object *step_as_json(const struct step *step);
struct json_object *chains_as_json(const struct cause *top);
struct json_object *hangs_as_json(const struct hang *first);

/* In json_findings.c. */
struct json_object *findings_as_json(const struct stalls *stalls);
struct json_object *pastimes_as_json(const struct pastime *pastimes);
struct json_object *changed_findings_as_json(const struct report *sides);

#endif /* LOCKSTAT_JSON_CHAINS_H */
