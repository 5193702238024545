// SPDX-License-Identifier: GPL-2.0
/* Tells from a sleeper's stack what it waits for, and finds the caller that means something. */
#include <assert.h>
#include <string.h>

#include "model/blocked.h"
#include "util/array.h"

/* Each name also matches with leading underscores, and one that ends in '*' is a prefix. */
static const struct {
	unsigned int role;
	const char *const *names;
} functions[] = {
	{ FUNCTION_SCHEDULER,
	  NAMES("schedule", "schedule_timeout*", "schedule_hrtimeout*", "schedule_preempt_disabled",
		"switch_to", "preempt_schedule*", "traceiter_*", "trace_sched_*",
		"do_trace_sched_*", "bpf_trampoline_*", "return_to_handler",
		"arch_rethook_trampoline", "kretprobe_trampoline", "bit_wait", "bit_wait_timeout",
		"wait_on_bit*", "out_of_line_wait_on_bit*", "rcuwait_wait*", "wait_woken") },
	{ BLOCKED_IO,
	  NAMES("io_schedule*", "blk_io_schedule", "blk_wait_io", "submit_bio_wait", "bio_await*",
		"blk_execute_rq", "wait_for_completion_io*", "wait_for_common_io", "rq_qos_wait",
		"wbt_wait", "rq_qos_throttle") },
	{ BLOCKED_DIRTY, NAMES("balance_dirty_pages*") },
	{ FUNCTION_SWAPS_IN, NAMES("do_swap_page", "shmem_swapin_folio", "swapin_readahead") },
	{ FUNCTION_READS_FILE,
	  NAMES("filemap_fault", "filemap_read", "filemap_get_pages", "do_read_cache_folio") },
	{ FUNCTION_OVER_HIGH, NAMES("mem_cgroup_handle_over_high") },
	{ FUNCTION_NEEDS_REQUEST, NAMES("blk_mq_get_tag", "blk_mq_alloc_requests") },
	{ BLOCKED_FOLIO_LOCK,
	  NAMES("folio_wait_bit*", "folio_lock*", "folio_wait_locked*", "folio_put_wait_locked",
		"lock_page*", "migration_entry_wait*", "softleaf_entry_wait*") },
	{ BLOCKED_WRITEBACK,
	  NAMES("folio_wait_writeback*", "folio_wait_stable", "wait_on_page_writeback",
		"wait_for_stable_page", "wb_wait_for_completion", "inode_wait_for_writeback") },
	{ BLOCKED_BUFFER, NAMES("bit_wait_io", "wait_on_buffer", "lock_buffer") },
	{ BLOCKED_JOURNAL,
	  NAMES("do_get_write_access", "jbd2_journal_get_write_access",
		"ext4_journal_get_write_access", "wait_transaction_locked",
		"wait_transaction_switching", "add_transaction_credits", "start_this_handle",
		"jbd2__journal_start", "jbd2_journal_start*", "ext4_journal_start_*",
		"jbd2_log_wait_*", "jbd2_complete_transaction", "jbd2_journal_wait_updates",
		"ext4_fc_commit", "xlog_wait*", "xlog_cil_force*", "xlog_force_*",
		"xlog_grant_head_*", "xfs_log_force*", "wait_current_trans", "wait_for_commit") },
	{ BLOCKED_WORK,
	  NAMES("flush_work", "flush_workqueue", "flush_delayed_work", "flush_rcu_work",
		"drain_workqueue", "cancel_work_sync", "cancel_work_timer",
		"cancel_delayed_work_sync", "kthread_flush_work*") },
	{ BLOCKED_COMPLETION,
	  NAMES("wait_for_completion", "wait_for_completion_timeout",
		"wait_for_completion_killable*", "wait_for_completion_state", "wait_for_common") },
	{ BLOCKED_SOCKET_LOCK, NAMES("lock_sock", "lock_sock_nested", "lock_sock_fast") },
	{ BLOCKED_VMA_LOCK,
	  NAMES("vma_start_write*", "vma_enter_locked", "vma_start_exclude_readers") },
	{ BLOCKED_DELAY, NAMES("msleep", "usleep_range*") },
	/* These take or release a lock, or wake a waiter, on behalf of many different callers. */
	{ FUNCTION_WRAPPER,
	  NAMES("rtnl_lock*", "rtnl_unlock", "rtnl_net_lock*", "rtnl_net_unlock", "rtnl_nets_*",
		"netdev_run_todo", "sysfs_rtnl_lock", "genl_lock", "genl_unlock", "cpus_read_lock",
		"cpus_read_unlock", "cpus_write_lock", "cpus_write_unlock", "cgroup_lock",
		"cgroup_unlock", "cgroup_attach_lock", "cgroup_attach_unlock",
		"cgroup_kn_lock_live", "cgroup_kn_unlock", "mmap_read_*", "mmap_write_*",
		"lock_mm_and_find_vma", "get_mmap_lock_carefully", "release_fault_lock",
		"inode_lock*", "inode_unlock*", "lock_rename", "unlock_rename", "lock_two_*",
		"unlock_two_*", "super_lock*", "super_unlock*", "sb_start_*", "sb_end_*",
		"sb_wait_write", "sb_freeze_unlock", "mnt_want_write*", "mnt_drop_write*",
		"namespace_unlock", "lock_mount*", "unlock_mount", "fdget_pos", "f_unlock_pos",
		"console_lock", "console_unlock", "tty_lock*", "tty_unlock", "device_lock",
		"device_unlock", "xfs_ilock*", "xfs_iunlock", "xfs_buf_lock", "xfs_buf_unlock",
		"btrfs_tree_lock*", "btrfs_tree_read_*", "btrfs_tree_unlock", "btrfs_inode_lock",
		"btrfs_inode_unlock", "release_sock", "filemap_get_folio*", "pagecache_get_page",
		"grab_cache_page_write_begin", "try_to_wake_up", "wake_up*", "swake_up*",
		"complete", "complete_all", "default_wake_function", "autoremove_wake_function",
		"woken_wake_function", "wake_bit_function", "var_wake_function",
		"wake_page_function", "folio_wake_bit", "folio_unlock", "unlock_page",
		"unlock_buffer", "rcuwait_wake_up", "call_timer_fn",
		"madvise_lock", "madvise_unlock", "mutex_unlock*", "rwsem_wake", "up", "up_read",
		"up_write", "downgrade_write", "rwsem_downgrade_wake", "percpu_up_*",
		"percpu_rwsem_wake_function", "rt_mutex_slowunlock", "rt_mutex_unlock",
		"rt_mutex_postunlock", "rwbase_write_unlock", "rwbase_read_unlock",
		"rt_spin_unlock", "locks_wake_up*", "locks_unlink_lock_ctx",
		"locks_delete_lock_ctx", "userfaultfd_wake_function") },
};

