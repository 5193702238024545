// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libkmod.h>
#include <string.h>
#include <unistd.h>

#include "live/module.h"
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
	else if (error == EPERM && geteuid())
		warnx("the module is not loaded; run as root, or after 'modprobe " MODULE "'");
	else if (error == EKEYREJECTED || error == ENOKEY || error == EPERM)
		warnx("this kernel refuses the module; sign it with a key that the kernel trusts");
	else
		warnx("cannot load the module: %s; see dmesg", strerror(error));
	return -1;
}
