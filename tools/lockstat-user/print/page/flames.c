// SPDX-License-Identifier: GPL-2.0
/* The flame graph of waiting: the waiter's stack, its wait, the holder's stack, and so on. */
#include <string.h>

#include "model/blocked.h"
#include "model/own_frames.h"
#include "print/details.h"
#include "print/page/flames.h"
#include "print/steps.h"
#include "print/words.h"
#include "query/timeline.h"
#include "util/array.h"

/* The smallest frames are left out until the rest fit. */
#define MAX_BYTES	600000
#define FRAME_BYTES	40	/* of JSON, besides the name */
#define LEAST_PART	4000
#define MAX_NAME	200

/* Each frame has a table of the frames above it, and most of those tables hold a single frame. */
#undef HASH_INITIAL_NUM_BUCKETS
#undef HASH_INITIAL_NUM_BUCKETS_LOG2
#define HASH_INITIAL_NUM_BUCKETS	2U
#define HASH_INITIAL_NUM_BUCKETS_LOG2	1U

/* page.js has a colour for each, by number. A root has that of its series, from FLAME_ROOT on. */
enum flame_kind { FLAME_TASK, FLAME_USER, FLAME_KERNEL, FLAME_WAIT, FLAME_ROOT };

/* The slices that have the same frames. */
struct path {
	UT_hash_handle hh;
	struct path_id {
		struct lockcon_key2 waiter;
		struct lockcon_key2 holder;
		__u32 chain;
		__u32 series;
	} id;
	__u64 time;
};

/* @above are the frames that stand on this one, by their names. */
struct flame {
	UT_hash_handle hh;
	json_object *name;
	enum flame_kind kind;
	__u64 time;
	struct flame *above;
};

/* @top is the latest frame of the path that is being added, which has @time. */
struct graph {
	const struct profile *profile;
	unsigned int max_stack;
	struct path *paths;
	struct flame *top;
	__u64 time;
};

static struct lockcon_key2 key_of_frames(const struct catalog *catalog, struct lockcon_key2 key)
{
	key = key_with(key, LOCKCON_KEY_TASK | LOCKCON_KEY_CALLER | LOCKCON_KEY_STACK |
			    LOCKCON_KEY_CALL | LOCKCON_KEY_USER_STACK);
	key.pid = 0;
	key.task_start = 0;
	key.user_stack = user_stacks_settled_id(&catalog->user_stacks, key.user_stack);
	return key;
}

static void add_to_path(const struct slice *slice, enum series series, void *context)
{
	struct graph *graph = context;
	const struct catalog *catalog = &graph->profile->catalog;
	const struct path_id id = {
		key_of_frames(catalog, slice->key), key_of_frames(catalog, slice->holder),
		slice->chain, series,
	};
	const struct row row = row_of_slice(slice);
	struct path *path;

	if (series == SERIES_RUNNING ||
	    (series == SERIES_OTHER && !is_lost_time(graph->profile, &row)))
		return;
	HASH_FIND(hh, graph->paths, &id, sizeof(id), path);
	if (!path) {
		path = zalloc(sizeof(*path));
		path->id = id;
		HASH_ADD(hh, graph->paths, id, sizeof(id), path);
	}
	path->time += slice->time;
}

/* Frees @text, which has been escaped. */
static void push(struct graph *graph, enum flame_kind kind, char *text)
{
	json_object *name = take_words(text, MAX_NAME);
	const char *key = json_object_get_string(name);
	struct flame *flame;

	HASH_FIND_STR(graph->top->above, key, flame);
	if (flame) {
		json_object_put(name);
	} else {
		flame = zalloc(sizeof(*flame));
		*flame = (struct flame){ .name = name, .kind = kind };
		HASH_ADD_KEYPTR(hh, graph->top->above, key, strlen(key), flame);
	}
	flame->time += graph->time;
	graph->top = flame;
}

static void push_user_stack(struct graph *graph, const struct lockcon_key2 *key)
{
	const struct catalog *catalog = &graph->profile->catalog;
	const char *call = catalog_call(catalog, key->call);
	struct user_frame frames[LOCKCON_MAX_STACK];
	size_t nr = own_frames(user_stacks_find(&catalog->user_stacks, key->user_stack), frames,
			       graph->max_stack);

	while (nr--) {
		char *name = user_frame_name(&frames[nr]);

		push(graph, FLAME_USER, escaped(*frames[nr].function ? name : basename(name), ""));
		free(name);
	}
	if (call)
		push(graph, FLAME_KERNEL, call_text(call));
}

