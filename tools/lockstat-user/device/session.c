// SPDX-License-Identifier: GPL-2.0
/* The only file that talks to the module. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "device/calls.h"
#include "device/cgroups.h"
#include "device/module.h"
#include "device/session.h"
#include "model/blocked.h"
#include "model/names.h"
#include "model/profile.h"
#include "util/path.h"

#define FIRST_WAITERS	256
#define ROOT_CGROUP_ID	1
#define MODULE_IS_OLD	"the loaded module is older than lockstat; run 'rmmod lockcon' and retry"
#define LOCKDOWN_FILE	"/sys/kernel/security/lockdown"

static int check_version(int fd, const char *device)
{
	__u32 version;

	if (ioctl(fd, LOCKCON_IOC_VERSION, &version)) {
		warn("%s is not lockcon's device; remove it and reload the module", device);
		return -1;
	}
	if (version != LOCKCON_ABI_VERSION) {
		warnx("the module has interface version %u and lockstat has %u; upgrade %s",
		      version, LOCKCON_ABI_VERSION,
		      version > LOCKCON_ABI_VERSION ? "lockstat" : "the module and reload it");
		return -1;
	}
	return 0;
}

static bool is_locked_down(void)
{
	int error = errno;
	FILE *file = fopen(LOCKDOWN_FILE, "re");
	char modes[64];
	bool locked = file && fgets(modes, sizeof(modes), file) && strstr(modes, "[confid");

	if (file)
		fclose(file);
	errno = error;
	return locked;
}

/* Sets errno if it fails, and does not check the module's version. */
int session_open_quietly(struct session *session, const char *device)
{
	*session = (struct session){ .max_names = MAX_ROWS };
	session->fd = open(device, O_RDONLY | O_CLOEXEC);
	return session->fd < 0 ? -1 : 0;
}

int session_open(struct session *session, const char *device)
{
	if (session_open_quietly(session, device)) {
		if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
			warnx("no %s; load the module: 'modprobe lockcon' or 'insmod lockcon.ko'",
			      device);
		else if (errno == EPERM && is_locked_down())
			warnx("kernel lockdown forbids tracing; 'lockstat stats' still works");
		else if (errno == EACCES || errno == EPERM)
			warnx("not permitted; run as root, or with CAP_PERFMON and access to %s",
			      device);
		else
			warn("cannot open %s", device);
		return -1;
	}
	if (check_version(session->fd, device)) {
		session_close(session);
		return -1;
	}
	return 0;
}

bool session_knows_cgroup(struct session *session, __u64 id)
{
	return !ioctl(session->fd, LOCKCON_IOC_CGROUP, &(struct lockcon_cgroup){ id });
}

/*
 * The module gives paths from the machine's root cgroup. In a cgroup namespace, where it
 * refuses to name that root, this makes them start at the mount point, as those of -G do.
 */
void session_use_cgroup_namespace(struct session *session)
{
	struct lockcon_cgroup cgroup = {};
	char *mount_point;

	if (session_knows_cgroup(session, ROOT_CGROUP_ID))
		return;
	mount_point = cgroup_mount_point();
	cgroup.id = mount_point ? cgroup_id_at(mount_point) : 0;
	if (cgroup.id && !ioctl(session->fd, LOCKCON_IOC_CGROUP, &cgroup))
		session->cgroup_root = formatted("%s", cgroup.path);
	free(mount_point);
}

int session_start(struct session *session, const struct lockcon_config *config)
{
	struct lockcon_start start = { sizeof(start), .config = *config, .over = session->over };

	if (takes_samples(config->flags)) {
		start.budget = session->budget;
		start.worst = session->worst;
	}
	memcpy(start.helpers, session->helpers, sizeof(start.helpers));
	if (!ioctl(session->fd, LOCKCON_IOC_START2, &start))
		return 0;

	if (errno == ENOTTY || errno == E2BIG || errno == EINVAL)
		warnx(MODULE_IS_OLD);
	else if (errno == EBUSY)
		warnx("too many recordings are running; end another lockstat first");
	else if (errno == ESRCH)
		warnx("a task to be watched has ended; give -p or --tid running ones");
	else if (errno == ENODEV)
		warnx("-C names a CPU that this machine lacks; lscpu lists them");
	else if (errno == ENETDOWN)
		warnx("the kernel's function hooks are off; run 'sysctl kernel.ftrace_enabled=1'");
	else if (errno == ENOMEM)
		warnx("the kernel has no memory for the recording; try a smaller -M");
	else if (errno == ENOTRECOVERABLE)
		warnx(MODULE_HALTED);
	else
		warn("cannot start recording");
	return -1;
}

