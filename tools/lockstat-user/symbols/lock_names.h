/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_LOCK_NAMES_H
#define LOCKSTAT_LOCK_NAMES_H

#include "device/session.h"
#include "model/profile.h"

#define BTF_FOLDER	"/sys/kernel/btf"
#define KALLSYMS_FILE	"/proc/kallsyms"

/**
 * struct namer - names locks, and keeps what it has read for the next interval
 * @session: for the symbols of functions
 * @btf_folder: BTF_FOLDER, except in tests
 * @kallsyms_file: KALLSYMS_FILE, likewise
 * @full_names: locks are to get those too
 * @types: read when first needed
 * @symbols: likewise
 * @vicinities: the answers so far, by caller
 * @fits: and by place in a slab cache
 *
 * Set the first four, and zero the rest.
 */
struct namer {
	struct session *session;
	const char *btf_folder;
	const char *kallsyms_file;
	bool full_names;
	struct types *types;
	struct symbols *symbols;
	struct vicinity *vicinities;
	struct fit *fits;
};

void namer_prepare(struct namer *namer);
void name_locks(struct namer *namer, struct profile *profile);
void namer_forget_answers(struct namer *namer);
void namer_free(struct namer *namer);

#endif /* LOCKSTAT_LOCK_NAMES_H */
