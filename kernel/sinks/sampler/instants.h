/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LOCKCON_SINKS_SAMPLER_INSTANTS_H
#define LOCKCON_SINKS_SAMPLER_INSTANTS_H

void lockcon_instants_init(void);
void lockcon_instants_start(void);
void lockcon_instants_stop(void);
void lockcon_instants_rouse(void);

#endif /* LOCKCON_SINKS_SAMPLER_INSTANTS_H */
