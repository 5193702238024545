// SPDX-License-Identifier: GPL-2.0
/* A slow disk: the device mapper's "delay" target over another block device. */
#include <linux/dm-ioctl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "stall.h"

struct request {
	struct dm_ioctl head;
	struct dm_target_spec target;
	char parameters[256];
};

static void send(unsigned long command, const char *name, struct request *request)
{
	int control = checked(open("/dev/mapper/control", O_RDWR));

	request->head.version[0] = DM_VERSION_MAJOR;
	request->head.data_size = sizeof(*request);
	request->head.data_start = sizeof(request->head);
	snprintf(request->head.name, sizeof(request->head.name), "%s", name);
	checked(ioctl(control, command, request));
	close(control);
}

static void set_delays(const char *name, const char *device, const char *read_ms,
		       const char *write_ms)
{
	struct request table = { .head.target_count = 1, .target.target_type = "delay" };

	checked(ioctl(checked(open(device, O_RDONLY)), BLKGETSIZE64, &table.target.length));
	table.target.length /= 512;
	snprintf(table.parameters, sizeof(table.parameters), "%s 0 %s %s 0 %s", device, read_ms,
		 device, write_ms);
	send(DM_TABLE_LOAD, name, &table);
	/* Without DM_SUSPEND_FLAG, this resumes the device with its new table. */
	send(DM_DEV_SUSPEND, name, &(struct request){ .head.flags = DM_SKIP_LOCKFS_FLAG });
}

/* "add" prints the kernel's name for the new disk. */
void slow_disk(char **argv)
{
	struct request request = {};

	if (!strcmp(argv[0], "add")) {
		send(DM_DEV_CREATE, argv[1], &request);
		printf("dm-%u\n", minor(request.head.dev));
	} else if (!strcmp(argv[0], "remove")) {
		request.head.flags = DM_DEFERRED_REMOVE;
		send(DM_DEV_REMOVE, argv[1], &request);
	} else if (argv[2] && argv[3] && argv[4]) {
		set_delays(argv[1], argv[2], argv[3], argv[4]);
	} else {
		errx(2, "usage: stall disk delay NAME DEVICE READ_MS WRITE_MS");
	}
}
