/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_SYMBOLS_H
#define LOCKSTAT_SYMBOLS_H

#include "model/catalog.h"

struct symbols;

struct symbols *symbols_read(const char *kallsyms_file);
bool symbols_may_name(const struct lock *lock);
char *symbols_name(const struct symbols *symbols, const struct lock *lock);
void symbols_free(struct symbols *symbols);

#endif /* LOCKSTAT_SYMBOLS_H */
