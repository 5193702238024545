// SPDX-License-Identifier: GPL-2.0
/* Any user can name a task, so a name must be safe in root's terminal or spreadsheet. */
#include <stdbool.h>
#include <string.h>

#include "print/escape.h"
#include "util/memory.h"

static bool is_harmless(unsigned char byte, bool first, const char *separator)
{
	/* A spreadsheet trims a cell, and takes these for the start of a formula. */
	if (first && strchr("=+-@ ", byte))
		return false;
	return byte >= ' ' && byte <= '~' && byte != '\\' && byte != '"' &&
	       (!*separator || !strchr(separator, byte));
}

/* @name with \ooo for each byte that could be taken for more than text. The caller frees it. */
char *escaped(const char *name, const char *separator)
{
	char *text = must(malloc(strlen(name) * strlen("\\ooo") + 1)), *end = text;

	for (const char *at = name; *at; at++) {
		unsigned char byte = *at;

		if (is_harmless(byte, at == name, separator))
			*end++ = byte;
		else
			end += sprintf(end, "\\%03o", byte);
	}
	*end = '\0';
	return text;
}
