// SPDX-License-Identifier: GPL-2.0
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <glob.h>
#include <string.h>

#include "model/names.h"
#include "symbols/types.h"
#include "util/array.h"

#define SLAB_ALIGN	8
#define VARIABLE_ALIGN	64
#define MANY_HANDLERS	500

/* A type, and the kernel or module that it is from. */
struct type {
	const struct btf *btf;
	const struct btf_type *is;
};

struct function {
	UT_hash_handle hh;
	struct type type;
};

struct path {
	UT_hash_handle hh;
	char *name;
};

struct types {
	char *folder;
	struct path *paths;		/* of the files that have been tried */
	UT_array *files;		/* struct btf *, the kernel's first */
	UT_array *structs;		/* struct type */
	UT_array *functions;		/* struct function */
	struct function *by_name;
	__u32 nr_kernel_types;
	__u32 *nr_handlers;		/* by type id: how many functions take or return it */
};

#define STRUCTURE(arg, type, name, kind, structure, ...)	#structure,

/* By type of wait, the struct that its address points to. */
static const char *const lock_structs[] = { __LOCKCON_TYPE_TABLE(STRUCTURE, 0) };

/* These hold a lock, but do not say what it is for. */
static const char *const wrappers[] = {
	"", "raw_spinlock", "spinlock", "rwlock", "seqlock", "rt_mutex", "ww_mutex", "lockref",
	"wait_queue_head", "swait_queue_head", "completion", "rcu_sync",
	"xarray", "maple_tree", "idr", "ida", "sk_buff_head",
};

static bool is_among(const char *name, const char *const *names, size_t nr)
{
	while (nr--) {
		if (!strcmp(name, names[nr]))
			return true;
	}
	return false;
}

static bool is_wrapper(const char *name)
{
	return is_among(name, wrappers, ARRAY_SIZE(wrappers)) ||
	       is_among(name, lock_structs, ARRAY_SIZE(lock_structs));
}

static const char *name_of(struct type type)
{
	return btf__name_by_offset(type.btf, type.is->name_off);
}

/* The type @id, past any typedefs and qualifiers. */
static struct type resolve(const struct btf *btf, __u32 id)
{
	const struct btf_type *is = btf__type_by_id(btf, id);

	while (btf_is_mod(is) || btf_is_typedef(is))
		is = btf__type_by_id(btf, is->type);
	return (struct type){ btf, is };
}

static bool is_flexible(struct type type)
{
	__u32 nr = btf_is_struct(type.is) ? btf_vlen(type.is) : 0;

	if (nr)
		return is_flexible(resolve(type.btf, btf_members(type.is)[nr - 1].type));
	return btf_is_array(type.is) && !btf_array(type.is)->nelems;
}

static void note_holder(struct field *field, const char *name, const char *member)
{
	if (!field->depth && *member)
		field->member = member;
	if (!is_wrapper(name) && field->depth < MAX_FIELD_DEPTH)
		field->structs[field->depth++] = name;
}

/* Whether a struct called @lock starts @offset bytes into @type. Fills in @field if so. */
static bool find_lock(struct type type, __u64 offset, const char *lock, struct field *field)
{
	if (btf_is_array(type.is)) {
		__u32 element = btf_array(type.is)->type;
		__s64 size = btf__resolve_size(type.btf, element);

		return size > 0 &&
		       find_lock(resolve(type.btf, element), offset % size, lock, field);
	}
	if (!btf_is_composite(type.is))
		return false;
	if (!offset && !strcmp(name_of(type), lock))
		return true;

	for (__u32 i = 0; i < btf_vlen(type.is); i++) {
		const struct btf_member *member = &btf_members(type.is)[i];
		__u32 start = btf_member_bit_offset(type.is, i) / 8;

		if (offset < start ||
		    (__s64)(offset - start) >= btf__resolve_size(type.btf, member->type) ||
		    !find_lock(resolve(type.btf, member->type), offset - start, lock, field))
			continue;
		note_holder(field, name_of(type), btf__name_by_offset(type.btf, member->name_off));
		return true;
	}
	return false;
}

static bool find_field(struct type type, __u64 offset, unsigned int kind, struct field *field)
{
	*field = (struct field){};
	/* The types of wait that are of one kind share their struct. */
	for (unsigned int wait = 0; wait < LOCKCON_NR_TYPES; wait++) {
		if (kind_of(wait) == kind)
			return find_lock(type, offset, lock_structs[wait], field) && field->depth &&
			       field->member;
	}
	return false;
}

