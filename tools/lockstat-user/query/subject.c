// SPDX-License-Identifier: GPL-2.0
/* Which line a row belongs to, and what that line is called. */
#include <string.h>
#include <sys/param.h>

#include "query/subject.h"
#include "util/array.h"

static const struct lockcon_key2 *key_of(const struct row *row, enum party party)
{
	return party == WAITER ? &row->key : &row->holder;
}

static __u64 caller_of(const struct lockcon_key2 *key, const struct query *query,
		       const struct catalog *catalog)
{
	return query->past_wrappers ? telling_caller(catalog, key) : key->caller;
}

static struct actor actor_of(const struct row *row, enum party party, const struct query *query,
			     const struct catalog *catalog)
{
	const struct lockcon_key2 *key = key_of(row, party);
	unsigned int dimensions = dimensions_of(query, party);
	const struct stack *stack = query->max_stack[party] ? catalog_stack(catalog, key->stack) :
							      NULL;
	struct actor actor = { .comm = "", .call = "" };

	if (dimensions & DIMENSION(CALLER)) {
		actor.type = key->type;
		actor.caller = caller_of(key, query, catalog);
	}
	if (dimensions & DIMENSION(TASK)) {
		actor.context = row->flags & ROW_OVERFLOW ? LOCKCON_CONTEXT_TASK : key->context;
		if (query->merge_tasks) {
			actor.comm = key->comm;
		} else if (query->by_process && key->process) {
			actor.pid = process_pid(key->process);
			actor.task_start = key->process;
		} else {
			actor.pid = key->pid;
			actor.task_start = key->task_start;
		}
	}
	if (dimensions & DIMENSION(CGROUP))
		actor.cgroup = key->cgroup;
	if (query->by_user_stack[party]) {
		const struct user_stack *user = user_stacks_find(&catalog->user_stacks,
								 key->user_stack);

		actor.call = catalog_call(catalog, key->call) ?: "";
		actor.user_stack = user ? user->id : 0;
	}
	if (stack) {
		actor.nr_frames = MIN(stack->nr, query->max_stack[party]);
		actor.frames = stack->ips;
	}
	return actor;
}

static void add_lock(struct subject *subject, const struct lockcon_key2 *key,
		     const struct query *query, const struct catalog *catalog)
{
	const struct lock *lock = catalog_lock(catalog, key);

	subject->kind = kind_of(key->type);
	subject->lock_name = query->full_names ? full_name_of(lock) :
			     lock && lock->name ? lock->name : "";
	if (is_blocked(key->type))
		subject->lock_name = blocked_name(catalog, key);
	subject->lock = query->merge_locks && *subject->lock_name ? 0 : key->lock;
}

/* The fields that tell the lines by lock apart. */
struct subject lock_subject_of(const struct row *row, const struct query *query,
			       const struct catalog *catalog)
{
	struct subject subject = { .flags = row->flags & ROW_OVERFLOW };

	add_lock(&subject, &row->key, query, catalog);
	if (subject.flags)
		subject.lock_name = "";
	return subject;
}

struct subject subject_of(const struct row *row, const struct query *query,
			  const struct catalog *catalog)
{
	const struct lockcon_key2 *key = &row->key;
	struct subject subject = {
		.flags = row->flags,
		.class = class_of(key->type),
		.lock_name = "",
		.began = is_single(row->sort) ? row->began : 0,
	};

	if (query->dimensions & DIMENSION(LOCK))
		add_lock(&subject, key, query, catalog);
	for_each_party(party)
		subject.actors[party] = actor_of(row, party, query, catalog);
	return subject;
}

static int compare_actors(const struct actor *a, const struct actor *b)
{
	return compare(a->context, b->context) ?:
	       compare(a->pid, b->pid) ?:
	       compare(a->task_start, b->task_start) ?:
	       strncmp(a->comm, b->comm, LOCKCON_COMM_LEN) ?:
	       compare(a->cgroup, b->cgroup) ?:
	       compare(a->caller, b->caller) ?:
	       compare(a->type, b->type) ?:
	       strcmp(a->call, b->call) ?:
	       compare(a->user_stack, b->user_stack) ?:
	       compare(a->nr_frames, b->nr_frames) ?:
	       (a->nr_frames ? memcmp(a->frames, b->frames, a->nr_frames * sizeof(*a->frames)) : 0);
}

int compare_subjects(const struct subject *a, const struct subject *b)
{
	return compare(a->flags, b->flags) ?:
	       compare(a->class, b->class) ?:
	       compare(a->began, b->began) ?:
	       compare(a->lock, b->lock) ?:
	       strcmp(a->lock_name, b->lock_name) ?:
	       compare(a->kind, b->kind) ?:
	       compare_actors(&a->actors[WAITER], &b->actors[WAITER]) ?:
	       compare_actors(&a->actors[HOLDER], &b->actors[HOLDER]);
}

static char *task_name(const struct lockcon_key2 *key)
{
	if (key->context != LOCKCON_CONTEXT_TASK)
		return formatted("[%s]", context_name(key->context).text);
	return must(strndup(key->comm, LOCKCON_COMM_LEN));
}

