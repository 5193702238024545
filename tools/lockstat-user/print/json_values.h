/* SPDX-License-Identifier: GPL-2.0 */
/* Makes json-c's values. Running out of memory ends the program. */
#ifndef LOCKSTAT_JSON_VALUES_H
#define LOCKSTAT_JSON_VALUES_H

#include <json-c/json.h>
#include <linux/types.h>
#include <stdbool.h>

#include "print/escape.h"
#include "util/memory.h"

static inline json_object *new_object(void)
{
	return must(json_object_new_object());
}

static inline json_object *new_array(void)
{
	return must(json_object_new_array());
}

static inline json_object *text_of(const char *name)
{
	char *text = escaped(name, "");
	json_object *string = must(json_object_new_string(text));

	free(text);
	return string;
}

/* Frees @words, which a printer has escaped. Past @max bytes, an ellipsis replaces the rest. */
static inline json_object *take_words(char *words, size_t max)
{
	json_object *string;

	if (strlen(words) > max)
		stpcpy(words + max - strlen("..."), "...");
	string = must(json_object_new_string(words));
	free(words);
	return string;
}

/* Returns @value. Every key is a constant. */
static inline json_object *set(json_object *object, const char *key, json_object *value)
{
	if (json_object_object_add_ex(object, key, value, JSON_C_OBJECT_KEY_IS_CONSTANT))
		out_of_memory();
	return value;
}

static inline void set_number(json_object *object, const char *key, __u64 value)
{
	set(object, key, must(json_object_new_uint64(value)));
}

static inline void set_flag(json_object *object, const char *key, bool value)
{
	set(object, key, must(json_object_new_boolean(value)));
}

/* An empty text is null. */
static inline void set_text(json_object *object, const char *key, const char *text)
{
	set(object, key, *text ? text_of(text) : NULL);
}

static inline void append(json_object *array, json_object *value)
{
	if (json_object_array_add(array, value))
		out_of_memory();
}

/* Prints @before and @value, and frees @value. */
static inline void emit(FILE *out, const char *before, json_object *value)
{
	fputs(before, out);
	fputs(json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE), out);
	json_object_put(value);
}

#endif /* LOCKSTAT_JSON_VALUES_H */
