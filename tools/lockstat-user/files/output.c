// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files/output.h"
#include "util/memory.h"

static FILE *open_draft(struct output *output)
{
	mode_t mask = umask(0);
	int fd;

	umask(mask);
	output->draft = formatted("%s.XXXXXX", output->path);
	fd = mkostemp(output->draft, O_CLOEXEC);
	if (fd < 0)
		return NULL;
	if (output->mode != OUTPUT_CAPTURE)
		fchmod(fd, 0666 & ~mask);
	return must(fdopen(fd, "w"));
}

/* To standard output if @path is NULL. */
int output_open(struct output *output, const char *path, enum output_mode mode)
{
	struct stat old;

	*output = (struct output){ .file = stdout, .path = path, .mode = mode };
	if (!path)
		return 0;

	/* A device or a pipe must not be replaced. */
	if (mode == OUTPUT_STREAM || (!stat(path, &old) && !S_ISREG(old.st_mode)))
		output->file = fopen(path, "we");
	else
		output->file = open_draft(output);
	if (output->file)
		return 0;
	warn("--output needs a file that can be written: %s", path);
	free(output->draft);
	return -1;
}

static int keep_old(const char *path)
{
	char *old = formatted("%s.old", path);
	int failed = rename(path, old) && errno != ENOENT;

	free(old);
	return -failed;
}

static int put_in_place(const struct output *output)
{
	if ((output->mode != OUTPUT_CAPTURE || !keep_old(output->path)) &&
	    !rename(output->draft, output->path))
		return 0;
	warn("the result is in %s, since it cannot become %s", output->draft, output->path);
	return -1;
}

int output_commit(struct output *output)
{
	bool failed = fflush(output->file) || ferror(output->file) ||
		      (output->draft && fsync(fileno(output->file)));
	int status = 0;

	if (fclose(output->file) || failed) {
		warn("cannot write to %s", output->path ?: "standard output");
		if (output->draft)
			unlink(output->draft);
		status = -1;
	} else if (output->draft) {
		status = put_in_place(output);
	}
	free(output->draft);
	return status;
}

void output_abandon(struct output *output)
{
	if (output->path)
		fclose(output->file);
	if (output->draft)
		unlink(output->draft);
	free(output->draft);
}
