/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_NAMES_H
#define LOCKSTAT_NAMES_H

#include <stdbool.h>

/*
 * Names for the module's enumerations. A value that is newer than this reader
 * is named by its number, as in "type12".
 */
struct name {
	char text[24];
};

struct name type_name(unsigned int type);
struct name kind_name(unsigned int type);
struct name source_name(unsigned int source);
struct name context_name(unsigned int context);
struct name loss_name(unsigned int loss);
struct name role_name(unsigned int role);

#define for_each_source(source, set)				\
	for (unsigned int source = 0; source < 32; source++)	\
		if ((set) & 1U << source)

const char *missed_without(unsigned int source);
unsigned int kind_of(unsigned int type);
bool is_spinning(unsigned int type);
bool is_reader(unsigned int type);
bool is_grace(unsigned int type);

#define LOCK_TYPES (((1U << LOCKCON_NR_TYPES) - 1) & ~LOCKCON_GRACE_TYPES)

/* The time of one class is never added to that of another. */
enum wait_class { CLASS_LOCK, CLASS_GRACE, CLASS_BLOCKED, NR_CLASSES };

enum wait_class class_of(unsigned int type);
const char *class_name(enum wait_class class);

#endif /* LOCKSTAT_NAMES_H */
