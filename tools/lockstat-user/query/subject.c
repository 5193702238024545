// SPDX-License-Identifier: GPL-2.0
/* Which line a row belongs to, and what that line is called. */
#include <string.h>
#include <sys/param.h>

#include "query/subject.h"
#include "util/array.h"

static bool asks(const struct query *query, enum dimension dimension)
{
	return query->dimensions & 1U << dimension;
}

struct subject subject_of(const struct lockcon_row *row, const struct query *query,
			  const struct catalog *catalog)
{
	const struct lockcon_key *key = &row->key;
	const struct stack *stack = catalog_stack(catalog, key->stack);
	struct subject subject = {
		.overflow = row->flags & LOCKCON_ROW_OVERFLOW,
		.grace = is_grace(key->type),
		.lock_name = "",
	};

	if (asks(query, BY_LOCK)) {
		const struct lock *lock = catalog_lock(catalog, key);

		subject.kind = kind_of(key->type);
		subject.lock_name = lock && lock->name ? lock->name : "";
		subject.lock = query->merge_locks && *subject.lock_name ? 0 : key->lock;
	}
	if (asks(query, BY_CALLER)) {
		subject.type = key->type;
		subject.caller = key->caller;
	}
	if (asks(query, BY_TASK)) {
		subject.context = subject.overflow ? LOCKCON_CONTEXT_TASK : key->context;
		subject.pid = key->pid;
		subject.task_start = key->task_start;
	}
	if (stack) {
		subject.nr_frames = MIN(stack->nr, query->max_stack);
		subject.frames = stack->ips;
	}
	return subject;
}

int compare_subjects(const struct subject *a, const struct subject *b)
{
	return compare(a->overflow, b->overflow) ?:
	       compare(a->grace, b->grace) ?:
	       compare(a->context, b->context) ?:
	       compare(a->pid, b->pid) ?:
	       compare(a->task_start, b->task_start) ?:
	       compare(a->lock, b->lock) ?:
	       strcmp(a->lock_name, b->lock_name) ?:
	       compare(a->kind, b->kind) ?:
	       compare(a->caller, b->caller) ?:
	       compare(a->type, b->type) ?:
	       compare(a->nr_frames, b->nr_frames) ?:
	       (a->nr_frames ? memcmp(a->frames, b->frames, a->nr_frames * sizeof(*a->frames)) : 0);
}

static char *task_name(const struct lockcon_key *key)
{
	if (key->context != LOCKCON_CONTEXT_TASK)
		return formatted("[%s]", context_name(key->context).text);
	return formatted("%.*s", LOCKCON_COMM_LEN, key->comm);
}

static struct label label_of(enum dimension dimension, const struct subject *subject,
			     const struct lockcon_row *latest, const struct catalog *catalog)
{
	const struct lockcon_key *key = &latest->key;
	struct label label = {};

	switch (dimension) {
	case BY_LOCK:
		snprintf(label.lead.text, sizeof(label.lead.text), "%llx", subject->lock);
		label.name = formatted("%s", subject->lock_name);
		label.kind = kind_name(key->type);
		break;
	case BY_CALLER:
		label.lead = type_name(key->type);
		label.name = frame_name(catalog, key->caller);
		break;
	default:
		snprintf(label.lead.text, sizeof(label.lead.text), "%u", key->pid);
		label.name = task_name(key);
	}
	return label;
}

static void rename_label(struct label *label, char *name)
{
	free(label->name);
	label->name = name;
}

/* @latest is the row of the line's latest wait, which has its task's latest name. */
void label_line(struct line *line, const struct subject *subject, const struct lockcon_row *latest,
		const struct query *query, const struct catalog *catalog)
{
	struct label *label = NULL;

	for_each_dimension(dimension, query->dimensions) {
		label = &line->labels[dimension];
		*label = label_of(dimension, subject, latest, catalog);
		if (subject->overflow)
			rename_label(label, formatted("[overflow]"));
	}
	/* Other lines show their type. */
	if (subject->grace && !asks(query, BY_LOCK) && !asks(query, BY_CALLER))
		rename_label(label, formatted("%s [grace]", label->name));

	line->frames = zalloc((subject->nr_frames + 1) * sizeof(*line->frames));
	for (__u32 i = 0; i < subject->nr_frames; i++)
		line->frames[i] = frame_name(catalog, subject->frames[i]);
}

void line_free(struct line *line)
{
	for (size_t i = 0; i < NR_DIMENSIONS; i++)
		free(line->labels[i].name);
	for (char **frame = line->frames; *frame; frame++)
		free(*frame);
	free(line->frames);
}
