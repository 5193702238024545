# SPDX-License-Identifier: GPL-2.0
# Prints the lines of tools/bench/compare as tables, with lockcon's ratios to its peers.
# Fails if a cost is over its limit, which guards against regressions. The limits are for
# instructions on 6.12, and so need -icount.

BEGIN {
	FS = "|"
	title["uncontended"] = "added to an uncontended lock and unlock"
	title["wait"] = "added to a wait"
	title["held"] = "added to a wait with the lock held"
	title["details"] = "added to a wait, with and without each detail"
	title["switches"] = "added to a round of pipe ping-pong"
	title["whole"] = "added to a whole workload, or for sleepers and idle to the time of one CPU"
	title["ends"] = "added by the start and the report"
	title["locks"] = "added to a wait, by the number of locks"
	title["tasks"] = "added to a wait, by the number of tasks"
	title["speed"] = "wall time added to the same work, with its 95% confidence interval"
	title["readers"] = "millions of instructions, by the number of locks and of waiting tasks"
	title["truth"] = "waits reported under the true caller or task, of 100"
	title["footprint"] = "from launch to profiling"
	title["text"] = "bytes of code"

	# How long the workloads take that mostly idle, in nanoseconds.
	duration["sleepers"] = 0.57e9
	duration["idle"] = 1e9

	ratio("wait", "lockstat -t", "perf lock -b -t")
	ratio("wait", "lockstat", "perf lock -b")
	ratio("wait", "lockstat -v", "perf lock -b")
	ratio("held", "lockstat -t", "perf lock -b -t")
	ratio("held", "lockstat", "perf lock -b")
	ratio("uncontended", "perf stat -e lock-acquires", "bpftrace acquires")
	ratio("uncontended", "lockstat --hold", "klockstat")
	ratio("uncontended", "lockstat --hold", "LOCK_STAT")
}

function ratio(table, ours, peer)
{
	ratios[table, ++nr_ratios[table]] = ours FS peer
}

# Adds item to the list of that name, once.
function list(name, item)
{
	if (!((name, item) in listed))
		lists[name, ++length_of[name]] = item
	listed[name, item] = 1
}

NF == 5 {
	list("tables", $1 FS $3)
	list($1 FS $3 FS "rows", $2)
	list($1 FS $3 FS "columns", $4)
	cell = $1 FS $2 FS $3 FS $4
	for (i = ++count[cell]; i > 1 && samples[cell, i - 1] > $5 + 0; i--)
		samples[cell, i] = samples[cell, i - 1]
	samples[cell, i] = $5 + 0
}

function median(cell)
{
	return samples[cell, int((count[cell] + 1) / 2)]
}

function mean(cell,    i, sum)
{
	for (i = 1; i <= count[cell]; i++)
		sum += samples[cell, i]
	return sum / count[cell]
}

# The variance of a cell's mean, as a part of that mean squared.
function uncertainty(cell,    i, sum)
{
	for (i = 1; i <= count[cell]; i++)
		sum += (samples[cell, i] / mean(cell) - 1) ^ 2
	return sum / (count[cell] - 1) / count[cell]
}

# Student's t has the degrees of freedom of one of the two cells, which errs on the wide side.
function slowdown(cell, none,    t, factor)
{
	split("12.71 4.30 3.18 2.78 2.57 2.45 2.36 2.31 2.26 2.23", t, " ")
	factor = mean(cell) / mean(none)
	if (count[cell] < 2)
		return sprintf("%+.1f%%", 100 * (factor - 1))
	factor = 100 * factor
	return sprintf("%+.1f%% +-%.1f", factor - 100, t[count[cell] > 11 ? 10 : count[cell] - 1] * \
		       factor * sqrt(uncertainty(cell) + uncertainty(none)))
}

# What a profiler adds to a whole workload, in percentage points above another.
function points(kernel, profiler, other, load,    measure, whole)
{
	measure = FS "whole" FS load
	whole = load in duration ? duration[load] : mean(kernel FS "none" measure)
	return 100 * (mean(kernel FS profiler measure) - mean(kernel FS other measure)) / whole
}

function added(kernel, profiler, measure)
{
	return median(kernel FS profiler FS measure) - median(kernel FS "none" FS measure)
}

function figure(kernel, profiler, table, column,    cell, none)
{
	cell = kernel FS profiler FS table FS column
	none = kernel FS "none" FS table FS column
	if (table == "speed")
		return cell == none ? sprintf("%.0f ns", mean(cell)) : slowdown(cell, none)
	if (profiler == "none" || title[table] !~ /^added/)
		return median(cell)
	if (table == "whole")
		return sprintf("%+.1f%%", points(kernel, profiler, "none", column))
	return sprintf("%+d", added(kernel, profiler, table FS column))
}

