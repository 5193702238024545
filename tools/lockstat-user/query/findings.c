// SPDX-License-Identifier: GPL-2.0
/*
 * Groups the chains by their roots, and decides which roots matter. Each victim is judged by its
 * own time, so that a busy neighbour cannot hide it.
 */
#include <string.h>
#include <sys/param.h>

#include "model/blocked.h"
#include "model/names.h"
#include "query/findings.h"
#include "util/array.h"
#include "util/clock.h"

/* Without a long wait, a victim must lose this much of its active time and of the run. */
#define ACTIVE_PERCENT	5
#define RUN_PERCENT	2
/* It takes this many times as much of waits for a CPU, or of sleeps that are only likely forced. */
#define SOFT_FACTOR	5
/* Brief waits count too, if they take this much of both, and the disk takes this long. */
#define BOUND_PERCENT	70
#define BINDING_NS	(2 * NS_PER_MS)
/* A kernel thread's wait must be this long. */
#define HANG_NS		NS_PER_SECOND
/* A task that uses this much of a resource is the cause of the others' waits for it. */
#define CAUSE_PERCENT	60
#define CAUSE_DISCOUNT	16
/* A victim that has lost this many times as much to one root does not matter to another. */
#define OUTWEIGHED	6

static const struct link *root_of(const struct catalog *catalog, __u32 chain,
				  const struct link **wait, const struct link **task)
{
	const struct link *link = links_at(&catalog->links, chain);

	for (*wait = *task = link; !is_root(link->kind);
	     link = links_at(&catalog->links, link->next))
		*(link->kind == LINK_WAIT ? wait : task) = link;
	return link;
}

static const char *disk_name(const struct catalog *catalog, const struct link *root)
{
	return links_like(&catalog->links, disk_of(root), root)->device_name;
}

static char *identity_of_limit(const struct catalog *catalog, const struct link *root)
{
	const struct link plain = limit_of(root), *limit = links_like(&catalog->links, plain, root);
	__u64 cgroup = limit->quota ?: plain.kind == LINK_MEMORY ? 0 : root->key.cgroup;
	char *name = cgroup ? cgroup_name(catalog, cgroup) : NULL;
	char *identity = formatted("%s %s", link_kind_name(plain.kind), name ?: "");

	free(name);
	return identity;
}

/* A root that is no resource is told by its task, or by the last wait of its chains. */
static char *identity_of(const struct catalog *catalog, __u32 chain)
{
	const struct link *wait, *task, *root = root_of(catalog, chain, &wait, &task);
	enum link_kind kind = root->kind == LINK_HANDOVER ? LINK_RUNNING : root->kind;
	const char *name = link_kind_name(kind);

	if (limit_of(root).kind)
		return identity_of_limit(catalog, root);
	switch (kind) {
	case LINK_IO:
		return *disk_name(catalog, root) ?
			       formatted("%s %s", name, disk_name(catalog, root)) :
			       formatted("%s %llu", name, root->device);
	case LINK_PREEMPTED:
	case LINK_DEADLOCK:
	case LINK_GRACE:
		return formatted("%s", name);
	case LINK_ASLEEP:
	case LINK_STOPPED:
		return formatted("%s %.*s", name, LOCKCON_COMM_LEN, task->key.comm);
	default:
		return formatted("%s %s %s", name, kind_name(wait->key.type).text,
				 is_blocked(wait->key.type) ? function_of(catalog, wait) :
							      lock_name_of(catalog, wait));
	}
}

static struct finding *finding_for(struct finding **all, const struct catalog *catalog, __u32 chain)
{
	char *identity = identity_of(catalog, chain);
	struct finding *finding;

	HASH_FIND_STR(*all, identity, finding);
	if (finding) {
		free(identity);
		return finding;
	}
	finding = zalloc(sizeof(*finding));
	finding->identity = identity;
	finding->root = root_of_chain(&catalog->links, chain);
	finding->rows = array_of(sizeof(struct row *));
	HASH_ADD_KEYPTR(hh, *all, identity, strlen(identity), finding);
	return finding;
}

struct tally_id id_of_task(const struct lockcon_key2 *key)
{
	return tally_id_of(key, key->task_start ^ key->pid ^ (key->pid ? 0 : key->cgroup));
}

/* The tasks of one name in two services are two victims. */
static __u64 owning_cgroup(const struct catalog *catalog, const struct lockcon_key2 *key)
{
	const struct cgroup *cgroup = catalog_cgroup(catalog, key->cgroup);

	return cgroup && cgroup->has_owner ? key->cgroup : 0;
}

