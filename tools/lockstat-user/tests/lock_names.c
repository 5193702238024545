// SPDX-License-Identifier: GPL-2.0
/* Naming, with a small BTF of the test's own making. */
#include <bpf/btf.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/lock_names.h"
#include "module.h"
#include "printed.h"
#include "test.h"

#define OBJECT	0x100000

static struct btf *btf;
static int mutex;

/* A structure of @size bytes with a @type called @member at @offset. */
static int add_struct(const char *name, __u32 size, const char *member, int type, __u32 offset)
{
	int id = btf__add_struct(btf, name, size);

	CHECK(id > 0 && !btf__add_field(btf, member, type, offset * 8, 0));
	return id;
}

static void add_function(const char *name, int handled)
{
	int pointer = btf__add_ptr(btf, handled), prototype = btf__add_func_proto(btf, 0);

	CHECK(!btf__add_func_param(btf, "it", pointer));
	CHECK(btf__add_func(btf, name, BTF_FUNC_GLOBAL, prototype) > 0);
}

static void start(void)
{
	btf = btf__new_empty();
	mutex = add_struct("mutex", 8, "owner", btf__add_int(btf, "long", 8, 0), 0);
	catalog_add_frame(&profile.catalog, FIRST + 1, "first", 1);
	catalog_add_frame(&profile.catalog, FIRST + 2, "first", 2);
	catalog_add_frame(&profile.catalog, 1, "stranger", 1);
}

static struct lock *add_wait(struct lockcon_place place, __u64 caller, __u64 time)
{
	struct row row = {
		.key = { .lock = OBJECT + place.offset, .place = place.id, .caller = caller },
		.counts.wait_total = time,
	};
	struct lock *lock;

	row.key.type = LOCKCON_TYPE_MUTEX;
	lock = catalog_lock(&profile.catalog, &row.key) ?:
	       catalog_add_lock(&profile.catalog, &row.key);
	lock->place = place;
	profile_add(&profile, &row);
	return lock;
}

static struct lock *add_in_slab(const char *cache, __u32 size, __u32 offset, __u64 caller)
{
	static __u32 id;
	struct lockcon_place place = {
		.object = OBJECT,
		.id = ++id, .memory = LOCKCON_MEMORY_SLAB, .size = size, .offset = offset,
	};

	snprintf(place.cache, sizeof(place.cache), "%s", cache);
	return add_wait(place, caller, 1);
}

static struct namer namer = { &(struct session){}, "btf", "kallsyms" };

/* The BTF is cut short by @missing bytes. */
static void write_files(const char *kallsyms, __u32 missing)
{
	__u32 size;
	const void *data = btf__raw_data(btf, &size);

	enter_scratch();
	CHECK(!mkdir("btf", 0700));
	write_file("btf/vmlinux", data, size - missing);
	write_file("kallsyms", kallsyms, strlen(kallsyms));
}

static void name_all(const char *kallsyms, __u32 missing)
{
	write_files(kallsyms, missing);
	name_locks(&namer, &profile);
	namer_free(&namer);
}

TEST(a_type_needs_a_second_sign_besides_fitting)
{
	struct lock *by_cache, *by_code, *no_sign, *wrong_offset;
	int inode;

	start();
	inode = add_struct("inode", 100, "i_lock", add_struct("ww_mutex", 16, "base", mutex, 0), 8);
	add_struct("tmp_info", 200, "vfs_inode", inode, 40);
	add_function("second", add_struct("pipe", 60, "mutex", mutex, 16));
	add_struct("lookalike", 60, "lock", mutex, 16);

	by_cache = add_in_slab("tmp_inode_cache", 200, 48, 1);
	by_code = add_in_slab("kmalloc-64", 64, 16, FIRST + 1);
	no_sign = add_in_slab("dinode_cache", 200, 48, 1);
	wrong_offset = add_in_slab("kmalloc-cg-64", 64, 24, FIRST + 1);
	name_all("", 0);
	CHECK_TEXT(by_cache->name, "inode.i_lock");
	CHECK_TEXT(by_code->name, "pipe.mutex");
	CHECK_TEXT(no_sign->name, "dinode_cache+0x30");
	CHECK_TEXT(wrong_offset->name, "kmalloc-cg-64+0x18");
}