/* Every field that could be the lock at @place, a slab object. The caller frees the array. */
UT_array *types_fields_at(const struct types *types, const struct lockcon_place *place,
			  unsigned int kind)
{
	bool general = !strncmp(place->cache, "kmalloc", strlen("kmalloc"));
	UT_array *fields = array_of(sizeof(struct field));
	struct field field;

	for_each_in_array(struct type, type, types->structs) {
		__u32 size = type->is->size;
		/*
		 * task_struct is sized at boot, so accept any size if the cache has the
		 * type's name.
		 */
		bool namesake = !strcmp(name_of(*type), place->cache);

		if (!namesake && (size > place->size ||
				  (size <= place->size / 2 && !is_flexible(*type))))
			continue;
		if (!find_field(*type, place->offset, kind, &field))
			continue;
		field.exact = namesake || (!general && place->size - size < SLAB_ALIGN);
		utarray_push_back(fields, &field);
	}
	return fields;
}

/*
 * The same for a lock at @offset in a static variable. kallsyms gives the distance to the next
 * symbol as its @size, so that may include padding. The variable may also be an array.
 */
UT_array *types_fields_in_variable(const struct types *types, __u64 size, __u64 offset,
				   unsigned int kind)
{
	UT_array *fields = array_of(sizeof(struct field));
	struct field field;

	for_each_in_array(struct type, type, types->structs) {
		__u32 each = type->is->size;

		if (!each || offset / each >= size / each ||
		    !find_field(*type, offset % each, kind, &field))
			continue;
		field.exact = size % each < VARIABLE_ALIGN;
		utarray_push_back(fields, &field);
	}
	return fields;
}

static const struct type *find_struct(const struct types *types, const char *name)
{
	for_each_in_array(struct type, type, types->structs) {
		if (!strcmp(name_of(*type), name))
			return type;
	}
	return NULL;
}

bool types_has_struct(const struct types *types, const char *name)
{
	return find_struct(types, name);
}

static const char *member_at(struct type type, __u64 offset)
{
	for (__u32 i = 0; btf_is_composite(type.is) && i < btf_vlen(type.is); i++) {
		const struct btf_member *member = &btf_members(type.is)[i];
		__u32 start = btf_member_bit_offset(type.is, i) / 8;

		if (offset < start ||
		    (__s64)(offset - start) >= btf__resolve_size(type.btf, member->type))
			continue;
		if (member->name_off)
			return btf__name_by_offset(type.btf, member->name_off);
		return member_at(resolve(type.btf, member->type), offset - start);
	}
	return NULL;
}

/* The member of the struct @name that holds the byte at @offset, or NULL. */
const char *types_member_at(const struct types *types, const char *name, __u64 offset)
{
	const struct type *type = find_struct(types, name);

	return type ? member_at(*type, offset) : NULL;
}

/* False if none of the kernel's own per-CPU variables is known to lie at @place. */
bool types_percpu_at(const struct types *types, const struct lockcon_place *place,
		     unsigned int kind, struct variable *variable)
{
	struct btf **kernel = utarray_front(types->files);
	const struct btf_var_secinfo *first, *end, *anchor, *at;
	const struct btf_type *section;
	int id;

	id = kernel ? btf__find_by_name_kind(*kernel, ".data..percpu", BTF_KIND_DATASEC) : -1;
	if (id < 0)
		return false;
	section = btf__type_by_id(*kernel, id);
	first = btf_var_secinfos(section);
	end = first + btf_vlen(section);

	for (anchor = first; anchor < end; anchor++) {
		if (!strcmp(name_of(resolve(*kernel, anchor->type)), "kstat"))
			break;
	}
	for (at = first; anchor < end && at < end; at++) {
		struct type type = resolve(*kernel, at->type);

		variable->offset = place->offset + anchor->offset - at->offset;
		if (variable->offset >= at->size)
			continue;
		variable->name = name_of(type);
		if (!find_field(resolve(*kernel, type.is->type), variable->offset, kind,
				&variable->field))
			variable->field.depth = 0;
		return true;
	}
	return false;
}

/*
 * Returns the id of the struct that argument @n of @function points to, or 0. Arguments
 * count from 1, and @n == 0 means the return value.
 */
static __u32 pointee(struct type function, __u32 n)
{
	const struct btf_type *prototype = btf__type_by_id(function.btf, function.is->type);
	struct type type = resolve(function.btf, n ? btf_params(prototype)[n - 1].type :
						     prototype->type);
	int id = btf_is_ptr(type.is) ? btf__resolve_type(type.btf, type.is->type) : 0;

	return id > 0 && btf_is_struct(btf__type_by_id(type.btf, id)) ? id : 0;
}

static __u32 nr_arguments(struct type function)
{
	return btf_vlen(btf__type_by_id(function.btf, function.is->type));
}

