// SPDX-License-Identifier: GPL-2.0
/* The links of a chain in words. Names may hold any bytes, so all of them are escaped. */
#include "model/blocked.h"
#include "model/names.h"
#include "model/owner.h"
#include "print/details.h"
#include "print/steps.h"
#include "print/words.h"
#include "util/clock.h"

/* The digits of a container's id that its manager shows. */
#define SHORT_ID	12
/* A disk is called full, or slow, from these means on. */
#define FULL_DEPTH	16
#define SLOW_REQUEST_NS	(10 * NS_PER_MS)

/* As in " (pid 7, nginx.service)". Either of @pid and @cgroup may be 0. */
void print_whereabouts(FILE *out, __u32 pid, const char *cgroup)
{
	struct owner owner = owner_of(cgroup ?: "");

	if (owner.is_container)
		owner.name[SHORT_ID] = '\0';
	if (pid || *owner.name)
		fprintf(out, pid ? " (pid %u" : " (", pid);
	if (*owner.name) {
		fputs(pid ? ", " : "", out);
		print_name(out, owner.is_container ? "container " : "", owner.name);
	}
	fputs(pid || *owner.name ? ")" : "", out);
}

/* As in "writer (pid 7)". */
void print_task_of(FILE *out, const struct step *step)
{
	if (step->context != LOCKCON_CONTEXT_TASK)
		fprintf(out, "an interrupt (%s)", context_name(step->context).text);
	else
		print_name(out, "", step->task ?: "a task");
	print_whereabouts(out, step->pid, step->cgroup);
}

void print_function_of(FILE *out, const struct step *step)
{
	char *call = step->call ? call_text(step->call) : NULL;

	print_name(out, " in ", step->function);
	if (call)
		fprintf(out, " during %s", call);
	free(call);
}