TEST(two_believable_types_give_no_name_unless_one_fits_exactly)
{
	struct lock *general, *dedicated;

	start();
	add_function("first", add_struct("one", 64, "lock", mutex, 0));
	add_function("second", add_struct("other", 48, "lock", mutex, 0));
	general = add_in_slab("kmalloc-64", 64, 0, FIRST + 1);
	dedicated = add_in_slab("things", 64, 0, FIRST + 1);
	name_all("", 0);
	CHECK_TEXT(general->name, "kmalloc-64+0x0");
	CHECK_TEXT(dedicated->name, "one.lock");
}

TEST(a_type_that_is_handled_everywhere_must_fit_exactly)
{
	struct lock *general, *dedicated;
	int file;

	start();
	file = add_struct("file", 64, "f_lock", mutex, 8);
	for (int i = 0; i < 500; i++)
		add_function(i ? "elsewhere" : "first", file);
	general = add_in_slab("kmalloc-64", 64, 8, FIRST + 1);
	dedicated = add_in_slab("filp", 64, 8, FIRST + 1);
	name_all("", 0);
	CHECK_TEXT(general->name, "kmalloc-64+0x8");
	CHECK_TEXT(dedicated->name, "file.f_lock");
}

TEST(one_lock_of_an_object_vouches_for_another)
{
	struct lock *lock;
	int pipe;

	start();
	pipe = add_struct("pipe", 64, "mutex", mutex, 0);
	btf__add_field(btf, "queue", mutex, 8 * 8, 0);
	add_function("first", pipe);
	add_in_slab("kmalloc-64", 64, 0, FIRST + 1);
	lock = add_in_slab("kmalloc-64", 64, 8, 1);
	name_all("", 0);
	CHECK_TEXT(lock->name, "pipe.queue");
}

TEST(broken_btf_leaves_the_cache_and_offset)
{
	struct lock *lock;

	start();
	add_struct("dentry", 64, "lock", mutex, 8);
	lock = add_in_slab("dentry", 64, 8, 1);
	name_all("", 9);
	CHECK_TEXT(lock->name, "dentry+0x8");
}

TEST(the_copy_of_a_kmalloc_cache_is_no_part_of_a_name)
{
	struct lock *random, *partition;

	start();
	random = add_in_slab("kmalloc-rnd-07-192", 192, 8, 1);
	partition = add_in_slab("kmalloc-part-15-1k", 1024, 16, 1);
	name_all("", 0);
	CHECK_TEXT(random->name, "kmalloc-192+0x8");
	CHECK_TEXT(partition->name, "kmalloc-1k+0x10");
}

TEST(per_cpu_locks_go_by_role_or_symbol_and_others_by_their_chief_caller)
{
	static const __s64 offsets[] = { -56, 8, 0x400, 0x408 };
	struct lockcon_place place = { .memory = LOCKCON_MEMORY_PERCPU };
	struct lock *locks[4];
	int rq, kstat;

	start();
	rq = btf__add_var(btf, "runqueues", 1, add_struct("rq", 64, "__lock", mutex, 8));
	kstat = btf__add_var(btf, "kstat", 1, add_struct("kernel_stat", 64, "lock", mutex, 8));
	btf__add_datasec(btf, ".data..percpu", 256);
	btf__add_datasec_var_info(btf, rq, 64, 64);
	btf__add_datasec_var_info(btf, kstat, 128, 64);

	for (int i = 0; i < 4; i++) {
		place.offset = offsets[i];
		locks[i] = add_wait(place, 1, 3);
	}
	add_wait(place, FIRST + 1, 2);
	add_wait(place, FIRST + 2, 2);
	name_all("480 A __per_cpu_end\n480 a queue_lock\t[driver]\n80 A kstat\n", 0);
	CHECK_TEXT(locks[0]->name, "rq_lock");
	CHECK_TEXT(locks[1]->name, "kstat+0x8");
	CHECK_TEXT(locks[2]->name, "queue_lock");
	CHECK_TEXT(locks[3]->name, "lock@first");
}

