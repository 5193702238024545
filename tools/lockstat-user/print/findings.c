// SPDX-License-Identifier: GPL-2.0
/* The text of explain's verdict and findings, and of the findings in a diff. */
#include <string.h>

#include "print/details.h"
#include "print/duration.h"
#include "print/print.h"
#include "print/steps.h"
#include "print/words.h"
#include "query/diff.h"
#include "util/size.h"

#define SHOWN_FINDINGS	3
#define SHOWN_NAMES	3
/* A finding does not lead the verdict if its victim has run for this many times as long. */
#define DWARFED		10
/* The hypervisor's share of the CPUs' busy time from which there is no all-clear. */
#define STOLEN_PERCENT	20

/* As in "8 x postgres" or "backup (pid 7)". */
void print_who(FILE *out, const struct tally *who)
{
	if (who->nr_tasks > 1)
		fprintf(out, "%u x ", who->nr_tasks);
	print_name(out, "", who->id.name);
	print_whereabouts(out, who->pid, who->path);
}

static void print_stack(FILE *out, const char *lead, const struct user_stack *stack,
			const struct layout *layout)
{
	if (layout)
		print_user_callers(out, lead, strlen(lead) + 2, stack, layout);
}

static void print_place(FILE *out, const struct place *place)
{
	char *call = place->call ? call_text(place->call) : NULL;

	fprintf(out, "in %s", call ?: place->function ? "the kernel" : "user space");
	if (place->function) {
		print_name(out, " (most in ", place->function);
		fputc(')', out);
	}
	free(call);
}

static void print_pastime(FILE *out, const struct pastime *pastime, const char *did,
			  const struct layout *layout)
{
	if (!pastime->time)
		return;
	print_name(out, "", pastime->name);
	print_whereabouts(out, pastime->pid, NULL);
	print_duration(out, did, pastime->time, ":");
	for (const struct place *place = pastime->places; place < pastime->places + MAX_PLACES;
	     place++) {
		if (percent_of(place->time, pastime->time) < 10 && place > pastime->places)
			break;
		fprintf(out, "%s %llu%% ", place > pastime->places ? "," : "",
			percent_of(place->time, pastime->time));
		print_place(out, place);
	}
	fputs(".\n", out);
	print_stack(out, "   from ", pastime->user_stack, layout);
}

/* Who suffered and how much, what they waited for, and why. Older captures lack the active time. */
static void print_headline(FILE *out, const struct finding *finding, const struct about *about)
{
	const struct tally *victim = finding->victims, *next = victim->hh.next;
	const struct step *wait = &finding->causes.causes->step;
	__u64 share = percent_of(finding->causes.causes->time, finding->causes.time);
	bool is_one = victim->nr_tasks == 1;

	print_who(out, victim);
	print_duration(out, " lost ", victim->amount, "");
	if (about->has_samples)
		fprintf(out, ", %llu%% of %s active time",
			percent_of(victim->amount, victim->active), is_one ? "its" : "their");
	if (next && next->matters && !next->is_cause)
		print_duration(out, ", and others ", finding->time - victim->amount, "");
	fprintf(out, ".\n%s waited%s for ", is_one ? "It" : "They",
		share >= 90 ? "" : share >= 50 ? " mostly" : " partly");
	print_awaited(out, wait);
	print_function_of(out, wait);
	fputs(victim->waits_for ? ", and the wait had not ended.\nRoot: " : ".\nRoot: ", out);
	print_chief_root(out, &finding->causes);
	fputs(".\n", out);
}

static void print_all_clear(FILE *out, const struct stalls *stalls)
{
	const struct budget *budget = &stalls->report.budget;
	const struct filter *filter = &stalls->query.filter;
	const struct finding *minor = stalls->findings;

	if (stalls->report.window.missing || stalls->report.about.lost_time)
		fputs("No stall is on record, but the record of that time has gaps.\n", out);
	else if (stalls->is_pooled)
		fputs("No stall is on record, but the history has pooled the smallest waits.\n",
		      out);
	else if (percent_of(budget->stolen, budget->busy) >= STOLEN_PERCENT)
		fprintf(out,
			"The hypervisor stole %llu%% of the CPUs' busy time. Otherwise no stall.\n",
			percent_of(budget->stolen, budget->busy));
	else
		fputs(filter->types || filter->locks || filter->functions ?
		      "No stall passes the filters.\n" :
		      "No stall: nothing held the watched tasks up for long.\n", out);
	if (!minor || minor->time * DWARFED < stalls->ran->time + minor->time ||
	    !percent_of(minor->time, stalls->report.status.duration))
		return;
	print_who(out, minor->victims);
	print_duration(out, " spent ", minor->victims->amount, " in short waits. Their root: ");
	print_chief_root(out, &minor->causes);
	fputs(".\n", out);
}

