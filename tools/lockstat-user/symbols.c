// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "symbols.h"

static int compare_addresses(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

/* @address must be new. Returns -1 if memory ran out. */
int symbols_add(struct symbols *symbols, __u64 address, const char *name, __u64 offset)
{
	size_t size = strlen(name) + 1;
	struct symbol *symbol = malloc(sizeof(*symbol) + size);

	if (!symbol)
		return -1;
	symbol->address = address;
	symbol->offset = offset;
	memcpy(symbol->name, name, size);

	if (!tsearch(symbol, &symbols->tree, compare_addresses)) {
		free(symbol);
		return -1;
	}
	return 0;
}

const struct symbol *symbols_find(const struct symbols *symbols, __u64 address)
{
	struct symbol key = { .address = address };
	struct symbol **node = tfind(&key, &symbols->tree, compare_addresses);

	return node ? *node : NULL;
}

void symbols_free(struct symbols *symbols)
{
	tdestroy(symbols->tree, free);
}
