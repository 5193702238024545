/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TEST_PRINTED_H
#define LOCKSTAT_TEST_PRINTED_H

#include "model/profile.h"

#define KEY(...) ((struct lockcon_key2){ __VA_ARGS__ })

extern struct profile profile;

/* The rows and the footer that the options in @words make of that profile. */
const char *printed(const char *words);
/* What the verb in @words writes, or NULL if it fails. It runs in a scratch folder. */
const char *lockstat(const char *words);
/* The status with which lockstat exits when it is given @words. */
int status_after(const char *words);
/* The value at the JSON @pointer in that. */
const char *json_at(const char *words, const char *pointer);
void enter_scratch(void);
void write_file(const char *name, const void *data, size_t size);
char *read_file(const char *path, size_t *size);

#endif /* LOCKSTAT_TEST_PRINTED_H */
