// SPDX-License-Identifier: GPL-2.0
/* Which frames of a user stack are shown, and the names from a JIT compiler's map. */
#include <fcntl.h>
#include <string.h>

#include "model/own_frames.h"
#include "printed.h"
#include "test.h"
#include "workers/jit_maps.h"

#define LIBC	"/lib/libc.so.6"

/* @frames ends with an empty one. Returns the functions that are shown. */
static const char *shown(size_t max, const struct user_frame *frames)
{
	static char names[200];
	struct user_stacks stacks = {};
	struct user_frame own[8];
	char *text, *end = names;
	size_t size, nr;
	FILE *out = open_memstream(&text, &size);

	for (; frames->binary; frames++)
		user_frame_write(out, frames);
	fclose(out);
	nr = own_frames(user_stacks_add(&stacks, 1, text, size), own, max);
	for (size_t i = 0; i < nr; i++)
		end += sprintf(end, "%s;", own[i].function);
	user_stacks_free(&stacks);
	free(text);
	return names;
}

#define IN(path, name)	{ name, .binary = path }
#define SHOWN(max, ...)	shown(max, (struct user_frame[]){ __VA_ARGS__, {} })

TEST(a_stack_shows_the_call_into_a_library_and_then_the_programs_frames)
{
	CHECK_TEXT(SHOWN(8, IN("/app", "syscall.Syscall"), IN("/app", "internal/poll.(*FD).Fsync"),
			 IN("/app", "os.(*File).Sync"), IN("/app", "shop/store.Save"),
			 IN("/app", "main.handle"), IN("/app", "net/http.(*conn).serve"),
			 IN("/app", "runtime.goexit")),
		   "os.(*File).Sync;shop/store.Save;main.handle;");
	CHECK_TEXT(SHOWN(2, IN(LIBC, "write"), IN("/app", "save"), IN("/app", "main")),
		   "write;save;");
	CHECK_TEXT(SHOWN(1, IN(LIBC, "write"), IN("/app", "save"), IN("/app", "main")), "save;");
	CHECK_TEXT(SHOWN(8, IN(LIBC, "write"), IN("/lib/libcurl.so.4", "curl_easy_perform")),
		   "write;curl_easy_perform;");
}

TEST(a_stack_with_no_frame_of_the_programs_is_shown_as_it_is)
{
	CHECK_TEXT(SHOWN(8, IN(LIBC, "__syscall_cancel"), IN(LIBC, "write"), IN("/app", "")),
		   "write;;");
}

static int open_map(void *context)
{
	return open(context, O_RDONLY);
}

static const char *jit_name(struct jit_maps *maps, __u64 address)
{
	static struct lockcon_user_stack copy = { .time = ~0ULL };
	static char text[100];
	FILE *out = fmemopen(text, sizeof(text), "w");
	bool is_named = jit_maps_describe(maps, &copy, address, out);

	fclose(out);
	return is_named ? text : "";
}

TEST(a_later_line_of_a_map_overrides_and_an_unfinished_one_is_ignored)
{
	static const char lines[] = "1000 100 old\n0x1080 0x10 void A.b(int, int)\r\n\nnonsense\n"
				    "2000 8 py::save:/srv/a.py\n3000 10 unfinished\n";
	static struct jit_maps maps = { open_map, "map" };

	enter_scratch();
	write_file("map", lines, strlen(lines) - 1);
	CHECK_TEXT(jit_name(&maps, 0x1000), "old");
	CHECK_TEXT(jit_name(&maps, 0x108f), "void A.b(int, int)");
	CHECK_TEXT(jit_name(&maps, 0x1100), "");
	CHECK_TEXT(jit_name(&maps, 0x2007), "save");
	CHECK_TEXT(jit_name(&maps, 0x3000), "");
	write_file("map", lines, strlen(lines));
	CHECK_TEXT(jit_name(&maps, 0x3000), "unfinished");
}
