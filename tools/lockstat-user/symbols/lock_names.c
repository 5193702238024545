// SPDX-License-Identifier: GPL-2.0
/*
 * Names the locks that have neither a symbol nor a role.
 *
 * Nothing in memory says what type a slab object has. BTF gives the structures
 * that fit: those of about its size, with a lock of the right kind at the right
 * offset. That is not enough, since the true type may have no BTF. A structure
 * is believed only if there is a second, independent sign of it, and all that
 * are believed give the lock the same name. The signs are:
 *
 *  - the cache is named after it, as shmem_inode_cache is after inode;
 *  - the code that waited for a lock in the object handles it: it is in the
 *    prototype of that function, or of one that is linked close by. A
 *    structure that is handled everywhere, such as file, must also fit exactly.
 *
 * Otherwise the name states only what was seen: the cache, or the chief caller.
 */
#include <string.h>

#include "model/names.h"
#include "symbols/lock_uses.h"
#include "symbols/symbols.h"
#include "util/array.h"

#define NEIGHBOURS	8	/* functions on each side of a caller */
#define PADDING_PREFIX	"__pfx_"

/* The structures that one caller, and the functions next to it, take or return pointers to. */
struct vicinity {
	UT_hash_handle hh;
	const struct frame *caller;
	UT_array *structs;
};

/* The struct fields that could be the lock at one offset in one slab cache. */
struct fit {
	UT_hash_handle hh;
	struct lock_id id;
	UT_array *fields;
};

struct types *types_of(struct namer *namer)
{
	if (!namer->types)
		namer->types = types_open(namer->btf_folder);
	return namer->types;
}

static struct symbols *symbols_of(struct namer *namer)
{
	if (!namer->symbols)
		namer->symbols = symbols_read(namer->kallsyms_file);
	return namer->symbols;
}

static void add_neighbours(struct namer *namer, struct lockcon_symbol symbol, bool forwards,
			   UT_array *structs)
{
	for (int seen = 0; seen < NEIGHBOURS;) {
		__s64 start = symbol.distance - symbol.offset;

		if (!session_symbol(namer->session, symbol.address,
				    start + (forwards ? (__s64)symbol.size : -1), &symbol))
			return;
		if (strncmp(symbol.name, PADDING_PREFIX, strlen(PADDING_PREFIX)) || !symbol.size) {
			types_add_handled(types_of(namer), symbol.name, structs);
			seen++;
		}
	}
}

static const UT_array *handled_near(struct namer *namer, const struct frame *caller)
{
	struct lockcon_symbol symbol;
	struct vicinity *vicinity;

	HASH_FIND_PTR(namer->vicinities, &caller, vicinity);
	if (vicinity)
		return vicinity->structs;

	vicinity = zalloc(sizeof(*vicinity));
	vicinity->caller = caller;
	vicinity->structs = array_of(sizeof(struct handled));
	HASH_ADD_PTR(namer->vicinities, caller, vicinity);

	/* The caller's module may have been unloaded, and another loaded at the same address. */
	if (session_symbol(namer->session, caller->address, -1, &symbol) &&
	    !strcmp(symbol.name, caller->function)) {
		types_add_handled(types_of(namer), symbol.name, vicinity->structs);
		add_neighbours(namer, symbol, false, vicinity->structs);
		add_neighbours(namer, symbol, true, vicinity->structs);
	}
	return vicinity->structs;
}

/* Whether @cache has @name as a word, as "dentry" has dentry and "files_cache" files_struct. */
bool is_named_after(const char *cache, const char *name)
{
	size_t length = (strstr(name, "_struct") ?: strchr(name, '\0')) - name;

	for (const char *at = cache; *at; at += strcspn(at, "_-"), at += strspn(at, "_-")) {
		if (!strncmp(at, name, length) && strchr("_-", at[length]))
			return true;
	}
	return false;
}

/* Whether the code of any use from @first to @end handles a structure that @field is part of. */
bool is_handled(struct namer *namer, const struct field *field, const struct use *first,
		const struct use *end)
{
	for (const struct use *use = first; use < end; use++) {
		if (!use->caller || (use > first && use->caller == use[-1].caller))
			continue;
		for_each_in_array(struct handled, each, handled_near(namer, use->caller)) {
			for (unsigned int i = 0; i < field->depth; i++) {
				if (!strcmp(each->name, field->structs[i]) &&
				    (field->exact || !each->everywhere))
					return true;
			}
		}
	}
	return false;
}

