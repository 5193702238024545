// SPDX-License-Identifier: GPL-2.0
/*
 * The source of what ends a blocked wait, and of where a running holder is: the tracepoints for
 * wakeups, for completed block I/O, and for expired timers. The scheduler's tick is such a timer,
 * so no timer of lockcon's own is needed.
 */
#include <linux/blk-mq.h>
#include <linux/hrtimer.h>
#include <asm/irq_regs.h>

#include "probe/sched.h"
#include "sources/source.h"
#include "sources/tracepoints.h"

static void on_waking(void *unused, struct task_struct *task)
{
	/* The task may be changing its other flags. */
	bool kthread = data_race(task->flags) & PF_KTHREAD;

	if (unlikely(kthread || lockcon_is_blocked(READ_ONCE(task->__state))))
		lockcon_probe_waking(&LOCKCON_CALLING_FRAME, task);
}

/* The interrupt's entry code keeps the registers on its stack until the handler returns. */
static void on_timer(void *unused, struct hrtimer *timer)
{
	struct pt_regs *regs = in_hardirq() ? get_irq_regs() : NULL;

	if (regs)
		lockcon_probe_tick(user_mode(regs) || in_serving_softirq() ? 0 :
				   instruction_pointer(regs));
}

#ifdef CONFIG_BLOCK

/*
 * A disk is not freed while its queue has I/O in flight. A request that a driver has made by itself
 * has no bio, or else a bio with no device.
 *
 * NVMe multipath points a bio at the hidden disk of one path, which users cannot look up. It
 * reports the completion on the visible disk's queue first, and then on the path's.
 */
static void on_bio_done(void *unused, struct request_queue *queue, struct bio *bio)
{
	struct gendisk *disk = bio && bio->bi_bdev ? queue->disk : NULL;

	if (disk && !(disk->flags & GENHD_FL_HIDDEN))
		lockcon_probe_io_done(disk_devt(disk));
}

static void on_request_done(void *unused, struct request *request, blk_status_t error,
			    unsigned int nr_bytes)
{
	on_bio_done(NULL, request->q, request->bio);
}

#endif

static struct lockcon_tracepoint tracepoints[] = {
	{ "sched_waking", on_waking },
	{ "hrtimer_expire_exit", on_timer },
#ifdef CONFIG_BLOCK
	{ "block_bio_complete", on_bio_done },
	{ "block_rq_complete", on_request_done },
#endif
	{}
};

const struct lockcon_source_ops lockcon_wakers_source = { .tracepoints = tracepoints };
