// SPDX-License-Identifier: GPL-2.0
/*
 * Works around a fault of QEMU's, in emulated x86 guests with several CPUs.
 *
 * The kernel patches an instruction by way of an int3 in its first byte. QEMU notices writes to a
 * page only once it has finished translating some code in that page. So if one CPU removes the int3
 * while another is translating the instruction, the int3 stays in the translation for good, and the
 * kernel dies of a breakpoint that is not in its memory. A real CPU cannot do that.
 *
 * This module catches such a breakpoint, writes to the byte so that QEMU translates it again, and
 * resumes there. An int3 that is in memory still oopses.
 */
#include <linux/kdebug.h>
#include <linux/module.h>
#include <asm/special_insns.h>
#include <asm/text-patching.h>

/* Interrupts are off. The write is atomic, since another CPU may be patching the byte again. */
static void notrace touch(u8 *code)
{
	unsigned long cr0 = native_read_cr0();

	asm volatile("mov %1, %%cr0; lock orb $0, %0; mov %2, %%cr0"
		     : "+m" (*code) : "r" (cr0 & ~X86_CR0_WP), "r" (cr0) : "cc");
}

static int notrace on_trap(struct notifier_block *block, unsigned long trap, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	u8 *code;

	if (trap != DIE_INT3 || user_mode(regs))
		return NOTIFY_DONE;
	code = (u8 *)regs->ip - INT3_INSN_SIZE;
	if (READ_ONCE(*code) == INT3_INSN_OPCODE)
		return NOTIFY_DONE;
	touch(code);
	regs->ip -= INT3_INSN_SIZE;
	pr_warn("QEMU had kept an int3 at %pS\n", code);
	return NOTIFY_STOP;
}

static struct notifier_block notifier = { .notifier_call = on_trap };

static int __init stale_int3_init(void)
{
	return register_die_notifier(&notifier);
}
module_init(stale_int3_init);

MODULE_DESCRIPTION("Resumes after a breakpoint that only QEMU's translation has");
MODULE_LICENSE("GPL");