/* Returns the placeholder, such as "[overflow]", for @party's names; NULL if @party is known. */
static const char *stand_in(const struct row *row, enum party party)
{
	if (party == WAITER)
		return row->flags & ROW_OVERFLOW ? "[overflow]" :
		       row->flags & ROW_RETIRED ? "[retired]" : NULL;
	if (row->flags & ROW_HAS_HOLDER)
		return NULL;
	if (row->flags & ROW_READERS)
		return "[readers]";
	return is_grace(row->key.type) ? NO_HOLDER : "Unknown";
}

static struct label label_of(enum dimension dimension, const struct subject *subject,
			     const struct row *row, const struct catalog *catalog)
{
	enum party party = dimension >= BY_HOLDER_CALLER ? HOLDER : WAITER;
	const struct lockcon_key2 *key = key_of(row, party);
	const char *name = stand_in(row, party);
	bool typed = !(row->flags & (ROW_UNTIMED | ROW_TYPELESS));
	struct label label = { .type = key->type };

	switch (dimension - party * HOLDER_SHIFT) {
	case BY_LOCK:
		label.number = subject->lock;
		label.name = must(strdup(name ?: subject->lock_name));
		label.has_type = typed;
		break;
	case BY_CALLER:
		label.has_type = typed;
		label.name = name ? formatted("%s", name) :
				    frame_name(catalog, subject->actors[party].caller);
		break;
	case BY_TASK:
		label.number = name && party == HOLDER ? -1 : (int)key->pid;
		label.name = name ? formatted("%s", name) : task_name(key);
		break;
	default:
		label.name = name ? formatted("%s", name) : cgroup_name(catalog, key->cgroup);
	}
	return label;
}

/* A process goes by the name of its leader, or else by that of its latest thread. */
static void label_process(struct label *label, const struct lockcon_key2 *key,
			  const struct catalog *catalog)
{
	const struct object *process = objects_find(&catalog->objects, key->process);

	if (key->process)
		label->number = process_pid(key->process);
	if (process) {
		free(label->name);
		label->name = formatted("%s", process->facts.name);
	}
}

/* The column before the name: an address, a type or a pid. A cgroup has none. */
struct name label_lead(const struct label *label, enum dimension dimension)
{
	struct name lead = {};

	if (dimension == BY_LOCK)
		snprintf(lead.text, sizeof(lead.text), "%llx", label->number);
	else if (dimension == BY_TASK || dimension == BY_HOLDER_TASK)
		snprintf(lead.text, sizeof(lead.text), "%lld", label->number);
	else if (label->has_type)
		lead = type_name(label->type);
	return lead;
}

/* For the label of a lock. */
struct name label_kind(const struct label *label)
{
	return label->has_type ? kind_name(label->type) : (struct name){};
}

/* The names of the addresses of one of the catalog's stacks, up to @end. */
struct named_stack {
	UT_hash_handle hh;
	const __u64 *end;
	char *frames[];
};

static char **frames_of(struct table *table, const struct actor *actor,
			const struct catalog *catalog)
{
	static char *none[1];
	struct named_stack *stack;
	const __u64 *end;

	if (!actor->nr_frames)
		return none;
	end = actor->frames + actor->nr_frames;
	HASH_FIND_PTR(table->stacks, &end, stack);
	if (stack)
		return stack->frames;
	stack = zalloc(sizeof(*stack) + (actor->nr_frames + 1) * sizeof(*stack->frames));
	stack->end = end;
	for (unsigned int i = 0; i < actor->nr_frames; i++)
		stack->frames[i] = frame_name(catalog, actor->frames[i]);
	HASH_ADD_PTR(table->stacks, end, stack);
	return stack->frames;
}

/* @latest is the row of the line's latest wait, which has its tasks' latest names. */
void label_line(struct table *table, struct line *line, const struct subject *subject,
		const struct row *latest, const struct query *query, const struct catalog *catalog)
{
	struct label *last = NULL;

	line->flags = subject->flags;
	line->class = subject->class;
	line->kind = subject->kind;
	line->lock = subject->lock;
	for_each_dimension(dimension, query->dimensions) {
		last = &line->labels[dimension];
		*last = label_of(dimension, subject, latest, catalog);
		if (dimension != BY_TASK && dimension != BY_HOLDER_TASK)
			continue;
		if (query->merge_tasks)
			last->number = 0;
		else if (query->by_process)
			label_process(last, key_of(latest, dimension == BY_TASK ? WAITER : HOLDER),
				      catalog);
	}
	/* Lines by task or cgroup alone have no column that shows the class, so tag the name. */
	if (subject->class != CLASS_LOCK && last &&
	    !(query->dimensions & ~(DIMENSION(TASK) | DIMENSION(CGROUP)))) {
		char *name = last->name;

		last->name = formatted("%s [%s]", name, class_name(subject->class));
		free(name);
	}
	for_each_party(party)
		line->frames[party] = frames_of(table, &subject->actors[party], catalog);
}

void line_free(struct line *line)
{
	free(line->histogram);
	for (size_t i = 0; i < NR_DIMENSIONS; i++)
		free(line->labels[i].name);
}

static void free_stack(struct named_stack *stack)
{
	for (char **frame = stack->frames; *frame; frame++)
		free(*frame);
	free(stack);
}

void table_free(struct table *table)
{
	for (size_t i = 0; i < table->nr; i++)
		line_free(&table->lines[i]);
	free(table->lines);
	hash_free(table->stacks, free_stack);
}
