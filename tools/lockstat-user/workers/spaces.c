// SPDX-License-Identifier: GPL-2.0
/*
 * Knows which file a process had at an address, at a given time.
 *
 * A process may have exited by the time its stack is unwound, and its /proc/PID/maps may be stuck
 * behind its mmap_lock. So the mappings come from perf's records wherever they can. Only a process
 * that is older than the run, or was forked from such a one, needs /proc. A thread of its own reads
 * that file, so that one stuck process does not hold up the stacks of the others.
 */
#include <pthread.h>
#include <sys/sysmacros.h>
#include <utlist.h>

#include "util/clock.h"
#include "util/proc.h"
#include "workers/spaces.h"

#define MAX_SPACES	16384
#define MAX_MAPPINGS	4096	/* of a space, from the records and from /proc each */
#define MAX_BYTES	(128 << 20)	/* of all the mappings, with their paths */
#define MAX_FORKS	64

/**
 * struct space - the address space of a process, from a fork or an exec to the next
 * @hh: among the latest of each pid
 * @prev: among all
 * @next: likewise
 * @earlier: the one before it with that pid, or NULL
 * @later: the one after it, or NULL
 * @pid: the process
 * @parent: the process that forked it, or 0 if that is not known
 * @since: the time of the fork or the exec, or 0 if that came before the records
 * @from_exec: it began empty, so @mappings has all
 * @exited: the process has
 * @mappings: from the records, oldest first
 * @thread: the one that is reading /proc/PID/maps, if @is_reading
 * @is_reading: @thread has been started, and not yet joined
 * @listed: the mappings from that file, or NULL
 * @listed_at: when the reading began
 * @listed_until: when the reading was found to have ended
 * @bytes: what the space counts for against MAX_BYTES; it does not shrink
 * @start_stack: from /proc/PID/stat, just after that file was read; @thread sets it
 */
struct space {
	UT_hash_handle hh;
	struct space *prev, *next;
	struct space *earlier, *later;
	__u32 pid;
	__u32 parent;
	__u64 since;
	bool from_exec;
	bool exited;
	UT_array *mappings;
	pthread_t thread;
	bool is_reading;
	UT_array *listed;
	__u64 listed_at;
	__u64 listed_until;
	size_t bytes;
	__u64 start_stack;
};

static void free_path(void *mapping)
{
	free(((struct mapping *)mapping)->path);
}

static UT_array *new_mappings(void)
{
	const UT_icd items = { .sz = sizeof(struct mapping), .dtor = free_path };
	UT_array *array;

	utarray_new(array, &items);
	return array;
}

static void forget_listed(struct space *space)
{
	if (space->listed)
		utarray_free(space->listed);
	space->listed = NULL;
}

/* A process that is forgotten while it lives is taken for one that is older than the run. */
static void forget(struct spaces *spaces, struct space *space)
{
	if (space->later)
		space->later->earlier = space->earlier;
	else
		HASH_DEL(spaces->by_pid, space);
	if (space->earlier)
		space->earlier->later = space->later;
	if (space->earlier && !space->later)
		HASH_ADD(hh, spaces->by_pid, pid, sizeof(space->pid), space->earlier);
	DL_DELETE(spaces->all, space);
	spaces->nr--;
	spaces->bytes -= space->bytes;
	forget_listed(space);
	utarray_free(space->mappings);
	free(space);
}

static void forget_oldest(struct spaces *spaces, size_t keep)
{
	struct space *space, *next;

	DL_FOREACH_SAFE(spaces->all, space, next) {
		if (spaces->nr <= keep && spaces->bytes <= MAX_BYTES)
			break;
		if (!space->is_reading)
			forget(spaces, space);
	}
}

static struct space *latest(const struct spaces *spaces, __u32 pid)
{
	struct space *space;

	HASH_FIND(hh, spaces->by_pid, &pid, sizeof(pid), space);
	return space;
}

static struct space *add(struct spaces *spaces, __u32 pid, __u32 parent, __u64 since)
{
	struct space *space = zalloc(sizeof(*space));

	*space = (struct space){
		.earlier = latest(spaces, pid), .pid = pid, .parent = parent, .since = since,
		.mappings = new_mappings(),
	};
	if (space->earlier) {
		space->earlier->later = space;
		HASH_DEL(spaces->by_pid, space->earlier);
	}
	HASH_ADD(hh, spaces->by_pid, pid, sizeof(pid), space);
	DL_APPEND(spaces->all, space);
	spaces->nr++;
	return space;
}

static struct space *current(struct spaces *spaces, __u32 pid)
{
	return latest(spaces, pid) ?: add(spaces, pid, 0, 0);
}

static void charge(struct spaces *spaces, struct space *space, const struct mapping *mapping)
{
	size_t size = sizeof(*mapping) + strlen(mapping->path);

	space->bytes += size;
	spaces->bytes += size;
}

