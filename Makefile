# SPDX-License-Identifier: GPL-2.0
KDIR ?= /lib/modules/$(shell uname -r)/build
GUESTS ?= 6.1 6.12 6.12-rt 7.x

all: module lockstat

module:
	@test -d "$(KDIR)" || { \
		echo "No kernel headers in $(KDIR): install linux-headers-$$(uname -r)," \
		     "set KDIR, or try lockcon in a guest with 'make run'." >&2; exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

lockstat:
	$(MAKE) -C tools/lockstat-user

run:
	@tools/install-deps guest
	@tools/vm/run 6.12 -b module,reader tools/vm/demo

test:
	@tools/install-deps guest test
	@tools/test $(GUESTS)

lint:
	@tools/install-deps guest lint
	@tools/lint

bench:
	@tools/install-deps guest
	@for guest in $(GUESTS); do \
		tools/vm/run $$guest -i tools/bench/instructions || failed=1; \
	done; test -z "$$failed"

clean:
	if [ -d "$(KDIR)" ]; then $(MAKE) -C $(KDIR) M=$(CURDIR) clean; fi
	$(MAKE) -C tools/lockstat-user clean
	$(MAKE) -C kernel/tests clean

.PHONY: all module lockstat run test lint bench clean