/* Prints nothing for the root cgroup, or for one that the task's service has named. */
void print_cgroup_of(FILE *out, const struct step *step)
{
	if (step->cgroup && strcmp(step->cgroup, "/") && !owner_of(step->cgroup).length)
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
		fprintf(out, "%s%s ", step->flags & (LINK_GUESS | LINK_LIKELY) ? "likely " : "",
			step->kind == LINK_WRITER ? "queued behind the writer" :
			step->flags & LINK_AWAITED ? "to be woken by" :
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
	if (root->flags & LINK_PINNED)
		fputs(", while its affinity left another CPU idle", out);
}

static void print_throttled(FILE *out, const struct step *root)
{
	fputs(" was throttled by the CPU quota of", out);
	print_name(out, " cgroup ", root->quota ?: root->cgroup ?: "[none]");
	if (!root->quota)
		fputs(", or of one above it", out);
	if (*root->limit->limit) {
		print_name(out, " (", root->limit->limit);
		fputc(')', out);
	}
}

/* As in "dm-1 (pgwal, on /srv/wal)". */
static void print_disk(FILE *out, const char *before, const struct step *root)
{
	print_name(out, before, root->object);
	if (!*root->disk->alias && !root->mounts)
		return;
	print_name(out, " (", root->disk->alias);
	print_name(out, *root->disk->alias ? ", on " : "on ", root->mounts);
	fputc(')', out);
}

static void print_health(FILE *out, const struct step *root)
{
	const struct link *disk = root->disk;
	bool is_full = root->flags & LINK_FULL || disk->depth >= FULL_DEPTH * 100;

	if (is_full)
		fputs(", which is full of requests", out);
	else if (disk->request_time >= SLOW_REQUEST_NS)
		fputs(", which is slow", out);
	if (!disk->request_time)
		return;
	if (is_full)
		fprintf(out, ": %llu at once,", (disk->depth + 50) / 100);
	print_duration(out, is_full ? " " : ": ", disk->request_time, " a request");
}

/* As in ", in cgroup /web at its memory.max of 1 GiB". */
static void print_limit(FILE *out, const struct step *root)
{
	if (root->quota) {
		print_name(out, ", in cgroup ", root->quota);
		print_name(out, " at its ", root->limit->limit);
	}
	if (*root->limit->user)
		print_name(out, root->quota ? ", of which " : "; of the machine's memory, ",
			   root->limit->user);
}

/* Returns whether @root is a resource. */
static bool print_resource(FILE *out, const struct step *root)
{
	if (root->kind == LINK_IO) {
		fputs("I/O", out);
		print_disk(out, " on ", root);
		print_health(out, root);
	} else if (root->kind == LINK_IO_LIMIT) {
		print_name(out, "the I/O quota of cgroup ",
			   root->quota ?: root->cgroup ?: "[none]");
		print_name(out, ", its ", root->quota ? root->limit->limit : NULL);
		print_disk(out, ", on ", root);
	} else if (root->kind == LINK_DIRTY) {
		fputs("the limit on dirty pages", out);
		print_name(out, ", from ", *root->limit->limit ? root->limit->limit : NULL);
		print_disk(out, "; they go to ", root);
		print_health(out, root);
	} else if (root->kind == LINK_MEMORY) {
		fputs(root->flags & LINK_REFAULT ? "want of memory: evicted pages were read back" :
		      root->flags & LINK_SWAP ? "want of memory: pages were swapped back in" :
		      root->flags & LINK_OVER_HIGH ? "want of memory: the kernel delayed the task" :
		      root->flags & LINK_COMPACT ? "want of contiguous memory: direct compaction" :
						   "want of memory: direct reclaim", out);
		print_name(out,
			   root->flags & (LINK_REFAULT | LINK_SWAP) ? " from " : ", with I/O on ",
			   root->object);
		if (!(root->flags & LINK_COMPACT))
			print_limit(out, root);
	} else {
		return false;
	}
	return true;
}

/* Says what the task @before the root did, if that is the root. Returns whether it is. */
static bool print_doing(FILE *out, const struct step *root, const struct step *before, bool now)
{
	const char *is = now ? "is" : "was";

	if (root->kind != LINK_RUNNING && root->kind != LINK_THROTTLED &&
	    root->kind != LINK_ASLEEP && root->kind != LINK_KEPT && root->kind != LINK_STOPPED &&
	    (root->kind != LINK_EXITED || before->kind != LINK_HOLDER))
		return false;

	print_subject(out, before);
	if (root->kind == LINK_RUNNING)
		fprintf(out, " %s running", is);
	else if (root->kind == LINK_THROTTLED)
		print_throttled(out, root);
	else if (root->kind == LINK_ASLEEP)
		fprintf(out, " %s asleep by choice", is);
	else if (root->kind == LINK_STOPPED)
		fprintf(out, " %s stopped", is);
	else if (root->kind == LINK_KEPT)
		fputs(" left the lock held, and another task released it", out);
	else
		fputs(" exited, and left the lock held", out);
	if (root->kind == LINK_RUNNING && root->flags & LINK_RECLAIM)
		print_limit(out, root);
	return true;
}

/* @before is the step before @root, which may be all zeroes. If @now, the root still holds. */
void print_root(FILE *out, const struct step *root, const struct step *before, bool now)
{
	static const char *const words[NR_LINK_KINDS] = {
		[LINK_UNKNOWN] = "not known",
		[LINK_DELAY] = "a timed delay, or a timeout",
		[LINK_GRACE] = "an RCU grace period",
		[LINK_EXITED] = "a task exited, and left the lock held",
		[LINK_HANDOVER] = "the lock was passing to its next holder",
		[LINK_DEADLOCK] = "a deadlock",
		[LINK_NO_TAKER] = "not known; the lock's taker is unknown",
		[LINK_READERS] = "not known; readers hold the lock, and it does not name them",
		[LINK_PEER] = "the other end was not reading, or the line to it is slow",
		[LINK_SERVER] = "the NFS server, or the network to it",
	};
	bool is_of_task = !words[root->kind] && root->kind != LINK_IO && root->kind < LINK_DIRTY;

	if ((root->flags | (is_of_task ? before->flags : 0)) & LINK_GUESS)
		fputs("(a guess) ", out);
	if (print_doing(out, root, before, now) || print_resource(out, root))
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
	}
}
