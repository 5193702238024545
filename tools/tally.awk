# SPDX-License-Identifier: GPL-2.0
# Reads one suite's TAP, and prints how many cases passed and how many failed.
# Under kselftest's runner, set nested=1: the cases are then the lines that start
# with "# ". A skip, a broken plan and a bad exit status are all failures.

function result(line)
{
	seen++
	if (line ~ /^ok/ && toupper(line) !~ /# *(SKIP|TODO)/)
		passed++
	else
		bad++
}

function end_program(ok)
{
	if (!plan || seen != plan || (!ok && !bad))
		bad++
	failed += bad
	plan = seen = bad = 0
}

nested && /^1\.\.[0-9]+/	{ programs = substr($1, 4) + 0 }
nested && /^(not )?ok /		{ ended++; end_program(/^ok/ && !/# SKIP/) }
nested && !sub(/^# /, "")	{ next }
/^1\.\.[0-9]+/			{ plan += substr($1, 4) }
/^(not )?ok /			{ result($0) }

END {
	if (!nested)
		end_program(status == 0)
	else if (!programs || ended != programs || (status != 0 && !failed))
		end_program(0)
	print passed + 0, failed + 0
}
