// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libkmod.h>
#include <string.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "device/module.h"
#include "util/file.h"
#include "util/memory.h"

#define MODULE "lockcon"

/* Returns 0, or a negative errno. */
static int load(void)
{
	struct kmod_ctx *context = must(kmod_new(NULL, NULL));
	struct kmod_module *module;
	int error;

	kmod_set_log_priority(context, 0);
	error = kmod_module_new_from_name(context, MODULE, &module);
	if (!error) {
		error = -ENOENT;
		if (kmod_module_get_path(module))
			error = kmod_module_probe_insert_module(module, 0, NULL, NULL, NULL, NULL);
		kmod_module_unref(module);
	}
	kmod_unref(context);
	return error;
}

static bool are_modules_disabled(void)
{
	return *first_line("/proc/sys/kernel/modules_disabled").text == '1';
}

/* Only the initial user namespace maps every id. */
static bool in_user_namespace(void)
{
	FILE *file = fopen("/proc/self/uid_map", "re");
	unsigned int nr_ids = 0;

	if (!file)
		return false;
	if (fscanf(file, "%*u %*u %u", &nr_ids) != 1)
		nr_ids = 0;
	fclose(file);
	return nr_ids != ~0U;
}

static bool may_load_modules(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, sets);
	return sets[CAP_TO_INDEX(CAP_SYS_MODULE)].effective & CAP_TO_MASK(CAP_SYS_MODULE) &&
	       !in_user_namespace();
}

/* Loads the installed module unless one is there. If it cannot, says why and returns -1. */
int module_ensure(void)
{
	int error;

	if (!access("/sys/module/" MODULE, F_OK) || !access("/dev/" MODULE, F_OK))
		return 0;
	error = -load();
	if (!error)
		return 0;

	if (error == ENOENT)
		warnx("the module is neither loaded nor installed; run 'insmod " MODULE ".ko'");
	else if (error == EPERM && are_modules_disabled())
		warnx("kernel.modules_disabled is set; reboot, and load " MODULE " before it is");
	else if (error == EPERM && geteuid())
		warnx("the module is not loaded; run as root, or after 'modprobe " MODULE "'");
	else if (error == EPERM && !may_load_modules())
		warnx("no CAP_SYS_MODULE, as in a container; load " MODULE " on the host");
	else if (error == EKEYREJECTED || error == ENOKEY || error == EPERM)
		warnx("this kernel refuses the module; sign it with a key that the kernel trusts");
	else
		warnx("cannot load the module: %s; see dmesg", strerror(error));
	return -1;
}
