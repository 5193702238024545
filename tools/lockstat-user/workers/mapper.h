/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKSTAT_MAPPER_H
#define LOCKSTAT_MAPPER_H

#include <linux/lockcon.h>

#include "model/user_stacks.h"
#include "workers/helper.h"

/*
 * A request is a struct lockcon_user_stack. One with the id 0 only asks whether the helper is
 * ready, and has it look at the process @pid in advance.
 */

/**
 * struct unwound - a reply
 * @id: the request's
 * @unanswered: 1 if the unwinder died or stopped answering over this stack
 * @text: as in a struct user_stack. It ends the message, and is empty if nothing was found.
 */
struct unwound {
	__u32 id;
	__u32 unanswered;
	char text[MAX_USER_STACK_BYTES];
};

extern const struct helper_job mapper_job;

#endif /* LOCKSTAT_MAPPER_H */
