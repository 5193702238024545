# SPDX-License-Identifier: GPL-2.0
# Makes the manual's page on lockstat into what rst2man wants. Its tables become
# lists, which a terminal has room for.

function heading(text, mark,    rule)
{
	rule = text
	gsub(/./, mark, rule)
	print text "\n" rule "\n"
}

function trimmed(text)
{
	gsub(/^ +| +$/, "", text)
	gsub(/`` +``/, "``, ``", text)
	return text
}

function emit(line)
{
	while (match(line, /:doc:`[a-z]+`/))
		line = substr(line, 1, RSTART - 1) "*" substr(line, RSTART + 6, RLENGTH - 7) ".rst*" \
		       substr(line, RSTART + RLENGTH)
	print line
}

function end_table(    i, term)
{
	for (i = 1; i <= nr; i++) {
		term = trimmed(substr(rows[i], 1, last_column - 1))
		if (term != "")
			emit("\n" term)
		emit("    " substr(rows[i], last_column))
	}
	nr = last_column = 0
}

NR == 5 {
	print $0 "\n"
	print "---------------------------------------------------------"
	heading("show where the kernel waited for locks, and who held them", "-")
	print ":Manual section: 1\n:Manual group: lockcon\n:Version: " version "\n:Date: " date "\n"
	heading("Synopsis", "=")
	print "**lockstat** [*VERB*] [*OPTION*]... [[--] *COMMAND* [*ARG*]...]\n"
	heading("Description", "=")
	next
}

/^=+( =+)+$/ {
	last_column = match($0, /=+$/)
	after_rule = 1
	next
}

last_column && $0 == "" {
	end_table()
}

last_column {
	# Rows that a rule follows, and then more rows, were headings.
	if (after_rule)
		nr = 0
	after_rule = 0
	rows[++nr] = $0
	next
}

{ emit($0) }

END {
	end_table()
	print ""
	heading("See also", "=")
	print "**perf-lock**\\(1). The pages named above are installed in *share/doc/lockcon*."
}
