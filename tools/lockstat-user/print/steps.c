// SPDX-License-Identifier: GPL-2.0
/* See steps.h. Names may hold any bytes, so all of them are escaped. */
#include "model/blocked.h"
#include "model/names.h"
#include "print/details.h"
#include "print/steps.h"
#include "print/words.h"

/* As in "writer (pid 7)". */
void print_task_of(FILE *out, const struct step *step)
{
	if (step->context != LOCKCON_CONTEXT_TASK)
		fprintf(out, "an interrupt (%s)", context_name(step->context).text);
	else
		print_name(out, "", step->task ?: "a task");
	if (step->pid)
		fprintf(out, " (pid %u)", step->pid);
}

void print_function_of(FILE *out, const struct step *step)
{
	char *call = step->call ? call_text(step->call) : NULL;

	print_name(out, " in ", step->function);
	if (call)
		fprintf(out, " during %s", call);
	free(call);
}

/* Prints nothing for the root cgroup. */
void print_cgroup_of(FILE *out, const struct step *step)
{
	if (step->cgroup && strcmp(step->cgroup, "/"))
		print_name(out, ", cgroup ", step->cgroup);
}

/* As in "a folio's lock of /var/log/app" or "mmap_lock (rwsem:W)". */
void print_awaited(FILE *out, const struct step *wait)
{
	char *object = wait->guarded ? object_text(wait->guarded) : NULL;
	const char *nameless = is_grace(wait->type) ? "a grace period" : "a lock";

	if (is_blocked(wait->type)) {
		fputs(blocked_words(wait->type), out);
	} else {
		print_name(out, "", wait->full_name ?: nameless);
		fprintf(out, " (%s)", type_name(wait->type).text);
	}
	print_name(out, " of ", object);
	free(object);
}

/* For a wait further down a chain: as in "which waited for a buffer in jbd2_commit". */
void print_inner_wait(FILE *out, const struct step *wait)
{
	fputs("which waited for ", out);
	print_awaited(out, wait);
	print_function_of(out, wait);
}

/* For a holder, a waker or a queued writer: as in "held by writer (pid 7)". */
void print_party_step(FILE *out, const struct step *step)
{
	if (step->flags & LINK_RELEASER)
		fputs("taker unknown; released by ", out);
	else
		fprintf(out, "%s%s ", step->flags & LINK_GUESS ? "likely " : "",
			step->kind == LINK_WRITER ? "queued behind the writer" :
			step->kind == LINK_WAKER ? "woken by" :
			step->flags & LINK_NEXT ? "handed to" :
			step->flags & LINK_TAKER ? "taken by" :
			step->flags & LINK_READER ? "held for reading by" : "held by");
	print_task_of(out, step);
}

/* The task that a root is about: the one @before it, or else the waiter itself. */
static void print_subject(FILE *out, const struct step *before)
{
	if (before->kind == LINK_HOLDER || before->kind == LINK_WAKER)
		print_task_of(out, before);
	else
		fputs("the waiter", out);
}

static void print_preempted(FILE *out, const struct step *root, const struct step *before, bool now)
{
	if (root->task) {
		print_task_of(out, root);
		fputs(now ? " is keeping " : " kept ", out);
	}
	print_subject(out, before);
	fputs(root->task ? " off its CPU" : now ? " is waiting for a CPU" : " waited for a CPU",
	      out);
}

static void print_throttled(FILE *out, const struct step *root)
{
	fputs(" was throttled by the CPU quota of", out);
	print_name(out, " cgroup ", root->object ?: root->cgroup ?: "[none]");
	if (!root->object)
		fputs(", or of one above it", out);
}

/* Says what the task @before the root did, if that is the root. Returns whether it is. */
static bool print_doing(FILE *out, const struct step *root, const struct step *before, bool now)
{
	const char *is = now ? "is" : "was";

	if (root->kind != LINK_RUNNING && root->kind != LINK_THROTTLED &&
	    root->kind != LINK_ASLEEP && root->kind != LINK_KEPT &&
	    (root->kind != LINK_EXITED || before->kind != LINK_HOLDER))
		return false;

	print_subject(out, before);
	if (root->kind == LINK_RUNNING)
		fprintf(out, " %s running", is);
	else if (root->kind == LINK_THROTTLED)
		print_throttled(out, root);
	else if (root->kind == LINK_ASLEEP)
		fprintf(out, " %s asleep by choice", is);
	else if (root->kind == LINK_KEPT)
		fputs(" left the lock held, and another task released it", out);
	else
		fputs(" exited, and left the lock held", out);
	return true;
}

/* @before is the step before @root, which may be all zeroes. If @now, the root still holds. */
void print_root(FILE *out, const struct step *root, const struct step *before, bool now)
{
	static const char *const words[NR_LINK_KINDS] = {
		[LINK_UNKNOWN] = "not known",
		[LINK_IO] = "I/O",
		[LINK_DELAY] = "a timed delay, or a timeout",
		[LINK_GRACE] = "an RCU grace period",
		[LINK_EXITED] = "a task exited, and left the lock held",
		[LINK_HANDOVER] = "the lock was passing to its next holder",
		[LINK_DEADLOCK] = "a deadlock",
		[LINK_NO_TAKER] = "not known; the lock's taker is unknown",
		[LINK_READERS] = "not known; readers hold the lock, and it does not name them",
	};

	if ((words[root->kind] ? root->flags : root->flags | before->flags) & LINK_GUESS)
		fputs("(a guess) ", out);
	if (print_doing(out, root, before, now))
		return;

	if (root->kind == LINK_PREEMPTED) {
		print_preempted(out, root, before, now);
	} else if (root->kind == LINK_INTERRUPT) {
		/* An idle task has the pid 0, as an interrupt does. */
		print_task_of(out, root);
		fputs(" ended the wait", out);
		print_function_of(out, root);
	} else {
		fputs(words[root->kind], out);
		print_name(out, " on ", root->object);
	}
}
