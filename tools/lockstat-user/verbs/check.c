// SPDX-License-Identifier: GPL-2.0
/* Says what works on this kernel, and what to do about the rest. */
#include <json-c/json.h>
#include <unistd.h>

#include "live/lock_names.h"
#include "live/module.h"
#include "util/array.h"
#include "verbs/show.h"
#include "verbs/verbs.h"

#define KPROBES_SWITCH	"/sys/kernel/debug/kprobes/enabled"
#define PMU_FOLDER	"/sys/bus/event_source/devices/lockcon"
#define OR_PATCH	", or lockcon's patch"
#define SOURCE(name)	BIT(LOCKCON_SOURCE_##name)

struct finding {
	const char *what;
	bool works;
	const char *remedy;
};

static bool kprobes_are_off(void)
{
	FILE *file = fopen(KPROBES_SWITCH, "re");
	bool off = file && getc(file) == '0';

	if (file)
		fclose(file);
	return off;
}

static void print_as_json(FILE *out, const struct finding *findings, size_t nr, const char *hooks)
{
	json_object *top = json_object_new_object(), *rows = json_object_new_array();

	json_object_object_add(top, "version", json_object_new_int(JSON_VERSION));
	json_object_object_add(top, "view", json_object_new_string("check"));
	json_object_object_add(top, "hooks", json_object_new_string(hooks));
	json_object_object_add(top, "rows", rows);
	for (const struct finding *finding = findings; finding < findings + nr; finding++) {
		json_object *row = json_object_new_object();

		json_object_object_add(row, "what", json_object_new_string(finding->what));
		json_object_object_add(row, "works", json_object_new_boolean(finding->works));
		json_object_object_add(row, "remedy", finding->works ? NULL :
				       json_object_new_string(finding->remedy));
		json_object_array_add(rows, row);
	}
	fprintf(out, "%s\n", json_object_to_json_string_ext(top, JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(top);
}

/* Returns whether everything works. */
static bool report_on(FILE *out, const struct stats *stats, enum format format)
{
	const __u32 silent = SOURCE(SPINLOCK) | SOURCE(RWLOCK) | SOURCE(RWSEM) | SOURCE(PCPU_SEM);
	const char *hooks = stats->patched ? "patch" : "ftrace";
	bool off = kprobes_are_off(), probes = stats->patched || !off, all = true;
	const char *kprobes = off ? "write 1 to " KPROBES_SWITCH :
				    "needs CONFIG_KRETPROBES and CONFIG_KPROBES_ON_FTRACE" OR_PATCH;
	const char *ftrace = "needs CONFIG_DYNAMIC_FTRACE" OR_PATCH;
	char *cgroups = cgroup_mount_point();
	const __u32 usable = stats->usable;
	const struct finding findings[] = {
		{ "waits", usable & SOURCE(CONTENTION), "needs CONFIG_EVENT_TRACING" },
		{ "silent waits", probes && (usable & silent) == silent, kprobes },
		{ "grace periods", probes && usable & SOURCE(RCU), kprobes },
		{ "acquisitions", usable & SOURCE(ACQUIRES), ftrace },
		{ "spinlocks' calls", usable & SOURCE(ACQUIRES) && !stats->inlined,
		  stats->inlined ? "needs lockcon's patch, as this kernel inlines them" : ftrace },
		{ "holders", usable & SOURCE(RELEASES), ftrace },
		{ "holders' states", usable & SOURCE(SCHED), "needs CONFIG_EVENT_TRACING" },
		{ "throttled holders", !off && usable & SOURCE(THROTTLE),
		  off ? kprobes : "needs CONFIG_KPROBES; they show as preempted" },
		{ "hold times", usable & SOURCE(HOLDS), ftrace },
		{ "names by type", !access(BTF_FOLDER "/vmlinux", R_OK),
		  "needs CONFIG_DEBUG_INFO_BTF; locks go by slab cache" },
		{ "cgroup filter", cgroups, "mount cgroup2" },
		{ "perf events", !access(PMU_FOLDER, F_OK), "mount sysfs" },
		{ "always-on counters", stats->enabled,
		  "write 1 to /sys/module/lockcon/parameters/enable" },
	};

	if (format == FORMAT_JSON)
		print_as_json(out, findings, ARRAY_SIZE(findings), hooks);
	else
		fprintf(out, "%-20s %s\n", "hooks", hooks);
	for (size_t i = 0; i < ARRAY_SIZE(findings); i++) {
		all &= findings[i].works;
		if (format != FORMAT_JSON)
			fprintf(out, findings[i].works ? "%-20s yes\n" : "%-20s no: %s\n",
				findings[i].what, findings[i].remedy);
	}
	free(cgroups);
	return all;
}

int verb_check(struct options *options)
{
	int status = STATUS_FAILED;
	struct stats stats = {};
	struct session session;
	struct output output;

	if (module_ensure() || session_open(&session, LOCKCON_DEVICE))
		return STATUS_FAILED;
	session_close(&session);

	if (!stats_read(STATS_FILE, &stats) && !open_report(&output, options)) {
		status = !report_on(output.file, &stats, options->layout.format);
		if (output_commit(&output))
			status = STATUS_FAILED;
	}
	stats_free(&stats);
	return status;
}
