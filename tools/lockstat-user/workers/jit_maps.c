// SPDX-License-Identifier: GPL-2.0
/*
 * Names code by /tmp/perf-PID.map. Each line of that file has an address and a size, both in
 * hexadecimal, and then a name. A later line overrides an earlier one. This runs in the unwinder.
 */
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/user_stacks.h"
#include "util/clock.h"
#include "workers/jit_maps.h"

#define MAX_MAPS	16
#define MAX_MAP_BYTES	(32 << 20)	/* of a longer file, only the end is read */
#define MAX_SYMBOLS	500000		/* likewise */
/* Reading a file that keeps changing gets one part in this many of the time. */
#define READING_SHARE	10
#define PYTHON		"py::"

struct jit_symbol {
	__u64 start;
	__u64 size;
	const char *name;
};

/**
 * struct jit_map - the file of one process
 * @hh: by @process
 * @process: its pid, and the start of its stack, which an exec changes
 * @file: the status of the file when it was read
 * @fresh_until: the file is not opened again for a copy from before this time
 * @text: what was read, with a NUL for each newline
 * @symbols: its lines
 */
struct jit_map {
	UT_hash_handle hh;
	__u64 process[2];
	struct stat file;
	__u64 fresh_until;
	char *text;
	UT_array *symbols;
};

/* A line without its newline is still being written. */
static void parse(struct jit_map *map, char *line)
{
	for (char *end; (end = strchr(line, '\n')); line = end + 1) {
		struct jit_symbol symbol;

		*end = '\0';
		line[strcspn(line, "\r")] = '\0';
		symbol.start = strtoull(line, &line, 16);
		symbol.size = strtoull(line, &line, 16);
		symbol.name = line + strspn(line, " \t");
		if (utarray_len(map->symbols) == MAX_SYMBOLS)
			utarray_erase(map->symbols, 0, MAX_SYMBOLS / 2);
		if (symbol.size && symbol.name > line && *symbol.name)
			utarray_push_back(map->symbols, &symbol);
	}
}

static void read_if_changed(struct jit_map *map, int fd)
{
	struct stat file;
	off_t skipped;

	if (fstat(fd, &file) || (file.st_size == map->file.st_size &&
				 !memcmp(&file.st_mtim, &map->file.st_mtim, sizeof(file.st_mtim))))
		return;
	map->file = file;
	skipped = MAX(file.st_size - MAX_MAP_BYTES, 0);
	utarray_clear(map->symbols);
	free(map->text);
	map->text = zalloc(file.st_size - skipped + 1);
	if (pread(fd, map->text, file.st_size - skipped, skipped) > 0)
		parse(map, skipped ? strchrnul(map->text, '\n') : map->text);
}

static struct jit_map *map_of(struct jit_maps *maps, const struct lockcon_user_stack *copy)
{
	const __u64 process[] = { copy->pid, copy->start_stack };
	struct jit_map *map;

	HASH_FIND(hh, maps->by_process, process, sizeof(process), map);
	if (map)
		return map;
	if (HASH_COUNT(maps->by_process) == MAX_MAPS) {
		map = maps->by_process;
		HASH_DEL(maps->by_process, map);
		utarray_free(map->symbols);
		free(map->text);
		free(map);
	}
	map = zalloc(sizeof(*map));
	memcpy(map->process, process, sizeof(process));
	map->symbols = array_of(sizeof(struct jit_symbol));
	HASH_ADD(hh, maps->by_process, process, sizeof(process), map);
	return map;
}

/* A process that has exited keeps the names that it had. */
static void refresh(struct jit_maps *maps, struct jit_map *map)
{
	__u64 start = module_time();
	int fd = maps->open(maps->context);

	if (fd >= 0) {
		read_if_changed(map, fd);
		close(fd);
	}
	map->fresh_until = start + READING_SHARE * (module_time() - start);
}

/* Python's names are as in "py::flush:/srv/app.py". */
static enum jit_frame write_frame(FILE *out, const struct jit_symbol *symbol, __u64 address)
{
	bool is_python = !strncmp(symbol->name, PYTHON, strlen(PYTHON));
	char *name = formatted("%s", symbol->name + (is_python ? strlen(PYTHON) : 0));
	char *offset = formatted("0x%llx", address - symbol->start);
	char *source = is_python ? name : NULL;

	strsep(&source, ":");
	user_frame_write(out, &(struct user_frame){ name, source, NULL, JIT_BINARY, offset });
	free(offset);
	free(name);
	return is_python ? JIT_TRAMPOLINE : JIT_FRAME_POINTER;
}

/* Writes the frame at @address in the process of @copy, if that has a name. */
enum jit_frame jit_maps_describe(struct jit_maps *maps, const struct lockcon_user_stack *copy,
				 __u64 address, FILE *out)
{
	struct jit_map *map = map_of(maps, copy);

	if (copy->time > map->fresh_until)
		refresh(maps, map);
	for (size_t i = utarray_len(map->symbols); i--;) {
		const struct jit_symbol *symbol = _utarray_eltptr(map->symbols, i);

		if (address - symbol->start < symbol->size)
			return write_frame(out, symbol, address);
	}
	return JIT_UNKNOWN;
}
