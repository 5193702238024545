// SPDX-License-Identifier: GPL-2.0
function save() { for (;;) require("fs").writeSync(1, "row".repeat(1000)); }
function checkout() { save(); }
checkout();
