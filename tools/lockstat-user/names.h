/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_NAMES_H
#define LOCKSTAT_NAMES_H

/*
 * Names for the module's enumerations. A value that is newer than this reader
 * is named by its number, as in "type12".
 */
struct name {
	char text[24];
};

struct name type_name(unsigned int type);
struct name kind_name(unsigned int type);
struct name context_name(unsigned int context);
struct name loss_name(unsigned int loss);

#endif /* LOCKSTAT_NAMES_H */
