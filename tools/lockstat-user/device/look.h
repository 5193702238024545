/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_LOOK_H
#define LOCKSTAT_LOOK_H

#include "device/session.h"
#include "model/profile.h"

/* Says why and returns -1 if it fails. */
int take_look(struct session *session, struct profile *profile, bool is_whole);

#endif /* LOCKSTAT_LOOK_H */
