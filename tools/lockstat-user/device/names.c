// SPDX-License-Identifier: GPL-2.0
/* Finds the processes and the cgroups on this machine that a user has chosen by name. */
#include <dirent.h>
#include <unistd.h>

#include "device/target.h"
#include "query/choice.h"
#include "util/file.h"

static bool is_called(int pid, const char *name)
{
	return !strncmp(first_line("/proc/%d/comm", pid).text, name, LOCKCON_COMM_LEN - 1);
}

static int parent_of(int pid)
{
	const struct file_line status = first_line("/proc/%d/stat", pid);
	int parent;

	return sscanf(strrchr(status.text, ')') ?: "", ") %*c %d", &parent) == 1 ? parent : 0;
}

/* A process is watched with its descendants, so one whose parent has its name is left out. */
static int find_processes(const char *name, UT_array *pids)
{
	struct choice choice = { name, "is running", true };
	DIR *all = opendir("/proc");
	const struct dirent *entry;

	while (all && (entry = readdir(all))) {
		__u64 pid = atoi(entry->d_name);

		if (pid && pid != (__u64)getpid() &&
		    choice_offer(&choice, first_line("/proc/%llu/comm", pid).text) &&
		    !is_called(parent_of(pid), name))
			utarray_push_back(pids, &pid);
	}
	if (all)
		closedir(all);
	if (choice_conclude(&choice))
		return -1;
	if (utarray_len(pids) <= LOCKCON_MAX_FILTER)
		return 0;
	warnx("-p takes at most %d processes, and more are called %s; use --unit or -G",
	      LOCKCON_MAX_FILTER, name);
	return -1;
}

/* Adds the paths of the topmost cgroups that @item names to @found. */
static int find_cgroups(char *root, const char *item, struct filter *found)
{
	struct choice choice = { item, "has a cgroup" };
	FTS *tree = walk_folder(root);
	FTSENT *entry;

	while ((entry = fts_read(tree))) {
		const char *path = entry->fts_path + strlen(root);

		if (entry->fts_info != FTS_D || !*path || !choice_offer(&choice, path))
			continue;
		if (argz_add(&found->cgroups, &found->cgroups_size, path))
			out_of_memory();
		fts_set(tree, entry, FTS_SKIP);
	}
	fts_close(tree);
	return choice_conclude(&choice);
}

/*
 * Gives @target the pids of the processes that @filter names, and leaves only paths among the
 * cgroups of @filter. Says what is wrong and returns -1 if a name is unknown or ambiguous.
 */
int target_find_names(struct target *target, struct filter *filter)
{
	char *root = filter->cgroups ? cgroup_mount_point() : NULL;
	struct filter found = {};
	int status = 0;

	for_each_word(name, filter->processes, filter->processes_size)
		status |= find_processes(name, target->pids);
	for_each_word(item, filter->cgroups, filter->cgroups_size) {
		if (root && !is_plain_path(item))
			status |= find_cgroups(root, item, &found);
		else if (argz_add(&found.cgroups, &found.cgroups_size, item))
			out_of_memory();
	}
	free(filter->cgroups);
	filter->cgroups = found.cgroups;
	filter->cgroups_size = found.cgroups_size;
	free(root);
	return status;
}