static bool has_name(const char *const *names, const char *function)
{
	const char *name = function + strspn(function, "_");
	/* The compiler's clones of a function have a suffix with a dot. */
	size_t length = strcspn(name, ".");

	for (; *names; names++) {
		size_t size = strcspn(*names, "*");

		if (((*names)[size] || size == length) && !strncmp(*names, name, size))
			return true;
	}
	return false;
}

/* A FUNCTION_* value, or a blocked type. */
unsigned int function_role(const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (has_name(functions[i].names, function))
			return functions[i].role;
	}
	return FUNCTION_PLAIN;
}

const char *blocked_words(unsigned int type)
{
#define WORDS(id, name, words, ...) words,
	static const char *const all[] = { BLOCKED_TYPES(WORDS) };

	return all[type < END_OF_TYPES ? type - BLOCKED_OTHER : 0];
}

bool has_trait(unsigned int type, unsigned int traits)
{
#define TRAITS(id, name, words, bits, ...) bits,
	static const unsigned int all[] = { BLOCKED_TYPES(TRAITS) };

	return is_blocked(type) && type < END_OF_TYPES && all[type - BLOCKED_OTHER] & traits;
}

enum link_kind root_without_task(unsigned int type)
{
#define ROOT(id, name, words, traits, root) LINK_##root,
	static const enum link_kind all[] = { BLOCKED_TYPES(ROOT) };

	return is_blocked(type) && type < END_OF_TYPES ? all[type - BLOCKED_OTHER] : LINK_UNKNOWN;
}

static unsigned int role_at(const struct catalog *catalog, __u64 ip)
{
	const struct frame *frame = catalog_frame(catalog, ip);

	return frame ? frame->role : FUNCTION_PLAIN;
}

bool stack_has(const struct catalog *catalog, const struct lockcon_key2 *key, unsigned int role)
{
	const struct stack *stack = catalog_stack(catalog, key->stack);

	for (__u32 i = 0; stack && i < stack->nr; i++) {
		if (role_at(catalog, stack->ips[i]) == role)
			return true;
	}
	return false;
}

bool is_reading_file(const struct catalog *catalog, const struct lockcon_key2 *key)
{
	return key->type == BLOCKED_FOLIO_LOCK && stack_has(catalog, key, FUNCTION_READS_FILE);
}

/* The LINK_* flag that says how want of memory is behind @sample, or 0. */
__u16 memory_signs(const struct catalog *catalog, const struct lockcon_sample *sample)
{
	if (sample->kind != LOCKCON_SAMPLE_WAIT || !is_blocked(sample->key.type))
		return memory_work_of(sample->flags);
	if (stack_has(catalog, &sample->key, FUNCTION_OVER_HIGH))
		return LINK_OVER_HIGH;
	if (stack_has(catalog, &sample->key, FUNCTION_SWAPS_IN))
		return LINK_SWAP;
	if (sample->flags & LOCKCON_SAMPLE_REFAULT && is_reading_file(catalog, &sample->key))
		return LINK_REFAULT;
	return memory_work_of(sample->flags);
}

