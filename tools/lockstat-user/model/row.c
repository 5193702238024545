// SPDX-License-Identifier: GPL-2.0
/* The arithmetic of rows. */
#include <string.h>
#include <sys/param.h>

#include "model/row.h"

/* @key with only the fields that the LOCKCON_KEY_* flags in @keys stand for. */
struct lockcon_key2 key_with(struct lockcon_key2 key, __u32 keys)
{
	if (!(keys & LOCKCON_KEY_TASK)) {
		key.pid = 0;
		key.task_start = 0;
		memset(key.comm, 0, sizeof(key.comm));
	}
	key.lock = keys & LOCKCON_KEY_LOCK ? key.lock : 0;
	key.place = keys & LOCKCON_KEY_LOCK ? key.place : 0;
	key.caller = keys & LOCKCON_KEY_CALLER ? key.caller : 0;
	key.stack = keys & LOCKCON_KEY_STACK ? key.stack : 0;
	key.cgroup = keys & LOCKCON_KEY_CGROUP ? key.cgroup : 0;
	key.length = keys & LOCKCON_KEY_LENGTH ? key.length : 0;
	key.object = keys & LOCKCON_KEY_OBJECT ? key.object : 0;
	key.process = keys & LOCKCON_KEY_PROCESS ? key.process : 0;
	key.call = keys & LOCKCON_KEY_CALL ? key.call : 0;
	key.user_stack = keys & LOCKCON_KEY_USER_STACK ? key.user_stack : 0;
	return key;
}

/* What a ROW_CHAIN keeps of its wait's @key. */
struct lockcon_key2 key_of_chain(struct lockcon_key2 key)
{
	key.length = 0;
	return key;
}

void counts_add(struct lockcon_counts *sum, const struct lockcon_counts *counts)
{
	sum->contended += counts->contended;
	sum->failed += counts->failed;
	sum->wait_total += counts->wait_total;
	sum->wait_spin += counts->wait_spin;
	sum->acquires += counts->acquires;
	sum->wait_min = MIN(sum->wait_min, counts->wait_min);
	sum->wait_max = MAX(sum->wait_max, counts->wait_max);
	sum->last = MAX(sum->last, counts->last);
}

struct lockcon_counts counts_of_one(__u64 length, __u64 end)
{
	return (struct lockcon_counts){
		.contended = 1,
		.wait_total = length,
		.wait_min = length,
		.wait_max = length,
		.last = end,
	};
}

/* The length of a key, as the module gives it: four classes to each doubling. */
__u8 length_class(__u64 length)
{
	unsigned int shift = 61 - __builtin_clzll(length | 4);

	return 4 * shift + (length >> shift);
}

void states_add(__u64 *sum, const __u64 *states)
{
	for (enum state state = 0; state < NR_STATES; state++)
		sum[state] += states[state];
}

__u64 sum_of(const __u64 *values, size_t nr)
{
	__u64 sum = 0;

	while (nr--)
		sum += values[nr];
	return sum;
}

/*
 * Returns @value * @to / @from with a 128-bit product; @value if @to == @from, else 0 if
 * @from is 0.
 */
__u64 scaled(__u64 value, __u64 to, __u64 from)
{
	if (to == from)
		return value;
	return from ? (__uint128_t)value * to / from : 0;
}

/* Scales @values so that they add up to exactly @total, unless they are all zero. */
void apportion(__u64 *values, size_t nr, __u64 total)
{
	__u64 sum = sum_of(values, nr), seen = 0, given = 0;

	for (size_t i = 0; i < nr && sum != total; i++) {
		seen += values[i];
		values[i] = scaled(seen, total, sum) - given;
		given += values[i];
	}
}

/* Each part is the rise of a running sum, so that the parts add up to @whole exactly. */
static __u64 next_part(__u64 *given, __u64 whole, __u64 seen, __u64 of)
{
	__u64 part = (of ? scaled(whole, seen, of) : 0) - *given;

	*given += part;
	return part;
}

/* The part of @division that the next @weight gets. It keeps the extremes of @weight. */
struct lockcon_counts division_next(struct division *division, struct lockcon_counts weight)
{
	const struct lockcon_counts *whole = &division->whole, *all = &division->weights;
	struct lockcon_counts *given = &division->given, *seen = &division->seen, part = weight;
	__u64 nr = whole->contended;

	counts_add(seen, &weight);
	part.contended = next_part(&given->contended, nr, seen->contended, all->contended);
	part.failed = next_part(&given->failed, whole->failed, given->contended, nr);
	part.wait_total = next_part(&given->wait_total, whole->wait_total, seen->wait_total,
				    all->wait_total);
	part.wait_spin = next_part(&given->wait_spin, whole->wait_spin, given->wait_total,
				   whole->wait_total);
	return part;
}

/* Takes @nr waits and @time out of @from, with their shares of its failures and its spinning. */
struct lockcon_counts counts_take(struct lockcon_counts *from, __u64 nr, __u64 time)
{
	struct lockcon_counts part = *from;

	part.contended = MIN(nr, from->contended);
	part.wait_total = MIN(time, from->wait_total);
	part.failed = scaled(from->failed, part.contended, from->contended);
	part.wait_spin = scaled(from->wait_spin, part.wait_total, from->wait_total);
	from->contended -= part.contended;
	from->wait_total -= part.wait_total;
	from->failed -= part.failed;
	from->wait_spin -= part.wait_spin;
	return part;
}
