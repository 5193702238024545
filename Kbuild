# SPDX-License-Identifier: GPL-2.0
ifneq ($(KBUILD_EXTMOD),)
CONFIG_LOCKCON := m
endif

obj-$(CONFIG_LOCKCON) += lockcon.o

lockcon-y := $(addprefix kernel/, \
	main.o source.o contention.o acquires.o \
	probe.o tracker.o slot.o caller.o symbol.o loss.o \
	counters.o pmu.o sample.o \
	table.o recording.o dev.o monitor.o ledger.o stats.o)

# Some kernels give $(src) relative to the source tree, and some do not.
lockcon-top := $(if $(wildcard $(src)/VERSION),$(src),$(srctree)/$(src))

ccflags-y += -I$(lockcon-top)/include/uapi
ccflags-y += -DLOCKCON_VERSION='"$(shell cat $(lockcon-top)/VERSION)"'

# The probes run inside ftrace, and find their caller by their return address.
ccflags-remove-y += $(CC_FLAGS_FTRACE)
