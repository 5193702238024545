/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_ARRAY_H
#define LOCKSTAT_ARRAY_H

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

#endif /* LOCKSTAT_ARRAY_H */
