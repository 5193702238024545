// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <string.h>

#include "model/owner.h"
#include "util/memory.h"
#include "util/path.h"

#define ID_LENGTH	64
#define LEAST_ID_PREFIX	4
#define HEX_DIGITS	"0123456789abcdef"

/* Docker, Podman, containerd and CRI-O name a cgroup "ID" or "RUNTIME-ID.scope". */
static const char *container_in(const char *folder)
{
	const char *id = strrchr(folder, '-') ? strrchr(folder, '-') + 1 : folder;

	return strspn(id, HEX_DIGITS) == ID_LENGTH && !strstr(folder, "conmon") ? id : NULL;
}

/* A container may run services of its own, and a user's service manager is a service too. */
struct owner owner_of(const char *path)
{
	char *copy = formatted("%s", path), *rest = copy, *folder;
	struct owner owner = {};

	while (!owner.is_container && (folder = strsep(&rest, "/"))) {
		const char *id = container_in(folder);

		if (!id && fnmatch("*.service", folder, 0))
			continue;
		owner = (struct owner){ "", id, strchr(folder, '\0') - copy };
		snprintf(owner.name, id ? ID_LENGTH + 1 : sizeof(owner.name), "%s", id ?: folder);
	}
	free(copy);
	return owner;
}

/* The part of a path that is below the root cgroup, and its *@length without a final slash. */
const char *cgroup_below_root(const char *word, size_t *length)
{
	static const char mount_point[] = "/sys/fs/cgroup";

	if (is_at_or_below(word, mount_point, strlen(mount_point)))
		word += strlen(mount_point);
	word += strspn(word, "/");
	for (*length = strlen(word); *length && word[*length - 1] == '/';)
		--*length;
	return word;
}

/* As for journalctl, "nginx" is nginx.service. It is also each instance of nginx@.service. */
static bool is_in_unit(const char *path, const char *unit)
{
	bool has_type = !fnmatch("*.@(service|scope|slice|socket|mount|swap)", unit, FNM_EXTMATCH);
	char *pattern = formatted("?(*/)%s%s", unit, has_type ? "" : "?(@*).service");
	bool matches = !fnmatch(pattern, path, FNM_EXTMATCH | FNM_LEADING_DIR | FNM_NOESCAPE);

	free(pattern);
	return matches;
}

static bool is_in_container(const char *path, const char *id)
{
	const struct owner owner = owner_of(path);

	return owner.is_container && *id && !strncasecmp(owner.name, id, strlen(id));
}

/* Whether the cgroup at @path is at or below one that @item names. */
bool cgroup_is_named(const char *path, const char *item)
{
	size_t length;
	const char *wanted = cgroup_below_root(item, &length);
	char *pattern;
	bool matches;

	path += strspn(path, "/");
	if (!strncmp(item, UNIT_ITEM, strlen(UNIT_ITEM)))
		return is_in_unit(path, item + strlen(UNIT_ITEM));
	if (!strncmp(item, CONTAINER_ITEM, strlen(CONTAINER_ITEM)))
		return is_in_container(path, item + strlen(CONTAINER_ITEM));
	if (!length || is_at_or_below(path, wanted, length) ||
	    (strlen(item) >= LEAST_ID_PREFIX && is_in_container(path, item)))
		return true;
	if (!strpbrk(item, "*?["))
		return false;
	pattern = must(strndup(wanted, length));
	matches = !fnmatch(pattern, path, FNM_LEADING_DIR | FNM_NOESCAPE);
	free(pattern);
	return matches;
}
