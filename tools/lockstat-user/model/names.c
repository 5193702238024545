// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <linux/lockcon.h>

#include "model/blocked.h"
#include "model/names.h"
#include "util/array.h"

#define NAME(id, name, ...)	name,
#define KIND(id, name, kind)	LOCKCON_KIND_##kind,

static struct name look_up(const char *const *names, unsigned int nr_names,
			   unsigned int value, const char *prefix)
{
	struct name name;

	if (value < nr_names)
		snprintf(name.text, sizeof(name.text), "%s", names[value]);
	else
		snprintf(name.text, sizeof(name.text), "%s%u", prefix, value);
	return name;
}

struct name type_name(unsigned int type)
{
	static const char *const names[] = { LOCKCON_TYPES(NAME) };
	static const char *const blocked[] = { BLOCKED_TYPES(NAME) };

	if (is_blocked(type) && type < END_OF_TYPES)
		return look_up(blocked, ARRAY_SIZE(blocked), type - BLOCKED_OTHER, "");
	return look_up(names, LOCKCON_NR_TYPES, type, "type");
}

/* The family that @type belongs to: "rwsem" for "rwsem:R" and "rwsem:W". */
struct name kind_name(unsigned int type)
{
	struct name name = type_name(type);

	*strchrnul(name.text, ':') = '\0';
	return name;
}

struct name context_name(unsigned int context)
{
	static const char *const names[] = { LOCKCON_CONTEXTS(NAME) };

	return look_up(names, LOCKCON_NR_CONTEXTS, context, "context");
}

struct name loss_name(unsigned int loss)
{
	static const char *const names[] = { LOCKCON_LOSSES(NAME) };

	return look_up(names, LOCKCON_NR_LOSSES, loss, "loss");
}

struct name source_name(unsigned int source)
{
	static const char *const names[] = { LOCKCON_SOURCES(NAME) };

	return look_up(names, LOCKCON_NR_SOURCES, source, "source");
}

struct name role_name(unsigned int role)
{
	static const char *const names[] = { LOCKCON_ROLES(NAME) };

	return look_up(names, LOCKCON_NR_ROLES, role, "role");
}

/* Describes the events that go unseen if the kernel lacks @source. */
const char *missed_without(unsigned int source)
{
	static const char *const missed[] = {
		[LOCKCON_SOURCE_CONTENTION] = "a wait for a lock",
		[LOCKCON_SOURCE_ACQUIRES] = "an acquisition",
		[LOCKCON_SOURCE_SPINLOCK] = "a spinlock's first waiter (in some VMs, every waiter)",
		[LOCKCON_SOURCE_RWLOCK] = "an rwlock's reader in an interrupt",
		[LOCKCON_SOURCE_RWSEM] = "an rwsem writer's spinning",
		[LOCKCON_SOURCE_PCPU_SEM] = "a percpu-rwsem writer's wait for readers",
		[LOCKCON_SOURCE_RCU] = "a wait for a grace period",
		[LOCKCON_SOURCE_RELEASES] = "a lock's holder",
		[LOCKCON_SOURCE_SCHED] = "a chain, or a blocked wait",
		[LOCKCON_SOURCE_THROTTLE] = "a holder's throttling",
		[LOCKCON_SOURCE_HOLDS] = "a hold",
		[LOCKCON_SOURCE_WAKERS] = "the disk that a task has waited for",
		[LOCKCON_SOURCE_RETRIES] = "a retry of rtnl_trylock()",
		[LOCKCON_SOURCE_SLEEPS] = "a blocked wait",
	};

	return source < ARRAY_SIZE(missed) && missed[source] ? missed[source] : "what it reports";
}

/* An enum lockcon_kind. A type that is newer than this reader is a kind of its own. */
unsigned int kind_of(unsigned int type)
{
	static const unsigned int kinds[] = { LOCKCON_TYPES(KIND) };

	return type < LOCKCON_NR_TYPES ? kinds[type] : type;
}

/* @types has a bit for each type that this reader knows. A newer type has no traits. */
static bool is_one_of(unsigned int type, unsigned int types)
{
	return type < LOCKCON_NR_TYPES && types & 1U << type;
}

/* Neither waiters nor holders of such a lock leave their CPU. PREEMPT_RT's have other types. */
bool is_spinning(unsigned int type)
{
	return is_one_of(type, LOCKCON_TYPES_WITH(LOCKCON_TRAIT_SPINS));
}

bool is_reader(unsigned int type)
{
	return is_one_of(type, LOCKCON_TYPES_WITH(LOCKCON_TRAIT_SHARED));
}

bool is_grace(unsigned int type)
{
	return is_one_of(type, LOCKCON_GRACE_TYPES);
}

enum wait_class class_of(unsigned int type)
{
	return is_blocked(type) ? CLASS_BLOCKED : is_grace(type) ? CLASS_GRACE : CLASS_LOCK;
}

const char *class_name(enum wait_class class)
{
	static const char *const names[] = { "lock", "grace", "blocked" };

	return names[class];
}
