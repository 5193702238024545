// SPDX-License-Identifier: GPL-2.0
/* Scribbles on lockcon's slots, as a stray write would. NAME is the address of lockcon_slots. */
#include <linux/uaccess.h>

#include "core/task_slot.h"
#include "traffic.h"

int traffic_corrupt(const struct traffic_request *req)
{
	struct lockcon_slot *slots;
	unsigned long address;
	unsigned int i;

	if (kstrtoul(req->name, 16, &address) ||
	    copy_from_kernel_nofault(&slots, (void *)address, sizeof(address)))
		return -EINVAL;
	for (i = 0; i < LOCKCON_NR_SLOTS; i++)
		WRITE_ONCE(slots[i].nest.depth, 1000000);
	return 0;
}
