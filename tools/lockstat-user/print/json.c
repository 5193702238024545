// SPDX-License-Identifier: GPL-2.0
/* One object a line. Its rows are written one by one, so that no tree of them all is built. */
#include "print/json_chains.h"
#include "print/json_details.h"
#include "print/print.h"
#include "query/lengths.h"
#include "util/array.h"

#define STATE_NAME(id, name, words) name,

static json_object *figure_of(const struct column *column, const struct line *line)
{
	__u64 value = column_value(column, &line->figures);

	if (!line_has_figure(line, column))
		return NULL;
	return must(column->unit == UNIT_THOUSANDTHS ? json_object_new_double(value / 1e3) :
		    column->unit == UNIT_CHANGE ? json_object_new_int64(value) :
		    json_object_new_uint64(value));
}

static void set_party(json_object *object, const struct line *line, enum party party,
		      const struct query *query)
{
	const struct label *labels = line->labels + party * HOLDER_SHIFT;
	unsigned int dimensions = dimensions_of(query, party);
	json_object *stack;

	if (!dimensions && !query->max_stack[party] && !query->by_user_stack[party])
		return;
	object = set(object, party == WAITER ? "waiter" : "holder", new_object());
	if (party == HOLDER)
		set(object, "known", must(json_object_new_boolean(line->flags & ROW_HAS_HOLDER)));

	if (dimensions & DIMENSION(CALLER)) {
		set_text(object, "type", label_lead(&labels[BY_CALLER], BY_CALLER).text);
		set(object, "function", text_of(labels[BY_CALLER].name));
	}
	if (dimensions & DIMENSION(TASK)) {
		if (!query->merge_tasks)
			set(object, "pid", must(json_object_new_int(labels[BY_TASK].number)));
		set(object, "comm", text_of(labels[BY_TASK].name));
	}
	if (dimensions & DIMENSION(CGROUP))
		set(object, "cgroup", text_of(labels[BY_CGROUP].name));
	if (query->max_stack[party]) {
		stack = set(object, "stack", new_array());
		for (char **frame = line->frames[party]; *frame; frame++)
			append(stack, text_of(*frame));
	}
	if (has_calls(query, party))
		set_party_details(object, line, party);
}

static void set_histogram(json_object *object, const __u64 *bins)
{
	json_object *array = set(object, "histogram", new_array());

	for (unsigned int i = 0; i < NR_BINS; i++) {
		json_object *bin = bins[i] ? new_object() : NULL;

		if (!bin)
			continue;
		set_number(bin, "from", i ? 1ULL << i : 0);
		set_number(bin, "count", bins[i]);
		append(array, bin);
	}
}

static json_object *line_of(const struct line *line, const struct query *query,
			    const struct column_list *list)
{
	const struct label *label = &line->labels[BY_LOCK];
	json_object *object = new_object(), *lock;

	for (size_t i = 0; i < list->nr; i++)
		set(object, list->at[i]->name, figure_of(list->at[i], line));
	if (query->dimensions & DIMENSION(LOCK)) {
		lock = set(object, "lock", new_object());
		set_text(lock, "address", label->number ? label_lead(label, BY_LOCK).text : "");
		set_text(lock, "name", label->name);
		set_text(lock, "type", label_kind(label).text);
		if (query->objects)
			set_lock_details(lock, line);
	}
	for_each_party(party)
		set_party(object, line, party, query);
	if (line->histogram)
		set_histogram(object, line->histogram);
	return object;
}

static json_object *sums_of(const struct lockcon_counts *counts)
{
	json_object *object = new_object();

	set_number(object, "contended", counts->contended);
	set_number(object, "wait_total", counts->wait_total);
	set_number(object, "wait_spin", counts->wait_spin);
	return object;
}

/* The figures are null if no type of @class, which is not that of blocked waits, was counted. */
static json_object *measured_sums_of(const struct report *report, enum wait_class class)
{
	__u32 types = class == CLASS_GRACE ? LOCKCON_GRACE_TYPES : LOCK_TYPES;
	json_object *object = sums_of(&report->sums[class]);

	if (report->sums[class].contended || types & ~report->unmeasured)
		return object;
	for (const char *const *key = NAMES("contended", "wait_total", "wait_spin"); *key; key++)
		set(object, *key, NULL);
	return object;
}

static json_object *states_of(const __u64 *states)
{
	static const char *const names[] = { STATES(STATE_NAME) };
	json_object *object = new_object();

	for (enum state state = 0; state < NR_STATES; state++)
		set_number(object, names[state], states[state]);
	return object;
}

static json_object *sources_of(__u32 sources)
{
	json_object *array = new_array();

	for_each_source(source, sources)
		append(array, text_of(source_name(source).text));
	return array;
}

