# SPDX-License-Identifier: GPL-2.0
# In each program, checkout() calls save(), which writes for ever. languages.sh has their lines.
programs := shop-c++ shop-rust shop-rust-v0 shop-go Shop.class

all: $(programs)

shop-c++: shop.cc
	$(CXX) -O2 -g -o $@ $<

shop-rust: shop.rs
	rustc -g -o $@ $<

shop-rust-v0: shop.rs
	rustc -g -C symbol-mangling-version=v0 -o $@ $<

shop-go: shop.go
	GOCACHE=/tmp/go-cache go build -o $@ $<

Shop.class: Shop.java
	javac $<

clean:
	$(RM) $(programs)

.PHONY: all clean
