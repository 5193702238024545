// SPDX-License-Identifier: GPL-2.0
/* Tells whether the word that stands where a command may is a capture, or a mistyped verb. */
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/operand.h"
#include "cli/rules.h"
#include "files/capture.h"
#include "query/spelling.h"

#define MOST_TYPING_ERRORS	2
/* What execvp() searches if PATH is not set. */
#define DEFAULT_PATH		"/bin:/usr/bin"

static bool is_program(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK);
}

static bool is_on_path(const char *word)
{
	char *folders = formatted("%s", getenv("PATH") ?: DEFAULT_PATH), *rest = folders;
	bool found = false;

	while (rest && !found && !strchr(word, '/')) {
		const char *folder = strsep(&rest, ":");
		char *path = formatted("%s/%s", *folder ? folder : ".", word);

		found = is_program(path);
		free(path);
	}
	free(folders);
	return found;
}

/* A file that only has a capture's name counts too, so that the error says what is wrong. */
bool names_capture(const char *word)
{
	struct stat status = {};

	if (is_on_path(word))
		return false;
	stat(word, &status);
	if (!strcmp(word, "-") || S_ISFIFO(status.st_mode) || S_ISDIR(status.st_mode))
		return true;
	/* A program may begin like a compressed file, as a jar does. */
	if (S_ISREG(status.st_mode) && capture_is_likely(word, !is_program(word)))
		return true;
	return !fnmatch("*.data?(.*)", word, FNM_EXTMATCH) && !is_program(word);
}

static bool is_like(const char *word, const char *verb)
{
	size_t length = strlen(word), errors = edit_distance(word, verb);

	return (length >= 3 && !strncmp(word, verb, length)) ||
	       (errors <= MOST_TYPING_ERRORS && errors < length - 1);
}

/* NULL if @word is a command, or is like no verb. */
const char *verb_meant_by(const char *word)
{
	const char *best = NULL;

	if (strchr(word, '/') || is_on_path(word))
		return NULL;
	for (enum verb verb = 0; verb <= NR_VERBS; verb++) {
		const char *name = verb < NR_VERBS ? verb_names[verb] : "help";

		if (is_like(word, name) &&
		    (!best || edit_distance(word, name) < edit_distance(word, best)))
			best = name;
	}
	return best;
}
