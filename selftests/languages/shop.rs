// SPDX-License-Identifier: GPL-2.0
struct Ledger;
impl Ledger { fn save(&self) { loop { println!("{:4000}", 1); } } }
fn checkout() { Ledger.save() }
fn main() { checkout() }
