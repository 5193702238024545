/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TEST_MODULE_H
#define LOCKSTAT_TEST_MODULE_H

/* The stand-in for the module has two symbols: "first" up to SECOND, and "second" up to END. */
#define FIRST		0x1000
#define SECOND		0x1100
#define END		0x1200

/* Has it fail each start with the errno @error, unless that is 0. */
void module_refuse_start(int error);

#endif /* LOCKSTAT_TEST_MODULE_H */
