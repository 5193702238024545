// SPDX-License-Identifier: GPL-2.0
/*
 * The process that unwinds the module's copies of user stacks, by their call frame information. It
 * is the only one that parses users' programs. It can open no file, and asks the mapper for each.
 */
#include <poll.h>
#include <unistd.h>

#include "workers/binaries.h"
#include "workers/sandbox.h"
#include "workers/unwinder.h"

#define IDLE_MS		1000

#ifdef __x86_64__
#define NR_REGISTERS	16
#define ADDRESS_MASK	(~0ULL)
#else
#define NR_REGISTERS	32
#define ADDRESS_MASK	((1ULL << 48) - 1)	/* a return address may be signed in the rest */
#endif

/**
 * struct unwinder - the process's state
 * @socket: to the mapper
 * @binaries: the files that stacks have led into
 * @request: the one that is being answered
 * @nr_ranges: in @request
 * @files: of each of those ranges, or NULL until the stack leads there
 * @out: the stack's frames so far
 * @nr_frames: how many those are, less the inlined ones
 * @whole: the size of @out after the last frame that has fit
 */
struct unwinder {
	int socket;
	struct binaries binaries;
	struct unwind_request request;
	size_t nr_ranges;
	struct binary *files[MAX_RANGES];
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

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
	struct unwinder *unwinder = context;
	const struct lockcon_user_stack *copy = &unwinder->request.copy;
	__u64 at = address - copy->sp;

	(void)dwfl;
	if (at >= copy->size || copy->size - at < sizeof(*word))
		return false;
	memcpy(word, copy->stack + at, sizeof(*word));
	translate(unwinder, word);
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	struct unwinder *unwinder = context;
	Dwarf_Word registers[NR_REGISTERS], ip = unwinder->request.copy.ip;

	for (size_t i = 0; i < NR_REGISTERS; i++) {
		registers[i] = unwinder->request.copy.registers[i];
		translate(unwinder, &registers[i]);
	}
	translate(unwinder, &ip);
	dwfl_thread_state_register_pc(thread, ip);
	return dwfl_thread_state_registers(thread, 0, NR_REGISTERS, registers);
}

/* Returns whether to go on. */
static bool add_frame(struct unwinder *unwinder, __u64 address)
{
	if (!binaries_has(&unwinder->binaries, address))
		return false;
	binaries_describe(&unwinder->binaries, address, unwinder->out);
	if (ftell(unwinder->out) > MAX_USER_STACK_BYTES)
		return false;
	unwinder->whole = ftell(unwinder->out);
	return ++unwinder->nr_frames < MAX_USER_FRAMES &&
	       binaries_can_unwind(&unwinder->binaries, address);
}

static int take_frame(Dwfl_Frame *frame, void *unwinder)
{
	bool is_first;
	Dwarf_Addr ip;

	/* A return address may be in the next line, or even in the next function. */
	return dwfl_frame_pc(frame, &ip, &is_first) && add_frame(unwinder, ip - !is_first) ?
	       DWARF_CB_OK : DWARF_CB_ABORT;
}

static void walk(struct unwinder *unwinder)
{
	static const Dwfl_Thread_Callbacks callbacks = {
		.next_thread = next_thread, .memory_read = read_word,
		.set_initial_registers = set_registers,
	};
	Dwarf_Word ip = unwinder->request.copy.ip;
	Dwfl *dwfl;

	if (!translate(unwinder, &ip))
		return;
	if (!binaries_can_unwind(&unwinder->binaries, ip)) {
		add_frame(unwinder, ip);
		return;
	}
	/* Every stack is that of thread 1 of process 1. */
	dwfl = unwinder->binaries.dwfl;
	if (dwfl_pid(dwfl) == 1 || dwfl_attach_state(dwfl, NULL, 1, &callbacks, unwinder))
		dwfl_getthread_frames(dwfl, 1, take_frame, unwinder);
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
	*binaries = (struct binaries){ open_debug_file, unwinder };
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
