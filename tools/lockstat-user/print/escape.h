/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_ESCAPE_H
#define LOCKSTAT_ESCAPE_H

char *escaped(const char *name, const char *separator);

#endif /* LOCKSTAT_ESCAPE_H */
