// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the ways out of an x86 kernel function: its returns, and its jumps to other
 * functions, a return thunk included.
 *
 * The kernel's instruction decoder is not exported. So every byte is tried as the
 * start of an instruction, and some of what is found lies in the middle of another.
 * register_kprobe() has the decoder, and refuses those.
 *
 * A jump to the function's cold part is no way out. Nor is a tail call to a function
 * that does the waiting, as from synchronize_srcu() to __synchronize_srcu(). The code
 * at such a target is searched in turn.
 */
#include <linux/cache.h>
#include <linux/errno.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <asm/text-patching.h>

#include "lib/naming/symbol.h"
#include "lib/unwind/frame_class.h"
#include "sources/slowpaths/find_exits.h"

#define MAX_PARTS	16
#define LANDING_PAD	4	/* bytes at a function's start that a direct jump may skip */
#define PADDING		64	/* at most, before a function, where call depth is tracked */

#define JCC8_OPCODE	0x70
#define JCC32_ESCAPE	0x0f
#define JCC32_OPCODE	0x80
#define JCC_CONDITION	0x0f

/* The symbols that a call runs through before it ends. */
struct search {
	unsigned int nr;
	struct {
		unsigned long start;
		unsigned long size;
	} parts[MAX_PARTS];
	struct lockcon_ksym sym;
};

static bool is_known(const struct search *search, unsigned long address)
{
	unsigned int i;

	for (i = 0; i < search->nr; i++)
		if (address - search->parts[i].start < search->parts[i].size)
			return true;
	return false;
}

/* Adds search->sym, which holds @address. */
static int add_part(struct search *search, unsigned long address)
{
	if (is_known(search, address))
		return 0;
	if (search->nr == MAX_PARTS)
		return -E2BIG;
	search->parts[search->nr].start = address - search->sym.offset;
	search->parts[search->nr++].size = search->sym.size;
	return 0;
}

/* Where the bytes at @code would jump to, or 0. Sets @near unless the distance is one byte. */
static unsigned long jump_target(const u8 *code, unsigned long room, bool *near)
{
	unsigned int opcode_size;
	s32 distance;

	*near = false;
	if (room >= JMP8_INSN_SIZE &&
	    (code[0] == JMP8_INSN_OPCODE || (code[0] & ~JCC_CONDITION) == JCC8_OPCODE))
		return (unsigned long)code + JMP8_INSN_SIZE + (s8)code[1];

	if (code[0] == JMP32_INSN_OPCODE)
		opcode_size = 1;
	else if (room > 1 && code[0] == JCC32_ESCAPE && (code[1] & ~JCC_CONDITION) == JCC32_OPCODE)
		opcode_size = 2;
	else
		return 0;
	if (room < opcode_size + sizeof(distance))
		return 0;

	*near = true;
	memcpy(&distance, code + opcode_size, sizeof(distance));
	return (unsigned long)code + opcode_size + sizeof(distance) + distance;
}

/* An address in the function that a jump to @target enters, or 0. Leaves that in search->sym. */
static unsigned long function_entered(struct search *search, unsigned long target, bool near)
{
	struct lockcon_ksym *sym = &search->sym;

	if (!lockcon_symbol_find(target, sym) || sym->in_module)
		return 0;
	if (sym->offset <= (near ? LANDING_PAD : 0) && !str_has_prefix(sym->name, "__pfx_"))
		return target;
	if (!near || sym->size - sym->offset > PADDING)
		return 0;
	target += sym->size - sym->offset;
	return lockcon_symbol_find(target, sym) ? target : 0;
}

static int follow_jump(struct search *search, const struct lockcon_exit *jump, bool near,
		       lockcon_exit_fn *fn, void *arg)
{
	const char *name = search->sym.name;
	unsigned long function;

	if (is_known(search, jump->target))
		return 0;
	if (near && lockcon_symbol_find(jump->target, &search->sym) && !search->sym.in_module &&
	    strstr(name, ".cold"))
		return add_part(search, jump->target);

	function = function_entered(search, jump->target, near);
	if (!function)
		return 0;
	/* The locking code includes mutex_unlock(), where a breakpoint would cost far too much. */
	if ((strstr(name, "synchronize_") || strstr(name, "_barrier") || strstr(name, ".part")) &&
	    lockcon_is_locking_code(function + 1))
		return add_part(search, function);
	return fn(jump, arg);
}

static int search_parts(struct search *search, lockcon_exit_fn *fn, void *arg)
{
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < search->nr; i++) {
		const u8 *code = (u8 *)search->parts[i].start, *end = code + search->parts[i].size;

		for (; !err && code < end; code++) {
			struct lockcon_exit exit = { .address = (unsigned long)code };
			bool near;

			exit.target = jump_target(code, end - code, &near);
			if (exit.target)
				err = follow_jump(search, &exit, near, fn, arg);
			else if (*code == RET_INSN_OPCODE)
				err = fn(&exit, arg);
		}
	}
	return err;
}

/**
 * lockcon_find_exits - find where the calls of a function may end
 * @function: its address, in the kernel's own text, which is never freed
 * @fn: called for each possible exit, until it returns an error
 * @arg: for @fn
 *
 * Return: 0, or an error, which may be @fn's.
 */
int lockcon_find_exits(unsigned long function, lockcon_exit_fn *fn, void *arg)
{
	struct search *search = kzalloc(sizeof(*search), GFP_KERNEL);
	int err = -EINVAL;

	if (!search)
		return -ENOMEM;
	if (lockcon_symbol_find(function, &search->sym) && !search->sym.in_module)
		err = add_part(search, function) ?: search_parts(search, fn, arg);
	kfree(search);
	return err;
}
