// SPDX-License-Identifier: GPL-2.0
/*
 * The source of the disk that ends a blocked wait, of its users, and of the evictions that cause
 * its reads: the tracepoints of the block layer and of the page cache.
 */
#include <linux/blk-cgroup.h>
#include <linux/blk-mq.h>
#include <linux/cgroup.h>
#include <linux/hash.h>

#include "lib/describe/refaults.h"
#include "lib/naming/symbol.h"
#include "lib/objects/peek.h"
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

#ifdef CONFIG_BLK_DEV_THROTTLING

static u8 dispatches_throttled(const char *function)
{
	return !strcmp(function, "blk_throtl_dispatch_work_fn");
}

/* A work item may free itself while it runs, though this one does not. */
static void note_if_throttled(struct bio *bio, dev_t device)
{
	struct cgroup_subsys_state *css = bio_blkcg_css(bio);
	static struct lockcon_class_cache works;
	struct work_struct *work = current_work();
	work_func_t function;

	if (css && work && lockcon_peek(function, work->func) &&
	    lockcon_function_class(&works, (unsigned long)function, dispatches_throttled))
		lockcon_probe_io_limit(device, cgroup_id(css->cgroup));
}

#else

static void note_if_throttled(struct bio *bio, dev_t device)
{
}

#endif

/* The submitter holds the bio, and so its device and its cgroup. Kernel threads work for others. */
static void on_bio_queued(void *unused, struct bio *bio)
{
	dev_t device = disk_devt(bio->bi_bdev->bd_disk);

	if (!(current->flags & PF_KTHREAD) && bio_has_data(bio))
		lockcon_probe_usage(false, device, bio->bi_iter.bi_size);
	else if (current->flags & PF_WQ_WORKER)
		note_if_throttled(bio, device);
}

/* The caller keeps the folio in its mapping, and so the inode and its filesystem alive. */
static void on_dirtied(void *unused, struct folio *folio, struct address_space *mapping)
{
	const struct inode *inode = mapping ? mapping->host : NULL;
	dev_t device = !inode ? 0 : S_ISBLK(inode->i_mode) ? inode->i_rdev : inode->i_sb->s_dev;

	if (!(current->flags & PF_KTHREAD))
		lockcon_probe_usage(true, MAJOR(device) ? device : 0, folio_size(folio));
}

/* Truncation and invalidation also come here. This takes no lock, and so needs no guard. */
static void on_uncached(void *unused, struct folio *folio)
{
	if (current->reclaim_state)
		lockcon_note_eviction(folio);
}

static struct lockcon_tracepoint tracepoints[] = {
	{ "block_bio_queue", on_bio_queued },
	{ "writeback_dirty_folio", on_dirtied },
	{ "mm_filemap_delete_from_page_cache", on_uncached },
	{ "block_bio_complete", on_bio_done },
	{ "block_rq_complete", on_request_done },
	{}
};

const struct lockcon_source_ops lockcon_wakers_source = { .tracepoints = tracepoints };

#else

const struct lockcon_source_ops lockcon_wakers_source = { .init = lockcon_source_is_unneeded };

#endif
