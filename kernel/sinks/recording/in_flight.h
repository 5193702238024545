/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_RECORDING_IN_FLIGHT_H
#define LOCKCON_SINKS_RECORDING_IN_FLIGHT_H

#include "core/wait.h"

/* For kvfree(). The other functions take NULL as a list that there was no memory for. */
struct lockcon_in_flight *lockcon_in_flight_new(void);
void lockcon_in_flight_add(struct lockcon_in_flight *list, const struct lockcon_wait *wait,
			   const struct lockcon_row2 *row);
int lockcon_in_flight_close(struct lockcon_in_flight *list);
bool lockcon_in_flight_next(struct lockcon_in_flight *list, struct lockcon_row2 *row);

#endif /* LOCKCON_SINKS_RECORDING_IN_FLIGHT_H */
