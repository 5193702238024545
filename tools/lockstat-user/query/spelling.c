// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

#include "query/spelling.h"
#include "util/memory.h"

/* The Levenshtein distance: how many letters to add, drop or replace. Case does not count. */
size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b), distance, *row = zalloc((length + 1) * sizeof(*row));

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < length; j++) {
			bool differ = tolower((unsigned char)*a) != tolower((unsigned char)b[j]);

			distance = MIN(diagonal + differ, MIN(row[j], row[j + 1]) + 1);
			diagonal = row[j + 1];
			row[j + 1] = distance;
		}
	}
	distance = row[length];
	free(row);
	return distance;
}
