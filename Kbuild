# SPDX-License-Identifier: GPL-2.0
ifneq ($(KBUILD_EXTMOD),)
CONFIG_LOCKCON := m
endif

obj-$(CONFIG_LOCKCON) += lockcon.o

lockcon-in = $(addprefix kernel/$(1)/,$(2))

lockcon-y := kernel/main.o
lockcon-y += $(call lockcon-in,sources,source.o tracepoints.o kprobes.o inner_calls.o \
	contention.o sched.o throttle.o wakers.o retries.o)
lockcon-y += $(call lockcon-in,probe,probe.o acquire.o sched.o)
lockcon-y += $(call lockcon-in,core,tracker.o task_slot.o waiter_hash.o held_locks.o ticks.o \
	loss.o halt.o)
lockcon-y += $(call lockcon-in,sinks/perf,counters.o sample.o)
lockcon-y += $(call lockcon-in,sinks/stats,count.o contended_filter.o long_waits.o places.o)
lockcon-y += $(call lockcon-in,sinks/recording,recording.o running.o filter.o waits.o holds.o \
	in_flight.o details.o)
lockcon-y += $(call lockcon-in,sinks/stream,stream.o)
lockcon-y += $(call lockcon-in,sinks/sampler,sampler.o instants.o cpus.o owners.o switches.o \
	waits.o sleeps.o census.o user.o thread.o)
lockcon-y += $(call lockcon-in,sinks/events,retries.o usage.o)
lockcon-y += $(call lockcon-in,sinks/holders,holders.o queues.o)
lockcon-y += $(call lockcon-in,interfaces/perf,pmu.o)
lockcon-y += $(call lockcon-in,interfaces/stats,collect.o totals.o params.o file.o)
lockcon-y += $(call lockcon-in,interfaces/dev,dev.o session.o config.o fetch.o output.o \
	lookup.o counted.o handles.o)
lockcon-y += $(call lockcon-in,interfaces/waiters,snapshot.o stalled.o openers.o user_stack.o)
lockcon-y += $(call lockcon-in,lib/owner,owner.o taker.o)
lockcon-y += $(call lockcon-in,lib/store,table.o depot.o mailbox.o rings.o tasks.o)
lockcon-y += $(call lockcon-in,lib/describe,describe.o refaults.o)
lockcon-y += $(call lockcon-in,lib/objects,identify.o path.o owners.o objects.o awaited.o peek.o)
lockcon-y += $(call lockcon-in,lib/sleeps,sleeps.o peers.o)
lockcon-y += $(call lockcon-in,lib/user,call.o hotplug.o user_stacks.o)
lockcon-y += $(call lockcon-in,lib/naming,symbol.o role.o slab_object.o percpu_area.o place.o \
	lock_name.o)
lockcon-y += $(call lockcon-in,lib/unwind,frame_class.o caller.o tail_call.o stack_id.o \
	task_stack.o stack_search.o interrupted.o $(if $(CONFIG_X86),unwind_x86.o,unwind_generic.o))

# LOCKCON_HOOKS=ftrace passes over the patch, to test the other hooks on a debug kernel.
LOCKCON_HOOKS ?= $(if $(CONFIG_LOCK_HOOKS),patch,ftrace)
ifeq ($(LOCKCON_HOOKS),patch)
ccflags-y += -DLOCKCON_USE_PATCH
lockcon-y += $(call lockcon-in,sources/patch,slowpaths.o acquires.o releases.o holds.o)
else
lockcon-y += $(call lockcon-in,sources/ftrace,function_hook.o acquires.o releases.o holds.o)
lockcon-y += $(call lockcon-in,sources/slowpaths,slowpaths.o rwsem_spin.o exit_probes.o \
	return_probes.o kprobe_watch.o)
lockcon-$(CONFIG_X86) += kernel/sources/slowpaths/find_exits.o
endif