/*
 * Only a user's task has a call. Kernel threads sleep, and wait for disks, as a matter of course.
 */
static bool is_routine(const struct profile *profile, const struct lockcon_key2 *key)
{
	return profile->about.keys & LOCKCON_KEY_CALL && !key->call && *key->comm &&
	       key->context == LOCKCON_CONTEXT_TASK &&
	       strncmp(key->comm, UNKNOWN_WAITER, LOCKCON_COMM_LEN) &&
	       key->type < BLOCKED_EVENT && class_of(key->type) != CLASS_LOCK;
}

/* A short sleep with no root to tell of is most likely for a device, which has answered soon. */
static bool is_brief(const struct row *row, const struct link *root)
{
	return root->flags & LINK_BRIEF ||
	       (is_blocked(row->key.type) && row->counts.wait_max < BRIEF_NS &&
		(root->kind == LINK_UNKNOWN || root->kind == LINK_INTERRUPT));
}

/* Whether the ROW_CHAIN @row is of waits that are out of the ordinary course of things. */
bool is_lost_time(const struct profile *profile, const struct row *row)
{
	return !is_routine(profile, &row->key) && !is_vfork(&profile->catalog, &row->key) &&
	       !is_brief(row, root_of_chain(&profile->catalog.links, row->chain));
}

static __u64 bit_of(const struct row *row)
{
	return 1ULL << row->key.type % 64;
}

static void charge(struct tally *task, const struct profile *profile, const struct row *row)
{
	const struct link *root = root_of_chain(&profile->catalog.links, row->chain);
	__u64 time = row->counts.wait_total, longest = row->counts.wait_max;

	task->pid = row->key.pid;
	task->cgroup = owning_cgroup(&profile->catalog, &row->key);
	task->amount += time;
	task->waits_for |= bit_of(row);
	task->is_cause = is_routine(profile, &row->key);
	if (task->is_cause && (longest < HANG_NS || root->kind == LINK_DELAY || !root->kind))
		return;
	task->telling += is_brief(row, root) ? 0 : time;
	task->likely += row->key.type == BLOCKED_EVENT ? time : 0;
	task->for_cpu += root->kind == LINK_PREEMPTED && row->key.type != BLOCKED_EVENT ? time : 0;
	task->longest = MAX(task->longest, longest);
}

static bool has_suffered(const struct tally *victim, __u64 duration)
{
	bool is_soft = 2 * (victim->likely + victim->for_cpu) > victim->amount;
	unsigned int factor = is_soft ? SOFT_FACTOR : 1;

	return victim->longest > factor * LONG_WAIT_NS ||
	       (victim->telling >= scaled(victim->active, factor * ACTIVE_PERCENT, 100) &&
		victim->telling >= scaled(duration, factor * RUN_PERCENT, 100) &&
		victim->telling >= LONG_WAIT_NS);
}

/* Work that does little but wait for one disk is held up by it, even if no wait is long. */
static bool is_bound(const struct tally *victim, const struct link *root,
		     const struct catalog *catalog, __u64 duration)
{
	return root->kind == LINK_IO && !victim->is_cause &&
	       links_like(&catalog->links, disk_of(root), root)->request_time >= BINDING_NS &&
	       victim->amount >= scaled(MAX(victim->active, duration), BOUND_PERCENT, 100);
}

static void find_victims(struct finding *finding, const struct profile *profile,
			 struct tally *active, __u64 duration)
{
	struct tally *tasks = NULL, *name;

	for_each_in_array(const struct row *, row, finding->rows)
		charge(tally_at(&tasks, id_of_task(&(*row)->key)), profile, *row);
	for_each_in_hash(task, tasks) {
		struct tally_id id = task->id;

		task->active = tally_find(active, id)->amount;
		id.number = task->cgroup;
		name = tally_at(&finding->victims, id);
		name->pid = name->nr_tasks++ ? 0 : task->pid;
		name->waits_for |= task->waits_for & tally_find(active, task->id)->waits_for;
		name->amount += task->amount;
		name->active += task->active;
		name->telling += task->telling;
		name->likely += task->likely;
		name->for_cpu += task->for_cpu;
		name->is_cause |= task->is_cause || !strcmp(id.name, OTHER_TASKS);
		name->matters |= has_suffered(task, duration);
		finding->time += task->amount;
	}
	for_each_in_hash(victim, finding->victims)
		victim->matters |= has_suffered(victim, duration) ||
				   is_bound(victim, finding->root, &profile->catalog, duration);
	tallies_free(&tasks);
}

