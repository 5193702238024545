/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SOURCE_H
#define LOCKCON_SOURCE_H

#include <linux/bits.h>
#include <linux/lockcon.h>

/* Sets of sources. */
#define LOCKCON_WAIT_SOURCES	BIT(LOCKCON_SOURCE_CONTENTION)
#define LOCKCON_ACQUIRE_SOURCES	BIT(LOCKCON_SOURCE_ACQUIRES)

/**
 * struct lockcon_source_ops - one kernel mechanism that feeds the probes
 * @init: gets ready at load, and says whether this kernel offers the mechanism
 * @exit: undoes @init, whatever it said; optional
 * @attach: starts calling the probes
 * @detach: stops, and returns once no call is running
 */
struct lockcon_source_ops {
	bool (*init)(void);
	void (*exit)(void);
	int (*attach)(void);
	void (*detach)(void);
};

extern const struct lockcon_source_ops lockcon_contention_source;
extern const struct lockcon_source_ops lockcon_acquires_source;

u32 lockcon_acquires_types(void);

unsigned long lockcon_sources_available(void);
int lockcon_sources_get(unsigned long set);
void lockcon_sources_put(unsigned long set);

void lockcon_sources_init(void);
void lockcon_sources_exit(void);

#endif /* LOCKCON_SOURCE_H */