/* Has the module leave out the waits of @pid, in place of those of that helper's predecessor. */
void session_set_helper(struct session *session, enum session_helper which, pid_t pid)
{
	session->helpers[which] = pid;
	/* Before the start this fails, and the start passes the helpers. */
	ioctl(session->fd, LOCKCON_IOC_HELPERS, session->helpers);
}

/* False if no symbol lies at @distance from @address, which may be a handle. */
bool session_symbol(struct session *session, __u64 address, __s64 distance,
		    struct lockcon_symbol *symbol)
{
	*symbol = (struct lockcon_symbol){ .address = address, .distance = distance };
	return !ioctl(session->fd, LOCKCON_IOC_SYMBOL, symbol);
}

static void learn_frame(struct session *session, struct catalog *catalog, __u64 address)
{
	struct lockcon_symbol symbol;

	if (!address || catalog_frame(catalog, address))
		return;
	/* A return address lies outside its function if the call was the last instruction. */
	session_symbol(session, address, -1, &symbol);
	catalog_add_frame(catalog, address, symbol.name, symbol.offset + 1);
}

static int learn_stack(struct session *session, struct catalog *catalog, __u32 id)
{
	struct lockcon_stack stack = { .id = id };

	if (!id || catalog_stack(catalog, id))
		return 0;
	if (ioctl(session->fd, LOCKCON_IOC_STACK, &stack))
		return -1;

	catalog_add_stack(catalog, &stack);
	for (__u32 i = 0; i < stack.nr; i++)
		learn_frame(session, catalog, stack.ips[i]);
	return 0;
}

static int learn_lock(struct session *session, struct catalog *catalog,
		      const struct lockcon_key2 *key)
{
	struct lockcon_symbol symbol;
	struct lock *lock = key->lock ? catalog_lock(catalog, key) : NULL;

	if (lock && key->object)
		lock->object = key->object;
	if (!key->lock || lock)
		return 0;

	lock = catalog_add_lock(catalog, key);
	lock->object = key->object;
	lock->place = (struct lockcon_place){ .lock = key->lock, .id = key->place };
	if (ioctl(session->fd, LOCKCON_IOC_PLACE, &lock->place))
		return -1;

	if (lock->place.role)
		lock->name = formatted("%s", role_name(lock->place.role).text);
	if (lock->name || key->place || !session_symbol(session, key->lock, 0, &symbol))
		return 0;

	if (is_empty_symbol(symbol.name)) {
		lock->alias = key->lock - symbol.offset;
	} else {
		lock->name = with_offset(symbol.name, symbol.offset);
		lock->symbol_offset = symbol.offset;
		lock->symbol_size = symbol.size;
	}
	return 0;
}

static const char *path_below(const char *root, const char *path)
{
	size_t length = root ? strlen(root) : 0;

	if (!root || !is_at_or_below(path, root, length))
		return path;
	return path[length] ? path + length : "/";
}

static void learn_cgroup(struct session *session, struct catalog *catalog, __u64 id)
{
	struct lockcon_cgroup cgroup;

	if (!id || catalog_cgroup(catalog, id))
		return;
	cgroup.id = id;
	catalog_add_cgroup(catalog, id, ioctl(session->fd, LOCKCON_IOC_CGROUP, &cgroup) ? "" :
				       path_below(session->cgroup_root, cgroup.path));
}

static void learn_call(struct catalog *catalog, __u32 call)
{
	char *name;

	if (!call || catalog_call(catalog, call))
		return;
	name = call_name(call);
	catalog_add_call(catalog, call, name);
	free(name);
}

