/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_TEST_MODULE_H
#define LOCKSTAT_TEST_MODULE_H

/* The stand-in for the module has two symbols: "first" up to SECOND, and "second" up to END. */
#define FIRST		0x1000
#define SECOND		0x1100
#define END		0x1200

/* Has it fail each start with the errno @error, unless that is 0. */
void module_refuse_start(int error);

/* The linker sends the reader's calls to the first two. */
struct session;
int __wrap_module_ensure(void);
int __wrap_session_open(struct session *session, const char *device);
int __real_session_open(struct session *session, const char *device);

#endif /* LOCKSTAT_TEST_MODULE_H */
