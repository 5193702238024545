// SPDX-License-Identifier: GPL-2.0
/* Kprobes at the entries of functions. They are registered at load, and enabled while wanted. */
#include "sources/kprobe_frame.h"
#include "sources/kprobes.h"

void lockcon_kprobes_unregister(const struct lockcon_kprobes *set)
{
	unregister_kprobes(set->probes, set->nr);
}

/* All of them, or none. */
int lockcon_kprobes_register(const struct lockcon_kprobes *set)
{
	int err = register_kprobes(set->probes, set->nr);
	unsigned int i;

	for (i = 0; !err && set->need_context && i < set->nr; i++) {
		if (!lockcon_kprobe_keeps_context(set->probes[i])) {
			lockcon_kprobes_unregister(set);
			err = -EOPNOTSUPP;
		}
	}
	return err;
}

void lockcon_kprobes_detach(const struct lockcon_kprobes *set)
{
	unsigned int i = set->nr;

	while (i--)
		disable_kprobe(set->probes[i]);
}

/* All of them in order, or none. */
int lockcon_kprobes_attach(const struct lockcon_kprobes *set)
{
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < set->nr; i++)
		err = enable_kprobe(set->probes[i]);
	if (err)
		lockcon_kprobes_detach(set);
	return err;
}