static void find_rivals(struct finding *finding, const struct catalog *catalog)
{
	for_each_in_array(const struct row *, row, finding->rows) {
		const struct link *root = root_of_chain(&catalog->links, (*row)->chain);
		struct lockcon_key2 rival = root->key;

		rival.pid = root->pid;
		if (*rival.comm)
			tally_add(&finding->users, &rival, owning_cgroup(catalog, &rival),
				  (*row)->counts.wait_total);
	}
}

/* A task that syncs what it has dirtied has both sorts of row for the same bytes. */
static void find_disk_users(struct finding *finding, const struct profile *profile,
			    const struct query *query)
{
	const struct catalog *catalog = &profile->catalog;
	const char *disk = disk_name(catalog, finding->root);
	bool dirty = finding->root->kind == LINK_DIRTY;
	struct tally *sent = NULL, *user;

	for_each_in_hash(entry, profile->entries) {
		const struct row *row = &entry->row;

		if ((row->sort != ROW_DIRTIED && (row->sort != ROW_USAGE || dirty)) ||
		    (query->until && (row->began < query->from || row->began >= query->until)))
			continue;
		/* The limit on dirty pages is for all disks together. */
		if (dirty || (*disk && !strcmp(disk, disk_name(catalog, links_at(&catalog->links,
										 row->chain)))))
			tally_add(row->sort == ROW_USAGE ? &sent : &finding->users, &row->key,
				  owning_cgroup(catalog, &row->key), row->counts.wait_total);
	}
	for_each_in_hash(each, sent) {
		user = tally_at(&finding->users, each->id);
		user->pid = !user->amount || user->pid == each->pid ? each->pid : 0;
		user->amount = MAX(user->amount, each->amount);
	}
	tallies_free(&sent);
}

static void drop_outweighed(struct finding *all)
{
	struct tally *most = NULL, *known;

	for_each_in_hash(finding, all) {
		for_each_in_hash(victim, finding->victims) {
			known = tally_at(&most, victim->id);
			known->amount = MAX(known->amount, victim->matters ? victim->amount : 0);
		}
	}
	for_each_in_hash(finding, all) {
		/* Waits that have no root are mostly those that no instant has fallen in. */
		unsigned int factor = finding->root->kind == LINK_UNKNOWN ? 1 : OUTWEIGHED;

		for_each_in_hash(victim, finding->victims)
			victim->matters &= victim->amount * factor >=
					   tally_find(most, victim->id)->amount;
	}
	tallies_free(&most);
}

static void rank(struct finding *finding)
{
	struct tally *chief = finding->users ? tally_find(finding->victims, finding->users->id) :
					       NULL;
	bool has_others = false;

	for_each_in_hash(victim, finding->victims)
		has_others |= victim != chief && victim->matters && !victim->is_cause;
	if (chief && has_others &&
	    finding->users->amount >= scaled(tallies_sum(finding->users), CAUSE_PERCENT, 100))
		chief->is_cause = true;
	for_each_in_hash(victim, finding->victims) {
		if (victim->matters)
			finding->rank += victim->amount / (victim->is_cause ? CAUSE_DISCOUNT : 1);
	}
	tallies_sort(&finding->victims);
}

static void explain_chief_victim(struct finding *finding, const struct catalog *catalog)
{
	UT_array *rows = array_of(sizeof(struct row *));
	struct tally *stacks = NULL;

	for_each_in_array(const struct row *, row, finding->rows) {
		const struct lockcon_key2 *key = &(*row)->key;

		if (strcmp(tally_id_of(key, 0).name, finding->victims->id.name) ||
		    owning_cgroup(catalog, key) != finding->victims->id.number)
			continue;
		utarray_push_back(rows, row);
	}
	causes_of(catalog, rows, true, &finding->causes);
	/* The stack is printed under the largest chain, so it must be of that type of wait. */
	for_each_in_array(const struct row *, row, rows) {
		const struct lockcon_key2 *key = &(*row)->key;

		if (links_at(&catalog->links, (*row)->chain)->key.type ==
		    finding->causes.causes->step.type &&
		    user_stacks_find(&catalog->user_stacks, key->user_stack))
			tally_add(&stacks, key, key->user_stack, (*row)->counts.wait_total);
	}
	tallies_sort(&stacks);
	if (stacks)
		finding->user_stack = user_stacks_find(&catalog->user_stacks, stacks->id.number);
	finding->remedy = remedy_for_rows(catalog, rows);
	tallies_free(&stacks);
	utarray_free(rows);
}

