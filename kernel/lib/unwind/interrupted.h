/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_LIB_UNWIND_INTERRUPTED_H
#define LOCKCON_LIB_UNWIND_INTERRUPTED_H

unsigned long lockcon_interrupted_function(unsigned long ip);

#endif /* LOCKCON_LIB_UNWIND_INTERRUPTED_H */
