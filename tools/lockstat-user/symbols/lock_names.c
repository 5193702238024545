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
#include "symbols/full_names.h"
#include "symbols/symbols.h"
#include "util/array.h"

static struct symbols *symbols_of(struct namer *namer)
{
	if (!namer->symbols)
		namer->symbols = symbols_read(namer->kallsyms_file);
	return namer->symbols;
}

static bool is_believed(const struct question *question, const struct field *field)
{
	for (unsigned int i = 0; i < field->depth; i++) {
		if (is_named_after(question->lock->place.cache, field->structs[i]))
			return true;
	}
	return is_handled(question, field);
}

static bool is_exact_and_believed(const struct question *question, const struct field *field)
{
	return field->exact && is_believed(question, field);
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

/* The uses from @first to @end are those of all the locks in one object. */
static char *name_in_slab(struct namer *namer, struct lock *lock, const struct use *first,
			  const struct use *end)
{
	static const sign_fn signs[] = { is_exact_and_believed, is_believed, NULL };
	const struct field *field = best_field(&(struct question){ namer, lock, first, end },
					       fields_that_fit(namer, lock), signs);
	char *name;

	if (field) {
		lock->structure = field->structs[field->depth - 1];
		return role_of(field) ?: field_name(field);
	}
	lock->is_only_located = true;
	name = formatted("%s+0x%llx", lock->place.cache, lock->place.offset);
	drop_cache_copy(name);
	return name;
}

static char *name_percpu(struct namer *namer, struct lock *lock)
{
	struct variable variable;
	char *name;

	if (!types_percpu_at(types_of(namer), &lock->place, lock->id.kind, &variable))
		return NULL;
	name = role_of(&variable.field);
	lock->is_only_located = !name;
	return name ?: with_offset(variable.name, variable.offset);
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
		if (!lock->name && chief_caller(use, next)) {
			lock->name = formatted("lock@%s", chief_caller(use, next));
			lock->is_only_located = true;
		}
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
