// SPDX-License-Identifier: GPL-2.0
/* Gives the scanner of exits some x86 functions as bytes, in place of the kernel's text. */

/* replay_totals.c has symbols of its own. */
#define lockcon_symbol_find	find_in_text

#include "sources/slowpaths/find_exits.c"
#include "test.h"

#define ROOM		256	/* bytes for each function */
#define NOP		0x90

enum function { WAITER, COLD, PREFIX, OTHER, THUNK, INNER, IN_MODULE, NR_FUNCTIONS };

static const char *const names[] = {
	"synchronize_srcu", "synchronize_srcu.cold", "__pfx_mutex_unlock", "mutex_unlock",
	"__x86_return_thunk", "__synchronize_srcu", "driver_probe",
};

static u8 text[NR_FUNCTIONS][ROOM];
static char found[200];

unsigned long lockcon_frame_classes[1 << LOCKCON_CLASS_BITS];

bool find_in_text(unsigned long address, struct lockcon_ksym *sym)
{
	unsigned long at = address - (unsigned long)text;

	if (at >= sizeof(text))
		return false;
	*sym = (struct lockcon_ksym){ "", at % ROOM, ROOM, at / ROOM == IN_MODULE };
	snprintf(sym->name, sizeof(sym->name), "%s", names[at / ROOM]);
	return true;
}

unsigned long lockcon_class_miss(unsigned long old, unsigned long ip)
{
	return LOCKCON_CLASS_LOCKING;
}

#define PUT(function, offset, ...) \
	memcpy(&text[function][offset], (u8[]){ __VA_ARGS__ }, sizeof((u8[]){ __VA_ARGS__ }))

/* Completes a jump, whose opcode ends before @offset, with its 32-bit distance. */
static void aim(enum function from, int offset, enum function to, int into)
{
	s32 distance = &text[to][into] - &text[from][offset + sizeof(distance)];

	memcpy(&text[from][offset], &distance, sizeof(distance));
}

static void jump(enum function from, int offset, enum function to, int into)
{
	PUT(from, offset, 0xe9);
	aim(from, offset + 1, to, into);
}

/* As in "0+4 0+9>4+0": the function and the offset of each exit, and those of its target. */
static int note(const struct lockcon_exit *exit, void *unused)
{
	unsigned long at = exit->address - (unsigned long)text;
	unsigned long to = exit->target - (unsigned long)text;
	char *end = strchr(found, '\0');

	end += sprintf(end, "%s%lu+%lu", *found ? " " : "", at / ROOM, at % ROOM);
	if (exit->target)
		sprintf(end, ">%lu+%lu", to / ROOM, to % ROOM);
	return 0;
}

static void expect_exits(const char *wanted)
{
	EXPECT(lockcon_find_exits((unsigned long)text[WAITER], note, NULL), 0);
	if (strcmp(found, wanted))
		printf("# found '%s', not '%s'\n", found, wanted);
	EXPECT(strcmp(found, wanted), 0);
}

static void returns(void)
{
	memset(text, NOP, sizeof(text));
	PUT(WAITER, 0, 0x74, 0x01, 0xc3);	/* je over the ret */
	PUT(WAITER, 3, 0xeb, 0xfb);		/* jmp back to the start */
	jump(WAITER, 16, THUNK, 0);
	PUT(WAITER, 32, 0x48, 0x89, 0xc3);	/* mov %rax,%rbx, which register_kprobe() refuses */
	PUT(WAITER, ROOM - 1, 0xc3);
	expect_exits("0+2 0+16>4+0 0+34 0+255");
}

static void tail_calls(void)
{
	memset(text, NOP, sizeof(text));
	jump(WAITER, 0, OTHER, 0);
	jump(WAITER, 8, OTHER, 4);		/* past endbr64 */
	jump(WAITER, 16, PREFIX, ROOM - 16);	/* where call depth is tracked */
	PUT(WAITER, 24, 0x0f, 0x85);		/* jne */
	aim(WAITER, 26, OTHER, 0);
	expect_exits("0+0>3+0 0+8>3+4 0+16>2+240 0+24>3+0");
}

static void no_exits(void)
{
	memset(text, NOP, sizeof(text));
	jump(WAITER, 0, OTHER, 100);
	jump(WAITER, 8, IN_MODULE, 0);
	jump(WAITER, 16, PREFIX, 0);
	PUT(WAITER, 24, 0xe9, 0x00, 0x00, 0x00, 0x40);	/* to no symbol */
	PUT(WAITER, 32, 0xe8);				/* call */
	aim(WAITER, 33, OTHER, 0);
	/* The function ends before this jump's distance does. */
	jump(WAITER, ROOM - 3, OTHER, 0);
	expect_exits("");
}

static void parts(void)
{
	memset(text, NOP, sizeof(text));
	jump(WAITER, 0, COLD, 40);
	jump(WAITER, 8, INNER, 0);
	jump(COLD, 40, WAITER, 8);
	jump(COLD, 48, THUNK, 0);
	jump(INNER, 0, COLD, 48);
	PUT(INNER, 9, 0xc3);
	expect_exits("1+48>4+0 5+9");
}

static int refuse(const struct lockcon_exit *exit, void *calls)
{
	return -++*(int *)calls;
}

static void errors(void)
{
	int calls = 0;

	memset(text, 0xc3, sizeof(text));
	EXPECT(lockcon_find_exits((unsigned long)text[IN_MODULE], refuse, &calls), -EINVAL);
	EXPECT(lockcon_find_exits(1, refuse, &calls), -EINVAL);
	EXPECT(lockcon_find_exits((unsigned long)text[WAITER], refuse, &calls), -1);
	EXPECT(calls, 1);
}

const struct test exit_tests[] = {
	{ "exits: returns, and jumps to a return thunk", returns, 1 },
	{ "exits: tail calls, however they enter their function", tail_calls, 1 },
	{ "exits: calls, and bytes that only look like jumps, are none", no_exits, 1 },
	{ "exits: cold parts and inner waiting functions are searched in turn", parts, 1 },
	{ "exits: an error ends the search", errors, 1 },
	{}
};