/* Without a @layout, there are no user stacks. */
void print_verdict(FILE *out, const struct stalls *stalls, const struct layout *layout)
{
	const struct finding *first = stalls->findings;

	if (stalls->matter) {
		if (!strcmp(stalls->ran->name, first->victims->id.name) &&
		    stalls->ran->time > DWARFED * first->victims->amount &&
		    first->victims->active > DWARFED * first->victims->amount)
			print_pastime(out, stalls->ran, " ran for ", NULL);
		print_headline(out, first, &stalls->report.about);
	} else if (!stalls->is_known) {
		fputs(stalls->report.about.watched_none ?
		      "No task was watched: none was in the target during the run.\n" :
		      "Not known: -L needs the paths of files, and " NO_ANSWER ".\n", out);
	} else {
		print_all_clear(out, stalls);
		for (size_t i = 0; i < MAX_PASTIMES; i++) {
			if (!i || stalls->ran[i].time * DWARFED > stalls->ran->time)
				print_pastime(out, &stalls->ran[i], " ran for ", layout);
		}
		for (size_t i = 0; i < MAX_PASTIMES; i++)
			print_pastime(out, &stalls->slept[i], " slept by choice for ", layout);
	}
}

void print_victim(FILE *out, const struct tally *victim, const struct about *about)
{
	print_who(out, victim);
	print_duration(out, ": ", victim->amount, "");
	if (about->has_samples)
		fprintf(out, ", %llu%% of active time", percent_of(victim->amount, victim->active));
	if (percent_of(victim->likely, victim->amount))
		print_duration(out, "; ", victim->likely, " of it is only likely");
}

static void print_victims(FILE *out, const struct finding *finding, const struct about *about)
{
	size_t nr = 0;

	for_each_in_hash(victim, finding->victims) {
		if (!victim->matters)
			break;
		if (nr == SHOWN_NAMES) {
			fprintf(out, TOPIC "and more\n", "");
			break;
		}
		fprintf(out, TOPIC, nr++ ? "" : "victims");
		print_victim(out, victim, about);
		fputc('\n', out);
	}
}

void print_users(FILE *out, const struct finding *finding)
{
	__u64 all = tallies_sum(finding->users);
	size_t nr = 0;

	for_each_in_hash(user, finding->users) {
		if (nr == SHOWN_NAMES || !percent_of(user->amount, all))
			break;
		if (nr++)
			fputs(", ", out);
		else
			fprintf(out, TOPIC,
				finding->root->kind == LINK_PREEMPTED ? "on CPU" :
				finding->root->kind == LINK_DIRTY     ? "dirtiers" :
									"users");
		print_who(out, user);
		if (finding->root->kind == LINK_PREEMPTED)
			fprintf(out, " %llu%%", percent_of(user->amount, all));
		else
			fprintf(out, " %s", size_of(user->amount).text);
	}
	fputs(nr ? "\n" : "", out);
}

void print_findings(FILE *out, const struct stalls *stalls, const struct layout *layout)
{
	const struct remedy *last = NULL;
	size_t nr = 0;

	for_each_finding(finding, stalls->findings) {
		if (++nr > SHOWN_FINDINGS && !stalls->is_listed)
			continue;
		fprintf(out, "\n%sFinding %zu: ", bold(layout), nr);
		print_chief_root(out, &finding->causes);
		fprintf(out, "%s\n", plain(layout));
		print_victims(out, finding, &stalls->report.about);
		print_causes(out, &finding->causes, true);
		print_stack(out, "   from     ", finding->user_stack, layout);
		print_users(out, finding);
		if (finding->remedy != last)
			print_remedy(out, finding->remedy, layout);
		last = finding->remedy ?: last;
	}
	if (nr > SHOWN_FINDINGS && !stalls->is_listed)
		fprintf(out, "\n-v shows %zu more.\n", nr - SHOWN_FINDINGS);
}

void print_changed_findings(FILE *out, const struct report *sides)
{
	UT_array *pairs = pair_findings(sides);

	if (utarray_len(pairs))
		fprintf(out, "\n%12s %12s   %s\n", "lost in A", "lost in B", "root");
	for_each_in_array(const struct finding_pair, pair, pairs) {
		for (enum side side = 0; side < NR_SIDES; side++) {
			struct duration time = duration_of(pair->times[side]);

			fprintf(out, "%9s %-2s ", time.number, time.unit);
		}
		fputs("  ", out);
		print_chief_root(out, &pair->finding->causes);
		fputc('\n', out);
	}
	utarray_free(pairs);
}