/* The id of @stack less its @first frames. The top half of all the module's ids is the same. */
static __u32 trimmed(struct catalog *catalog, const struct stack *stack, __u32 first)
{
	struct lockcon_stack rest;

	rest.id = stack->id ^ 0xffff0000;
	rest.nr = stack->nr - first;
	if (!catalog_stack(catalog, rest.id)) {
		memcpy(rest.ips, stack->ips + first, rest.nr * sizeof(*rest.ips));
		catalog_add_stack(catalog, &rest);
	}
	return rest.id;
}

static bool is_about_object(const struct lockcon_key2 *key, bool io)
{
	/* The module gives the file of the task's system call if it finds nothing better. */
	if (object_type(key->object) == LOCKCON_OBJECT_FILE)
		return has_trait(key->type, ON_FILE);
	/* Only in these waits is the module sure to have found a live entry for a folio. */
	return !io || key->type == BLOCKED_FOLIO_LOCK || key->type == BLOCKED_WRITEBACK ||
	       key->type == BLOCKED_FUSE;
}

static_assert(BLOCKED_NFS - BLOCKED_FILE_LOCK == LOCKCON_NR_SLEEPS - 2, "a type for each sleep");

/*
 * @key has the whole stack of a blocked task, which sleeps for I/O if @io, and an enum
 * lockcon_sleep as its type. Gives @key its blocked type, and makes its caller and its stack start
 * at the first function beyond the waiting code.
 */
void blocked_classify(struct catalog *catalog, struct lockcon_key2 *key, bool io)
{
	const struct stack *stack = catalog_stack(catalog, key->stack);
	unsigned int sleep = key->type < LOCKCON_NR_SLEEPS ? key->type : 0;
	__u32 first;

	key->type = io ? BLOCKED_IO : BLOCKED_OTHER;
	key->caller = 0;
	if (!stack || !stack->nr)
		return;

	/* The outer waiting code is the more particular: writeback is waited for by a bit. */
	for (first = 0; first + 1 < stack->nr; first++) {
		unsigned int role = role_at(catalog, stack->ips[first]);

		if (is_blocked(role))
			key->type = role;
		else if (role != FUNCTION_SCHEDULER)
			break;
	}
	if (sleep)
		key->type = BLOCKED_FILE_LOCK + sleep - LOCKCON_SLEEP_FILE_LOCK;
	if (!is_about_object(key, io))
		key->object = 0;
	key->caller = stack->ips[first];
	key->stack = trimmed(catalog, stack, first);
}

/* The first function on @key's stack that is no wrapper and no waiting code, or else its caller. */
__u64 telling_caller(const struct catalog *catalog, const struct lockcon_key2 *key)
{
	const struct stack *stack = catalog_stack(catalog, key->stack);

	for (__u32 i = 0; stack && i < stack->nr; i++) {
		unsigned int role = role_at(catalog, stack->ips[i]);

		if (role != FUNCTION_SCHEDULER && role != FUNCTION_WRAPPER && !is_blocked(role))
			return stack->ips[i];
	}
	return key->caller;
}

static bool caller_is_among(const struct catalog *catalog, const struct lockcon_key2 *key,
			    const char *const *names)
{
	const struct frame *frame = catalog_frame(catalog, telling_caller(catalog, key));

	return frame && has_name(names, frame->function);
}

/* Whether the wakeup by @waker is only the expiry of the timer that the sleeper has set. */
bool is_timeout(const struct catalog *catalog, const struct lockcon_key2 *waker)
{
	return caller_is_among(catalog, waker,
			       NAMES("process_timeout", "expire_timers", "run_timers",
				     "run_timer_base", "hrtimer_wakeup", "hrtimer_run_queues"));
}

/* Whether @waker has sent the sleeper a fatal signal, and so is not what was waited for. */
bool is_signal(const struct catalog *catalog, const struct lockcon_key2 *waker)
{
	return caller_is_among(catalog, waker,
			       NAMES("signal_wake_up*", "complete_signal", "zap_other_threads",
				     "zap_process", "coredump_wait"));
}

/* Whether @key's task was running on its way back to user space, from an earlier interrupt. */
bool ends_interrupt(const struct catalog *catalog, const struct lockcon_key2 *key)
{
	return caller_is_among(catalog, key, NAMES("irqentry_exit*", "exit_to_user_mode*"));
}

/* Whether @key is a parent's wait for its child of vfork(), which ends when the child likes. */
bool is_vfork(const struct catalog *catalog, const struct lockcon_key2 *key)
{
	return key->type == BLOCKED_COMPLETION &&
	       caller_is_among(catalog, key, NAMES("kernel_clone", "wait_for_vfork_done"));
}

/* What stands for a lock's name: most blocked waits have only the function that waits. */
const char *blocked_name(const struct catalog *catalog, const struct lockcon_key2 *key)
{
	const struct frame *frame = catalog_frame(catalog, telling_caller(catalog, key));

	if (key->type == BLOCKED_RTNL_RETRY)
		return "rtnl_mutex";
	return frame && *frame->function ? frame->function : UNKNOWN_FRAME;
}
