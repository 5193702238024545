/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SOURCES_KPROBES_H
#define LOCKCON_SOURCES_KPROBES_H

#include <linux/kprobes.h>

/**
 * struct lockcon_kprobes - the kprobes that are all there is to one source
 * @probes: in the order in which they are enabled
 * @nr: how many those are
 * @need_context: the handlers must run in the context of the probed code
 */
struct lockcon_kprobes {
	struct kprobe **probes;
	unsigned int nr;
	bool need_context;
};

#define LOCKCON_KPROBE(function, handler) (&(struct kprobe){				\
	.symbol_name = function, .pre_handler = handler, .flags = KPROBE_FLAG_DISABLED,	\
})

int lockcon_kprobes_register(const struct lockcon_kprobes *set);
void lockcon_kprobes_unregister(const struct lockcon_kprobes *set);
int lockcon_kprobes_attach(const struct lockcon_kprobes *set);
void lockcon_kprobes_detach(const struct lockcon_kprobes *set);

#endif /* LOCKCON_SOURCES_KPROBES_H */