/* Names are fetched at once, since a module or a cgroup may be gone by the end. */
static int learn_key(struct session *session, struct catalog *catalog,
		     const struct lockcon_key2 *key)
{
	learn_frame(session, catalog, key->caller);
	learn_cgroup(session, catalog, key->cgroup);
	learn_call(catalog, key->call);
	return learn_stack(session, catalog, key->stack) ?: learn_lock(session, catalog, key);
}

/*
 * Whether @catalog has room for @key's lock and cgroup. Only those need a limit, since the
 * numbers of stacks and of code addresses are bounded.
 */
static bool has_room(const struct session *session, const struct catalog *catalog,
		     const struct lockcon_key2 *key)
{
	return HASH_COUNT(catalog->locks) + HASH_COUNT(catalog->cgroups) < session->max_names ||
	       ((!key->lock || catalog_lock(catalog, key)) &&
		(!key->cgroup || catalog_cgroup(catalog, key->cgroup)));
}

static int unless_failed(int nr)
{
	if (nr < 0)
		warn("cannot read the recording");
	return nr;
}

static int fetch(struct session *session, enum lockcon_records what, void *records, size_t size,
		 size_t max)
{
	const struct lockcon_fetch request = {
		sizeof(request), what, size, sizeof(struct lockcon_key2),
		{ (uintptr_t)records, max },
	};

	return ioctl(session->fd, LOCKCON_IOC_FETCH, &request);
}

/* For records that have no keys. Returns how many it has fetched. */
int session_fetch(struct session *session, enum lockcon_records what, void *records, size_t size,
		  size_t max)
{
	return unless_failed(fetch(session, what, records, size, max));
}

/* Returns 0 at the end of each pass over the kernel's table. */
int session_rows(struct session *session, struct catalog *catalog, struct lockcon_row2 *rows,
		 size_t max)
{
	int nr = fetch(session, LOCKCON_FETCH_ROWS, rows, sizeof(*rows), max);

	for (int i = 0; i < nr; i++) {
		struct lockcon_key2 *key = &rows[i].key;

		if (!has_room(session, catalog, key)) {
			*key = (struct lockcon_key2){ .type = key->type, .context = key->context };
			rows[i].flags |= LOCKCON_ROW_OVERFLOW;
		}
		if (learn_key(session, catalog, key))
			nr = -1;
	}
	return unless_failed(nr);
}

/* For a key whose lock is no lock, but a folio. */
static int learn_all_but_lock(struct session *session, struct catalog *catalog,
			      struct lockcon_key2 key)
{
	key.lock = 0;
	return learn_key(session, catalog, &key);
}

/* Gives a blocked wait its type, and a waker the function that tells most. */
static void classify(struct catalog *catalog, struct lockcon_sample *sample)
{
	struct lockcon_key2 *key = &sample->key;

	if (key->user_stack == LOCKCON_USER_STACK_MISSED)
		key->user_stack = 0;
	if (sample->kind == LOCKCON_SAMPLE_WAKE)
		key->caller = telling_caller(catalog, key);
	if (sample->kind == LOCKCON_SAMPLE_RUNNING && !key->call && ends_interrupt(catalog, key))
		key->caller = 0;
	if (sample->flags & LOCKCON_SAMPLE_RETRY)
		key->type = BLOCKED_RTNL_RETRY;
	else if (sample->flags & LOCKCON_SAMPLE_IN_LOCK)
		key->type = BLOCKED_UNTRACKED;
	else if (sample->kind == LOCKCON_SAMPLE_WAIT && sample->flags & LOCKCON_SAMPLE_EVENT)
		key->type = BLOCKED_EVENT;
	else if (sample->kind == LOCKCON_SAMPLE_WAIT && sample->flags & LOCKCON_SAMPLE_BLOCKED)
		blocked_classify(catalog, key, sample->flags & LOCKCON_SAMPLE_IO);
}

/* Returns fewer than @max at the end of a pass. */
int session_samples(struct session *session, struct catalog *catalog,
		    struct lockcon_sample *samples, size_t max)
{
	int nr = fetch(session, LOCKCON_FETCH_SAMPLES, samples, sizeof(*samples), max);

