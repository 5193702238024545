// SPDX-License-Identifier: GPL-2.0
/* Gives the locks of this machine's stats file the names that a run would give them. */
#include "model/names.h"
#include "symbols/counted_names.h"
#include "symbols/lock_names.h"

/* The module keeps totals for 4,608 locks at most. */
#define MAX_COUNTED 8192

/*
 * @catalog is from the stats file, so its locks go by their ids. Their stable names are all that
 * there is without the device, as under lockdown, or with a module that is older than lockstat.
 */
void name_counted_locks(struct catalog *catalog)
{
	struct lockcon_counted *counted = zalloc(MAX_COUNTED * sizeof(*counted));
	struct namer namer = { .btf_folder = BTF_FOLDER, KALLSYMS_FILE, .full_names = true };
	struct profile profile = {};
	struct session session;
	int nr = 0;

	if (!session_open_quietly(&session, LOCKCON_DEVICE)) {
		namer.session = &session;
		nr = session_counted(&session, &profile.catalog, counted, MAX_COUNTED);
	}
	for (int i = 0; i < nr; i++)
		profile_add(&profile, &(struct row){ .key = counted[i].key });
	if (nr > 0)
		name_locks(&namer, &profile);

	for (int i = 0; i < nr; i++) {
		const struct lock_id id = { counted[i].id, .kind = kind_of(counted[i].key.type) };
		const struct lock *now = catalog_lock(&profile.catalog, &counted[i].key);
		struct lock *lock = catalog_lock_by_id(catalog, &id);

		/* A lock that had a symbol keeps it, even if its module has been unloaded since. */
		if (lock && now && now->name &&
		    (strpbrk(lock->name, "@[") || !strcmp(lock->name, now->name)))
			lock->full_name = formatted("%s", full_name_of(now));
	}
	namer_free(&namer);
	if (namer.session)
		session_close(&session);
	profile_free(&profile);
	free(counted);
}
