// SPDX-License-Identifier: GPL-2.0
/* Reads variables from /proc/kallsyms, to name locks in modules that the kernel cannot look up. */
#include <string.h>

#include "symbols/symbols.h"

struct symbol {
	UT_hash_handle hh;
	__u64 address;
	char name[];
};

/* @kstat is the address of the per-CPU variable of that name, or 0 if addresses are hidden. */
struct symbols {
	struct symbol *by_address;
	__u64 kstat;
};

static struct symbol *find(const struct symbols *symbols, __u64 address)
{
	struct symbol *symbol;

	HASH_FIND(hh, symbols->by_address, &address, sizeof(address), symbol);
	return symbol;
}

static void add(struct symbols *symbols, __u64 address, const char *name)
{
	size_t size = strlen(name) + 1;
	struct symbol *symbol = zalloc(sizeof(*symbol) + size);

	symbol->address = address;
	memcpy(symbol->name, name, size);
	HASH_ADD(hh, symbols->by_address, address, sizeof(address), symbol);
}

/* If the file cannot be read, there are no symbols. */
struct symbols *symbols_read(const char *kallsyms_file)
{
	struct symbols *symbols = zalloc(sizeof(*symbols));
	FILE *file = fopen(kallsyms_file, "re");
	char type, name[256];
	__u64 address;

	while (file && fscanf(file, "%llx %c %255s%*[^\n]", &address, &type, name) == 3) {
		if (!symbols->kstat && !strcmp(name, "kstat"))
			symbols->kstat = address;
		if (!strchr("tTrR", type) && !is_empty_symbol(name) &&
		    !find(symbols, address))
			add(symbols, address, name);
	}
	if (file)
		fclose(file);
	return symbols;
}

bool symbols_may_name(const struct lock *lock)
{
	return lock->alias || lock->place.memory == LOCKCON_MEMORY_PERCPU;
}

/*
 * Returns @lock's name, or NULL. kallsyms has no sizes, so a per-CPU lock is found only if
 * it is at the start of its variable.
 */
char *symbols_name(const struct symbols *symbols, const struct lock *lock)
{
	__u64 address = lock->alias ?: symbols->kstat + lock->place.offset;
	const struct symbol *symbol = find(symbols, address);

	if (!symbol || !symbols->kstat)
		return NULL;
	return with_offset(symbol->name, lock->alias ? lock->id.address - lock->alias : 0);
}

void symbols_free(struct symbols *symbols)
{
	hash_free(symbols->by_address, free);
	free(symbols);
}
