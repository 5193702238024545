// SPDX-License-Identifier: GPL-2.0
/*
 * Says which field of which structure a lock is. BTF gives the fields that fit, and signs choose
 * among those: the name of the lock's cache, for one, or the code that waited for the lock.
 */
#include <string.h>

#include "symbols/evidence.h"
#include "symbols/symbols.h"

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

/* Whether the code of any waiter handles a structure that @field is part of. */
bool is_handled(const struct question *question, const struct field *field)
{
	for (const struct use *use = question->first; use < question->end; use++) {
		if (!use->caller || (use > question->first && use->caller == use[-1].caller))
			continue;
		for_each_in_array(struct handled, each,
				  handled_near(question->namer, use->caller)) {
			for (unsigned int i = 0; i < field->depth; i++) {
				if (!strcmp(each->name, field->structs[i]) &&
				    (field->exact || !each->everywhere))
					return true;
			}
		}
	}
	return false;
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

bool is_field(const struct field *field, const char *type, const char *member)
{
	return field->depth && !strcmp(field->structs[0], type) && !strcmp(field->member, member);
}

/*
 * The one of @fields that has the first of @signs to be found. NULL if none has any, or if several
 * with different names have that one.
 */
const struct field *best_field(const struct question *question, const UT_array *fields,
			       const sign_fn signs[])
{
	const struct field *found = NULL;

	for (; *signs && !found; signs++) {
		for_each_in_array(struct field, field, fields) {
			if (!(*signs)(question, field))
				continue;
			if (found && !is_field(found, field->structs[0], field->member))
				return NULL;
			found = field;
		}
	}
	return found;
}

/* As in "inode.i_rwsem"; NULL if @field is. The caller frees the name. */
char *field_name(const struct field *field)
{
	return field ? formatted("%s.%s", field->structs[0], field->member) : NULL;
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
