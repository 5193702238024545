/* SPDX-License-Identifier: GPL-2.0 */
/* The text of a line's objects, calls and user stacks. Each string is escaped; free it. */
#ifndef LOCKSTAT_PRINT_DETAILS_H
#define LOCKSTAT_PRINT_DETAILS_H

#include "print/print.h"

bool has_one_object(const struct line *line);
char *call_text(const char *call);
char *calls_text(const struct line *line, enum party party);
void print_objects(FILE *out, const char *before, const struct line *line);
void print_calls(FILE *out, const char *before, const struct line *line, enum party party);
void print_user_frames(FILE *out, const char *indent, const struct user_stack *stack);
void print_user_callers(FILE *out, const char *lead, size_t indent, const struct user_stack *stack,
			const struct layout *layout);
void print_stacks(FILE *out, const struct step *step, int indent, const struct layout *layout);

#endif /* LOCKSTAT_PRINT_DETAILS_H */