	for (struct lockcon_sample *sample = samples; sample < samples + nr; sample++) {
		bool has_lock = sample->kind == LOCKCON_SAMPLE_WAIT &&
				!(sample->flags & LOCKCON_SAMPLE_BLOCKED);
		struct lockcon_key2 key = sample->key;

		/* Without names for its lock and its cgroup, a sample still leads to its holder. */
		if (!has_lock || !has_room(session, catalog, &key))
			key.lock = 0;
		if (!has_room(session, catalog, &key))
			key.cgroup = 0;
		if (learn_key(session, catalog, &key))
			return unless_failed(-1);
		classify(catalog, sample);
		if (sample->kind != LOCKCON_SAMPLE_LIFETIMES)
			sample->to = MAX(sample->to, sample->from);
	}
	if (nr >= 0 || (errno != ENOTRECOVERABLE && errno != EINVAL))
		return unless_failed(nr);
	warnx(errno == EINVAL ? MODULE_IS_OLD : MODULE_HALTED);
	return -1;
}

static int learn_waiter(struct session *session, struct catalog *catalog,
			const struct lockcon_waiter2 *waiter)
{
	return (waiter->flags & (LOCKCON_WAITER_BLOCKED | LOCKCON_WAITER_LIKELY) ?
		learn_all_but_lock(session, catalog, waiter->key) :
		learn_key(session, catalog, &waiter->key)) ?:
	       learn_key(session, catalog, &waiter->holder);
}

/* The caller frees *@waiters, even after a failure. */
int session_waiters(struct session *session, struct catalog *catalog,
		    struct lockcon_waiter2 **waiters)
{
	size_t max = FIRST_WAITERS;
	int nr;

	*waiters = NULL;
	do {
		*waiters = must(reallocarray(*waiters, max, sizeof(**waiters)));
		nr = fetch(session, LOCKCON_FETCH_STALLED, *waiters, sizeof(**waiters), max);
		max *= 4;
	} while (nr < 0 && errno == ENOSPC && max <= LOCKCON_MAX_WAITERS);

	for (int i = 0; i < nr; i++) {
		if (learn_waiter(session, catalog, &(*waiters)[i]))
			nr = -1;
	}
	if (nr < 0 && errno == ENOSPC)
		warnx("over %d tasks are waiting; read /proc/lockcon/stats instead",
		      LOCKCON_MAX_WAITERS);
	else if (nr < 0 && errno == EBUSY)
		warnx("too many programs are listing waits; end one that has %s open",
		      LOCKCON_DEVICE);
	else if (nr < 0 && (errno == ENOTTY || errno == EINVAL))
		warnx(MODULE_IS_OLD);
	else if (nr < 0)
		warn("cannot list the waits");
	return nr;
}

/* Fills @copy if the thread @pid has not run since @since. Else sets errno, and says nothing. */
bool session_user_stack(struct session *session, __u32 pid, __u64 since,
			struct lockcon_user_stack *copy)
{
	copy->pid = pid;
	copy->time = since;
	return !ioctl(session->fd, LOCKCON_IOC_USER_STACK, copy);
}

int session_forget(struct session *session)
{
	return unless_failed(ioctl(session->fd, LOCKCON_IOC_FORGET));
}

int session_counted(struct session *session, struct catalog *catalog,
		    struct lockcon_counted *counted, size_t max)
{
	int nr = fetch(session, LOCKCON_FETCH_COUNTED, counted, sizeof(*counted), max);

	for (int i = 0; i < nr; i++) {
		if (learn_key(session, catalog, &counted[i].key))
			nr = -1;
	}
	return nr;
}

int session_status(struct session *session, struct lockcon_status *status)
{
	return unless_failed(ioctl(session->fd, LOCKCON_IOC_STATUS, status));
}

int session_stop(struct session *session, struct lockcon_status *status)
{
	if (!ioctl(session->fd, LOCKCON_IOC_STOP) &&
	    !ioctl(session->fd, LOCKCON_IOC_STATUS, status))
		return 0;

	if (errno == ENOTRECOVERABLE)
		warnx(MODULE_HALTED);
	else
		warn("cannot stop recording");
	return -1;
}

void session_close(struct session *session)
{
	free(session->cgroup_root);
	close(session->fd);
}
