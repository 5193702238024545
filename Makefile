# SPDX-License-Identifier: GPL-2.0
KDIR ?= /lib/modules/$(shell uname -r)/build

# tools/test explains the form. For time's sake, the guests of "make test" share out the
# tests: each takes those that its kernel or its sanitizers are likeliest to break.
GUESTS ?= 6.1/2:basics,variants,perf,diagnostics,untidy,unload,stalls,findings,overload \
	  6.1/2:lacking \
	  6.12/2:access,capacity,holders,holds,lockstat,losses,stats,verbs,stalls,findings,catch,history,remedies,irreversible \
	  7.x/2:basics,variants,waits,callers,names,objects,programs,diagnostics,chains,stalls,findings,sampler \
	  6.12-debug/2:variants,patch \
	  6.12-debug-ftrace/2:abi,objects,catch,untidy,harm
# "make test-all" runs the whole suite on 6.12. Each other guest gets the tests that can differ there:
# by the kernel's version, by its locks, by the patch's hooks, or by what a sanitizer sees.
# Lockdep has one lock for all CPUs, which emulated ones spin on while its holder is paused.
by_version := basics,variants,waits,callers,names,objects,holders,chains,stalls,findings,diagnostics
by_hooks := basics,variants,waits,callers,holders,holds,patch
ALL_GUESTS := browser 6.12-languages/2:languages 6.12/2 6.12:irreversible 6.12/2:lacking \
	      6.1/2:$(by_version),perf,unload 7.x/2:$(by_version),perf,programs \
	      6.12-rt/2:basics,variants,waits,callers,holders,holds,chains,stalls,untidy \
	      6.1-servers/2:servers 7.x-servers/2:servers \
	      6.12-arm64:basics,variants,untidy,chains,programs \
	      6.12:basics 6.12/1:basics 6.12/8:basics 6.12-bare:basics \
	      6.12-debug/2:variants,patch,holders,losses,harm 6.12-debug/2:faults \
	      6.12-debug-ftrace/2:abi,objects,programs,findings,untidy,harm \
	      6.12-debug-ftrace/2:faults 6.12-clang/2:basics,variants,callers,diagnostics,chains \
	      6.12-kcsan/2:races 6.12-patched/2:$(by_hooks),perf 7.x-patched/2:$(by_hooks) \
	      6.12-builtin/2:basics,patch,stats series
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
	@tools/vm/run 6.12 -c 2 tools/vm/demo
	@bash -c '. tools/vm/lib.sh; select_guest 6.12; say "The page is $$out/tree/stall.html"'

fetch:
	@tools/install-deps guest
	@tools/vm/prefetch $(GUESTS)

check:
	@tools/install-deps guest test
	@tools/check-includes
	@tools/test -q 6.12/2:abi,basics,variants,waits,lockstat

test:
	@tools/install-deps guest test
	@tools/test -q $(GUESTS)

test-all:
	@tools/install-deps guest test
	@tools/test -r $(ALL_GUESTS)

test-install: deb
	@tools/install-deps guest lintian
	lintian --fail-on warning debs/*.deb
	@tools/vm/run 6.12-systemd -b module,debs -c 2 -t 1200 packaging/try-units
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

bench-here: all
	@tools/bench/here

docs:
	@tools/install-deps docs
	sphinx-build -q -W -b html Documentation Documentation/output

clean:
	$(RM) -r Documentation/output debs
	if [ -d "$(KDIR)" ]; then $(MAKE) -C $(KDIR) M=$(CURDIR) clean; fi
	$(MAKE) -C tools/lockstat-user clean
	$(MAKE) -C kernel/tests clean

include packaging/install.mk

.PHONY: all module lockstat run fetch check test test-all test-install soak lint bench \
	bench-here docs clean
