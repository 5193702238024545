// SPDX-License-Identifier: GPL-2.0
/* The JSON of findings, and of what the tasks did otherwise. Documentation/formats.rst has it. */
#include "model/owner.h"
#include "print/json_chains.h"
#include "print/json_details.h"
#include "print/print.h"
#include "print/words.h"
#include "query/diff.h"

#define MAX_NAMES	20

static json_object *task_as_json(const char *name, __u32 pid, const char *key, __u64 amount)
{
	json_object *object = new_object();

	set(object, "comm", text_of(name));
	if (pid)
		set_number(object, "pid", pid);
	set_number(object, key, amount);
	return object;
}

static json_object *tally_as_json(const struct tally *who, const char *key)
{
	json_object *object = task_as_json(who->id.name, who->pid, key, who->amount);
	const struct owner owner = owner_of(who->path ?: "");

	if (*owner.name)
		set_text(object, owner.is_container ? "container" : "unit", owner.name);
	return object;
}

/* The root in words, and as a link. */
static json_object *root_as_json(const struct finding *finding)
{
	json_object *object = new_object();
	char *text = text_from(print_chief_root, &finding->causes);

	set(object, "text", must(json_object_new_string(text)));
	set(object, "root", step_as_json(&chief_root_of(&finding->causes).root->step));
	free(text);
	return object;
}

static json_object *victims_as_json(const struct finding *finding, const struct about *about)
{
	json_object *array = new_array(), *object;

	for_each_in_hash(victim, finding->victims) {
		if (!victim->matters || json_object_array_length(array) == MAX_NAMES)
			break;
		object = tally_as_json(victim, "time");
		set_number(object, "tasks", victim->nr_tasks);
		set(object, "active",
		    about->has_samples ? json_object_new_uint64(victim->active) : NULL);
		set_number(object, "likely", victim->likely);
		set_flag(object, "cause", victim->is_cause);
		append(array, object);
	}
	return array;
}

json_object *findings_as_json(const struct stalls *stalls)
{
	json_object *array = new_array();

	for_each_finding(finding, stalls->findings) {
		json_object *object = root_as_json(finding), *users;
		const char *unit = finding->root->kind == LINK_PREEMPTED ? "time" : "bytes";

		set_number(object, "time", finding->time);
		set(object, "victims", victims_as_json(finding, &stalls->report.about));
		users = set(object, "users", new_array());
		for_each_in_hash(user, finding->users) {
			if (json_object_array_length(users) < MAX_NAMES)
				append(users, tally_as_json(user, unit));
		}
		set(object, "chains", chains_as_json(&finding->causes));
		if (finding->user_stack)
			set(object, "user_stack", user_stack_as_json(finding->user_stack));
		set(object, "remedy", remedy_as_json(finding->remedy));
		append(array, object);
	}
	return array;
}

json_object *pastimes_as_json(const struct pastime *pastimes)
{
	json_object *array = new_array();

	for (const struct pastime *each = pastimes; each < pastimes + MAX_PASTIMES && each->time;
	     each++) {
		json_object *object = task_as_json(each->name, each->pid, "time", each->time);
		json_object *places = set(object, "places", new_array()), *item;

		for (size_t i = 0; i < MAX_PLACES && each->places[i].time; i++) {
			item = new_object();
			set_text(item, "call", each->places[i].call ?: "");
			set_text(item, "function", each->places[i].function ?: "");
			set_number(item, "time", each->places[i].time);
			append(places, item);
		}
		if (each->user_stack)
			set(object, "user_stack", user_stack_as_json(each->user_stack));
		append(array, object);
	}
	return array;
}

json_object *changed_findings_as_json(const struct report *sides)
{
	UT_array *pairs = pair_findings(sides);
	json_object *array = new_array();

	for_each_in_array(const struct finding_pair, pair, pairs) {
		json_object *object = root_as_json(pair->finding);

		set_number(object, "before", pair->times[BEFORE]);
		set_number(object, "after", pair->times[AFTER]);
		append(array, object);
	}
	utarray_free(pairs);
	return array;
}
