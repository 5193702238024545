/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_DESCRIBE_REFAULTS_H
#define LOCKCON_DESCRIBE_REFAULTS_H

#include <linux/types.h>

struct folio;

void lockcon_note_eviction(const struct folio *folio);
bool lockcon_is_refault(const struct folio *folio, unsigned long folio_flags);

#endif /* LOCKCON_DESCRIBE_REFAULTS_H */
