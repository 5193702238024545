// SPDX-License-Identifier: GPL-2.0
/*
 * Names the functions in the files that code is mapped from.
 *
 * libdwfl describes one address space, and a machine has thousands that share a few files. So each
 * file is put into one made-up address space, at a range of its own, and every code address of a
 * process is translated to that. A file is then parsed once, and an address is named once.
 */
#include <dwarf.h>
#include <libiberty/demangle.h>
#include <stdint.h>
#include <elfutils/libdwelf.h>
#include <linux/const.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "model/user_stacks.h"
#include "workers/binaries.h"

/* No real address is this high, so a word that has not been translated is in no range. */
#define FIRST_RANGE	_BITULL(60)
#define RANGE_BITS	33
#define MAX_BINARIES	8192
#define MAX_OPEN	128	/* each may have two files of debug information open too */
#define MAX_LINKED	(2LL << 30)	/* bytes of a file whose checksum is needed */
#define MAX_KNOWN	65536	/* mappings */
#define MAX_ADDRESSES	4096	/* whose names are kept, for each file */

/* The frames at one address, as they are in a struct user_stack. */
struct named_address {
	UT_hash_handle hh;
	__u64 address;
	char *text;
	size_t size;
};

/**
 * struct binary - one version of one file, or else a path whose file could not be had
 * @hh: by @key
 * @all: those that it is among
 * @base: the start of its range
 * @module: NULL while it is not open
 * @fd: the open file, which libdwfl closes
 * @opened: the file's status when it was opened
 * @names: of its addresses so far
 * @path: as the process has it; part of @key
 * @key: what tells the version from all others, and then the path
 */
struct binary {
	UT_hash_handle hh;
	struct binaries *all;
	__u64 base;
	Dwfl_Module *module;
	int fd;
	struct stat opened;
	struct named_address *names;
	const char *path;
	char *key;
};

struct known_mapping {
	UT_hash_handle hh;
	__u64 serial;
	struct binary *binary;
};

static int give_file(Dwfl_Module *module, void **binary, const char *name, Dwarf_Addr base,
		     char **path, Elf **elf)
{
	(void)module, (void)base, (void)elf;
	*path = formatted("%s", name);
	return ((struct binary *)*binary)->fd;
}

static int open_by_id(const struct binary *binary, const void *build_id, ssize_t size)
{
	return size > 0 ? binary->all->open_debug_file(binary->all->context, build_id, size) : -1;
}

static bool has_checksum(int fd, GElf_Word wanted)
{
	unsigned char buffer[65536];
	unsigned long sum = 0;
	struct stat file;
	ssize_t size;

	if (fstat(fd, &file) || file.st_size > MAX_LINKED)
		return false;
	for (off_t at = 0; (size = pread(fd, buffer, sizeof(buffer), at)) > 0; at += size) {
		if (at > file.st_size)
			return false;
		sum = crc32(sum, buffer, size);
	}
	return sum == wanted;
}

/* The file that .gnu_debuglink names, unless that is of another build of @binary. */
static int open_by_link(const struct binary *binary, const char *link, GElf_Word checksum)
{
	int fd = link ? binary->all->open_linked_file(binary->all->context, binary, link) : -1;

	if (fd < 0 || has_checksum(fd, checksum))
		return fd;
	close(fd);
	return -1;
}

/* Without such a file, libdwfl takes the symbols of .gnu_debugdata by itself. */
static int give_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			   const char *file, const char *link, GElf_Word crc, char **path)
{
	struct binary *binary = *data;
	const unsigned char *own_id;
	const void *alt_id;
	Dwarf_Addr bias, at;
	ssize_t size;
	int fd;

	(void)name, (void)base, (void)file, (void)path;
	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	if (bias == (Dwarf_Addr)-1) {
		size = dwfl_module_build_id(module, &own_id, &at);
		fd = open_by_id(binary, own_id, size);
		return fd >= 0 ? fd : open_by_link(binary, link, crc);
	}
	/* The module has its debug information, so this call is for a .gnu_debugaltlink in that. */
	size = dwelf_dwarf_gnu_debugaltlink(dwfl_module_getdwarf(module, &bias), &link, &alt_id);
	return open_by_id(binary, alt_id, size);
}

static void free_name(struct named_address *name)
{
	free(name->text);
	free(name);
}

static bool is_same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* "cp -p" can overwrite a file and leave only its ctime new. So can a harmless unlink. */
static bool has_changed(const struct binary *binary)
{
	const struct stat *then = &binary->opened;
	struct stat now;

	return fstat(binary->fd, &now) || now.st_size != then->st_size ||
	       !is_same_time(now.st_mtim, then->st_mtim) ||
	       (now.st_nlink == then->st_nlink && !is_same_time(now.st_ctim, then->st_ctim));
}