function print_ratio(kernel, table, pair,    columns, i, measure, peer, who)
{
	split(pair, who)
	columns = kernel FS table FS "columns"
	if (!((kernel FS table FS "rows", who[1]) in listed) ||
	    !((kernel FS table FS "rows", who[2]) in listed))
		return
	printf "%-46s", who[1] " / " who[2]
	for (i = 1; i <= length_of[columns]; i++) {
		measure = table FS lists[columns, i]
		peer = added(kernel, who[2], measure)
		printf " %16s", (peer > 0 ? sprintf("%.2f", added(kernel, who[1], measure) / peer) : "-")
	}
	print ""
}

function print_table(kernel, table,    rows, columns, i, j)
{
	rows = kernel FS table FS "rows"
	columns = kernel FS table FS "columns"
	printf "\n%s: %s\n%-46s", kernel, title[table], ""
	for (j = 1; j <= length_of[columns]; j++)
		printf " %16s", lists[columns, j]
	for (i = 1; i <= length_of[rows]; i++) {
		printf "\n%-46s", lists[rows, i]
		for (j = 1; j <= length_of[columns]; j++)
			printf " %16s", figure(kernel, lists[rows, i], table, lists[columns, j])
	}
	print ""
	for (i = 1; i <= nr_ratios[table]; i++)
		print_ratio(kernel, table, ratios[table, i])
}

function limit(kernel, profiler, measure, most,    cost)
{
	if (!count[kernel FS profiler FS measure] || most < 0)
		return
	cost = added(kernel, profiler, measure)
	printf "%-7s%s, %s, %s: %d of %d\n", (cost > most ? "OVER" : "within"), kernel, profiler,
	       measure, cost, most
	over += cost > most
}

# Of the worst workload, in points above the always-on counters.
function limit_whole(profiler, most,    loads, i, cost, worst, load, other)
{
	loads = "6.12" FS "whole" FS "columns"
	if (!(("6.12" FS "whole" FS "rows", profiler) in listed))
		return
	for (i = 1; i <= length_of[loads]; i++) {
		# Counters that seem to save instructions are noise.
		other = points("6.12", "lockcon", "none", lists[loads, i]) < 0 ? "none" : "lockcon"
		cost = points("6.12", profiler, other, lists[loads, i])
		if (i == 1 || cost > worst) {
			worst = cost
			load = lists[loads, i]
		}
	}
	printf "%-7s6.12, %s, whole|%s: %.1f of %d\n", (worst > most ? "OVER" : "within"), profiler,
	       load, worst, most
	over += worst > most
}

# That part of what the peer adds, or -1 if the peer has not been measured.
function share(peer, measure, part)
{
	return count["6.12" FS peer FS measure] ? added("6.12", peer, measure) * part : -1
}

END {
	WAIT = "wait|down_timeout"
	LOCK = "uncontended|mutex_lock"
	for (n = 1; n <= length_of["tables"]; n++) {
		split(lists["tables", n], name)
		print_table(name[1], name[2])
	}
	print ""
	limit("6.12", "lockcon", LOCK, 0)
	limit("6.12", "lockcon acquires=1", LOCK, 150)
	limit("6.12", "perf stat -e lock-acquires", LOCK, 50)
	limit("6.12-patched", "perf stat -e lock-acquires", LOCK, 20)
	limit("6.12", "lockstat -o", LOCK, 60)
	limit("6.12", "lockstat --hold", LOCK, 400)
	limit("6.12", "lockcon", WAIT, 510)
	limit("6.12", "lockcon", "wait|spinlock_first", 1000)
	limit("6.12", "lockcon", "held|spinlock_first", 430)
	limit("6.12", "lockcon", "wait|rwsem_write", 800)
	limit("6.12", "lockcon", "held|rwsem_write", 350)
	limit("6.12", "lockstat -o", "wait|mutex", 4800)
	limit("6.12", "lockstat -o", "held|mutex", 1700)
	limit("6.12", "lockstat -t", WAIT, share("perf lock -b -t", WAIT, 1 / 3))
	limit("6.12", "lockstat", WAIT, share("perf lock -b", WAIT, 1 / 5))
	limit("6.12", "lockstat -v", WAIT, share("perf lock -b", WAIT, 2 / 3))
	for (n = split("raw_spinlock mutex rwsem_read rwsem_write", ways, " "); n; n--) {
		for (i = split("wait held", parts, " "); i; i--) {
			cell = parts[i] FS ways[n]
			limit("6.12", "lockstat -t", cell, share("perf lock -b -t", cell, 1))
		}
	}
	limit("6.12", "lockstat -l", "locks|100000, all told", 4200)
	limit_whole("lockstat catch", 8)
	limit_whole("lockstat explain", 15)
	limit_whole("lockstat -o", 45)
	limit_whole("lockstat record", 90)
	exit over > 0
}
