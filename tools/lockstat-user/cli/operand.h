/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_OPERAND_H
#define LOCKSTAT_OPERAND_H

#include <stdbool.h>

bool names_capture(const char *word);
const char *verb_meant_by(const char *word);

#endif /* LOCKSTAT_OPERAND_H */
