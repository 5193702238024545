// SPDX-License-Identifier: GPL-2.0
/*
 * The helper for user stacks. It knows each process's mappings, and has the privileges to open
 * their files, so it never reads those files. It passes each copy of a stack to the unwinder, its
 * confined child, and hands that child the files that the stack leads into.
 */
#include <poll.h>
#include <utlist.h>

#include "util/clock.h"
#include "workers/mapper.h"
#include "workers/programs.h"
#include "workers/unwinder.h"

#define MAX_PARKED	4096
#define PARKED_POLL_MS	5
#define REPLY_POLL_MS	100
/* A process whose stack has brought down two unwinders gets no stacks for this long. */
#define SHUN_NS		(10 * NS_PER_SECOND)
#define MAX_SHUNNED	16
#define MAX_STEPS	(4 * MAX_RANGES)

/* A copy that waits for the mappings of its process. */
struct parked {
	struct parked *prev, *next;
	struct lockcon_user_stack copy;
};

/**
 * struct mapper - the helper's state
 * @socket: to the reader
 * @spaces: the processes' mappings
 * @parked: the copies that cannot be unwound yet
 * @nr_parked: how many those are
 * @unwinder: the child
 * @request: the latest to the child
 * @mappings: of the ranges in @request
 * @nr_ranges: how many those are
 * @reply: the child's latest
 * @reply_size: of the data in @reply; negative if there is no reply
 * @shunned: a ring of the processes that get no stacks for now
 * @nr_shunned: how many have been put there
 */
struct mapper {
	int socket;
	struct spaces spaces;
	struct parked *parked;
	size_t nr_parked;
	struct helper unwinder;
	struct unwind_request request;
	const struct mapping *mappings[MAX_RANGES];
	size_t nr_ranges;
	struct unwind_reply reply;
	ssize_t reply_size;
	struct {
		__u32 pid;
		__u64 until;
	} shunned[MAX_SHUNNED];
	unsigned int nr_shunned;
};

static void take_reply(void *context, const void *reply, size_t size)
{
	struct mapper *mapper = context;

	if (size > sizeof(mapper->reply))
		return;
	memcpy(&mapper->reply, reply, size);
	mapper->reply_size = size - offsetof(struct unwind_reply, data);
}

/* Sends a message to the unwinder, and waits for its reply. False if the unwinder has failed. */
static bool exchange(struct mapper *mapper, const void *message, size_t size, int fd)
{
	struct helper *unwinder = &mapper->unwinder;

	mapper->reply_size = -1;
	helper_ask_with_file(unwinder, message, size, fd);
	while (unwinder->nr_pending && !helper_has_failed(unwinder))
		helper_await(unwinder, REPLY_POLL_MS, REPLY_POLL_MS);
	return mapper->reply_size >= 0;
}

/* Answers a reply that wants a file. False if that reply is nonsense, or no next one comes. */
static bool hand_over_file(struct mapper *mapper)
{
	const struct lockcon_user_stack *copy = &mapper->request.copy;
	const struct unwind_reply *reply = &mapper->reply;
	const struct mapping *mapping;

	if (reply->step == UNWIND_WANTS_DEBUG && mapper->reply_size <= MAX_BUILD_ID)
		return exchange(mapper, "", 1,
				open_debug_file((const __u8 *)reply->data, mapper->reply_size));
	if (reply->step == UNWIND_WANTS_JIT_MAP)
		return exchange(mapper, "", 1, open_jit_map(copy));
	if (reply->range >= mapper->nr_ranges)
		return false;
	mapping = mapper->mappings[reply->range];
	if (reply->step == UNWIND_WANTS_LINKED && memchr(reply->data, '\0', mapper->reply_size))
		return exchange(mapper, "", 1, open_linked_file(mapping, copy, reply->data));
	return reply->step == UNWIND_WANTS_PROGRAM &&
	       exchange(mapper, mapping->path, strlen(mapping->path) + 1,
			open_program(mapping, copy, spaces_has_moved_on(&mapper->spaces, copy)));
}

/* Leaves the stack in the reply. If that fails, replaces the unwinder and returns false. */
static bool consult_unwinder(struct mapper *mapper)
{
	size_t size = offsetof(struct unwind_request, ranges) +
		      mapper->nr_ranges * sizeof(struct code_range);
	bool ok = exchange(mapper, &mapper->request, size, -1);

	for (int i = 0; ok && mapper->reply.step != UNWIND_DONE; i++)
		ok = i < MAX_STEPS && hand_over_file(mapper);
	if (!ok)
		helper_replace(&mapper->unwinder);
	return ok;
}

