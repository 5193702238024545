/* SPDX-License-Identifier: GPL-2.0 */
/* The x86 encodings that find_exits.c looks for. */
#define RET_INSN_OPCODE		0xc3
#define JMP32_INSN_OPCODE	0xe9
#define JMP8_INSN_OPCODE	0xeb
#define JMP8_INSN_SIZE		2
