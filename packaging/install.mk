# SPDX-License-Identifier: GPL-2.0
# Included by the top Makefile. With DESTDIR, nothing outside it is touched.

PREFIX ?= /usr/local

version := $(file <VERSION)
root := $(DESTDIR)$(PREFIX)
reader := $(root)/bin/lockstat
man_page := $(root)/share/man/man1/lockstat.1
completion := $(root)/share/bash-completion/completions/lockstat
header := $(root)/include/linux/lockcon.h
manual := $(root)/share/doc/lockcon
unit_folder := $(root)/lib/systemd/system
units := $(notdir $(wildcard packaging/systemd/*))
data := $(root)/share/lockcon
source := $(root)/src/lockcon-$(version)

# Whether the files are for a systemd that is running, and that this user may control.
has_systemd = $(if $(DESTDIR),,$(shell [ -d /run/systemd/system -a "$$(id -u)" = 0 ] && echo y))

install: lockstat tools/lockstat-user/build/lockstat.1
	install -D tools/lockstat-user/lockstat "$(reader)"
	install -Dm644 tools/lockstat-user/build/lockstat.1 "$(man_page)"
	install -Dm644 packaging/lockstat.bash "$(completion)"
	install -Dm644 include/uapi/linux/lockcon.h "$(header)"
	install -Dm644 -t "$(manual)" Documentation/*.rst Documentation/*.png
	install -Dm644 -t "$(manual)/dev" Documentation/dev/*.rst
	install -Dm644 -t "$(data)/prometheus" packaging/prometheus/*
	install -Dm644 -t "$(unit_folder)" packaging/systemd/*
	sed -i 's|@BINDIR@|$(PREFIX)/bin|' $(units:%="$(unit_folder)/%")
	$(if $(has_systemd),systemctl daemon-reload)
	install -Dm644 -t "$(source)" Kbuild VERSION
	find kernel -name '*.[ch]' ! -path 'kernel/tests/*' | \
		xargs -I{} install -Dm644 {} "$(source)/{}"
	install -Dm644 -t "$(source)/include/uapi/linux" include/uapi/linux/*.h
	sed 's/@VERSION@/$(version)/' packaging/dkms.conf >"$(source)/dkms.conf"
	$(if $(DESTDIR),,packaging/register add "$(source)")

uninstall:
	$(if $(has_systemd),-systemctl disable --now $(units))
	$(if $(DESTDIR),,packaging/register remove "$(source)")
	rm -f "$(reader)" "$(man_page)" "$(completion)" "$(header)" $(units:%="$(unit_folder)/%")
	rm -rf "$(manual)" "$(data)" "$(source)"
	$(if $(has_systemd),systemctl daemon-reload)

tools/lockstat-user/build/lockstat.1: Documentation/lockstat.rst packaging/man-page.awk VERSION
	@command -v rst2man >/dev/null || { \
		echo "The man page needs rst2man: install python3-docutils." >&2; exit 1; }
	@mkdir -p $(@D)
	awk -v version=$(version) -v date=$(shell date -ur $< +%F) -f packaging/man-page.awk $< | \
		rst2man --strict - $@

# Laid out as by "make kselftest-install" in a kernel tree.
install-selftests:
	@test -d "$(KSRC)/tools/testing/selftests" -a -n "$(INSTALL_PATH)" || { \
		echo "Set KSRC to a kernel's source, and INSTALL_PATH to a folder." >&2; exit 1; }
	$(MAKE) -C selftests KSRC="$(abspath $(KSRC))" KDIR="$(KDIR)" \
		INSTALL_PATH="$(abspath $(INSTALL_PATH))/lockcon" install
	cd "$(KSRC)/tools/testing/selftests" && \
		cp -r run_kselftest.sh kselftest "$(abspath $(INSTALL_PATH))"
	$(MAKE) -s --no-print-directory -C selftests KSRC="$(abspath $(KSRC))" \
		COLLECTION=lockcon emit_tests >"$(INSTALL_PATH)/kselftest-list.txt"

deb:
	@tools/install-deps test deb
	@packaging/deb

.PHONY: install uninstall install-selftests deb
