/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_UNWIND_CALLER_H
#define LOCKCON_UNWIND_CALLER_H

#include "lib/unwind/frame.h"

struct lockcon_frame lockcon_caller(const struct lockcon_frame *from);

#endif /* LOCKCON_UNWIND_CALLER_H */
