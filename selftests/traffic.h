/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_TRAFFIC_H
#define SELFTESTS_TRAFFIC_H

#define TRAFFIC_FILE	"/sys/kernel/debug/lock_traffic/run"

#endif /* SELFTESTS_TRAFFIC_H */
