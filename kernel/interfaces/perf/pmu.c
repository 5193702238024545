// SPDX-License-Identifier: GPL-2.0
/*
 * The lockcon PMU.
 *
 * A counting event reads the per-CPU totals as it is scheduled in and out, so
 * the probes cost the same however many are open. A sampling event has to be
 * told of each hit, which is sample.c's job.
 */
#include <linux/bitfield.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include "interfaces/access.h"
#include "interfaces/perf/pmu.h"
#include "probe/acquire.h"
#include "sinks/perf/counters.h"
#include "sinks/perf/event.h"
#include "sinks/perf/sample.h"
#include "sources/source.h"

#define EVENT_FIELD	GENMASK_ULL(7, 0)
#define KINDS_FIELD	GENMASK_ULL(39, 8)

static const struct {
	enum lockcon_counter counter;
	u32 types;
} events[LOCKCON_NR_EVENTS] = {
	[LOCKCON_EVENT_LOCK_ACQUIRES]	 = { LOCKCON_COUNTER_ACQUIRES, ~LOCKCON_GRACE_TYPES },
	[LOCKCON_EVENT_LOCK_CONTENTIONS] = { LOCKCON_COUNTER_WAITS, ~LOCKCON_GRACE_TYPES },
	[LOCKCON_EVENT_LOCK_WAIT_TIME]	 = { LOCKCON_COUNTER_WAIT_TIME, ~LOCKCON_GRACE_TYPES },
	[LOCKCON_EVENT_GRACE_WAITS]	 = { LOCKCON_COUNTER_WAITS, LOCKCON_GRACE_TYPES },
	[LOCKCON_EVENT_GRACE_WAIT_TIME]	 = { LOCKCON_COUNTER_WAIT_TIME, LOCKCON_GRACE_TYPES },
};

static bool dashed_events = true;
module_param(dashed_events, bool, 0444);
MODULE_PARM_DESC(dashed_events,
		 "Offer lock-acquires as well as lock_acquires; breaks lock:* in perf 6.1 (default 1)");

static struct pmu lockcon_pmu;

static u64 counter_of(const struct perf_event *event)
{
	return lockcon_counters_read(lockcon_event_counter(event), lockcon_event_types(event),
				     lockcon_event_has_irqs(event));
}

static void event_read(struct perf_event *event)
{
	s64 prev, now;

	if (is_sampling_event(event) || event->hw.state)
		return;

	/* A sample of the group's leader may read this event from an NMI. */
	do {
		prev = local64_read(&event->hw.prev_count);
		now = counter_of(event);
	} while (local64_cmpxchg(&event->hw.prev_count, prev, now) != prev);
	local64_add(now - prev, &event->count);
}

static void event_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, counter_of(event));
	barrier();
	event->hw.state = 0;
}

static void event_stop(struct perf_event *event, int flags)
{
	event_read(event);
	event->hw.state = PERF_HES_STOPPED;
}

static int event_add(struct perf_event *event, int flags)
{
	event->hw.state = PERF_HES_STOPPED;
	if (is_sampling_event(event))
		lockcon_sample_add(event);
	if (flags & PERF_EF_START)
		event_start(event, flags);
	return 0;
}

static void event_del(struct perf_event *event, int flags)
{
	event_stop(event, flags);
	if (is_sampling_event(event))
		lockcon_sample_del(event);
}

static bool counts_acquires(const struct perf_event *event)
{
	return lockcon_event_counter(event) == LOCKCON_COUNTER_ACQUIRES;
}

static unsigned long sources_of(const struct perf_event *event)
{
	if (counts_acquires(event))
		return LOCKCON_ACQUIRE_SOURCES;
	return LOCKCON_WAIT_SOURCES & lockcon_sources(LOCKCON_AVAILABLE);
}

/* The types among @kinds that @event can count on this kernel. */
static unsigned long types_of(const struct perf_event *event, u32 kinds)
{
#define KIND_OF(id, name, kind) LOCKCON_KIND_##kind,
	static const u8 kind_of[] = { LOCKCON_TYPES(KIND_OF) };
	unsigned long types = 0;
	unsigned int type;

	for (type = 0; type < LOCKCON_NR_TYPES; type++)
		if (!kinds || kinds & BIT(kind_of[type]))
			types |= BIT(type);
	if (counts_acquires(event))
		return types & lockcon_acquires_types();
	return types & lockcon_sources_types(sources_of(event));
}

/*
 * Where a task's perf context keeps a pointer to the PMU that made it, that must
 * not be ours: the context stays until the task exits, perhaps long after this
 * module has gone. So let a software event make it first.
 */
static int make_task_context(struct task_struct *task)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.size		= sizeof(attr),
		.config		= PERF_COUNT_SW_DUMMY,
		.disabled	= 1,
	};
	struct perf_event *dummy = perf_event_create_kernel_counter(&attr, -1, task, NULL, NULL);

	if (IS_ERR(dummy))
		return PTR_ERR(dummy);
	return perf_event_release_kernel(dummy);
}

static bool needs_details(struct perf_event *event)
{
	return is_sampling_event(event) && counts_acquires(event);
}

static int get_sources(struct perf_event *event)
{
	int err = lockcon_sources_get(sources_of(event));

	if (err)
		return err;
	/* With ftrace or kprobes switched off, some types could only read 0. */
	if (!counts_acquires(event) &&
	    !(event->hw.config &
	      lockcon_sources_types(sources_of(event) & ~lockcon_sources_recheck()))) {
		lockcon_sources_put(sources_of(event));
		return -ENETDOWN;
	}
	return 0;
}

