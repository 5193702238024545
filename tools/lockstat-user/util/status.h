/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_STATUS_H
#define LOCKSTAT_STATUS_H

/* These keep lockstat's own failures apart from the command's, as in env(1). */
enum {
	STATUS_FAILED = 125,
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

#endif /* LOCKSTAT_STATUS_H */
