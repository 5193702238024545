// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "print/duration.h"
#include "print/escape.h"
#include "print/words.h"

#define STATE_WORDS(id, name, words) words,

const struct headings headings[NR_DIMENSIONS] = {
	[BY_LOCK]		= { "address",	"symbol" },
	[BY_CALLER]		= { "type",	"caller" },
	[BY_TASK]		= { "pid",	"comm" },
	[BY_CGROUP]		= { NULL,	"cgroup" },
	[BY_HOLDER_CALLER]	= { "type",	"owner function" },
	[BY_HOLDER_TASK]	= { "pid",	"owner" },
	[BY_HOLDER_CGROUP]	= { NULL,	"owner cgroup" },
};

/* Returns @label's escaped name. The caller frees the string. */
char *label_text(const struct label *label, enum dimension dimension)
{
	char *text = escaped(label->name, "");

	if (dimension != BY_LOCK || !label->has_type)
		return text;
	text = must(realloc(text, strlen(text) + sizeof(" ()") + sizeof(struct name)));
	stpcpy(stpcpy(stpcpy(strchr(text, '\0'), " ("), label_kind(label).text), ")");
	return text;
}

/* Prints @before and the escaped @name, or nothing if @name is NULL. */
void print_name(FILE *out, const char *before, const char *name)
{
	char *text = name ? escaped(name, "") : NULL;

	if (text)
		fprintf(out, "%s%s", before, text);
	free(text);
}

/* Prints @lead and @text in lines of at most @width, which break at a blank if they have one. */
void print_wrapped(FILE *out, const char *lead, const char *text, size_t width)
{
	size_t indent = strlen(lead), room = MAX(width, indent + 1) - indent;

	do {
		bool fits = strnlen(text, room + 1) <= room;
		const char *blank = fits ? NULL : memrchr(text, ' ', room + 1);
		int length = blank && blank > text ? (size_t)(blank - text) : strnlen(text, room);

		fprintf(out, "%*s%.*s\n", (int)indent, lead, length, text);
		lead = "";
		text += length;
		text += strspn(text, " ");
	} while (*text);
}

void print_duration(FILE *out, const char *before, __u64 nanoseconds, const char *after)
{
	struct duration duration = duration_of(nanoseconds);

	fprintf(out, "%s%s %s%s", before, duration.number, duration.unit, after);
}

/* Local time, to the millisecond. */
void print_time_of_day(FILE *out, __u64 nanoseconds)
{
	time_t seconds = nanoseconds / 1000000000;
	struct tm time;

	localtime_r(&seconds, &time);
	fprintf(out, "%02d:%02d:%02d.%03llu", time.tm_hour, time.tm_min, time.tm_sec,
		nanoseconds / 1000000 % 1000);
}

__u64 percent_of(__u64 part, __u64 whole)
{
	return whole ? (scaled(part, 200, whole) + 1) / 2 : 0;
}

/* As in "running 70%, preempted 30%": largest first, and none that rounds to nothing. */
void print_first_states(FILE *out, const __u64 *states, size_t width)
{
	static const char *const words[] = { STATES(STATE_WORDS) };
	__u64 left[NR_STATES] = {}, total = sum_of(states, NR_STATES);
	size_t used = 0;

	states_add(left, states);
	for (const char *comma = ""; ; comma = ", ") {
		enum state largest = 0;
		__u64 percent;

		for (enum state state = 0; state < NR_STATES; state++) {
			if (left[state] > left[largest])
				largest = state;
		}
		percent = percent_of(left[largest], total);
		if (!percent || (used && used + strlen(words[largest]) + strlen(",  99%") > width))
			return;
		used += fprintf(out, "%s%s %llu%%", comma, words[largest], percent);
		left[largest] = 0;
	}
}

void print_states(FILE *out, const __u64 *states)
{
	print_first_states(out, states, SIZE_MAX);
}

void print_frames(FILE *out, const char *indent, char *const *frames)
{
	for (; *frames; frames++) {
		char *text = escaped(*frames, "");

		fputs(indent, out);
		fputs(text, out);
		fputc('\n', out);
		free(text);
	}
}
