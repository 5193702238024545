// SPDX-License-Identifier: GPL-2.0
/*
 * usage: bpf_peer FUNCTION...
 *
 * Puts BPF programs on the contention tracepoints, and on the entry and exit of
 * each of those functions that the kernel has. Prints how many, and stays.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <stdio.h>
#include <unistd.h>

static const struct bpf_insn return_0[] = {
	{ .code = BPF_ALU64 | BPF_MOV | BPF_K },
	{ .code = BPF_JMP | BPF_EXIT },
};

static void on_tracepoint(const char *name)
{
	int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "peer", "GPL", return_0, 2, NULL);

	if (program < 0 || bpf_raw_tracepoint_open(name, program) < 0)
		err(1, "%s", name);
}

static bool on_function(const char *name, enum bpf_attach_type where)
{
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = where);
	int id = libbpf_find_vmlinux_btf_id(name, where), program;

	if (id < 0)
		return false;
	options.attach_btf_id = id;
	program = bpf_prog_load(BPF_PROG_TYPE_TRACING, "peer", "GPL", return_0, 2, &options);
	return program >= 0 && bpf_raw_tracepoint_open(NULL, program) >= 0;
}

int main(int argc, char **argv)
{
	int nr = 0;

	libbpf_set_print(NULL);
	on_tracepoint("contention_begin");
	on_tracepoint("contention_end");
	while (--argc)
		nr += on_function(argv[argc], BPF_TRACE_FENTRY) &&
		      on_function(argv[argc], BPF_TRACE_FEXIT);
	printf("%d\n", nr);
	fflush(stdout);
	return pause();
}
