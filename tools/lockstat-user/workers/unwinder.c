// SPDX-License-Identifier: GPL-2.0
/*
 * The process that unwinds the module's copies of user stacks, by their call frame information, or
 * in code that a process has compiled itself by frame pointers. It is the only one that parses
 * users' programs. It can open no file, and asks the mapper for each.
 */
#include <poll.h>
#include <unistd.h>

#include "workers/binaries.h"
#include "workers/jit_maps.h"
#include "workers/sandbox.h"
#include "workers/unwinder.h"

#define IDLE_MS		1000

#ifdef __x86_64__
#define NR_REGISTERS	16
#define FP		6
#define SP		7
#define ADDRESS_MASK	(~0ULL)
#else
#define NR_REGISTERS	32
#define FP		29
#define SP		31
#define ADDRESS_MASK	((1ULL << 48) - 1)	/* a return address may be signed in the rest */
#endif

/**
 * struct unwinder - the process's state
 * @socket: to the mapper
 * @binaries: the files that stacks have led into
 * @jit_maps: the names of the code that is in no file
 * @request: the one that is being answered
 * @nr_ranges: in @request
 * @files: of each of those ranges, or NULL until the stack leads there
 * @ip: of the frame to go on from; 0 if there is none
 * @registers: of that frame
 * @out: the stack's frames so far
 * @nr_frames: how many those are, less the inlined ones
 * @whole: the size of @out after the last frame that has fit
 */
struct unwinder {
	int socket;
	struct binaries binaries;
	struct jit_maps jit_maps;
	struct unwind_request request;
	size_t nr_ranges;
	struct binary *files[MAX_RANGES];
	Dwarf_Word ip;
	Dwarf_Word registers[NR_REGISTERS];
	FILE *out;
	unsigned int nr_frames;
	size_t whole;
};

static void reply(const struct unwinder *unwinder, enum unwind_step step, __u32 range,
		  const void *data, size_t size)
{
	struct unwind_reply message;

	message.step = step;
	message.range = range;
	memcpy(message.data, data, size);
	helper_reply(unwinder->socket, &message, offsetof(struct unwind_reply, data) + size);
}

/* Takes the mapper's answer to a reply that wants a file. Returns the file, or -1. */
static int receive_file(const struct unwinder *unwinder, char path[PATH_MAX])
{
	int fd;

	while (!helper_receive_with_file(unwinder->socket, path, PATH_MAX, &fd))
		poll(&(struct pollfd){ unwinder->socket, POLLIN }, 1, -1);
	path[PATH_MAX - 1] = '\0';
	return fd;
}

static int open_debug_file(void *unwinder, const void *build_id, size_t size)
{
	char path[PATH_MAX];

	if (size > MAX_BUILD_ID)
		return -1;
	reply(unwinder, UNWIND_WANTS_DEBUG, 0, build_id, size);
	return receive_file(unwinder, path);
}

static int open_linked_file(void *context, const struct binary *binary, const char *name)
{
	struct unwinder *unwinder = context;
	char path[PATH_MAX];

	for (size_t i = 0; i < unwinder->nr_ranges && strlen(name) <= NAME_MAX; i++) {
		if (unwinder->files[i] != binary)
			continue;
		reply(unwinder, UNWIND_WANTS_LINKED, i, name, strlen(name) + 1);
		return receive_file(unwinder, path);
	}
	return -1;
}

static int open_jit_map(void *unwinder)
{
	char path[PATH_MAX];

	reply(unwinder, UNWIND_WANTS_JIT_MAP, 0, "", 0);
	return receive_file(unwinder, path);
}

static struct binary *binary_of_range(struct unwinder *unwinder, size_t i)
{
	__u64 serial = unwinder->request.ranges[i].serial;
	struct binary *binary = binaries_find(&unwinder->binaries, serial);
	char path[PATH_MAX];
	int fd;

	if (binary)
		return binary;
	reply(unwinder, UNWIND_WANTS_PROGRAM, i, "", 0);
	fd = receive_file(unwinder, path);
	return binaries_add(&unwinder->binaries, serial, path, fd);
}

/*
 * libdwfl does not say whether it wants a word as a return address, so every word that points to
 * code is translated. No other use of such a word matters to unwinding.
 */
static bool translate(struct unwinder *unwinder, Dwarf_Word *word)
{
	__u64 address = *word & ADDRESS_MASK;

	for (size_t i = 0; i < unwinder->nr_ranges; i++) {
		const struct code_range *range = &unwinder->request.ranges[i];

		if (address < range->start || address >= range->end)
			continue;
		if (!range->serial)
			return false;
		unwinder->files[i] = unwinder->files[i] ?: binary_of_range(unwinder, i);
		*word = binary_address(unwinder->files[i], address - range->start + range->offset);
		return true;
	}
	return false;
}

static pid_t next_thread(Dwfl *dwfl, void *unwinder, void **thread)
{
	pid_t next = !*thread;

	(void)dwfl;
	*thread = unwinder;
	return next;
}

static bool read_stack(const struct unwinder *unwinder, Dwarf_Addr address, Dwarf_Word *word)
{
	const struct lockcon_user_stack *copy = &unwinder->request.copy;
	__u64 at = address - copy->sp, size = copy->size;
	const __u8 *bytes = copy->stack;

	if (at >= sizeof(copy->stack)) {
		at -= sizeof(copy->stack);
		size = copy->more_size;
		bytes = copy->more;
	}
	if (at >= size || size - at < sizeof(*word))
		return false;
	memcpy(word, bytes + at, sizeof(*word));
	return true;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *unwinder)
{
	(void)dwfl;
	if (!read_stack(unwinder, address, word))
		return false;
	translate(unwinder, word);
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	struct unwinder *unwinder = context;

	for (size_t i = 0; i < NR_REGISTERS; i++)
		translate(unwinder, &unwinder->registers[i]);
	dwfl_thread_state_register_pc(thread, unwinder->ip);
	unwinder->ip = 0;
	return dwfl_thread_state_registers(thread, 0, NR_REGISTERS, unwinder->registers);
}

