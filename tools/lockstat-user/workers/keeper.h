/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_KEEPER_H
#define LOCKSTAT_KEEPER_H

#include <dirent.h>
#include <linux/types.h>

#include "workers/helper.h"

enum keeper_file { KEEPER_CAPTURE, KEEPER_HISTORY, KEEPER_METRICS };

/**
 * struct keeper - saves files in one folder; all zeroes if there is no folder
 * @helper: writes the files
 * @folder: its absolute path
 * @max_size: of the captures and the history in it, in bytes
 * @lock: the folder, which is locked if this keeper @has_history
 * @has_history: no other run is keeping one there
 * @made_folder: the folder did not exist before
 * @nr_unanswered: the captures that the helper has not finished with
 * @nr_failed: those that it could not save; the caller resets this
 * @error: why it could not save the latest of those, as a negative errno
 * @standing_error: likewise for the latest file that was no capture; 0 if that has been saved
 */
struct keeper {
	struct helper helper;
	char *folder;
	__u64 max_size;
	DIR *lock;
	bool has_history;
	bool made_folder;
	unsigned int nr_unanswered;
	unsigned int nr_failed;
	int error;
	int standing_error;
};

int keeper_start(struct keeper *keeper, const char *folder, __u64 max_size);
int keeper_start_for_file(struct keeper *keeper, const char *path);
void keeper_send(struct keeper *keeper, enum keeper_file sort, const char *name, __u64 time,
		 const char *data, size_t size);
char *keeper_path(const struct keeper *keeper, __u64 time, __u64 number);
void keeper_poll(struct keeper *keeper);
int keeper_save(struct keeper *keeper, const char *path, const char *data, size_t size);
void keeper_undo_start(const struct keeper *keeper);
void keeper_stop(struct keeper *keeper);

#endif /* LOCKSTAT_KEEPER_H */
