// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "model/user_stacks.h"

#define STRINGS_PER_FRAME	(sizeof(struct user_frame) / sizeof(char *))
#define MAX_NAME		1000	/* bytes */

/* @stack is NULL while the copy is @pending, and afterwards if it came to no stack. */
struct user_copy {
	UT_hash_handle hh;
	__u32 id;
	bool pending;
	const struct user_stack *stack;
};

static struct user_copy *find_copy(const struct user_stacks *stacks, __u32 id)
{
	struct user_copy *copy;

	HASH_FIND(hh, stacks->copies, &id, sizeof(id), copy);
	return copy;
}

/* @id is a stack's or a copy's. NULL if there is no such stack, or none yet. */
const struct user_stack *user_stacks_find(const struct user_stacks *stacks, __u32 id)
{
	const struct user_copy *copy = id ? find_copy(stacks, id) : NULL;
	struct user_stack *stack;

	if (copy || !id)
		return copy ? copy->stack : NULL;
	HASH_FIND(hh, stacks->by_id, &id, sizeof(id), stack);
	return stack;
}

static bool is_whole_frames(const char *text, size_t size)
{
	size_t nr = 0;

	for (size_t i = 0; i < size; i++)
		nr += !text[i];
	return size && size <= MAX_USER_STACK_BYTES && !text[size - 1] && !(nr % STRINGS_PER_FRAME);
}

/* Returns the stack of @text, which gets @id if it is new. NULL if @text is no stack. */
const struct user_stack *user_stacks_add(struct user_stacks *stacks, __u32 id, const char *text,
					 size_t size)
{
	struct user_stack *stack;

	HASH_FIND(by_text, stacks->by_text, text, size, stack);
	if (stack || !is_whole_frames(text, size) || HASH_COUNT(stacks->by_id) >= MAX_USER_STACKS)
		return stack;

	stack = zalloc(sizeof(*stack) + size);
	stack->id = id;
	stack->size = size;
	memcpy(stack->text, text, size);
	HASH_ADD(hh, stacks->by_id, id, sizeof(id), stack);
	HASH_ADD_KEYPTR(by_text, stacks->by_text, stack->text, size, stack);
	return stack;
}

/* The module has sent the copy @id, which is yet to be unwound. */
void user_stacks_expect(struct user_stacks *stacks, __u32 id)
{
	struct user_copy *copy = stacks->copies;

	if (HASH_COUNT(stacks->copies) < MAX_USER_COPIES)
		copy = zalloc(sizeof(*copy));
	else
		HASH_DEL(stacks->copies, copy);
	*copy = (struct user_copy){ .id = id, .pending = true };
	HASH_ADD(hh, stacks->copies, id, sizeof(id), copy);
}

/* @size is 0 if the copy could not be unwound. */
void user_stacks_resolve(struct user_stacks *stacks, __u32 id, const char *text, size_t size)
{
	struct user_copy *copy = find_copy(stacks, id);

	if (!copy || !copy->pending)
		return;
	copy->pending = false;
	copy->stack = size ? user_stacks_add(stacks, id, text, size) : NULL;
	stacks->nr_resolved++;
	stacks->nr_unnamed += !copy->stack;
}

/* No helper will answer for the copy @id. */
void user_stacks_give_up_on(struct user_stacks *stacks, __u32 id)
{
	const struct user_copy *copy = find_copy(stacks, id);

	stacks->nr_unanswered += copy && copy->pending;
	user_stacks_resolve(stacks, id, NULL, 0);
}

/* The copies that are still pending will never be unwound. */
void user_stacks_give_up(struct user_stacks *stacks)
{
	for_each_in_hash(copy, stacks->copies)
		user_stacks_give_up_on(stacks, copy->id);
}

/* Whether the copy @id has gone to the unwinder, whatever came of that. */
bool user_stacks_was_sent(const struct user_stacks *stacks, __u32 id)
{
	return find_copy(stacks, id) || user_stacks_find(stacks, id);
}

/* The id that a key with @id is to have: its stack's, its own while it is pending, or else 0. */
__u32 user_stacks_settled_id(const struct user_stacks *stacks, __u32 id)
{
	const struct user_stack *stack = user_stacks_find(stacks, id);
	const struct user_copy *copy = id && !stack ? find_copy(stacks, id) : NULL;

	return stack ? stack->id : copy && copy->pending ? id : 0;
}

size_t user_stacks_nr_copies(const struct user_stacks *stacks)
{
	return HASH_COUNT(stacks->copies);
}

void user_stacks_free(struct user_stacks *stacks)
{
	hash_free(stacks->copies, free);
	HASH_CLEAR(by_text, stacks->by_text);
	hash_free(stacks->by_id, free);
}

static const char *after(const char *string)
{
	return strchr(string, '\0') + 1;
}

/* Moves @frame, which is all zeroes at first, on to the next frame. False after the last. */
bool user_frame_next(const struct user_stack *stack, struct user_frame *frame)
{
	if (!stack)
		return false;
	frame->function = frame->offset ? after(frame->offset) : stack->text;
	if (frame->function == stack->text + stack->size)
		return false;
	frame->source = after(frame->function);
	frame->line = after(frame->source);
	frame->binary = after(frame->line);
	frame->offset = after(frame->binary);
	return true;
}

/* Appends @frame to the text of a stack. */
void user_frame_write(FILE *out, const struct user_frame *frame)
{
	const char *const strings[] = {
		frame->function, frame->source, frame->line, frame->binary, frame->offset,
	};

	for (size_t i = 0; i < STRINGS_PER_FRAME; i++)
		fprintf(out, "%.*s%c", MAX_NAME, strings[i] ?: "", 0);
}

/* The function, or else the file and the offset. The caller frees the name. */
char *user_frame_name(const struct user_frame *frame)
{
	return *frame->function ? formatted("%s", frame->function) :
				  formatted("%s+%s", frame->binary, frame->offset);
}

/* As in "grow_table (table.c:12)" or "write (libc.so.6)". Likewise. */
char *user_frame_text(const struct user_frame *frame)
{
	if (!*frame->function)
		return formatted("%s+%s", basename(frame->binary), frame->offset);
	if (*frame->source)
		return formatted("%s (%s%s%s)", frame->function, basename(frame->source),
				 *frame->line ? ":" : "", frame->line);
	if (!strcmp(frame->binary, JIT_BINARY))
		return formatted("%s", frame->function);
	return formatted("%s (%s)", frame->function, basename(frame->binary));
}
