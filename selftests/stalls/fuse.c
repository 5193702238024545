// SPDX-License-Identifier: GPL-2.0
/* A FUSE daemon that mislays one request. Its filesystem is an empty folder, at "bucket". */
#include <errno.h>
#include <linux/fuse.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "stall.h"

#define LOST_FOR_NS	2000000000LL

static int device;

static void answer(__u64 unique, int error, void *body, size_t size)
{
	struct fuse_out_header header = { sizeof(header) + size, -error, unique };

	checked(writev(device, (struct iovec[]){ { &header, sizeof(header) }, { body, size } }, 2));
}

static void answer_at_once(const struct fuse_in_header *request)
{
	struct fuse_init_out init = { 7, 31, .flags = FUSE_PARALLEL_DIROPS, .max_write = PAGE };
	struct fuse_attr_out root = { 60, .attr = { 1, .mode = S_IFDIR | 0755, .nlink = 2 } };

	if (request->opcode == FUSE_INIT)
		answer(request->unique, 0, &init, sizeof(init));
	else if (request->opcode == FUSE_GETATTR)
		answer(request->unique, 0, &root, sizeof(root));
	else if (request->opcode != FUSE_FORGET && request->opcode != FUSE_INTERRUPT)
		answer(request->unique, request->opcode == FUSE_LOOKUP ? ENOENT : EOPNOTSUPP,
		       NULL, 0);
}

/* It ends with the unmount. */
static void serve(void)
{
	static union {
		struct fuse_in_header header;
		char bytes[FUSE_MIN_READ_BUFFER + 16 * PAGE];
	} request;
	long long found_at = 0;
	__u64 lost = 0;

	for (;;) {
		bool is_asked = poll(&(struct pollfd){ device, POLLIN }, 1, lost ? 200 : -1);

		if (lost && now_ns() > found_at) {
			answer(lost, ENOENT, NULL, 0);
			lost = 0;
		}
		if (!is_asked)
			continue;
		if (read(device, &request, sizeof(request)) < 0)
			return;
		if (request.header.opcode == FUSE_LOOKUP && !found_at &&
		    !strcmp(request.bytes + sizeof(request.header), "report")) {
			lost = request.header.unique;
			found_at = now_ns() + LOST_FOR_NS;
		} else {
			answer_at_once(&request.header);
		}
	}
}

static void look_up(void)
{
	timed(access("bucket/report", F_OK));
}

static void look_up_later(void)
{
	pause_ms(700);
	look_up();
}

static void use_and_unmount(void)
{
	start_process("indexer", look_up);
	start_process("retrier", look_up_later);
	wait_for_all();
	checked(umount("bucket"));
}

/* "indexer" waits for the idle "bucketd", and "retrier" for indexer's lookup of the same name. */
void mislaid_request(void)
{
	char options[80];

	device = checked(open("/dev/fuse", O_RDWR));
	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0", device);
	checked(mkdir("bucket", 0700));
	checked(mount("s3", "bucket", "fuse.bucket", 0, options));
	start_process("bucketd", serve);
	close(device);
	start_process("users", use_and_unmount);
}