static json_object *waiting_of(const struct report *report)
{
	const struct query query = {
		.dimensions = report->waiting.dimensions,
		.merge_tasks = report->query->merge_tasks,
		.objects = report->query->objects,
	};
	const struct column_list list = {
		{ &columns[COLUMN_CONTENDED], &columns[COLUMN_WAIT_MAX] }, 2
	};
	json_object *array = new_array();

	for (size_t i = 0; i < report->waiting.nr; i++)
		append(array, line_of(&report->waiting.lines[i], &query, &list));
	return array;
}

static json_object *long_sum_of(const struct long_waits *waits, enum wait_class class,
				unsigned int threshold)
{
	__u32 types = long_waits_types(waits, class);

	return types ? must(json_object_new_uint64(long_waits_sum(waits, types, threshold))) : NULL;
}

static json_object *long_waits_of(const struct long_waits *waits)
{
	json_object *array = new_array();

	for (unsigned int i = 0; i < NR_THRESHOLDS; i++) {
		json_object *object = new_object(), *types;

		set_number(object, "over", thresholds[i].length);
		set(object, "locks", long_sum_of(waits, CLASS_LOCK, i));
		set(object, "grace", long_sum_of(waits, CLASS_GRACE, i));
		types = set(object, "types", new_object());
		for (unsigned int type = 0; type < LOCKCON_NR_TYPES; type++) {
			__u64 count = waits->over[type][i];

			if (count)
				json_object_object_add(types, type_name(type).text,
						       json_object_new_uint64(count));
		}
		append(array, object);
	}
	return array;
}

static json_object *sampling_of(const struct report *report)
{
	const struct about *about = &report->about;
	json_object *sampling = new_object(), *estimates;

	set_number(sampling, "gaps", about->gap_time);
	set_number(sampling, "holders_scaled", about->holders_scaled);
	set(sampling, "user_stacks_scaled", json_object_new_boolean(about->user_stacks_scaled));
	if (!about->has_samples)
		return sampling;
	set_number(sampling, "instants", about->nr_instants);
	set_number(sampling, "coarse", about->coarse_time);
	set_number(sampling, "lost", about->lost_time);
	estimates = set(sampling, "estimates", new_array());
	for (const char *const *name = NAMES("states", "chains", "budget", "blocked"); *name;
	     name++)
		append(estimates, text_of(*name));
	if (!(about->flags & LOCKCON_RECORD_HOLDERS))
		append(estimates, text_of("holders"));
	if (report->window.source)
		append(estimates, text_of("waits"));
	if (about->flags & LOCKCON_RECORD_BY_LOCK || report->window.source)
		append(estimates, text_of("waiters"));
	return sampling;
}

static json_object *history_of(const struct window *window)
{
	json_object *history = new_object(), *gaps = set(history, "gaps", new_array());

	set_number(history, "missing", window->missing);
	for (size_t i = 0; i < window->nr_gaps && i < MAX_GAPS; i++) {
		json_object *gap = new_object();

		set_number(gap, "from", window->gaps[i].from);
		set_number(gap, "until", window->gaps[i].until);
		append(gaps, gap);
	}
	return history;
}

/* All of a report but its rows. */
static json_object *run_of(const struct report *report)
{
	json_object *run = new_object(), *losses;

	set_text(run, "kernel", report->about.kernel);
	if (*report->about.host)
		set_text(run, "host", report->about.host);
	if (report->window.source == HISTORY)
		set(run, "history", history_of(&report->window));
	set(run, "cpus",
	    report->about.nr_cpus ? json_object_new_uint64(report->about.nr_cpus) : NULL);
	set(run, "began", report->about.began ? json_object_new_uint64(report->about.began) : NULL);
	set_number(run, "duration", report->status.duration);
	set(run, "sources", sources_of(report->status.sources));
	set(run, "unavailable", sources_of(report->status.unavailable));
	losses = set(run, "losses", new_object());
	for (size_t i = 0; i < ARRAY_SIZE(report->status.losses); i++) {
		if (report->status.losses[i])
			json_object_object_add(losses, loss_name(i).text,
					       json_object_new_uint64(report->status.losses[i]));
	}
	if (report->about.gap_time || report->about.user_stacks_scaled || report->about.has_samples)
		set(run, "sampling", sampling_of(report));
	set_number(run, "overflowed", report->nr_overflowed);
	set(run, "locks", measured_sums_of(report, CLASS_LOCK));
	set(run, "grace", measured_sums_of(report, CLASS_GRACE));
	if (wants_blocked(&report->query->filter))
		set(run, "blocked", sums_of(&report->sums[CLASS_BLOCKED]));
	set(run, "blame", sum_of(report->states, NR_STATES) ? states_of(report->states) : NULL);
	set(run, "waiting", waiting_of(report));
	if (report->long_waits)
		set(run, "long_waits",
		    report->long_waits->measured ? long_waits_of(report->long_waits) : NULL);
	return run;
}

