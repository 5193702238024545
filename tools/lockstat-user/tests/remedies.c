// SPDX-License-Identifier: GPL-2.0
/* A remedy is given only where the match is certain. */
#include <string.h>

#include "model/blocked.h"
#include "printed.h"
#include "query/remedies.h"
#include "test.h"

#define LINKS (&profile.catalog.links)

static __u32 wait_in(const char *function, __u8 type, __u32 next)
{
	static __u64 address;

	catalog_add_frame(&profile.catalog, ++address, function, 0);
	return prepend(LINKS, (struct link){ .kind = LINK_WAIT, .key = KEY(.caller = address,
									   .type = type) }, next);
}

static __u32 held(__u16 flags, __u32 next)
{
	return wait_in("any", LOCKCON_TYPE_MUTEX,
		       prepend(LINKS, (struct link){ .kind = LINK_HOLDER, .flags = flags }, next));
}

static const char *name_of(const struct remedy *remedy)
{
	return remedy ? remedy->name : "none";
}

static const char *remedy(__u32 chain)
{
	return name_of(remedy_for_chain(&profile.catalog, chain));
}

TEST(the_wait_the_caller_and_the_root_must_all_match)
{
	__u32 grace = links_root(LINKS, LINK_GRACE), io = links_root(LINKS, LINK_IO);

	CHECK_TEXT(remedy(wait_in("expand_files", LOCKCON_TYPE_RCU, grace)),
		   "grow_descriptor_table");
	CHECK_TEXT(remedy(wait_in("expand_files.part.0", LOCKCON_TYPE_RCU, grace)),
		   "grow_descriptor_table");
	CHECK_TEXT(remedy(wait_in("namespace_unlock", LOCKCON_TYPE_RCU, grace)), "none");
	CHECK_TEXT(remedy(wait_in("expand_files", LOCKCON_TYPE_SPINLOCK, grace)), "none");
	CHECK_TEXT(remedy(wait_in("ext4_dirty_inode", BLOCKED_JOURNAL, io)), "move_off_busy_disk");
	CHECK_TEXT(remedy(wait_in("ext4_dirty_inode", BLOCKED_JOURNAL, 0)), "none");
	CHECK_TEXT(remedy(wait_in("ext4_sync_file", BLOCKED_JOURNAL, io)), "none");
	CHECK_TEXT(remedy(wait_in("cpus_read_lock", LOCKCON_TYPE_PCPU_SEM_R,
				  links_root(LINKS, LINK_EXITED))), "none");
}

TEST(a_guess_gets_no_remedy)
{
	__u32 throttled = links_root(LINKS, LINK_THROTTLED);

	CHECK_TEXT(remedy(held(0, throttled)), "raise_cpu_max");
	CHECK_TEXT(remedy(held(LINK_GUESS, throttled)), "none");
}

TEST(a_remedy_must_apply_to_most_of_a_stall)
{
	struct row running = { ROW_CHAIN, .counts = counts_of_one(10, 1) }, throttled = running;
	UT_array *rows = array_of(sizeof(struct row *));

	running.chain = held(0, links_root(LINKS, LINK_RUNNING));
	throttled.chain = held(0, links_root(LINKS, LINK_THROTTLED));
	utarray_push_back(rows, &(struct row *){ &running });
	utarray_push_back(rows, &(struct row *){ &throttled });
	CHECK_TEXT(name_of(remedy_for_rows(&profile.catalog, rows)), "none");
	throttled.counts.wait_total++;
	CHECK_TEXT(name_of(remedy_for_rows(&profile.catalog, rows)), "raise_cpu_max");
	utarray_free(rows);
}