/* A frame has been written. Returns whether there is room for another. */
static bool count_frame(struct unwinder *unwinder)
{
	if (ftell(unwinder->out) > MAX_USER_STACK_BYTES)
		return false;
	unwinder->whole = ftell(unwinder->out);
	return ++unwinder->nr_frames < MAX_USER_FRAMES;
}

/* Returns whether to go on. */
static bool add_frame(struct unwinder *unwinder, __u64 address)
{
	binaries_describe(&unwinder->binaries, address, unwinder->out);
	return count_frame(unwinder) && binaries_can_unwind(&unwinder->binaries, address);
}

static int take_frame(Dwfl_Frame *frame, void *context)
{
	struct unwinder *unwinder = context;
	bool is_first;
	Dwarf_Addr ip;

	if (!dwfl_frame_pc(frame, &ip, &is_first))
		return DWARF_CB_ABORT;
	/* A return address may be in the next line, or even in the next function. */
	ip -= !is_first;
	if (binaries_has(&unwinder->binaries, ip))
		return add_frame(unwinder, ip) ? DWARF_CB_OK : DWARF_CB_ABORT;

	unwinder->ip = ip & ADDRESS_MASK;
	for (size_t i = 0; i < NR_REGISTERS; i++) {
		if (dwfl_frame_reg(frame, i, &unwinder->registers[i]))
			unwinder->registers[i] = 0;
	}
	return DWARF_CB_ABORT;
}

/* Adds the frames up to the next one that is in no file. The ip has been translated. */
static bool walk_files(struct unwinder *unwinder)
{
	static const Dwfl_Thread_Callbacks callbacks = {
		.next_thread = next_thread, .memory_read = read_word,
		.set_initial_registers = set_registers,
	};
	Dwfl *dwfl = unwinder->binaries.dwfl;
	unsigned int before = unwinder->nr_frames;

	if (!binaries_can_unwind(&unwinder->binaries, unwinder->ip))
		return add_frame(unwinder, unwinder->ip);
	/* Every stack is that of thread 1 of process 1. */
	if (dwfl_pid(dwfl) == 1 || dwfl_attach_state(dwfl, NULL, 1, &callbacks, unwinder))
		dwfl_getthread_frames(dwfl, 1, take_frame, unwinder);
	return unwinder->nr_frames > before;
}

/* A frame pointer leads to the caller's frame pointer, and then to the return address. */
static bool step_over_jit(struct unwinder *unwinder)
{
	enum jit_frame frame = jit_maps_describe(&unwinder->jit_maps, &unwinder->request.copy,
						 unwinder->ip, unwinder->out);
	Dwarf_Word *registers = unwinder->registers;
	Dwarf_Word record = registers[frame == JIT_TRAMPOLINE ? SP : FP];

	if (!frame || !count_frame(unwinder) || record < registers[SP] ||
	    !read_stack(unwinder, record + sizeof(record), &unwinder->ip))
		return false;
	if (record == registers[FP])
		read_stack(unwinder, record, &registers[FP]);
	registers[SP] = record + 2 * sizeof(record);
	unwinder->ip = (unwinder->ip & ADDRESS_MASK) - 1;
	return true;
}

static void walk(struct unwinder *unwinder)
{
	bool goes_on = true;

	unwinder->ip = unwinder->request.copy.ip;
	memcpy(unwinder->registers, unwinder->request.copy.registers, sizeof(unwinder->registers));
	while (goes_on && unwinder->ip)
		goes_on = translate(unwinder, &unwinder->ip) ? walk_files(unwinder) :
							       step_over_jit(unwinder);
}

/* The request is in place, and has @size bytes. */
static void unwind(struct unwinder *unwinder, size_t size)
{
	char *text;

	unwinder->nr_ranges = (size - offsetof(struct unwind_request, ranges)) /
			      sizeof(struct code_range);
	memset(unwinder->files, 0, unwinder->nr_ranges * sizeof(*unwinder->files));
	unwinder->out = must(open_memstream(&text, &size));
	unwinder->nr_frames = 0;
	unwinder->whole = 0;
	walk(unwinder);
	fclose(unwinder->out);
	reply(unwinder, UNWIND_DONE, 0, text, unwinder->whole);
	free(text);
	binaries_stay_bounded(&unwinder->binaries);
}

static void serve(int socket)
{
	struct unwinder *unwinder = zalloc(sizeof(*unwinder));
	struct binaries *binaries = &unwinder->binaries;
	size_t size;

	if (!sandbox_enter())
		_exit(STATUS_FAILED);
	unwinder->socket = socket;
	*binaries = (struct binaries){ open_debug_file, open_linked_file, unwinder };
	unwinder->jit_maps = (struct jit_maps){ open_jit_map, unwinder };
	for (;;) {
		if (!poll(&(struct pollfd){ socket, POLLIN }, 1, binaries->dwfl ? IDLE_MS : -1))
			binaries_close(binaries);
		size = helper_receive(socket, &unwinder->request, sizeof(unwinder->request));
		if (size)
			unwind(unwinder, size);
	}
}

/* Reading the debug information of a very large program takes seconds. */
const struct helper_job unwinder_job = { "lockstat-unwind", serve, 2000, 30000 };
