/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_MODULE_H
#define LOCKSTAT_MODULE_H

int module_ensure(void);

#endif /* LOCKSTAT_MODULE_H */
