// SPDX-License-Identifier: GPL-2.0
/* The source of the disk that ends a blocked wait: the tracepoints for completed block I/O. */
#include <linux/blk-mq.h>
#include <linux/hash.h>

#include "probe/sched.h"
#include "sources/source.h"
#include "sources/tracepoints.h"

#ifdef CONFIG_BLOCK

#define PATH_BITS	4

/*
 * NVMe multipath points a bio at the hidden disk of one path, which users cannot look up. It
 * reports the completions of a batch on the visible disks' queues first, and then on the paths'.
 * This cache remembers the visible device of a path in between. @hidden is only compared.
 */
struct path_disk {
	const struct gendisk *hidden;
	dev_t visible;
};

static DEFINE_PER_CPU(struct path_disk, path_disks[1 << PATH_BITS]);

static dev_t visible_device(struct gendisk *disk, const struct gendisk *of_bio)
{
	struct path_disk *path;
	unsigned long flags;
	dev_t device;

	if (!(of_bio->flags & GENHD_FL_HIDDEN))
		return disk_devt(disk);
	local_irq_save(flags);
	path = this_cpu_ptr(&path_disks[hash_ptr(of_bio, PATH_BITS)]);
	if (!(disk->flags & GENHD_FL_HIDDEN))
		*path = (struct path_disk){ of_bio, disk_devt(disk) };
	device = path->hidden == of_bio ? path->visible : 0;
	local_irq_restore(flags);
	return device;
}

/*
 * A disk is not freed while its queue has I/O in flight. A request that a driver has made by itself
 * has no bio, or else a bio with no device. The caller still holds the bio, and so its device.
 */
static void on_bio_done(void *unused, struct request_queue *queue, struct bio *bio)
{
	if (bio && bio->bi_bdev && queue->disk)
		lockcon_probe_io_done(visible_device(queue->disk, bio->bi_bdev->bd_disk));
}

static void on_request_done(void *unused, struct request *request, blk_status_t error,
			    unsigned int nr_bytes)
{
	on_bio_done(NULL, request->q, request->bio);
}

static struct lockcon_tracepoint tracepoints[] = {
	{ "block_bio_complete", on_bio_done },
	{ "block_rq_complete", on_request_done },
	{}
};

const struct lockcon_source_ops lockcon_wakers_source = { .tracepoints = tracepoints };

#else

const struct lockcon_source_ops lockcon_wakers_source = { .init = lockcon_source_is_unneeded };

#endif