static void open_binary(struct binaries *binaries, struct binary *binary, int fd)
{
	static const Dwfl_Callbacks callbacks = { give_file, give_debug_file };
	Dwarf_Addr bias;
	void **data;

	binary->fd = fd;
	binaries->dwfl = binaries->dwfl ?: must(dwfl_begin(&callbacks));
	binaries->nr_open++;
	dwfl_report_begin_add(binaries->dwfl);
	binary->module = must(dwfl_report_module(binaries->dwfl, binary->path, binary->base,
						 binary->base + (1ULL << RANGE_BITS) - 1));
	dwfl_report_end(binaries->dwfl, NULL, NULL);
	dwfl_module_info(binary->module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	*data = binary;
	dwfl_module_getelf(binary->module, &bias);
}

/*
 * Unlike a mapping, stat() has a device for each subvolume of a btrfs. The ctime tells a file from
 * an earlier one with its inode number, and from its own earlier contents.
 */
static struct binary *version_of(struct binaries *binaries, const struct stat *file,
				 const char *path)
{
	char *key = formatted("%jx:%jx:%jx:%jx.%lx %s", (uintmax_t)file->st_dev,
			      (uintmax_t)file->st_ino, (uintmax_t)file->st_size,
			      (uintmax_t)file->st_ctim.tv_sec, file->st_ctim.tv_nsec, path);
	struct binary *binary;

	HASH_FIND_STR(binaries->by_version, key, binary);
	if (binary) {
		free(key);
		return binary;
	}
	binaries->by_number = binaries->by_number ?: array_of(sizeof(binary));
	binary = zalloc(sizeof(*binary));
	binary->all = binaries;
	binary->opened = *file;
	binary->key = key;
	binary->path = strchr(key, ' ') + 1;
	binary->base = FIRST_RANGE + ((__u64)utarray_len(binaries->by_number) << RANGE_BITS);
	utarray_push_back(binaries->by_number, &binary);
	HASH_ADD_KEYPTR(hh, binaries->by_version, key, strlen(key), binary);
	return binary;
}

static struct known_mapping *find_known(const struct binaries *binaries, __u64 serial)
{
	struct known_mapping *known;

	HASH_FIND(hh, binaries->by_mapping, &serial, sizeof(serial), known);
	return known;
}

/* The file of the mapping with the serial number @mapping, if that is open and as it was. */
struct binary *binaries_find(struct binaries *binaries, __u64 mapping)
{
	const struct known_mapping *known = find_known(binaries, mapping);

	return known && known->binary->module && !has_changed(known->binary) ? known->binary : NULL;
}

/* Takes over @fd, the file of that mapping. If it is -1, the mapping's frames have only @path. */
struct binary *binaries_add(struct binaries *binaries, __u64 mapping, const char *path, int fd)
{
	struct known_mapping *known = find_known(binaries, mapping);
	struct stat file = {};
	struct binary *binary;

	if (fd >= 0 && fstat(fd, &file)) {
		close(fd);
		fd = -1;
	}
	binary = version_of(binaries, &file, path);
	if (fd >= 0 && binary->module)
		close(fd);
	else if (fd >= 0)
		open_binary(binaries, binary, fd);
	if (!known) {
		known = zalloc(sizeof(*known));
		known->serial = mapping;
		HASH_ADD(hh, binaries->by_mapping, serial, sizeof(mapping), known);
	}
	known->binary = binary;
	return binary;
}

/* Turns an offset in the file into an address in its range, or the other way if @to_offset. */
static __u64 convert(const struct binary *binary, __u64 from, bool to_offset)
{
	Dwarf_Addr bias;
	Elf *elf = binary->module ? dwfl_module_getelf(binary->module, &bias) : NULL;
	GElf_Phdr segment;

	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		__u64 address = segment.p_vaddr + bias;
		__u64 start = to_offset ? address : segment.p_offset;

		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X &&
		    from - start <= segment.p_filesz)
			return from - start + (to_offset ? segment.p_offset : address);
	}
	return to_offset ? from - binary->base : binary->base + from % (1ULL << RANGE_BITS);
}

/* The made-up address for @offset in the file. */
__u64 binary_address(const struct binary *binary, __u64 offset)
{
	return convert(binary, offset, false);
}

static struct binary *binary_at(const struct binaries *binaries, __u64 address)
{
	size_t i = (address - FIRST_RANGE) >> RANGE_BITS;

	return binaries->by_number && i < utarray_len(binaries->by_number) ?
	       *(struct binary **)_utarray_eltptr(binaries->by_number, i) : NULL;
}

bool binaries_has(const struct binaries *binaries, __u64 address)
{
	return binary_at(binaries, address);
}

/* Without the file's call frame information, the frames after this one would be guesses. */
bool binaries_can_unwind(const struct binaries *binaries, __u64 address)
{
	const struct binary *binary = binary_at(binaries, address);

	return binary && binary->module;
}