TEST(an_interval_reads_only_the_btf_of_new_modules)
{
	struct lockcon_place place = { .memory = LOCKCON_MEMORY_PERCPU, .offset = 0x400 };
	struct lock *in_slab, *per_cpu, *in_module;
	const void *data;
	__u32 size;

	start();
	add_struct("dentry", 64, "lock", mutex, 8);
	write_files("80 A kstat\n480 a queue_lock\t[driver]\n", 0);
	namer_prepare(&namer);
	write_file("btf/vmlinux", "", 0);
	write_file("kallsyms", "", 0);

	in_slab = add_in_slab("dentry", 64, 8, 1);
	per_cpu = add_wait(place, 1, 1);
	name_locks(&namer, &profile);
	CHECK_TEXT(in_slab->name, "dentry.lock");
	CHECK_TEXT(per_cpu->name, "queue_lock");

	btf = btf__new_empty_split(btf);
	add_function("first", add_struct("late", 64, "guard", mutex, 16));
	data = btf__raw_data(btf, &size);
	write_file("btf/driver", data, size);
	in_module = add_in_slab("kmalloc-64", 64, 16, FIRST + 1);
	name_locks(&namer, &profile);
	CHECK_TEXT(in_module->name, "late.guard");
	namer_free(&namer);
}

static struct lock *add_in_variable(const char *symbol, __u64 size, __u64 offset, __u64 caller)
{
	static __u32 id = 1000;
	struct lock *lock = add_wait((struct lockcon_place){ .id = ++id }, caller, 1);

	lock->name = with_offset(symbol, offset);
	lock->symbol_size = size;
	lock->symbol_offset = offset;
	return lock;
}

TEST(a_static_variable_gets_a_full_name_only_on_some_sign)
{
	struct lock *namesake, *element, *stranger, *local, *bare;

	start();
	add_struct("gadget", 128, "node", add_struct("node", 32, "lock", mutex, 8), 64);
	add_function("first", add_struct("bucket", 16, "guard", mutex, 8));
	namesake = add_in_variable("the_gadget", 128, 72, 1);
	element = add_in_variable("table", 1600, 168, FIRST + 1);
	stranger = add_in_variable("unknown", 128, 72, 1);
	local = add_in_variable("lock.1", 32, 0, 1);
	bare = add_in_variable("some_mutex", 32, 8, 1);
	namer.full_names = true;
	name_all("", 0);
	CHECK_TEXT(namesake->name, "the_gadget+0x48");
	CHECK_TEXT(full_name_of(namesake), "node.lock");
	CHECK_TEXT(full_name_of(element), "bucket.guard");
	CHECK_TEXT(full_name_of(stranger), "unknown+0x48");
	CHECK_TEXT(full_name_of(local), "stranger.lock");
	CHECK_TEXT(full_name_of(bare), "some_mutex");
}

TEST(a_slab_object_gets_a_full_name_from_a_proof_or_a_kindred_waiter)
{
	struct lock *proven, *kindred, *neither;

	start();
	catalog_add_frame(&profile.catalog, 2, "shmem_reserve", 1);
	add_struct("super_block", 1400, "s_writers",
		   add_struct("writers", 64, "sem", mutex, 8), 32);
	add_struct("shmem_info", 100, "stat_lock", mutex, 16);
	proven = add_in_slab("kmalloc-2k", 2048, 40, 1);
	proven->object = LOCKCON_OBJECT_SUPERBLOCK;
	kindred = add_in_slab("kmalloc-128", 128, 16, 2);
	neither = add_in_slab("kmalloc-cg-128", 128, 16, 1);
	namer.full_names = true;
	name_all("", 0);
	CHECK_TEXT(proven->name, "kmalloc-2k+0x28");
	CHECK_TEXT(full_name_of(proven), "super_block.s_writers");
	CHECK_TEXT(full_name_of(kindred), "shmem_info.stat_lock");
	CHECK_TEXT(full_name_of(neither), "kmalloc-cg-128+0x10");
}
