// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "util/memory.h"
#include "util/proc.h"

/* Empty if there is no such file. The caller frees the text. */
static char *text_of(__u32 pid, const char *name)
{
	char *path = formatted("/proc/%u/%s", pid, name), *text = zalloc(1);
	FILE *file = fopen(path, "re");
	size_t room = 1;

	if (file && getdelim(&text, &room, '\0', file) < 0)
		*text = '\0';
	if (file)
		fclose(file);
	free(path);
	return text;
}

__u64 stat_field(__u32 pid, enum stat_field field)
{
	/* The second field is the name, which may hold anything. */
	char *text = text_of(pid, "stat"), *at = strrchr(text, ')');
	__u64 number;

	for (enum stat_field i = 2; at && i < field; i++)
		at = strchr(at + 1, ' ');
	number = at ? strtoull(at, NULL, 10) : 0;
	free(text);
	return number;
}

/* The last number on the line that starts with @key, such as "\nUid:". */
__u64 last_in_status(__u32 pid, const char *key)
{
	char *text = text_of(pid, "status"), *line = strstr(text, key);
	char *last = line ? memrchr(line, '\t', strchrnul(line + 1, '\n') - line) : NULL;
	__u64 number = last ? strtoull(last, NULL, 10) : 0;

	free(text);
	return number;
}
