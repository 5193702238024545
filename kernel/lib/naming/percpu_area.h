/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_NAMING_PERCPU_AREA_H
#define LOCKCON_NAMING_PERCPU_AREA_H

int lockcon_cpu_of(unsigned long address);

#endif /* LOCKCON_NAMING_PERCPU_AREA_H */