# Some kernels give $(src) relative to the source tree, and some do not.
lockcon-top := $(if $(wildcard $(src)/VERSION),$(src),$(srctree)/$(src))

ccflags-y += -I$(lockcon-top)/kernel -I$(lockcon-top)/include/uapi
ccflags-y += -include $(lockcon-top)/kernel/compat.h
ccflags-y += -DLOCKCON_VERSION='"$(shell cat $(lockcon-top)/VERSION)"'

# Features for kernel/compat.h. Distributions backport, so versions would mislead.
lockcon-has = $(shell grep -qs $(1) $(addprefix $(srctree)/include/,$(2)) && echo y)

# "make clean" reads this file without the kernel's configuration.
ifneq ($(CONFIG_CC_VERSION_TEXT),)
ifeq ($(CONFIG_X86_64)$(CONFIG_ARM64),)
$(error lockcon supports x86-64 and arm64, and this kernel is for $(ARCH))
endif
ifeq ($(CONFIG_SMP),)
$(error lockcon needs a kernel with CONFIG_SMP)
endif
endif
ifneq ($(call lockcon-has,contention_begin,trace/events/lock.h),y)
$(error this kernel has no lock contention tracepoints: lockcon needs Linux 6.1 or later)
endif
# Before 9.3, whose release code is 2307, the header has the tracepoints but the locks do not.
ifneq ($(shell grep -sE 'RHEL_RELEASE_CODE (2[0-2]..|230[0-6])$$' \
	       $(objtree)/include/generated/uapi/linux/version.h),)
$(error this kernel's locks do not report contention: lockcon needs Enterprise Linux 9.3 or later)
endif
ccflags-$(call lockcon-has,perf_event_pmu_context,linux/perf_event.h) += -DHAVE_PERF_PMU_CONTEXT
ccflags-$(call lockcon-has,ftrace_regs_get_argument,linux/ftrace.h linux/ftrace_regs.h) += \
	-DHAVE_FTRACE_REGS_ACCESSORS
ccflags-$(call lockcon-has,'d_u;',linux/dcache.h) += -DHAVE_DENTRY_UNION
ccflags-$(call lockcon-has,'hrtimer_setup\b',linux/hrtimer.h) += -DHAVE_HRTIMER_SETUP
ccflags-$(call lockcon-has,locks_lock_inode_wait,linux/filelock.h) += -DHAVE_FILELOCK_H
ccflags-$(call lockcon-has,file_lock_core,linux/filelock.h) += -DHAVE_FILE_LOCK_CORE
ccflags-$(call lockcon-has,objpool,linux/kprobes.h) += -DHAVE_KRETPROBE_OBJPOOL
ccflags-$(call lockcon-has,sched_throttle_work,linux/sched.h) += -DHAVE_TASK_THROTTLE
ccflags-$(shell grep -qsw stack_trace_save_tsk $(objtree)/Module.symvers && echo y) += \
	-DHAVE_STACK_TRACE_SAVE_TSK
# No header shows this one. If its cure has been backported, lockcon is only too careful.
ccflags-$(shell [ $$(($(VERSION) * 100 + $(PATCHLEVEL))) -lt 610 ] && echo y) += \
	-DHAVE_RETHOOK_WARNING

# The probes run inside ftrace, and find their caller by their return address.
ccflags-remove-y += $(CC_FLAGS_FTRACE)
CFLAGS_kernel/sources/slowpaths/kprobe_watch.o += $(CC_FLAGS_FTRACE)

# Every wait, acquisition or task switch would pay for the stack canaries of these files, which
# copy nothing of a variable length to the stack.
lockcon-hot := kernel/probe/probe.o $(call lockcon-in,sources,contention.o \
	sched.o wakers.o ftrace/acquires.o ftrace/releases.o slowpaths/return_probes.o)
$(foreach object,$(lockcon-hot),$(eval CFLAGS_$(object) += -fno-stack-protector))
