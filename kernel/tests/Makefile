# SPDX-License-Identifier: GPL-2.0
# Runs the module's own tracker and tables in userspace, under sanitizers.

CFLAGS := -std=gnu11 -O1 -g -Wall -Werror -pthread \
	  -fsanitize=address,undefined -fno-sanitize-recover=all
CPPFLAGS := -D_GNU_SOURCE -I.. -I../../include/uapi -Iout -include shim.h

# shim.h has all that these would give, so empty files stand in for them.
headers := asm/barrier asm/local64 $(addprefix linux/, atomic bits build_bug cache \
	compiler cpumask hash minmax mutex percpu percpu-rwsem rcupdate rtmutex rwbase_rt semaphore slab \
	smp ktime vmalloc)

sources := main.c shim.c replay_tracker.c replay_table.c \
	   ../tracker.c ../slot.c ../table.c ../loss.c

includes := $(wildcard *.h ../*.h ../../include/uapi/linux/*.h) $(headers:%=out/%.h)

check: out/replay out/replay-rt
	@status=0; for program in $^; do $$program || status=1; done; exit $$status

bench: out/sharing
	@out/sharing

out/replay-rt: CPPFLAGS += -DCONFIG_PREEMPT_RT=1

out/replay out/replay-rt: $(sources) $(includes) Makefile
	$(CC) $(CPPFLAGS) $(CFLAGS) -o $@ $(sources)

out/sharing: sharing.c shim.c ../table.c ../loss.c $(includes) Makefile
	$(CC) $(CPPFLAGS) -Dnr_cpu_ids=256 -O2 -Wall -pthread -o $@ $(filter %.c,$^)

$(headers:%=out/%.h):
	@mkdir -p $(@D) && touch $@

clean:
	$(RM) -r out

.PHONY: check bench clean