/* The uses from @first to @end are those of all the locks in one object. */
static bool is_believed(struct namer *namer, const struct field *field, const struct use *first,
			const struct use *end)
{
	for (unsigned int i = 0; i < field->depth; i++) {
		if (is_named_after(first->lock->place.cache, field->structs[i]))
			return true;
	}
	return is_handled(namer, field, first, end);
}

const UT_array *fields_that_fit(struct namer *namer, const struct lock *lock)
{
	struct lock_id id = { .place = lock->id.place, .kind = lock->id.kind };
	struct fit *fit;

	HASH_FIND(hh, namer->fits, &id, sizeof(id), fit);
	if (!fit) {
		fit = zalloc(sizeof(*fit));
		fit->id = id;
		fit->fields = types_fields_at(types_of(namer), &lock->place, id.kind);
		HASH_ADD(hh, namer->fits, id, sizeof(id), fit);
	}
	return fit->fields;
}

static bool is_field(const struct field *field, const char *type, const char *member)
{
	return field->depth && !strcmp(field->structs[0], type) && !strcmp(field->member, member);
}

/* Returns the conventional name of @field, such as "mmap_lock", or NULL if it has none. */
static char *role_of(const struct field *field)
{
	if (is_field(field, "mm_struct", "mmap_lock"))
		return formatted("%s", role_name(LOCKCON_ROLE_MMAP_LOCK).text);
	if (is_field(field, "sighand_struct", "siglock"))
		return formatted("%s", role_name(LOCKCON_ROLE_SIGLOCK).text);
	return is_field(field, "rq", "__lock") ? formatted("rq_lock") : NULL;
}

/*
 * Returns the field that is_believed() accepts, or NULL if none is, or several with
 * different names are. Fields that fit exactly are tried first.
 */
static const struct field *find_field(struct namer *namer, const struct lock *lock,
				      const struct use *first, const struct use *end)
{
	const struct field *found = NULL;

	for (int exact = 1; exact >= 0 && !found; exact--) {
		for_each_in_array(struct field, field, fields_that_fit(namer, lock)) {
			if (field->exact != exact || !is_believed(namer, field, first, end))
				continue;
			if (found && !is_field(found, field->structs[0], field->member))
				return NULL;
			found = field;
		}
	}
	return found;
}

static char *name_in_slab(struct namer *namer, struct lock *lock, const struct use *first,
			  const struct use *end)
{
	const struct field *field = find_field(namer, lock, first, end);
	char *name;

	if (field) {
		lock->structure = field->structs[field->depth - 1];
		return role_of(field) ?: formatted("%s.%s", field->structs[0], field->member);
	}
	name = formatted("%s+0x%llx", lock->place.cache, lock->place.offset);
	drop_cache_copy(name);
	return name;
}

static char *name_percpu(struct namer *namer, const struct lock *lock)
{
	struct variable variable;

	if (!types_percpu_at(types_of(namer), &lock->place, lock->id.kind, &variable))
		return NULL;
	return role_of(&variable.field) ?: with_offset(variable.name, variable.offset);
}

/* The function with the most time, or NULL if none is known. */
const char *chief_caller(const struct use *first, const struct use *end)
{
	const char *chief = NULL, *function = "";
	__u64 most = 0, time = 0;

	for (const struct use *use = first; use < end; use++) {
		if (!use->caller)
			continue;
		time = use->time + (strcmp(function, use->caller->function) ? 0 : time);
		function = use->caller->function;
		if (!chief || time > most) {
			chief = function;
			most = time;
		}
	}
	return chief;
}

static __u64 object_of(const struct lock *lock)
{
	return lock->place.object ?: lock->id.address;
}

static int by_object(const struct use *a, const struct use *b)
{
	return compare(object_of(a->lock), object_of(b->lock)) ?:
	       strcmp(a->lock->place.cache, b->lock->place.cache);
}

static int by_lock(const struct use *a, const struct use *b)
{
	return by_object(a, b) ?: memcmp(&a->lock->id, &b->lock->id, sizeof(a->lock->id));
}

static int by_function(const void *left, const void *right)
{
	const struct use *a = left, *b = right;

	return by_lock(a, b) ?:
	       strcmp(a->caller ? a->caller->function : "", b->caller ? b->caller->function : "");
}

static void add_use(UT_array *uses, const struct catalog *catalog, const struct lockcon_key2 *key,
		    __u64 time)
{
	const struct frame *caller = catalog_frame(catalog, key->caller);
	struct use use = {
		.lock = catalog_lock(catalog, key),
		.caller = caller && *caller->function ? caller : NULL,
		.time = time,
	};

	if (use.lock && !use.lock->has_all_names)
		utarray_push_back(uses, &use);
}

