/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_UNWIND_TAIL_CALL_H
#define LOCKCON_UNWIND_TAIL_CALL_H

unsigned long lockcon_tail_caller(unsigned long ip);

#endif /* LOCKCON_UNWIND_TAIL_CALL_H */
