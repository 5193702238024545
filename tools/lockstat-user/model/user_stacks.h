/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The user's side of a wait: the functions of the program that asked. The module gives each copy
 * of a stack an id of its own, and the copy is unwound a little later. Many copies come to the
 * same stack, which then goes by the id of the first.
 */
#ifndef LOCKSTAT_USER_STACKS_H
#define LOCKSTAT_USER_STACKS_H

#include <stdbool.h>
#include <linux/types.h>

#include "util/memory.h"

#define MAX_USER_FRAMES		128
#define MAX_USER_STACK_BYTES	16000
#define MAX_USER_STACKS		50000
/* The ids of older copies are forgotten. */
#define MAX_USER_COPIES		250000

#define JIT_BINARY		"[jit]"

/**
 * struct user_stack - one distinct stack
 * @hh: by id
 * @by_text: by @text
 * @id: for keys
 * @size: of @text
 * @text: the frames from the innermost on, each as the strings of a struct user_frame in turn
 */
struct user_stack {
	UT_hash_handle hh;
	UT_hash_handle by_text;
	__u32 id;
	__u32 size;
	char text[];
};

/**
 * struct user_frame - one frame; a string is empty if it is not known, and may hold any bytes
 * @function: its name
 * @source: the path of its source file
 * @line: and the line there, in decimal
 * @binary: the path of the program or the library, or JIT_BINARY
 * @offset: of the instruction in that file or else in its function, as "0x" and hexadecimal digits
 */
struct user_frame {
	const char *function;
	const char *source;
	const char *line;
	const char *binary;
	const char *offset;
};

/**
 * struct user_stacks - all of a profile's; all zeroes when empty
 * @by_id: the stacks
 * @by_text: the same
 * @copies: the latest copies that the module has sent, oldest first
 * @nr_resolved: how many copies have been unwound
 * @nr_unnamed: how many of those came to no stack
 * @nr_unanswered: how many of those in turn did so because a helper gave no answer
 */
struct user_stacks {
	struct user_stack *by_id;
	struct user_stack *by_text;
	struct user_copy *copies;
	__u64 nr_resolved;
	__u64 nr_unnamed;
	__u64 nr_unanswered;
};

const struct user_stack *user_stacks_find(const struct user_stacks *stacks, __u32 id);
const struct user_stack *user_stacks_add(struct user_stacks *stacks, __u32 id, const char *text,
					 size_t size);
void user_stacks_expect(struct user_stacks *stacks, __u32 id);
void user_stacks_resolve(struct user_stacks *stacks, __u32 id, const char *text, size_t size);
void user_stacks_give_up_on(struct user_stacks *stacks, __u32 id);
void user_stacks_give_up(struct user_stacks *stacks);
bool user_stacks_was_sent(const struct user_stacks *stacks, __u32 id);
__u32 user_stacks_settled_id(const struct user_stacks *stacks, __u32 id);
size_t user_stacks_nr_copies(const struct user_stacks *stacks);
void user_stacks_free(struct user_stacks *stacks);

bool user_frame_next(const struct user_stack *stack, struct user_frame *frame);
void user_frame_write(FILE *out, const struct user_frame *frame);
char *user_frame_name(const struct user_frame *frame);
char *user_frame_text(const struct user_frame *frame);

/* @stack may be NULL. */
#define for_each_user_frame(frame, stack) \
	for (struct user_frame frame = {}; user_frame_next(stack, &(frame));)

#endif /* LOCKSTAT_USER_STACKS_H */