/* @function stands in for a stack that @key does not have. */
static void push_stacks(struct graph *graph, const struct lockcon_key2 *key, const char *function)
{
	const struct catalog *catalog = &graph->profile->catalog;
	const struct stack *stack = catalog_stack(catalog, key->stack);
	const char *names[LOCKCON_MAX_STACK] = { function };
	size_t nr = !stack && function;

	push_user_stack(graph, key);
	for (size_t i = 0; stack && i < stack->nr && nr < graph->max_stack; i++) {
		const struct frame *frame = catalog_frame(catalog, stack->ips[i]);

		if (!frame || frame->role == FUNCTION_SCHEDULER || !*frame->function)
			continue;
		/* The call has a frame of its own. */
		if (strstr(frame->function, "64_sys_") || !strcmp(frame->function, "do_syscall_64"))
			break;
		names[nr++] = frame->function;
	}
	while (nr--)
		push(graph, FLAME_KERNEL, escaped(names[nr], ""));
}

static void print_waits_for(FILE *out, const struct step *wait)
{
	fputs("waits for ", out);
	print_awaited(out, wait);
}

static void add_frames(struct graph *graph, const struct path_id *id)
{
	const struct catalog *catalog = &graph->profile->catalog;
	const struct link *link = links_at(&catalog->links, id->chain);
	struct lockcon_key2 task = id->waiter, holder = id->holder;
	struct step before = {}, step = step_of(catalog, link, 0);

	push(graph, FLAME_TASK, escaped(tally_id_of(&task, 0).name, ""));
	while (!is_root(step.kind)) {
		if (step.kind == LINK_WAIT) {
			push_stacks(graph, &task, step.function);
			push(graph, FLAME_WAIT, text_from(print_waits_for, &step));
		} else if (step.kind != LINK_WRITER) {
			step.pid = 0;
			push(graph, FLAME_TASK, text_from(print_party_step, &step));
			task = strncmp(holder.comm, link->key.comm, LOCKCON_COMM_LEN) ?
			       link->key : holder;
			holder = (struct lockcon_key2){};
		}
		step_free(&before);
		before = step;
		link = links_at(&catalog->links, link->next);
		step = step_of(catalog, link, 0);
	}
	if (before.kind == LINK_HOLDER || before.kind == LINK_WAKER)
		push_stacks(graph, &task, before.function);
	step.pid = 0;
	push(graph, FLAME_ROOT + id->series, text_from(print_root, &step, &before, false));
	if (step.kind == LINK_RUNNING && step.function)
		push(graph, FLAME_KERNEL, escaped(step.function, ""));
	step_free(&before);
	step_free(&step);
}

static size_t bytes_of(const struct flame *flame, __u64 least)
{
	size_t bytes = strlen(json_object_to_json_string(flame->name)) + FRAME_BYTES;

	for_each_in_hash(above, flame->above)
		bytes += above->time >= least ? bytes_of(above, least) : 0;
	return bytes;
}

static int by_time(const struct flame *a, const struct flame *b)
{
	return compare(b->time, a->time);
}

/* As [name, kind, time, frames above...]. */
static json_object *as_json(struct flame *flame, __u64 least)
{
	json_object *array = new_array();

	append(array, json_object_get(flame->name));
	append(array, must(json_object_new_int(flame->kind)));
	append(array, must(json_object_new_uint64(flame->time)));
	HASH_SORT(flame->above, by_time);
	for_each_in_hash(above, flame->above) {
		if (above->time >= least)
			append(array, as_json(above, least));
	}
	return array;
}

static void flame_free(struct flame *flame)
{
	hash_free(flame->above, flame_free);
	json_object_put(flame->name);
	free(flame);
}

json_object *flames_as_json(const struct profile *profile, const struct stalls *stalls,
			    unsigned int max_stack)
{
	struct flame *all = zalloc(sizeof(*all));
	struct graph graph = { profile, max_stack };
	json_object *json;
	__u64 least;

	all->name = text_of("all");
	visit_slices(profile, stalls, add_to_path, &graph);
	for_each_in_hash(path, graph.paths) {
		graph.top = all;
		graph.time = path->time;
		all->time += path->time;
		add_frames(&graph, &path->id);
	}
	hash_free(graph.paths, free);
	for (least = all->time / LEAST_PART + 1; bytes_of(all, least) > MAX_BYTES;)
		least += least / 4 + 1;
	json = as_json(all, least);
	flame_free(all);
	return json;
}
