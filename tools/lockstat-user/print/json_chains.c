// SPDX-License-Identifier: GPL-2.0
/* The JSON of a verdict, a budget, chains and trees of waits. Documentation/formats.rst has it. */
#include <string.h>

#include "print/json_chains.h"
#include "print/json_details.h"
#include "print/print.h"
#include "print/words.h"
#include "util/array.h"

static void set_if_known(json_object *object, const char *key, const char *text)
{
	if (text)
		set_text(object, key, text);
}

json_object *verdict_as_json(const struct stalls *stalls)
{
	json_object *object = new_object();
	char *text = text_from(print_verdict, stalls, NULL);

	text[strlen(text) - 1] = '\0';
	for (char *end = text; (end = strchr(end, '\n'));)
		*end = ' ';

	set_flag(object, "matters", stalls->matter);
	set_flag(object, "known",
		 stalls->is_known && (stalls->matter || !stalls->report.window.missing));
	set(object, "text", must(json_object_new_string(text)));
	set_number(object, "wait_total", stalls->waits.wait_total);
	set_number(object, "wait_max", stalls->waits.wait_max);
	free(text);
	return object;
}

/* NULL, which is JSON's null, if the recording has no budget. */
json_object *budget_as_json(const struct report *report)
{
#define NAME(id, name, words) name,
	static const char *const names[] = { BUDGET_LINES(NAME) };
	const struct budget *budget = &report->budget;
	json_object *object = budget->nr_tasks ? new_object() : NULL;

	if (!object)
		return NULL;
	set(object, "tasks",
	    report->window.source ? NULL : json_object_new_uint64(budget->nr_tasks));
	set_number(object, "tasks_unsure", budget->nr_unsure);
	for (enum budget_line line = 0; line < NR_BUDGET_LINES; line++) {
		if (budget_has_line(report, line))
			set_number(object, names[line], budget->lines[line]);
		else
			set(object, names[line], NULL);
	}
	if (budget->busy) {
		json_object *machine = set(object, "machine", new_object());

		set_number(machine, "busy", budget->busy);
		set_number(machine, "stolen", budget->stolen);
		set_number(machine, "interrupts", budget->interrupts);
	}
	return object;
}

/* NULL, which is JSON's null, if there is no @remedy. */
json_object *remedy_as_json(const struct remedy *remedy)
{
	json_object *object;
	char *text;

	if (!remedy)
		return NULL;
	object = new_object();
	text = remedy_text(remedy);
	set_text(object, "name", remedy->name);
	set_text(object, "text", text);
	free(text);
	return object;
}

static const char *role_of(const struct step *holder)
{
	return holder->flags & LINK_RELEASER ? "releaser" : holder->flags & LINK_NEXT ? "next" :
	       holder->flags & LINK_TAKER ? "taker" : holder->flags & LINK_READER ? "reader" : NULL;
}

