// SPDX-License-Identifier: GPL-2.0
/* Any user can name a task, and root's terminal or spreadsheet gets to see it. */
#include <stdbool.h>
#include <string.h>

#include "escape.h"

static bool is_harmless(unsigned char byte, bool first, const char *separator)
{
	/* A spreadsheet trims a cell, and takes these for the start of a formula. */
	if (first && strchr("=+-@ ", byte))
		return false;
	return byte >= ' ' && byte <= '~' && !strchr("\\\"", byte) && !strchr(separator, byte);
}

/* Prints @name with \ooo for each byte that could be taken for more than text. */
void print_escaped(FILE *out, const char *name, const char *separator)
{
	for (const char *at = name; *at; at++) {
		unsigned char byte = *at;

		if (is_harmless(byte, at == name, separator))
			fputc(byte, out);
		else
			fprintf(out, "\\%03o", byte);
	}
}