static void event_destroy(struct perf_event *event)
{
	/*
	 * A setuid exec can discard the context just after make_task_context().
	 * If ours took its place, the module can never safely be unloaded.
	 */
	if (event->ctx && lockcon_context_pmu(event->ctx) == &lockcon_pmu)
		__module_get(THIS_MODULE);

	lockcon_sources_put(sources_of(event));
	if (needs_details(event))
		lockcon_acquire_details_put();
}

static int event_init(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	enum lockcon_event id = FIELD_GET(EVENT_FIELD, attr->config);
	u32 kinds = FIELD_GET(KINDS_FIELD, attr->config);
	int err;

	if (attr->type != lockcon_pmu.type)
		return -ENOENT;
	if (attr->config & ~(EVENT_FIELD | KINDS_FIELD) || attr->config1 || attr->config2 ||
	    id >= LOCKCON_NR_EVENTS || kinds >> LOCKCON_NR_KINDS)
		return -EINVAL;

	/* Refuse what could only read 0, or could not be honoured. */
	event->hw.idx = events[id].counter;
	event->hw.config = types_of(event, kinds) & events[id].types;
	if (!event->hw.config || attr->exclude_kernel || attr->exclude_host ||
	    attr->exclude_idle || has_branch_stack(event))
		return -EOPNOTSUPP;
	/* KASAN saves a stack for each SIGTRAP, under a lock that may be the one being sampled. */
	if (attr->sigtrap && IS_ENABLED(CONFIG_KASAN_GENERIC))
		return -EOPNOTSUPP;

	if (is_sampling_event(event))
		lockcon_sample_init(event);

	/* An inherited event is outlived by its parent, which holds the sources. */
	if (event->parent)
		return 0;

	/* Even one task's event puts a hook on everybody's locks. */
	if (lockcon_may_count() || (is_sampling_event(event) && lockcon_may_trace()))
		return -EACCES;

	if (LOCKCON_CONTEXT_KEEPS_PMU && event->hw.target) {
		err = make_task_context(event->hw.target);
		if (err)
			return err;
	}

	/* As in collect.c, the hooks' static keys are switched before the hooks run. */
	if (needs_details(event))
		lockcon_acquire_details_get();
	err = get_sources(event);
	if (err) {
		if (needs_details(event))
			lockcon_acquire_details_put();
		return err;
	}
	event->destroy = event_destroy;
	return 0;
}

PMU_FORMAT_ATTR(event, "config:0-7");
PMU_FORMAT_ATTR(kinds, "config:8-39");

static struct attribute *format_attrs[] = {
	&format_attr_event.attr,
	&format_attr_kinds.attr,
	NULL
};

static const struct attribute_group format_group = {
	.name	= "format",
	.attrs	= format_attrs,
};

static ssize_t alias_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct perf_pmu_events_attr *alias = container_of(attr, typeof(*alias), attr);

	if (alias->event_str)
		return sysfs_emit(page, "%s\n", alias->event_str);
	return sysfs_emit(page, "event=%#llx\n", alias->id);
}

#define ALIAS(file, field, value) (&((struct perf_pmu_events_attr){		\
	.attr = { .attr = { .name = file, .mode = 0444 }, .show = alias_show },	\
	.field = value,								\
}).attr.attr)

static struct attribute *alias_attrs[] = {
	ALIAS("lock-acquires", id, LOCKCON_EVENT_LOCK_ACQUIRES),
	ALIAS("lock_acquires", id, LOCKCON_EVENT_LOCK_ACQUIRES),
	ALIAS("lock-contentions", id, LOCKCON_EVENT_LOCK_CONTENTIONS),
	ALIAS("lock_contentions", id, LOCKCON_EVENT_LOCK_CONTENTIONS),
	ALIAS("lock-wait-time", id, LOCKCON_EVENT_LOCK_WAIT_TIME),
	ALIAS("lock_wait_time", id, LOCKCON_EVENT_LOCK_WAIT_TIME),
	ALIAS("lock-wait-time.unit", event_str, "ns"),
	ALIAS("lock_wait_time.unit", event_str, "ns"),
	ALIAS("grace-waits", id, LOCKCON_EVENT_GRACE_WAITS),
	ALIAS("grace_waits", id, LOCKCON_EVENT_GRACE_WAITS),
	ALIAS("grace-wait-time", id, LOCKCON_EVENT_GRACE_WAIT_TIME),
	ALIAS("grace_wait_time", id, LOCKCON_EVENT_GRACE_WAIT_TIME),
	ALIAS("grace-wait-time.unit", event_str, "ns"),
	ALIAS("grace_wait_time.unit", event_str, "ns"),
	NULL
};

static umode_t alias_visible(struct kobject *kobj, struct attribute *attr, int i)
{
	return dashed_events || !strchr(attr->name, '-') ? attr->mode : 0;
}

static const struct attribute_group alias_group = {
	.name		= "events",
	.attrs		= alias_attrs,
	.is_visible	= alias_visible,
};

static const struct attribute_group *attr_groups[] = {
	&format_group,
	&alias_group,
	NULL
};

static struct pmu lockcon_pmu = {
	.module		= THIS_MODULE,
	.task_ctx_nr	= perf_sw_context,
	.attr_groups	= attr_groups,
	.event_init	= event_init,
	.add		= event_add,
	.del		= event_del,
	.start		= event_start,
	.stop		= event_stop,
	.read		= event_read,
};

int __init lockcon_pmu_init(void)
{
	return perf_pmu_register(&lockcon_pmu, "lockcon", -1);
}

void lockcon_pmu_exit(void)
{
	perf_pmu_unregister(&lockcon_pmu);
}