static void add_mapping(struct spaces *spaces, const struct sideband_record *record, __u64 time)
{
	struct space *space = current(spaces, record->pid);
	const char *path = (const char *)record + offsetof(struct sideband_record, mapping.path);
	const struct mapping mapping = {
		record->mapping.start, record->mapping.start + record->mapping.size,
		record->mapping.offset, makedev(record->mapping.major, record->mapping.minor),
		record->mapping.inode, time, ++spaces->nr_mappings, formatted("%s", path),
	};

	/* A compiler that runs in the process may map code all the time. */
	if (utarray_len(space->mappings) >= MAX_MAPPINGS) {
		utarray_erase(space->mappings, 0, MAX_MAPPINGS / 2);
		space->from_exec = false;
		space->parent = 0;
		forget_listed(space);
	}
	utarray_push_back(space->mappings, &mapping);
	charge(spaces, space, &mapping);
}

static void add_exec(struct spaces *spaces, __u32 pid, __u64 time)
{
	add(spaces, pid, current(spaces, pid)->parent, time)->from_exec = true;
}

static void take_record(void *context, const struct sideband_record *record, __u64 time)
{
	struct spaces *spaces = context;
	__u32 type = record->header.type;

	if (type == PERF_RECORD_LOST)
		forget_oldest(spaces, 0);
	else if (type == PERF_RECORD_MMAP2)
		add_mapping(spaces, record, time);
	else if (type == PERF_RECORD_FORK && record->pid == record->task.tid)
		add(spaces, record->pid, record->task.parent, time);
	else if (type == PERF_RECORD_COMM && record->header.misc & PERF_RECORD_MISC_COMM_EXEC)
		add_exec(spaces, record->pid, time);
	else if (type == PERF_RECORD_EXIT && record->pid == record->task.tid)
		current(spaces, record->pid)->exited = true;
}

/* Adds the events that the caller is to poll() to @fds. */
void spaces_init(struct spaces *spaces, UT_array *fds)
{
	*spaces = (struct spaces){};
	sideband_init(&spaces->sideband, fds);
	spaces->has_sideband = sideband_open(&spaces->sideband);
}

void spaces_update(struct spaces *spaces)
{
	spaces->known_until = sideband_read(&spaces->sideband, take_record, spaces);
	forget_oldest(spaces, MAX_SPACES);
}

static struct space *space_at(struct spaces *spaces, __u32 pid, __u64 time)
{
	struct space *space = current(spaces, pid);

	while (space && space->since > time)
		space = space->earlier;
	return space;
}

/* A space is not forgotten while this thread runs. */
static void *read_maps(void *context)
{
	struct space *space = context;
	char *path = formatted("/proc/%u/maps", space->pid), *line = NULL, access[5];
	UT_array *listed = new_mappings();
	FILE *file = fopen(path, "re");
	unsigned int major, minor;
	struct mapping mapping = {};
	size_t room;
	int at;

	while (file && getline(&line, &room, file) > 0 && utarray_len(listed) < MAX_MAPPINGS) {
		if (sscanf(line, "%llx-%llx %4s %llx %x:%x %llu %n", &mapping.start, &mapping.end,
			   access, &mapping.offset, &major, &minor, &mapping.inode, &at) != 7 ||
		    access[2] != 'x')
			continue;
		mapping.device = makedev(major, minor);
		mapping.path = formatted("%.*s", (int)strcspn(line + at, "\n"), line + at);
		utarray_push_back(listed, &mapping);
	}
	if (file)
		fclose(file);
	free(line);
	free(path);
	space->start_stack = stat_field(space->pid, STAT_START_STACK);
	return listed;
}

/* Takes the list of every thread that has finished, and says whether there was one. */
bool spaces_finish_readings(struct spaces *spaces)
{
	unsigned int before = spaces->nr_reading;

	for (unsigned int i = before; i--;) {
		struct space *space = spaces->reading[i];
		void *listed;

		if (pthread_tryjoin_np(space->thread, &listed))
			continue;
		/* After an exec meanwhile, the list may be another program's. */
		spaces_update(spaces);
		spaces->reading[i] = spaces->reading[--spaces->nr_reading];
		space->is_reading = false;
		space->listed = listed;
		if (space->later)
			utarray_clear(space->listed);
		space->listed_until = module_time();
		for_each_in_array(struct mapping, mapping, space->listed) {
			mapping->serial = ++spaces->nr_mappings;
			charge(spaces, space, mapping);
		}
	}
	return spaces->nr_reading != before;
}

/* Whether @space has all that it can get from /proc, for a stack that was copied at @time. */
static bool is_listed(struct spaces *spaces, struct space *space, __u64 time)
{
	if (space->listed && (spaces->has_sideband || space->listed_at >= time))
		return true;
	if (space->is_reading || spaces->nr_reading >= MAX_READING)
		return false;
	if (space->exited || space->later)
		return true;

	forget_listed(space);
	space->listed_at = module_time();
	space->is_reading = !pthread_create(&space->thread, NULL, read_maps, space);
	if (space->is_reading)
		spaces->reading[spaces->nr_reading++] = space;
	return !space->is_reading;
}