static void set_resource(json_object *object, const struct step *root)
{
	static const struct { __u16 flag; const char *name; } signs[] = {
		{ LINK_RECLAIM, "reclaim" }, { LINK_COMPACT, "compaction" }, { LINK_SWAP, "swap" },
		{ LINK_REFAULT, "refault" }, { LINK_OVER_HIGH, "over_high" }, { LINK_FULL, "full" },
		{ LINK_PINNED, "pinned" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++) {
		if (root->flags & signs[i].flag && root->kind != LINK_RUNNING)
			set_text(object, "sign", signs[i].name);
	}
	set_if_known(object, "alias", *root->disk->alias ? root->disk->alias : NULL);
	set_if_known(object, "mounts", root->mounts);
	if (root->disk->request_time) {
		set_number(object, "request_time", root->disk->request_time);
		set(object, "depth", must(json_object_new_double(root->disk->depth / 100.0)));
	}
	set_if_known(object, "quota", root->quota);
	set_if_known(object, "limit", *root->limit->limit ? root->limit->limit : NULL);
	set_if_known(object, "filler", *root->limit->user ? root->limit->user : NULL);
}

json_object *step_as_json(const struct step *step)
{
	json_object *object = new_object(), *stack;
	char address[sizeof(step->address) * 2 + 1];

	set_text(object, "link", link_kind_name(step->kind));
	set_flag(object, "guess", step->flags & (LINK_GUESS | LINK_LIKELY));
	set_if_known(object, "role", role_of(step));
	if (step->kind == LINK_WAIT)
		set_text(object, "type", type_name(step->type).text);
	if (step->context != LOCKCON_CONTEXT_TASK)
		set_text(object, "context", context_name(step->context).text);
	set_if_known(object, "comm", step->task);
	if (step->pid)
		set_number(object, "pid", step->pid);
	set_if_known(object, "function", step->function);
	set_if_known(object, "cgroup", step->cgroup);
	set_if_known(object, is_root(step->kind) ? "device" : "lock", step->object);
	if (is_root(step->kind))
		set_resource(object, step);
	set_if_known(object, "full_name", step->full_name);
	if (step->guarded)
		set(object, "object", object_as_json(step->guarded));
	set_if_known(object, "call", step->call);
	snprintf(address, sizeof(address), "%llx", step->address);
	set_if_known(object, "address", step->address ? address : NULL);
	if (step->flags & LINK_CUT)
		set_flag(object, "cut", true);
	if (step->user_stack)
		set(object, "user_stack", user_stack_as_json(step->user_stack));

	stack = *step->frames ? set(object, "stack", new_array()) : NULL;
	for (char **frame = step->frames; *frame; frame++)
		append(stack, text_of(*frame));
	return object;
}

static json_object *cause_as_json(const struct cause *cause)
{
	json_object *object = step_as_json(&cause->step), *functions, *function;

	set_number(object, "time", cause->time);
	if (cause->step.kind == LINK_RUNNING || cause->step.kind == LINK_WAIT) {
		set_number(object, "reclaim", cause->reclaim);
		set_number(object, "compaction", cause->compaction);
	}
	if (cause->step.kind != LINK_RUNNING)
		return object;

	functions = set(object, "functions", new_array());
	for (size_t i = 0; i < MAX_FUNCTIONS && cause->functions[i].name; i++) {
		function = new_object();
		set_text(function, "function", cause->functions[i].name);
		set_number(function, "time", cause->functions[i].time);
		append(functions, function);
	}
	return object;
}

/* Adds to @chains a list for each root under @parent. The first @depth of @path lead to @parent. */
static void add_chains(json_object *chains, const struct cause *parent, const struct cause **path,
		       size_t depth)
{
	json_object *chain;

	for (size_t i = 0; i < parent->nr_causes; i++) {
		path[depth] = &parent->causes[i];
		add_chains(chains, path[depth], path, depth + 1);
	}
	if (parent->nr_causes || !depth)
		return;
	chain = new_array();
	for (size_t i = 0; i < depth; i++)
		append(chain, cause_as_json(path[i]));
	append(chains, chain);
}

/* The first chain is the one that follows the largest share at each link. */
json_object *chains_as_json(const struct cause *top)
{
	const struct cause *path[MAX_CHAIN + 1];
	json_object *chains = new_array();

	add_chains(chains, top, path, 0);
	return chains;
}

json_object *hangs_as_json(const struct hang *first)
{
	json_object *array = new_array();

	for (const struct hang *hang = first; hang; hang = hang->next) {
		json_object *object = step_as_json(&hang->step);

		if (hang->step.kind == LINK_WAIT) {
			set_number(object, "contended", hang->waits.contended);
			set_number(object, "wait_max", hang->waits.wait_max);
		}
		if (hang->writer.kind)
			set(object, "queued_writer", step_as_json(&hang->writer));
		if (hang->holder.kind)
			set(object, "holder", step_as_json(&hang->holder));
		set(object, "waits", hangs_as_json(hang->below));
		append(array, object);
	}
	return array;
}