static void prepare_request(struct mapper *mapper, const struct lockcon_user_stack *copy)
{
	mapper->request.copy = *copy;
	mapper->nr_ranges = spaces_list(&mapper->spaces, copy, mapper->mappings, MAX_RANGES);
	for (size_t i = 0; i < mapper->nr_ranges; i++) {
		const struct mapping *mapping = mapper->mappings[i];

		/* An offset in anonymous memory, such as a JIT compiler's, would mean nothing. */
		mapper->request.ranges[i] = (struct code_range){
			mapping->start, mapping->end, mapping->offset,
			mapping_has_file(mapping) ? mapping->serial : 0,
		};
	}
}

static bool is_shunned(const struct mapper *mapper, __u32 pid)
{
	for (size_t i = 0; i < MAX_SHUNNED; i++) {
		if (mapper->shunned[i].pid == pid && module_time() < mapper->shunned[i].until)
			return true;
	}
	return false;
}

static void answer(const struct mapper *mapper, __u32 id, bool unanswered, size_t size)
{
	struct unwound reply;

	reply.id = id;
	reply.unanswered = unanswered;
	memcpy(reply.text, mapper->reply.data, size);
	helper_reply(mapper->socket, &reply, offsetof(struct unwound, text) + size);
}

/* False if the mappings of the process are still being read. */
static bool unwind(struct mapper *mapper, const struct lockcon_user_stack *copy)
{
	if (!spaces_prepare(&mapper->spaces, copy))
		return false;
	if (is_shunned(mapper, copy->pid)) {
		answer(mapper, copy->id, true, 0);
		return true;
	}
	prepare_request(mapper, copy);
	/* The first failure may be no fault of this process's files. */
	for (int tries = 0; tries < 2; tries++) {
		if (consult_unwinder(mapper)) {
			answer(mapper, copy->id, false, mapper->reply_size);
			return true;
		}
	}
	mapper->shunned[mapper->nr_shunned % MAX_SHUNNED].pid = copy->pid;
	mapper->shunned[mapper->nr_shunned++ % MAX_SHUNNED].until = module_time() + SHUN_NS;
	answer(mapper, copy->id, true, 0);
	return true;
}

static void take_request(struct mapper *mapper, const struct lockcon_user_stack *copy)
{
	struct parked *parked;

	if (!copy->id && copy->pid)
		spaces_prepare(&mapper->spaces, copy);
	if (copy->id && copy->pid && unwind(mapper, copy))
		return;
	if (!copy->id || !copy->pid || mapper->nr_parked >= MAX_PARKED) {
		answer(mapper, copy->id, false, 0);
		return;
	}
	parked = zalloc(sizeof(*parked));
	parked->copy = *copy;
	DL_APPEND(mapper->parked, parked);
	mapper->nr_parked++;
}

static void retry_parked(struct mapper *mapper)
{
	struct parked *parked, *next;

	DL_FOREACH_SAFE(mapper->parked, parked, next) {
		if (!unwind(mapper, &parked->copy))
			continue;
		DL_DELETE(mapper->parked, parked);
		mapper->nr_parked--;
		free(parked);
	}
}

static void serve(int socket)
{
	struct mapper *mapper = zalloc(sizeof(*mapper));
	UT_array *fds = array_of(sizeof(struct pollfd));
	const struct pollfd requests = { socket, POLLIN };
	struct lockcon_user_stack copy;

	mapper->socket = socket;
	/* If this fails, the first stack tries again. */
	helper_start(&mapper->unwinder, &unwinder_job, take_reply, mapper);
	utarray_push_back(fds, &requests);
	spaces_init(&mapper->spaces, fds);
	while (poll(utarray_front(fds), utarray_len(fds),
		    mapper->spaces.nr_reading ? PARKED_POLL_MS : -1) >= 0) {
		spaces_update(&mapper->spaces);
		while (helper_receive(socket, &copy, sizeof(copy)))
			take_request(mapper, &copy);
		if (spaces_finish_readings(&mapper->spaces))
			retry_parked(mapper);
	}
}

/* While it waits for the unwinder or for /proc, it polls, and so is never idle for long. */
const struct helper_job mapper_job = { "lockstat-helper", serve, 2000 };
