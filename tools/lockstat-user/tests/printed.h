/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TEST_PRINTED_H
#define LOCKSTAT_TEST_PRINTED_H

#include "model/profile.h"

#define KEY(...) ((struct lockcon_key){ __VA_ARGS__ })

extern struct profile profile;

/* The rows and the footer that the options in @words make of that profile. */
const char *printed(const char *words);

#endif /* LOCKSTAT_TEST_PRINTED_H */