static void name_cgroups(struct tally *all, const struct catalog *catalog)
{
	for_each_in_hash(each, all)
		each->path = each->id.number ? catalog_cgroup(catalog, each->id.number)->path :
					       NULL;
}

static int by_rank(const struct finding *a, const struct finding *b)
{
	return compare(b->rank, a->rank) ?: compare(b->time, a->time);
}

/* Whether @row passes the parts of @query that are about tasks and about time. */
bool is_of_watched(const struct row *row, const struct query *query, const struct catalog *catalog)
{
	const struct query wide = {
		.filter = { .blocked = true,
			    .cgroups = query->filter.cgroups,
			    .cgroups_size = query->filter.cgroups_size,
			    .pids = query->filter.pids,
			    .processes = query->filter.processes,
			    .processes_size = query->filter.processes_size },
		.from = query->from,
		.until = query->until,
	};

	return row_passes(row, &wide, catalog);
}

/* A parent that waits for its child of vfork() loses no time that the child has not lost. */
bool is_in_findings(const struct row *row, const struct query *query, const struct catalog *catalog)
{
	return row->sort == ROW_CHAIN && row->chain && row->chain <= links_nr(&catalog->links) &&
	       row_passes(row, query, catalog) && !is_vfork(catalog, &row->key);
}

/*
 * Returns the first of the findings for the waits that @query selects. They borrow from @profile.
 */
struct finding *findings_of(const struct profile *profile, const struct query *query)
{
	__u64 duration = query->until ? query->until - query->from : profile->status.duration;
	const struct catalog *catalog = &profile->catalog;
	struct finding **by_chain = zalloc((links_nr(&catalog->links) + 1) * sizeof(*by_chain));
	struct finding *all = NULL, **of_row;
	struct tally *active = NULL;
	size_t nr = 0;

	for_each_in_hash(entry, profile->entries) {
		const struct row *row = &entry->row;

		if (row->sort == ROW_WAITING && row->counts.wait_max > LONG_WAIT_NS)
			tally_at(&active, id_of_task(&row->key))->waits_for |= bit_of(row);
		if ((row->sort != ROW_CHAIN && row->sort != ROW_RUNNING) ||
		    !is_of_watched(row, query, catalog))
			continue;
		tally_at(&active, id_of_task(&row->key))->amount += row->counts.wait_total;
		if (!row->counts.wait_total || !is_in_findings(row, query, catalog))
			continue;
		of_row = &by_chain[row->chain];
		*of_row = *of_row ?: finding_for(&all, catalog, row->chain);
		utarray_push_back((*of_row)->rows, &row);
	}
	for_each_in_hash(finding, all)
		find_victims(finding, profile, active, duration);
	drop_outweighed(all);
	for_each_in_hash(finding, all) {
		if (finding->root->kind == LINK_PREEMPTED)
			find_rivals(finding, catalog);
		else if (finding->root->kind == LINK_IO || finding->root->kind == LINK_DIRTY)
			find_disk_users(finding, profile, query);
		tallies_sort(&finding->users);
		name_cgroups(finding->users, catalog);
		name_cgroups(finding->victims, catalog);
		rank(finding);
	}
	HASH_SORT(all, by_rank);
	for_each_in_hash(finding, all) {
		if (nr++ < MAX_FINDINGS)
			explain_chief_victim(finding, catalog);
		else
			finding->rank = 0;
	}
	tallies_free(&active);
	free(by_chain);
	return all;
}

/* The finding of @all that has the root of @other, or NULL. */
const struct finding *finding_like(struct finding *all, const struct finding *other)
{
	struct finding *found;

	HASH_FIND_STR(all, other->identity, found);
	return found;
}

/* The finding of @all that has the root of @chain, or NULL. */
const struct finding *finding_of_chain(struct finding *all, const struct catalog *catalog,
				       __u32 chain)
{
	struct finding like = { .identity = identity_of(catalog, chain) };
	const struct finding *found = finding_like(all, &like);

	free(like.identity);
	return found;
}

static void finding_free(struct finding *finding)
{
	cause_free(&finding->causes);
	tallies_free(&finding->victims);
	tallies_free(&finding->users);
	utarray_free(finding->rows);
	free(finding->identity);
	free(finding);
}

void findings_free(struct finding *all)
{
	hash_free(all, finding_free);
}