/* Does the slow part of the first types_add_handled() now. */
void types_index_functions(struct types *types)
{
	if (types->nr_handlers)
		return;
	types->nr_handlers = zalloc((types->nr_kernel_types + 1) * sizeof(*types->nr_handlers));

	for_each_in_array(struct function, each, types->functions) {
		const char *name = name_of(each->type);

		HASH_ADD_KEYPTR(hh, types->by_name, name, strlen(name), each);
		for (__u32 n = 0; n <= nr_arguments(each->type); n++) {
			__u32 id = pointee(each->type, n);

			if (id < types->nr_kernel_types)
				types->nr_handlers[id]++;
		}
	}
}

/* Adds to @structs those that @function takes or returns a pointer to. */
void types_add_handled(struct types *types, const char *function, UT_array *structs)
{
	struct function *found;

	types_index_functions(types);

	/* The compiler's clones of a function have a suffix with a dot. */
	HASH_FIND(hh, types->by_name, function, strcspn(function, "."), found);
	for (__u32 n = 0; found && n <= nr_arguments(found->type); n++) {
		__u32 id = pointee(found->type, n);
		struct handled handled = {
			name_of(resolve(found->type.btf, id)),
			id < types->nr_kernel_types && types->nr_handlers[id] >= MANY_HANDLERS,
		};

		if (id)
			utarray_push_back(structs, &handled);
	}
}

/* libbpf has btf__type_cnt() only from 0.6 on, and dropped its forerunner in 1.0. */
static __u32 end_of_ids(const struct btf *btf)
{
	__u32 known = 0, end = BTF_MAX_TYPE + 1;

	while (end - known > 1) {
		__u32 middle = (known + end) / 2;

		if (btf__type_by_id(btf, middle))
			known = middle;
		else
			end = middle;
	}
	return end;
}

static void forget_index(struct types *types)
{
	HASH_CLEAR(hh, types->by_name);
	free(types->nr_handlers);
	types->nr_handlers = NULL;
}

/* Returns NULL if @name has been tried before, or holds no BTF that libbpf can read. */
static struct btf *add_file(struct types *types, const char *name, struct btf *base)
{
	struct path *path;
	struct btf *btf;

	HASH_FIND_STR(types->paths, name, path);
	if (path)
		return NULL;
	path = zalloc(sizeof(*path));
	path->name = formatted("%s", name);
	HASH_ADD_KEYPTR(hh, types->paths, path->name, strlen(name), path);

	/* Before 1.0, libbpf returns an error in the pointer. */
	btf = btf__parse_raw_split(name, base);
	if (!btf || libbpf_get_error(btf))
		return NULL;
	utarray_push_back(types->files, &btf);
	/* Appending may reallocate types->functions, which the index points into. */
	forget_index(types);

	for (__u32 id = base ? types->nr_kernel_types : 1, end = end_of_ids(btf); id < end; id++) {
		struct type type = { btf, btf__type_by_id(btf, id) };

		if (btf_is_struct(type.is) && type.is->name_off)
			utarray_push_back(types->structs, &type);
		else if (btf_is_func(type.is))
			utarray_push_back(types->functions, &(struct function){ .type = type });
	}
	return btf;
}

/* Reads the types of the modules that have not been seen before. False if there are none. */
bool types_add_new_modules(struct types *types)
{
	struct btf **first = utarray_front(types->files), *kernel = first ? *first : NULL;
	char *all = formatted("%s/*", types->folder);
	bool added = false;
	glob_t paths;

	if (kernel && !glob(all, 0, NULL, &paths)) {
		for (size_t i = 0; i < paths.gl_pathc; i++)
			added |= !!add_file(types, paths.gl_pathv[i], kernel);
		globfree(&paths);
	}
	free(all);
	return added;
}

/* Reads the types of the kernel and its modules. Without BTF, it knows of none. */
struct types *types_open(const char *folder)
{
	char *kernel_path = formatted("%s/vmlinux", folder);
	struct types *types = zalloc(sizeof(*types));
	struct btf *kernel;

	types->folder = formatted("%s", folder);
	types->files = array_of(sizeof(struct btf *));
	types->structs = array_of(sizeof(struct type));
	types->functions = array_of(sizeof(struct function));

	libbpf_set_print(NULL);
	kernel = add_file(types, kernel_path, NULL);
	types->nr_kernel_types = kernel ? end_of_ids(kernel) : 0;
	types_add_new_modules(types);
	free(kernel_path);
	return types;
}

static void free_path(struct path *path)
{
	free(path->name);
	free(path);
}

void types_close(struct types *types)
{
	forget_index(types);
	hash_free(types->paths, free_path);
	for_each_in_array(struct btf *, btf, types->files)
		btf__free(*btf);
	utarray_free(types->files);
	utarray_free(types->structs);
	utarray_free(types->functions);
	free(types->folder);
	free(types);
}
