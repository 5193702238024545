// SPDX-License-Identifier: GPL-2.0
#include <iostream>
namespace shop {
template <typename T> struct Ledger { void save(T row) { for (;;) std::cout << row; } };
__attribute__((noipa)) void checkout() { Ledger<long>().save(1); }
}
int main() { shop::checkout(); }
