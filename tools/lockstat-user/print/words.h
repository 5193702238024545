/* SPDX-License-Identifier: GPL-2.0 */
/* Parts of a report as people read them. */
#ifndef LOCKSTAT_WORDS_H
#define LOCKSTAT_WORDS_H

#include <stdio.h>

#include "query/pivot.h"

/* The column headings for a label's lead and name, by dimension. A cgroup has no @lead. */
extern const struct headings {
	const char *lead;
	const char *name;
} headings[NR_DIMENSIONS];

/* What a printer of the form "void printer(FILE *out, ...)" prints. The caller frees the text. */
#define text_from(printer, ...) ({					\
	char *printed_text;						\
	size_t printed_size;						\
	FILE *printed = must(open_memstream(&printed_text, &printed_size)); \
									\
	printer(printed, __VA_ARGS__);					\
	fclose(printed);						\
	printed_text;							\
})

char *label_text(const struct label *label, enum dimension dimension);
void print_name(FILE *out, const char *before, const char *name);
void print_wrapped(FILE *out, const char *lead, const char *text, size_t width);
void print_duration(FILE *out, const char *before, __u64 nanoseconds, const char *after);
void print_time_of_day(FILE *out, __u64 nanoseconds);
void print_states(FILE *out, const __u64 *states);
void print_first_states(FILE *out, const __u64 *states, size_t width);
__u64 percent_of(__u64 part, __u64 whole);
void print_frames(FILE *out, const char *indent, char *const *frames);

#endif /* LOCKSTAT_WORDS_H */
