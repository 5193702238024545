# SPDX-License-Identifier: GPL-2.0
# KSRC is a kernel source tree, or the part of one that tools/vm/ksrc fetches.
# KDIR is the build folder of the kernel under test.
KSELFTEST := $(if $(KSRC),$(KSRC)/tools/testing/selftests,..)
OUTPUT ?= $(CURDIR)

CFLAGS += -O2 -Wall -Wextra -Wno-unused-parameter -I../include/uapi -isystem $(KSELFTEST)
LOCAL_HDRS := $(wildcard *.h) ../include/uapi/linux/lockcon.h

TEST_PROGS := $(filter-out lib.sh reader.sh,$(sort $(wildcard *.sh)))
TEST_GEN_FILES := traffic variants contend
TEST_GEN_MODS_DIR := module
TEST_FILES := lib.sh reader.sh

include $(KSELFTEST)/lib.mk

$(OUTPUT)/traffic: LDFLAGS += -static
$(OUTPUT)/contend: LDFLAGS += -static
