/* SPDX-License-Identifier: GPL-2.0 */
/* Made-up samples, in the profile of printed.h. A task is a letter. Times are in ms. */
#ifndef LOCKSTAT_TEST_SCENE_H
#define LOCKSTAT_TEST_SCENE_H

#include "printed.h"
#include "util/clock.h"

#define MS	NS_PER_MS

struct lockcon_key2 task_key(char task);
/* Gives @key a stack of the @functions, which spaces separate. */
void set_stack(struct lockcon_key2 *key, const char *functions);

/* Each of these returns its sample, which lasts until the next is added. */
struct lockcon_sample *scene_add(enum lockcon_sample_kind kind, char task, __u64 from, __u64 to);
struct lockcon_sample *waits(char task, __u8 type, __u64 lock, __u64 from, __u64 to);
struct lockcon_sample *blocks(char task, const char *functions, __u64 from, __u64 to);
struct lockcon_sample *wakes(char task, const struct lockcon_sample *wait, const char *functions);

/* One every 10 ms, from @from on and before @to. */
void instants(__u64 from, __u64 to);
void owns(char task, __u8 type, __u64 lock, __u32 flags, __u64 from, __u64 to);

/* As in "holder:B wait:mutex holder:C running". A guess has a question mark. */
const char *chain_text(__u32 chain);
const char *chain_of(char task, __u64 time);

#endif /* LOCKSTAT_TEST_SCENE_H */
