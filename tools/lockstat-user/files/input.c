// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "files/input.h"
#include "util/memory.h"

/* Prints the file's name and the message, or the read error if there was one. Returns -1. */
int input_refuse(const struct input *input, const char *format, ...)
{
	va_list arguments;
	char what[256];

	if (ferror(input->file)) {
		warn("cannot read %s", input->name);
		return -1;
	}
	if (input->is_quiet)
		return -1;
	va_start(arguments, format);
	vsnprintf(what, sizeof(what), format, arguments);
	va_end(arguments);
	warnx("%s %s", input->name, what);
	return -1;
}

int input_use(struct input *input, size_t size)
{
	input->used += size;
	if (input->used <= input->limit)
		return 0;
	return input_refuse(input, "is over the limit of %llu MiB; record less, or with filters",
			    input->limit >> 20);
}

/* "-" is standard input. @remedy is for a file that does not exist. */
int input_open(struct input *input, const char *path, __u64 limit, const char *remedy)
{
	struct stat status;

	if (strcmp(path, "-"))
		*input = (struct input){ fopen(path, "re"), path, limit };
	else
		*input = (struct input){ stdin, "standard input", limit };

	if (!input->file) {
		if (errno == ENOENT)
			warnx("there is no %s; %s", path, remedy);
		else
			warn("cannot open %s", path);
		return -1;
	}
	if (!fstat(fileno(input->file), &status) && input_use(input, status.st_size)) {
		input_close(input);
		return -1;
	}
	input->used = 0;
	return 0;
}

void input_close(struct input *input)
{
	if (input->file != stdin)
		fclose(input->file);
}
