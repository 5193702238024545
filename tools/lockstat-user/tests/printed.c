// SPDX-License-Identifier: GPL-2.0
#include <ftw.h>
#include <json-c/json.h>
#include <string.h>
#include <unistd.h>

#include "cli/options.h"
#include "printed.h"
#include "test.h"
#include "verbs/verbs.h"

struct profile profile;

static char *split(struct options *options, char **argv, int argc, const char *words)
{
	char *copy = strdup(words);

	for (char *word = strtok(copy, " "); word; word = strtok(NULL, " "))
		argv[argc++] = word;
	CHECK(!options_parse(options, argc, argv));
	return copy;
}

const char *printed(const char *words)
{
	static char *text;
	struct options options;
	char *argv[16] = { "lockstat", "-a" }, *copy = split(&options, argv, 2, words);
	struct report report;
	size_t size;
	FILE *out;

	pivot(&profile, &options.query, &report);

	free(text);
	out = open_memstream(&text, &size);
	if (for_scripts(&options.layout)) {
		print_report(out, out, &report, &options.layout);
	} else {
		print_text(out, &report.main, &options.query, &options.layout);
		print_footer(out, &report, false);
	}
	fclose(out);
	report_free(&report);
	options_free(&options);
	free(copy);
	return text;
}

static char folder[32] = "/tmp/lockstat-test.XXXXXX";

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *where)
{
	(void)status, (void)type, (void)where;
	return remove(path);
}

static void remove_scratch(void)
{
	nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

/* The samples stay within reach, as "samples". */
void enter_scratch(void)
{
	char *samples = realpath("tests/samples", NULL);

	CHECK(samples && mkdtemp(folder) && !chdir(folder) && !symlink(samples, "samples"));
	atexit(remove_scratch);
	setenv("TZ", "UTC", 1);
	free(samples);
}

void write_file(const char *name, const void *data, size_t size)
{
	FILE *file;

	/* ext4 starts writeback on closing a file that was truncated, so make a new file. */
	unlink(name);
	file = fopen(name, "w");
	CHECK(file && fwrite(data, 1, size, file) == size && !fclose(file));
}

char *read_file(const char *path, size_t *size)
{
	FILE *file = fopen(path, "r");
	char *data;

	CHECK(file && !fseek(file, 0, SEEK_END));
	*size = ftell(file);
	data = zalloc(*size + 1);
	rewind(file);
	CHECK(fread(data, 1, *size, file) == *size && !fclose(file));
	return data;
}

const char *lockstat(const char *words)
{
	static char *text;
	struct options options;
	char *argv[16] = { "lockstat", "--output=out" }, *copy = split(&options, argv, 2, words);
	int status = (options.verb == VERB_DIFF ? verb_diff :
		      options.verb == VERB_STATS ? verb_stats : verb_report)(&options);
	size_t size;

	options_free(&options);
	free(copy);
	free(text);
	text = status ? NULL : read_file("out", &size);
	/* As in write_file(), the next call must not truncate the file. */
	unlink("out");
	return text;
}

int status_after(const char *words)
{
	struct options options;
	char *argv[16] = { "lockstat" }, *copy = split(&options, argv, 1, words);
	int status = verb_run(&options);

	options_free(&options);
	free(copy);
	return status;
}

const char *json_at(const char *words, const char *pointer)
{
	static json_object *top;
	json_object *value;

	json_object_put(top);
	top = json_tokener_parse(lockstat(words));
	CHECK(top && !json_pointer_get(top, pointer, &value));
	return json_object_get_string(value);
}