static void emit_rows(FILE *out, const struct table *table, const struct query *query,
		      const struct layout *layout)
{
	fputs(",\"rows\":[", out);
	for (size_t i = 0; i < table->nr; i++)
		emit(out, i ? "," : "", line_of(&table->lines[i], query, &layout->columns));
	fputs("]}\n", out);
}

static void emit_start(FILE *out, const char *view)
{
	fprintf(out, "{\"version\":%d,\"view\":\"%s\"", JSON_VERSION, view);
}

void print_json(FILE *out, const struct report *report, const struct layout *layout)
{
	static const char *const views[] = {
		[ROW_WAITS] = "waits", [ROW_HOLDS] = "holds", [ROW_BLAME] = "holders",
		[ROW_WORST] = "worst", [ROW_NOW] = "waiting",
	};

	emit_start(out, views[report->query->rows]);
	fprintf(out, ",\"interval\":%s", report->query->until ? "true" : "false");
	emit(out, ",\"run\":", run_of(report));
	if (report->query->rows == ROW_NOW)
		emit(out, ",\"roots\":", hangs_as_json(report->hangs));
	emit_rows(out, &report->main, report->query, layout);
}

void print_diff_json(FILE *out, const struct report *sides, const struct table *table,
		     const struct layout *layout)
{
	emit_start(out, "diff");
	emit(out, ",\"before\":", run_of(&sides[0]));
	emit(out, ",\"after\":", run_of(&sides[1]));
	emit(out, ",\"findings\":", changed_findings_as_json(sides));
	emit_rows(out, table, sides->query, layout);
}

static json_object *aspect_of(const struct report *report)
{
	struct column_list list = {};
	json_object *array = new_array();

	column_list_add_all(&list, report->query->rows, false);
	for (size_t i = 0; i < report->main.nr; i++)
		append(array, line_of(&report->main.lines[i], report->query, &list));
	return array;
}

static json_object *explained(const struct report *report, const struct line *line,
			      const struct explanation *explanation, const struct layout *layout)
{
	static const char *const aspects[NR_ASPECTS] = { "waiters", "holders", "worst" };
	json_object *row = line_of(line, report->query, &layout->columns);

	set(row, "average_waiting", json_object_new_double(average_waiting(report, line)));
	set(row, "blame", states_of(explanation->reports[ASPECT_HOLDERS].states));
	for (enum aspect aspect = 0; aspect < NR_ASPECTS; aspect++)
		set(row, aspects[aspect], aspect_of(&explanation->reports[aspect]));
	return row;
}

static struct explanation *explain_report(const struct profile *profile,
					  const struct report *report)
{
	return explain_lines(profile, report->query, report->main.lines, report->main.nr,
			     EXPLAINED_PARTIES);
}

/* The finished waits that @report selects, each with its share of its own class. */
static json_object *rows_of(const struct profile *profile, const struct report *report,
			    const struct layout *layout)
{
	struct explanation *explanations = explain_report(profile, report);
	json_object *rows = new_array();

	for (size_t i = 0; i < report->main.nr; i++) {
		const struct line *line = &report->main.lines[i];
		json_object *row = explained(report, line, &explanations[i], layout);

		set(row, "share", json_object_new_double(share_of(report, line)));
		append(rows, row);
	}
	explanations_free(explanations, report->main.nr);
	return rows;
}

static json_object *stalls_of(const struct profile *profile, const struct report *report,
			      const struct layout *layout)
{
	struct explanation *explanations = explain_report(profile, report);
	json_object *rows = new_array();

	for (size_t i = 0; i < report->main.nr; i++) {
		const struct line *line = &report->main.lines[i];
		json_object *row = explained(report, line, &explanations[i], layout);

		set_text(row, "class", class_name(line->class));
		set_number(row, "in_flight", line->figures.in_flight);
		set(row, "chains", chains_as_json(&explanations[i].causes));
		set(row, "remedy", remedy_as_json(explanations[i].remedy));
		append(rows, row);
	}
	explanations_free(explanations, report->main.nr);
	return rows;
}

void print_explanations_json(FILE *out, const struct profile *profile, const struct query *by_lock,
			     const struct stalls *stalls, const struct layout *layout)
{
	struct report report;

	pivot(profile, by_lock, &report);
	emit_start(out, "explain");
	emit(out, ",\"run\":", run_of(&report));
	emit(out, ",\"verdict\":", verdict_as_json(stalls));
	emit(out, ",\"findings\":", findings_as_json(stalls));
	emit(out, ",\"ran\":", pastimes_as_json(stalls->ran));
	emit(out, ",\"slept\":", pastimes_as_json(stalls->slept));
	emit(out, ",\"budget\":", budget_as_json(&stalls->report));
	emit(out, ",\"stalls\":", stalls_of(profile, &stalls->report, layout));
	emit(out, ",\"rows\":", rows_of(profile, &report, layout));
	fputs("}\n", out);
	report_free(&report);
}
