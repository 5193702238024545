// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/sysmacros.h>

#include "model/objects.h"

struct object *objects_find(const struct objects *objects, __u64 id)
{
	struct object *object;

	HASH_FIND(hh, objects->by_id, &id, sizeof(id), object);
	return object;
}

/* Adds an object, or replaces the one with its id in place. NULL if there is no room for it. */
struct object *objects_put(struct objects *objects, struct object_facts facts, const void *data)
{
	struct object *object = objects_find(objects, facts.id);
	void *copy;

	if (!object && objects->bytes >= MAX_OBJECT_BYTES)
		return NULL;
	if (!object) {
		object = zalloc(sizeof(*object));
		object->facts.id = facts.id;
		HASH_ADD(hh, objects->by_id, facts.id, sizeof(facts.id), object);
		objects->bytes += sizeof(*object);
	}
	/* @data may be the object's own. */
	copy = memcpy(zalloc(facts.size + 1), data, facts.size);
	free(object->data);
	object->data = copy;
	objects->bytes += (size_t)facts.size - object->facts.size;
	object->facts = facts;
	object->facts.name[sizeof(facts.name) - 1] = '\0';
	return object;
}

size_t objects_nr_unanswered(const struct objects *objects)
{
	size_t nr = 0;

	for_each_in_hash(object, objects->by_id)
		nr += !!(object->facts.flags & OBJECT_UNANSWERED);
	return nr;
}

static void free_object(struct object *object)
{
	free(object->data);
	free(object);
}

void objects_free(struct objects *objects)
{
	hash_free(objects->by_id, free_object);
	objects->bytes = 0;
}

const char *object_type_name(__u64 id)
{
#define TYPE_NAME(type, name, structure) name,
	static const char *const names[] = { LOCKCON_OBJECT_TYPES(TYPE_NAME) };

	return object_type(id) < LOCKCON_NR_OBJECT_TYPES ? names[object_type(id)] : "";
}

/* The kernel's struct, or an empty name. */
const char *object_struct_name(__u64 id)
{
#define STRUCT_NAME(type, name, structure) structure,
	static const char *const names[] = { LOCKCON_OBJECT_TYPES(STRUCT_NAME) };

	return object_type(id) < LOCKCON_NR_OBJECT_TYPES ? names[object_type(id)] : "";
}

static void print_device(FILE *out, const struct object_facts *facts)
{
	fprintf(out, *facts->name ? "%s (%u:%u)" : "%s%u:%u", facts->name, major(facts->device),
		minor(facts->device));
}

static void print_file(FILE *out, const struct object *object)
{
	const struct object_facts *facts = &object->facts;

	if (facts->flags & OBJECT_MOUNTED) {
		fputs(object->path, out);
	} else if (!strcmp(facts->name, "pipefs")) {
		fprintf(out, "pipe:[%llu]", facts->inode);
	} else {
		fprintf(out, facts->inode ? "inode %llu on " : "a dentry on ", facts->inode);
		print_device(out, facts);
		if (*object->path)
			fprintf(out, ", at %s from that filesystem's root", object->path);
	}
	if (facts->flags & LOCKCON_OBJECT_DELETED)
		fputs(" (deleted)", out);
}

/* What people would call @object. It may hold any bytes, and the caller frees it. */
char *object_text(const struct object *object)
{
	const struct object_facts *facts = &object->facts;
	size_t size;
	char *text;
	FILE *out = must(open_memstream(&text, &size));

	if (has_owner(facts->id)) {
		fprintf(out, "%s (pid %u)", facts->name, facts->pid);
	} else if (object_type(facts->id) == LOCKCON_OBJECT_DEVICE) {
		fputs("block device ", out);
		print_device(out, facts);
	} else if (is_whole_filesystem(facts->id) && facts->flags & OBJECT_MOUNTED) {
		fprintf(out, "%s on %s", facts->name, object->path);
	} else if (is_whole_filesystem(facts->id)) {
		print_device(out, facts);
	} else if (is_on_filesystem(facts->id)) {
		print_file(out, object);
	} else {
		fputs(object->path, out);
	}
	if (facts->flags & OBJECT_ELSEWHERE)
		fprintf(out, " (in the mount namespace of pid %u)", facts->pid);
	fclose(out);
	return text;
}

/* Whether the @process of a key is the process @pid, or descends from it. */
bool is_in_process(const struct objects *objects, __u64 process, __u64 pid)
{
	const struct object *object = objects_find(objects, process);

	for (size_t i = 0; object && i < object->facts.size / sizeof(*object->ancestors); i++) {
		if (object->ancestors[i] == pid)
			return true;
	}
	return process_pid(process) == pid;
}
