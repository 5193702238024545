/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_LOCK_NAMES_H
#define LOCKSTAT_LOCK_NAMES_H

#include "live/session.h"
#include "model/profile.h"

#define BTF_FOLDER	"/sys/kernel/btf"
#define KALLSYMS_FILE	"/proc/kallsyms"

void name_locks(struct profile *profile, struct session *session, const char *btf_folder,
		const char *kallsyms_file);

#endif /* LOCKSTAT_LOCK_NAMES_H */
