# SPDX-License-Identifier: GPL-2.0

top := ../..

CFLAGS ?= -O2 -g
flags := -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes -D_GNU_SOURCE \
	 -I$(top)/include/uapi -DLOCKSTAT_VERSION='"$(file <$(top)/VERSION)"'
libs := -lbpf

sources := $(filter-out main.c,$(sort $(wildcard *.c)))
common := $(sources) $(wildcard *.h) $(top)/include/uapi/linux/lockcon.h $(top)/VERSION Makefile

lockstat: main.c $(common)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.c,$^) $(libs) $(LDLIBS)

# tests/session.c answers the ioctls in place of the module.
tests/unit: $(wildcard tests/*.[ch]) $(common)
	$(CC) $(flags) -I. -Og -g -fsanitize=address,undefined -fno-sanitize-recover=all \
		-Wl,--wrap=ioctl -o $@ $(filter %.c,$^) $(libs) $(LDLIBS)

check: tests/unit
	@tests/unit

clean:
	$(RM) lockstat tests/unit

.PHONY: check clean
