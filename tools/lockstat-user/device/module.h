/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_MODULE_H
#define LOCKSTAT_MODULE_H

#define MODULE_HALTED "lockcon found itself broken and stopped; see dmesg, and reload the module"

int module_ensure(void);

#endif /* LOCKSTAT_MODULE_H */
