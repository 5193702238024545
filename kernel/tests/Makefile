# SPDX-License-Identifier: GPL-2.0
# Runs the module's own data structures in userspace, under sanitizers.

# Tasks are hashed by address, so only without PIE does a seed repeat a run.
CFLAGS := -std=gnu11 -O1 -g -Wall -Werror -pthread -no-pie \
	  -fsanitize=address,undefined -fno-sanitize-recover=all
CPPFLAGS := -D_GNU_SOURCE -DCONFIG_PREEMPTION=1 -I.. -I../../include/uapi -Iinclude -Iout -include shim.h

# shim.h has all that these would give, so empty files stand in for them.
headers := asm/barrier asm/local64 $(addprefix linux/, atomic bitops bits build_bug cache \
	capability compiler context_tracking_state cpumask ftrace hash instruction_pointer jhash \
	jump_label kallsyms ktime math64 minmax mm mutex percpu percpu-rwsem perf_event \
	pid_namespace preempt random rcupdate rtmutex rwbase_rt rwsem sched/clock semaphore sizes \
	slab smp srcu stacktrace string time64 timex topology user_namespace vmalloc)

sources := main.c shim.c $(wildcard replay_*.c) \
	   $(addprefix ../, core/tracker.c core/task_slot.c core/loss.c core/held_locks.c \
		core/ticks.c core/waiter_hash.c lib/store/table.c lib/store/depot.c \
		lib/store/mailbox.c lib/store/rings.c lib/unwind/stack_id.c sinks/stats/long_waits.c \
		interfaces/stats/totals.c interfaces/dev/handles.c sinks/holders/queues.c)

includes := $(wildcard *.h include/*/*.h ../*.h ../*/*.h ../*/*/*.h ../../include/uapi/linux/*.h) \
	    ../sources/slowpaths/find_exits.c $(headers:%=out/%.h)

check: out/replay out/replay-rt
	@status=0; for program in $^; do $$program || status=1; done; exit $$status

bench: out/sharing
	@out/sharing

out/replay: CPPFLAGS += -DCONFIG_SCHED_INFO=1
out/replay-rt: CPPFLAGS += -DCONFIG_PREEMPT_RT=1

out/replay out/replay-rt: $(sources) $(includes) Makefile
	$(CC) $(CPPFLAGS) $(CFLAGS) -o $@ $(sources)

out/sharing: sharing.c shim.c ../lib/store/table.c ../core/loss.c $(includes) Makefile
	$(CC) $(CPPFLAGS) -Dnr_cpu_ids=256 -O2 -Wall -pthread -o $@ $(filter %.c,$^)

$(headers:%=out/%.h):
	@mkdir -p $(@D) && touch $@

clean:
	$(RM) -r out

.PHONY: check bench clean