static bool is_complete(const struct space *space)
{
	return space->from_exec || (space->listed && utarray_len(space->listed));
}

/* The space that @space was forked from, or NULL. Sets *@time to that of the fork. */
static struct space *forked_from(struct spaces *spaces, const struct space *space, __u64 *time)
{
	*time = space->since;
	return !is_complete(space) && space->parent ? space_at(spaces, space->parent, *time) : NULL;
}

/* Whether spaces_list() can answer for @copy. If not, that is under way: ask again. */
bool spaces_prepare(struct spaces *spaces, const struct lockcon_user_stack *copy)
{
	__u64 time = copy->time, at = time;
	struct space *space, *first;

	/* The forks, execs and mappings on that CPU have been missed since it came online. */
	if (spaces->has_sideband && copy->cpu_onlined > spaces->sideband.opened) {
		spaces->has_sideband = sideband_open(&spaces->sideband);
		forget_oldest(spaces, 0);
	}
	if (spaces->known_until < time)
		spaces_update(spaces);

	first = space_at(spaces, copy->pid, time);
	space = first;
	for (int i = 0; space && i < MAX_FORKS; i++, space = forked_from(spaces, space, &at)) {
		if (is_complete(space) && spaces->has_sideband)
			return true;
	}
	/* The process is the best source. Once it has gone, an ancestor may have the same. */
	space = first;
	for (int i = 0; space && i < MAX_FORKS; i++, space = forked_from(spaces, space, &at)) {
		if (!is_listed(spaces, space, time))
			return false;
	}
	return true;
}

static bool overlap(const struct mapping *a, const struct mapping *b)
{
	return a->start < b->end && b->start < a->end;
}

/* Whether @listed, which is from /proc, may have been mapped only after @time. */
static bool may_be_newer(const struct space *space, const struct mapping *listed, __u64 time)
{
	for (size_t i = utarray_len(space->mappings); i--;) {
		const struct mapping *recorded = _utarray_eltptr(space->mappings, i);

		if (recorded->time <= time)
			break;
		if (recorded->time <= space->listed_until && overlap(recorded, listed))
			return true;
	}
	return false;
}

/* Appends those of @mappings of @space that were there at @time to @list, the latest first. */
static void append(UT_array *list, const struct space *space, const UT_array *mappings, __u64 time)
{
	for (size_t i = utarray_len(mappings); i--;) {
		const struct mapping *mapping = _utarray_eltptr(mappings, i);

		if (mapping->time ? mapping->time <= time : !may_be_newer(space, mapping, time))
			utarray_push_back(list, &mapping);
	}
}

/* A JIT compiler makes thousands of anonymous mappings. Only one that replaces a file matters. */
static size_t choose(const UT_array *all, const struct mapping **list, size_t max)
{
	UT_array *files = array_of(sizeof(*list));
	size_t nr = 0;

	for_each_in_array(const struct mapping *, mapping, all) {
		if (mapping_has_file(*mapping))
			utarray_push_back(files, mapping);
	}
	for_each_in_array(const struct mapping *, mapping, all) {
		bool matters = mapping_has_file(*mapping);

		for (size_t i = 0; !matters && nr < max && i < utarray_len(files); i++)
			matters = overlap(*mapping, *(struct mapping **)_utarray_eltptr(files, i));
		if (matters && nr < max)
			list[nr++] = *mapping;
	}
	utarray_free(files);
	return nr;
}

/*
 * Puts at most @max mappings in @list, and returns how many: those that the process of @copy had at
 * the time. Where two overlap, the first had replaced the second. They last until the next update.
 */
size_t spaces_list(struct spaces *spaces, const struct lockcon_user_stack *copy,
		   const struct mapping **list, size_t max)
{
	const struct space *space = space_at(spaces, copy->pid, copy->time);
	UT_array *all = array_of(sizeof(*list));
	__u64 time = copy->time;
	size_t nr;

	for (int i = 0; space && i < MAX_FORKS; i++, space = forked_from(spaces, space, &time)) {
		append(all, space, space->mappings, time);
		/* After an exec that was missed, the list is another program's. */
		if (space->listed && space->start_stack == copy->start_stack)
			append(all, space, space->listed, time);
	}
	nr = choose(all, list, max);
	utarray_free(all);
	return nr;
}

/* Whether the pid of @copy is known to have had another address space since. */
bool spaces_has_moved_on(struct spaces *spaces, const struct lockcon_user_stack *copy)
{
	const struct space *space = space_at(spaces, copy->pid, copy->time);

	return !space || space->later;
}
