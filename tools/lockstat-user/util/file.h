/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_FILE_H
#define LOCKSTAT_FILE_H

#include <fts.h>
#include <string.h>

#include "util/memory.h"

/* The first line of a file in /proc or /sys, without its newline; empty if there is none. */
struct file_line {
	char text[256];
};

static inline CHECKED_AS(format(printf, 1, 2)) struct file_line first_line(const char *format, ...)
{
	struct file_line line = {};
	va_list arguments;
	char *path;
	FILE *file;

	va_start(arguments, format);
	if (vasprintf(&path, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
	file = fopen(path, "re");
	if (file && fgets(line.text, sizeof(line.text), file))
		*strchrnul(line.text, '\n') = '\0';
	if (file)
		fclose(file);
	free(path);
	return line;
}

/* For fts_read(), which then follows no symlink. */
static inline FTS *walk_folder(char *folder)
{
	return must(fts_open((char *[]){ folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT,
			     NULL));
}

#endif /* LOCKSTAT_FILE_H */
