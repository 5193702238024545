# SPDX-License-Identifier: GPL-2.0

top := ../..

CFLAGS ?= -O2 -g
flags := -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-missing-field-initializers \
	 -MMD -MP -I. -I$(top)/include/uapi -D_GNU_SOURCE \
	 -DLOCKSTAT_VERSION='"$(file <$(top)/VERSION)"'
sanitize := -Og -g -fsanitize=address,undefined -fno-sanitize-recover=all
libs := -lbpf -ldw -lelf -liberty -ljson-c -lkmod -lmount -lncursesw -lseccomp \
	-ltinfo -lz -pthread

folders := cli verbs catch run device symbols workers history analysis files model query print \
	   print/page util
sources := $(sort $(wildcard $(addsuffix /*.c,$(folders))))
objects := $(patsubst %.c,build/%.o,main.c $(sources))
test_objects := $(patsubst %.c,build/check/%.o,$(sort $(wildcard tests/*.c)) $(sources))

# Each program depends on its folders, so that removing a source file links it again.
lockstat: $(objects) $(folders)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(libs) $(LDLIBS)

# tests/session.c takes the place of the module.
build/check/unit: $(test_objects) $(folders) tests
	$(CC) $(sanitize) -Wl,--wrap=ioctl,--wrap=module_ensure,--wrap=session_open \
		-o $@ $(filter %.o,$^) $(libs) $(LDLIBS)

benches := build/synthesize build/busy_month

$(benches): build/%: build/bench/%.o $(filter-out build/main.o,$(objects)) $(folders)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(libs) $(LDLIBS)

build/%.o: %.c Makefile $(top)/VERSION
	@mkdir -p $(@D)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

build/check/%.o: %.c Makefile $(top)/VERSION
	@mkdir -p $(@D)
	$(CC) $(flags) $(sanitize) -c -o $@ $<

build/print/page/page.o build/check/print/page/page.o: $(addprefix print/page/page.,html css js)

# A library whose debug information is partly in another file, whose name is a FIFO's.
build/check/linked.so: tests/samples/linked.c
	@mkdir -p $(@D)
	$(CC) -O1 -g -shared -fPIC -o $@.1 $< && cp $@.1 $@.2
	dwz -m $@.shared -M $(CURDIR)/$@.fifo $@.1 $@.2
	$(RM) $@.fifo && mkfifo $@.fifo && mv $@.1 $@

check: build/check/unit build/check/linked.so lockstat
	@$<
	@tests/least-versions lockstat

clean:
	$(RM) -r lockstat build

-include $(objects:.o=.d) $(test_objects:.o=.d) $(benches:build/%=build/bench/%.d)

.PHONY: check clean
