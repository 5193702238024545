/* SPDX-License-Identifier: GPL-2.0 */
/* Which hooks the module is built for: those of lockcon's kernel patch, or ftrace and kprobes. */
#ifndef LOCKCON_CORE_BACKEND_H
#define LOCKCON_CORE_BACKEND_H

/* The patch reports an acquisition after its wait, and ftrace reports it before. */
#ifdef LOCKCON_USE_PATCH
#define LOCKCON_PATCHED		true
#else
#define LOCKCON_PATCHED		false
#endif

#endif /* LOCKCON_CORE_BACKEND_H */
