// SPDX-License-Identifier: GPL-2.0
#include "print/format.h"

#define FORMAT(id, long_name, short_name, has, ...) \
	[FORMAT_##id] = { .option = long_name, __VA_ARGS__ },

const struct format formats[NR_FORMATS] = {
	[FORMAT_TEXT] = {
		.name = "text",
		.report = print_report_text,
		.waiting = print_hangs,
		.stats = print_report_text,
		.diff = print_diff_text,
		.explain = print_explanations_text,
		.entry = print_entry_text,
		.check = print_check_text,
		.for_people = true,
		.full_names = true,
	},
	FORMATS(FORMAT)
};
