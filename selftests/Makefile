# SPDX-License-Identifier: GPL-2.0
# KSRC is a kernel source tree, or the part of one that tools/vm/ksrc fetches.
# KDIR is the build folder of the kernel under test.
KSELFTEST := $(if $(KSRC),$(KSRC)/tools/testing/selftests,..)
OUTPUT ?= $(CURDIR)
# Where tools/graft puts the rest of lockcon, if this is a kernel tree.
GRAFT := $(wildcard ../../../../kernel/lockcon)
UAPI := $(or $(GRAFT),..)/include/uapi

CFLAGS += -O2 -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
CFLAGS += -I$(UAPI) -isystem $(KSELFTEST)
LOCAL_HDRS := $(wildcard *.h) $(wildcard $(UAPI)/linux/lockcon*.h)

TEST_FILES := lib.sh reader.sh explain.sh disk.sh
# These need a boot of their own.
TEST_PROGS_EXTENDED := faults.sh irreversible.sh lacking.sh languages.sh races.sh
TEST_PROGS := $(filter-out $(TEST_FILES) $(TEST_PROGS_EXTENDED),$(sort $(wildcard *.sh)))
TEST_GEN_FILES := traffic variants contend fuzz inject bpf_peer mess has_recording
TEST_GEN_FILES += client stall asker asker_stripped churn hasty hoarder
TEST_GEN_MODS_DIR := module

ifneq ($(GRAFT),)
TEST_GEN_FILES += lockstat
export KDIR ?= $(or $(KBUILD_OUTPUT),$(abspath ../../../..))
endif

include $(KSELFTEST)/lib.mk

$(OUTPUT)/traffic: LDFLAGS += -static
$(OUTPUT)/contend: LDFLAGS += -static
$(OUTPUT)/churn: LDFLAGS += -static -pthread
$(OUTPUT)/bpf_peer: LDLIBS += -lbpf

$(OUTPUT)/asker_stripped: LDFLAGS += -s
$(OUTPUT)/asker $(OUTPUT)/asker_stripped: asker.c traffic.h
	$(CC) $(CFLAGS) -g -fomit-frame-pointer $(LDFLAGS) -o $@ $<

$(OUTPUT)/stall: $(wildcard stalls/*)
	$(CC) $(CFLAGS) -D_GNU_SOURCE= $(LDFLAGS) -static -pthread -o $@ $(filter %.c,$^)

$(OUTPUT)/lockstat: FORCE
	$(MAKE) -C $(GRAFT)/tools/lockstat-user CC="$(CC)" CFLAGS=-O2
	cp $(GRAFT)/tools/lockstat-user/lockstat $@

.PHONY: FORCE
