# SPDX-License-Identifier: GPL-2.0
KDIR ?= /lib/modules/$(shell uname -r)/build

# Lockdep has one lock for all CPUs, which emulated ones spin on while its holder is paused.
DEBUG := 6.12-debug/2 6.12-debug/2:faults
# tools/test explains the form. For time's sake, Debian's kernels share out the tests
# of the hooks, each taking those that its version is likeliest to break.
GUESTS ?= 6.1:basics,variants,waits,perf,diagnostics,untidy,unload \
	  6.12:basics,variants,holders,holds,irreversible \
	  7.x:basics,variants,callers,names,access,diagnostics \
	  $(DEBUG) \
	  6.12-debug-ftrace/2:diagnostics,callers,holders,holds,stats,untidy,capacity,harm
ALL_GUESTS := 6.1 6.12 6.12:irreversible 6.12-rt 7.x 6.12-arm64:basics,variants,untidy \
	      6.12/1:basics 6.12/8:basics 6.12-bare:basics \
	      $(DEBUG) $(subst debug,debug-ftrace,$(DEBUG)) \
	      6.12-clang:basics,variants,waits,callers,diagnostics,untidy \
	      6.12-kcsan/2:races 6.12-patched 6.12-builtin 7.x-patched series
MINUTES ?= 30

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

fetch:
	@tools/install-deps guest
	@tools/vm/prefetch $(GUESTS)

test:
	@tools/install-deps guest test
	@tools/test $(GUESTS)

test-all:
	@tools/install-deps guest test
	@tools/test $(ALL_GUESTS)

test-install: deb
	@tools/install-deps guest lintian
	lintian --fail-on warning debs/*.deb
	@tools/vm/run 6.12-clean -b install -c 2 -t 7200 packaging/try

soak:
	@tools/install-deps guest
	@tools/soak $(MINUTES) $(SEED)

lint:
	@tools/install-deps guest lint
	@tools/lint

bench:
	@tools/install-deps guest test bench
	@tools/bench/run

docs:
	@tools/install-deps docs
	sphinx-build -q -W -b html Documentation Documentation/output

clean:
	$(RM) -r Documentation/output debs
	if [ -d "$(KDIR)" ]; then $(MAKE) -C $(KDIR) M=$(CURDIR) clean; fi
	$(MAKE) -C tools/lockstat-user clean
	$(MAKE) -C kernel/tests clean

include packaging/install.mk

.PHONY: all module lockstat run fetch test test-all test-install soak lint bench docs clean
