/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_INTERFACES_PERF_PMU_H
#define LOCKCON_INTERFACES_PERF_PMU_H

int lockcon_pmu_init(void);
void lockcon_pmu_exit(void);

#endif /* LOCKCON_INTERFACES_PERF_PMU_H */