static void put_frame(FILE *out, const struct binary *binary, __u64 address, const char *function,
		      const char *source, unsigned int line)
{
	/* A symbol of a library may have a version after its name. */
	char *symbol = must(strndup(function ?: "", strcspn(function ?: "", "@")));
	char *name = cplus_demangle(symbol, DMGL_AUTO), number[16], offset[24];
	const struct user_frame frame = { name ?: symbol, source, number, binary->path, offset };

	snprintf(number, sizeof(number), source ? "%u" : "", line);
	snprintf(offset, sizeof(offset), "0x%llx", convert(binary, address, true));
	user_frame_write(out, &frame);
	free(name);
	free(symbol);
}

/* In a stripped file, the nearest symbol below an address may be that of another function. */
static const char *symbol_at(Dwfl_Module *module, __u64 address)
{
	GElf_Off offset;
	GElf_Sym symbol;
	const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL,
						NULL);

	return name && offset < symbol.st_size ? name : NULL;
}

/* Moves *@source and *@line to where the function of @inlined was called. */
static void go_to_call(Dwarf_Die *unit, Dwarf_Die *inlined, const char **source, int *line)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, number;
	Dwarf_Files *files;

	*source = NULL;
	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return;
	*source = dwarf_filesrc(files, file, NULL, NULL);
	*line = number;
}

/* Only the mangled name has the namespace and the class. */
static const char *name_of_inlined(Dwarf_Die *inlined)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(inlined, DW_AT_linkage_name, &attribute)) ?:
	       dwarf_diename(inlined);
}

/* A function that was inlined has a frame of its own, before that of its caller. */
static void put_frames(FILE *out, const struct binary *binary, __u64 address)
{
	Dwarf_Addr bias;
	Dwarf_Die *unit = dwfl_module_addrdie(binary->module, address, &bias);
	Dwarf_Die *innermost = NULL, *scopes = NULL;
	int line = 0, nr = 0;
	const char *source = NULL;

	/* For code without debug information, libdwfl gives the nearest unit and line. */
	if (unit && dwarf_haspc(unit, address - bias) > 0) {
		source = dwfl_lineinfo(dwfl_module_getsrc(binary->module, address), NULL, &line,
				       NULL, NULL, NULL);
		if (dwarf_getscopes(unit, address - bias, &innermost) > 0)
			nr = dwarf_getscopes_die(innermost, &scopes);
	}
	for (int i = 0; i < nr && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
		if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		put_frame(out, binary, address, name_of_inlined(&scopes[i]), source, line);
		go_to_call(unit, &scopes[i], &source, &line);
	}
	put_frame(out, binary, address, symbol_at(binary->module, address), source, line);
	free(innermost);
	free(scopes);
}

/* Writes the frames at a made-up @address, as they are in a struct user_stack. */
void binaries_describe(struct binaries *binaries, __u64 address, FILE *out)
{
	struct binary *binary = binary_at(binaries, address);
	struct named_address *name;
	FILE *text;

	if (!binary->module) {
		put_frame(out, binary, address, NULL, NULL, 0);
		return;
	}
	HASH_FIND(hh, binary->names, &address, sizeof(address), name);
	if (!name) {
		if (HASH_COUNT(binary->names) >= MAX_ADDRESSES)
			hash_free(binary->names, free_name);
		name = zalloc(sizeof(*name));
		name->address = address;
		text = must(open_memstream(&name->text, &name->size));
		put_frames(text, binary, address);
		fclose(text);
		HASH_ADD(hh, binary->names, address, sizeof(address), name);
	}
	fwrite(name->text, 1, name->size, out);
}

/* An open file keeps its filesystem from being unmounted. The names are kept. */
void binaries_close(struct binaries *binaries)
{
	for (__u64 at = FIRST_RANGE; binaries_has(binaries, at); at += _BITULL(RANGE_BITS))
		binary_at(binaries, at)->module = NULL;
	dwfl_end(binaries->dwfl);
	binaries->dwfl = NULL;
	binaries->nr_open = 0;
}

static void forget_all(struct binaries *binaries)
{
	HASH_CLEAR(hh, binaries->by_version);
	for_each_in_array(struct binary *, binary, binaries->by_number) {
		hash_free((*binary)->names, free_name);
		free((*binary)->key);
		free(*binary);
	}
	utarray_clear(binaries->by_number);
}

/* To be called between stacks. */
void binaries_stay_bounded(struct binaries *binaries)
{
	bool too_many = binaries->by_number && utarray_len(binaries->by_number) >= MAX_BINARIES;

	if (too_many || binaries->nr_open >= MAX_OPEN)
		binaries_close(binaries);
	if (too_many || HASH_COUNT(binaries->by_mapping) >= MAX_KNOWN)
		hash_free(binaries->by_mapping, free);
	if (too_many)
		forget_all(binaries);
}