/* Returns the uses of the locks that still lack a name, sorted by object, lock and function. */
static UT_array *uses_of_nameless(const struct profile *profile)
{
	const struct catalog *catalog = &profile->catalog;
	UT_array *uses = array_of(sizeof(struct use));

	for_each_in_hash(entry, profile->entries) {
		enum row_sort sort = entry->row.sort;

		/* These rows repeat time that the ROW_WAITS rows already count. */
		if (sort != ROW_BLAME && sort != ROW_WORST && sort != ROW_CHAIN)
			add_use(uses, catalog, &entry->row.key, entry->row.counts.wait_total);
	}
	/* A chain may lead through a lock that no watched task has waited for. */
	for (__u32 id = 1; id <= links_nr(&catalog->links); id++)
		add_use(uses, catalog, &links_at(&catalog->links, id)->key, 0);
	if (utarray_len(uses))
		utarray_sort(uses, by_function);
	return uses;
}

/* Returns the first use after @first that differs from @first under @order. */
static const struct use *end_of_run(const UT_array *uses, const struct use *first,
				    int (*order)(const struct use *, const struct use *))
{
	const struct use *last = utarray_back(uses), *end = first;

	while (end <= last && !order(first, end))
		end++;
	return end;
}

static void free_vicinity(struct vicinity *vicinity)
{
	utarray_free(vicinity->structs);
	free(vicinity);
}

static void free_fit(struct fit *fit)
{
	utarray_free(fit->fields);
	free(fit);
}

/* The answers refer to the frames of a catalog. */
void namer_forget_answers(struct namer *namer)
{
	hash_free(namer->vicinities, free_vicinity);
	hash_free(namer->fits, free_fit);
	if (namer->symbols)
		symbols_free(namer->symbols);
	namer->symbols = NULL;
}

/*
 * Reads BTF and kallsyms now, and not when a lock first needs them. That takes longer than
 * a recording can be left unread.
 */
void namer_prepare(struct namer *namer)
{
	types_index_functions(types_of(namer));
	symbols_of(namer);
}

/* The struct of any lock from @first to @end, which are all in one object; or NULL. */
static const char *structure_of(const struct use *first, const struct use *end)
{
	while (first < end && !first->lock->structure)
		first++;
	return first < end ? first->lock->structure : NULL;
}

/* The uses from @first to @end are those of all the locks in one object. */
static void complete_names(struct namer *namer, const UT_array *uses, const struct use *first,
			   const struct use *end)
{
	const char *structure = structure_of(first, end);

	for (const struct use *use = first, *next; use < end; use = next) {
		struct lock *lock = use->lock;

		next = end_of_run(uses, use, by_lock);
		if (!lock->name && chief_caller(use, next))
			lock->name = formatted("lock@%s", chief_caller(use, next));
		lock->structure = structure;
		if (namer->full_names)
			lock->full_name = find_full_name(namer, lock, use, next);
		lock->has_all_names = lock->name;
	}
}

/* Names those locks of @profile that have no name yet. */
void name_locks(struct namer *namer, struct profile *profile)
{
	UT_array *uses = uses_of_nameless(profile);
	const struct use *object = NULL, *end = utarray_front(uses);

	if (end && namer->types && types_add_new_modules(namer->types))
		namer_forget_answers(namer);
	for_each_in_array(const struct use, use, uses) {
		struct lock *lock = use->lock;

		if (use == end) {
			object = use;
			end = end_of_run(uses, object, by_object);
		}
		if (!lock->name && lock->place.memory == LOCKCON_MEMORY_SLAB)
			lock->name = name_in_slab(namer, lock, object, end);
		if (!lock->name && lock->place.memory == LOCKCON_MEMORY_PERCPU)
			lock->name = name_percpu(namer, lock);
	}
	for_each_in_hash(lock, profile->catalog.locks) {
		if (!lock->name && symbols_may_name(lock))
			lock->name = symbols_name(symbols_of(namer), lock);
	}

	for (object = utarray_front(uses); object; object = utarray_next(uses, end - 1)) {
		end = end_of_run(uses, object, by_object);
		complete_names(namer, uses, object, end);
	}
	utarray_free(uses);
}

void namer_free(struct namer *namer)
{
	namer_forget_answers(namer);
	if (namer->types)
		types_close(namer->types);
}
