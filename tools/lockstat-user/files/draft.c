// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files/draft.h"
#include "util/memory.h"

FILE *draft_open(const char *target, char **draft)
{
	int fd;

	*draft = formatted("%s" DRAFT_SUFFIX "XXXXXX", target);
	fd = mkostemp(*draft, O_CLOEXEC);
	return fd < 0 ? NULL : must(fdopen(fd, "w"));
}

/* Gives back any room that was reserved, and waits for the disk. A draft that fails is removed. */
int draft_close(FILE *file, const char *draft)
{
	bool failed = fflush(file) || ferror(file) || ftruncate(fileno(file), ftell(file)) ||
		      fsync(fileno(file));
	int error = errno;

	if (!fclose(file) && !failed)
		return 0;
	error = failed ? error : errno;
	unlink(draft);
	errno = error;
	return -1;
}

int write_file_whole(const char *name, const void *data, size_t size, mode_t mode)
{
	char *draft;
	FILE *file = draft_open(name, &draft);
	int error = 0;

	if (file) {
		fchmod(fileno(file), mode);
		fwrite(data, 1, size, file);
	}
	if (!file || draft_close(file, draft)) {
		error = -errno;
	} else if (rename(draft, name)) {
		error = -errno;
		unlink(draft);
	}
	free(draft);
	return error;
}
