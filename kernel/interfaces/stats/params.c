// SPDX-License-Identifier: GPL-2.0
/* The module parameters that control the always-on counters. */
#include <linux/module.h>
#include <linux/mutex.h>

#include "core/backend.h"
#include "interfaces/access.h"
#include "interfaces/stats/collect.h"
#include "interfaces/stats/params.h"
#include "sources/source.h"

/* On arm64, each kprobe is an exception, and a return probe takes another with the lock held. */
#define SILENT_WAITS_ARE_CHEAP	(LOCKCON_PATCHED || \
				 (IS_ENABLED(CONFIG_X86) && LOCKCON_RETURN_HOOKS_SCALE))

static DEFINE_MUTEX(params_mutex);	/* protects all of the below */
static bool enable = true;
static bool silent_waits = SILENT_WAITS_ARE_CHEAP;
static bool return_probes;
static bool acquires;
/* Parameters can be written before the module's init, and after its exit. */
static bool ready;

/* The sources that are left out unless the user has accepted what they do to stack dumps. */
static unsigned long unwelcome_sources(void)
{
	if (return_probes)
		return 0;
	/* On kernels where silent_waits is off by default, setting it accepts its return probes. */
	if (!SILENT_WAITS_ARE_CHEAP)
		return lockcon_slowpaths_intrusive() & ~LOCKCON_SILENT_SOURCES;
	return lockcon_slowpaths_intrusive();
}

/* Either reaches the state that the parameters ask for, or changes nothing. */
static int apply(void)
{
	unsigned long sources = LOCKCON_WAIT_SOURCES & lockcon_sources(LOCKCON_AVAILABLE);

	sources &= ~unwelcome_sources();
	if (!silent_waits)
		sources &= ~LOCKCON_SILENT_SOURCES;
	if (acquires)
		sources |= LOCKCON_ACQUIRE_SOURCES;
	return lockcon_stats_configure(enable, enable ? sources : 0, acquires);
}

/* The files' mode is not enough: it would admit the root of a user namespace that maps uid 0. */
static int may_set(void)
{
	return ready ? lockcon_may_count() : 0;
}

static int set_switch(const char *text, const struct kernel_param *param)
{
	bool *value = param->arg, before;
	int err;

	mutex_lock(&params_mutex);
	before = *value;
	err = may_set() ?: param_set_bool(text, param);
	if (!err && ready)
		err = apply();
	if (err)
		*value = before;
	mutex_unlock(&params_mutex);
	return err;
}

static const struct kernel_param_ops switch_ops = {
	.flags	= KERNEL_PARAM_OPS_FL_NOARG,
	.set	= set_switch,
	.get	= param_get_bool,
};

module_param_cb(enable, &switch_ops, &enable, 0644);
MODULE_PARM_DESC(enable, "Keep the always-on counters (default 1)");
module_param_cb(silent_waits, &switch_ops, &silent_waits, 0644);
MODULE_PARM_DESC(silent_waits, "Include the waits that no tracepoint reports (default 1 on x86 from 6.7)");
module_param_cb(return_probes, &switch_ops, &return_probes, 0644);
MODULE_PARM_DESC(return_probes, "Include the waits whose hooks hide a caller from stack dumps (default 0)");
module_param_cb(acquires, &switch_ops, &acquires, 0644);
MODULE_PARM_DESC(acquires, "Count acquisitions in them too, at a cost to every lock (default 0)");

static int set_reset(const char *text, const struct kernel_param *param)
{
	bool wanted;
	int err;

	mutex_lock(&params_mutex);
	err = may_set() ?: kstrtobool(text, &wanted);
	if (!err && wanted && ready)
		lockcon_stats_reset();
	mutex_unlock(&params_mutex);
	return err;
}

static const struct kernel_param_ops reset_ops = {
	.set	= set_reset,
};

module_param_cb(reset, &reset_ops, NULL, 0200);
MODULE_PARM_DESC(reset, "Write 1 to zero the always-on counters");

int __init lockcon_params_init(void)
{
	int err;

	mutex_lock(&params_mutex);
	err = apply();
	ready = !err;
	mutex_unlock(&params_mutex);

	if (err == -EOPNOTSUPP)
		pr_err("lockcon: cannot hook the lock functions, for want of ftrace; load without acquires=1\n");
	if (err == -ENETDOWN)
		pr_err("lockcon: ftrace is switched off; set kernel.ftrace_enabled=1, or load without acquires=1\n");
	return err;
}

void lockcon_params_exit(void)
{
	mutex_lock(&params_mutex);
	ready = false;
	lockcon_stats_configure(false, 0, false);
	mutex_unlock(&params_mutex);
}
