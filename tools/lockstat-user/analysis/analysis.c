// SPDX-License-Identifier: GPL-2.0
/*
 * Makes rows of a profile's samples: chains, holders, the worst waits, and the blocked waits.
 *
 * The module counts the waits for each lock exactly. So the sampled time of a lock's short waits is
 * scaled to what the exact total leaves for them, and every share is of that whole.
 * What the samples cannot stand for goes to an unknown holder and an unknown root.
 */
#include <sys/param.h>

#include "analysis/pieces.h"
#include "analysis/worst.h"
#include "model/blocked.h"
#include "model/names.h"
#include "model/slice.h"

/**
 * struct total - the waits of one type for one lock, that ended in one interval
 * @hh: among all
 * @id: which those are
 * @exact: their length, as the module has counted it
 * @spin: the part of @exact that was spent spinning
 * @sampled: their length by the samples: of those that were certain to have one, and of the rest
 * @given: the parts of @exact that those two get
 */
struct total {
	UT_hash_handle hh;
	struct total_id {
		__u64 lock;
		__u64 began;
		__u64 type;
	} id;
	__u64 exact;
	__u64 spin;
	__u64 sampled[2];
	__u64 given[2];
};

/**
 * struct work - one analysis
 * @profile: has the samples, and receives the rows
 * @wanted: which rows
 * @chains: of the samples
 * @pieces: of the wanted waits, each wait's together
 * @totals: for each lock, type and interval
 * @worst: the longest waits
 * @stamp: the profile's, as it was
 * @has_exact_holders: the holders of the locks are to come from the module's own rows
 * @carry: the fraction of a wait that has not yet been counted
 */
struct work {
	struct profile *profile;
	const struct analysis *wanted;
	struct chains chains;
	UT_array *pieces;
	struct total *totals;
	struct worst worst;
	__u64 stamp;
	bool has_exact_holders;
	double carry;
};

static bool is_ongoing(const struct lockcon_sample *wait)
{
	return wait->flags & LOCKCON_SAMPLE_ONGOING;
}

static bool is_wanted(const struct work *work, const struct lockcon_sample *sample)
{
	if (sample->kind != LOCKCON_SAMPLE_WAIT || !(sample->flags & LOCKCON_SAMPLE_WANTED) ||
	    work->chains.index.replaced[index_of(&work->chains.index, sample)] ||
	    sample->from >= work->chains.index.instants.until ||
	    (is_blocked(sample->key.type) && !(work->profile->about.flags & LOCKCON_RECORD_STALLS)))
		return false;
	if (sample->flags & SAMPLE_LOOKED)
		return work->wanted->in_flight && is_ongoing(sample) &&
		       sample->to == work->profile->about.looked;
	return sample->to > work->profile->about.origin;
}

/* The start of the interval in which @sample ended. The profile's present one began at @stamp. */
__u64 interval_of(const struct about *about, const struct analysis *analysis, __u64 stamp,
		  const struct lockcon_sample *sample)
{
	__u64 offset = sample->to - MIN(about->origin, sample->to);

	if (analysis->is_live || !about->interval)
		return stamp;
	return about->began + offset / about->interval * about->interval;
}

static __u64 stamp_of(const struct work *work, const struct lockcon_sample *wait)
{
	return interval_of(&work->profile->about, work->wanted, work->stamp, wait);
}

static struct total *total_of(struct work *work, const struct lockcon_key2 *key, __u64 began)
{
	const struct total_id id = {
		work->profile->about.keys & LOCKCON_KEY_LOCK ? key->lock : 0, began, key->type,
	};
	struct total *total;

	HASH_FIND(hh, work->totals, &id, sizeof(id), total);
	if (!total) {
		total = zalloc(sizeof(*total));
		total->id = id;
		HASH_ADD(hh, work->totals, id, sizeof(id), total);
	}
	return total;
}

/* Whether @row is one of the module's for a lock, in the intervals that are being analysed. */
static bool is_exact(const struct work *work, const struct row *row, enum row_sort sort)
{
	return row->sort == sort && !is_blocked(row->key.type) &&
	       (!work->wanted->is_live || row->began == work->stamp);
}

/* Whether the module has counted @wait too. */
static bool is_counted(const struct work *work, const struct lockcon_sample *wait)
{
	return !is_blocked(wait->key.type) && !work->profile->samples.until &&
	       !(work->profile->about.flags & LOCKCON_RECORD_WATCH) &&
	       (!is_ongoing(wait) || (work->wanted->has_stopped &&
				      !(work->profile->about.flags & LOCKCON_RECORD_BY_LOCK)));
}

static void find_totals(struct work *work)
{
	for_each_in_hash(entry, work->profile->entries) {
		const struct row *row = &entry->row;
		struct total *total;

		if (!is_exact(work, row, ROW_WAITS))
			continue;
		total = total_of(work, &row->key, row->began);
		total->exact += row->counts.wait_total;
		total->spin += row->counts.wait_spin;
	}
	for_each_in_array(const struct piece, piece, work->pieces) {
		if (is_counted(work, piece->wait) && !is_ongoing(piece->wait))
			total_of(work, &piece->wait->key, stamp_of(work, piece->wait))
				->sampled[piece->is_certain] += piece->time;
	}
	for_each_in_hash(total, work->totals) {
		total->given[true] = MIN(total->sampled[true], total->exact);
		total->given[false] = MIN(total->exact - total->given[true],
					  MOST_SCALING * total->sampled[false]);
	}
}

static __u64 time_of(struct work *work, const struct piece *piece)
{
	const struct total *total;

	if (!is_counted(work, piece->wait) || is_ongoing(piece->wait))
		return piece->time;
	total = total_of(work, &piece->wait->key, stamp_of(work, piece->wait));
	return total->exact ? scaled(piece->time, total->given[piece->is_certain],
				     total->sampled[piece->is_certain]) : piece->time;
}

/* A blocked wait has no lock, and goes by the name of a function on its stack. */
static struct lockcon_key2 key_of_wait(const struct work *work, const struct lockcon_sample *wait)
{
	struct lockcon_key2 key = wait->key;
	__u32 keys = work->profile->about.keys;

	key.user_stack = user_stack_of(&work->chains, wait);
	if (is_blocked(key.type))
		keys = (keys | LOCKCON_KEY_CALLER | LOCKCON_KEY_STACK) & ~LOCKCON_KEY_LOCK;
	/* explain looks past a wrapper such as rtnl_lock(), but must do so for all rows alike. */
	return key_with(key, keys);
}

static struct row row_of_holder(const struct work *work, struct lockcon_key2 waiter,
				const struct culprit *culprit, __u64 time)
{
	struct row row = { ROW_BLAME, .key = waiter, .holder.type = waiter.type };
	__u32 keys = work->profile->about.holder_keys;

	if (culprit->known) {
		row.flags = ROW_HAS_HOLDER;
		row.holder = key_with(culprit->key,
				      keys & ~(LOCKCON_KEY_LOCK | LOCKCON_KEY_OBJECT));
		if (is_blocked(waiter.type) || kind_of(row.holder.type) != kind_of(waiter.type))
			row.holder.type = waiter.type;
	}
	/* A grace period has no holder, known or not. */
	if (!is_grace(waiter.type))
		row.states[culprit->state] = time;
	return row;
}

/* How many waits the one with these pieces stands for, in whole numbers that add up. */
static __u64 count_of(struct work *work, const struct piece *first, const struct piece *end,
		      struct extent extent)
{
	__u64 nr;

	if (extent.is_certain || first->wait->flags & LOCKCON_SAMPLE_WORST)
		return 1;
	for (; first < end; first++)
		work->carry += (double)time_of(work, first) / MAX(extent.length, 1);
	nr = work->carry + 0.5;
	work->carry -= nr;
	return nr;
}

static struct lockcon_counts counts_of(const struct lockcon_sample *wait, struct extent extent,
				       __u64 nr, __u64 time)
{
	struct lockcon_counts counts = counts_of_one(extent.length, wait->to);

	counts.contended = nr;
	counts.failed = wait->flags & LOCKCON_SAMPLE_FAILED ? nr : 0;
	counts.wait_total = time;
	counts.wait_spin = scaled(time, MIN(wait->value, length_of(wait)), length_of(wait) ?: 1);
	return counts;
}

static bool has_same_holder(const struct piece *a, const struct piece *b)
{
	return a->culprit.known == b->culprit.known &&
	       is_same_task(&a->culprit.key, &b->culprit.key);
}

/* The piece with the most time, among those of the holder that has the most. */
static const struct piece *chief_of(const struct piece *first, const struct piece *end)
{
	const struct piece *chief = first, *piece;
	__u64 lead = 0;

	/* A weighted majority vote finds a holder that has over half, in one pass. */
	for (piece = first; piece < end; piece++) {
		if (!piece->culprit.known)
			continue;
		if (has_same_holder(piece, chief)) {
			lead += piece->time;
		} else if (piece->time >= lead) {
			lead = piece->time - lead;
			chief = piece;
		} else {
			lead -= piece->time;
		}
	}
	for (piece = first; piece < end; piece++) {
		if (has_same_holder(piece, chief) &&
		    (!!piece->culprit.key.caller > !!chief->culprit.key.caller ||
		     (!piece->culprit.key.caller == !chief->culprit.key.caller &&
		      piece->time > chief->time)))
			chief = piece;
	}
	return chief;
}

static void offer_worst(struct work *work, struct extent extent, const struct piece *first,
			const struct piece *end)
{
	const struct piece *chief = chief_of(first, end);
	const struct about *about = &work->profile->about;
	const struct lockcon_sample *wait = first->wait;
	struct row row = row_of_holder(work, key_of_wait(work, wait), &chief->culprit, 0);
	__u64 all = 0;

	row.sort = ROW_WORST;
	row.began = wait->from + about->began - about->origin;
	row.counts = counts_of(wait, extent, 1, extent.length);
	for (const struct piece *piece = first; piece < end; piece++)
		all += piece->time ?: 1;
	for (const struct piece *piece = first; piece < end; piece++) {
		if (has_same_holder(piece, chief) && !is_grace(wait->key.type))
			row.states[piece->culprit.state] += scaled(extent.length, piece->time ?: 1,
								   all);
	}
	worst_offer(&work->worst, &row);
}

/* The waits of one sample are counted with the first piece of each holder. */
static void add_piece_rows(struct work *work, const struct piece *piece, bool is_new_holder,
			   struct extent extent, __u64 nr)
{
	const struct lockcon_sample *wait = piece->wait;
	struct lockcon_key2 key = key_of_wait(work, wait);
	__u64 time = is_blocked(key.type) && !piece->time ? extent.length : time_of(work, piece);
	struct row row = {
		ROW_CHAIN, .key = key_of_chain(key), .chain = piece->chain,
		.counts = counts_of_one(time, wait->to),
	};

	if (!time)
		return;
	row.counts.wait_max = MIN(time, extent.length);
	profile_add(work->profile, &row);
	if (is_ongoing(wait) ||
	    (work->has_exact_holders && !is_blocked(key.type) && !is_grace(key.type)))
		return;
	row = row_of_holder(work, key, &piece->culprit, time);
	row.counts = counts_of(wait, extent, is_new_holder ? nr : 0, time);
	row.counts.wait_min = MIN(extent.length, time);
	row.counts.wait_max = row.counts.wait_min;
	profile_add(work->profile, &row);
}

/* @first to @end are all the pieces of one wait. */
static void add_wait_rows(struct work *work, struct piece *first, struct piece *end)
{
	const struct lockcon_sample *wait = first->wait;
	struct extent extent = extent_of(&work->chains.index.instants, wait,
					 work->profile->about.origin);
	__u64 nr = count_of(work, first, end, extent), time = 0;
	__u64 until = work->chains.index.instants.until;
	struct row row = { is_ongoing(wait) ? ROW_WAITING : ROW_WAITS,
			   .key = key_of_wait(work, wait) };

	work->profile->stamp = stamp_of(work, wait);
	/* Nothing else counts a blocked wait, and one of the worst was sure to have a sample. */
	if (is_blocked(wait->key.type) && wait->flags & LOCKCON_SAMPLE_WORST && extent.time) {
		for (struct piece *piece = first; piece < end; piece++)
			piece->time = scaled(piece->time, extent.length, extent.time);
	}
	for (const struct piece *piece = first; piece < end; piece++) {
		add_piece_rows(work, piece, piece == first || !has_same_holder(piece, piece - 1),
			       extent, nr);
		time += piece->time;
	}
	if (!is_counted(work, wait)) {
		row.counts = counts_of(wait, extent, nr, time ?: extent.length);
		/* Of the windows that a wait spans, only the last counts it. */
		if (work->profile->samples.until) {
			row.counts.contended *= !is_ongoing(wait) && wait->to <= until;
			row.counts.wait_max = MIN(wait->to, until) - wait->from;
			row.sort = ROW_WAITS;
		}
		if (work->profile->about.keys & LOCKCON_KEY_LENGTH && !is_ongoing(wait))
			row.key.length = length_class(extent.length);
		profile_add(work->profile, &row);
	}
	if (work->worst.depth && !is_ongoing(wait))
		offer_worst(work, extent, first, end);
}

static struct lockcon_key2 key_of_link(struct lockcon_key2 key)
{
	return key_with(key, LOCKCON_KEY_LOCK | LOCKCON_KEY_OBJECT | LOCKCON_KEY_CALLER);
}

/* Gives the part of an exact @row that no sample stands for to nobody. */
static void add_unsampled(struct work *work, const struct row *exact)
{
	const struct total *total = total_of(work, &exact->key, exact->began);
	__u64 time = scaled(exact->counts.wait_total, total->exact - sum_of(total->given, 2),
			    total->exact ?: 1);
	const struct culprit nobody = { .state = STATE_UNSEEN };
	struct links *links = &work->profile->catalog.links;
	struct row row = { ROW_CHAIN, exact->flags, key_of_chain(exact->key) };
	bool grace = is_grace(exact->key.type);

	if (!time)
		return;
	work->profile->stamp = exact->began;
	row.chain = prepend(links,
			    (struct link){ .kind = LINK_WAIT, .key = key_of_link(exact->key) },
			    grace ? links_root(links, LINK_GRACE) : 0);
	row.counts = counts_of_one(time, exact->counts.last);
	row.counts.wait_max = 0;
	profile_add(work->profile, &row);
	if (work->has_exact_holders && !grace)
		return;
	row = row_of_holder(work, exact->key, &nobody, time);
	row.key.length = 0;
	row.flags |= exact->flags;
	row.counts = exact->counts;
	row.counts.contended = scaled(exact->counts.contended, time, exact->counts.wait_total);
	row.counts.failed = MIN(row.counts.failed, row.counts.contended);
	row.counts.wait_spin = scaled(exact->counts.wait_spin, time, exact->counts.wait_total);
	row.counts.wait_total = time;
	row.counts.wait_max = MIN(row.counts.wait_max, time);
	profile_add(work->profile, &row);
}

/* Completes the module's rows of holders, or drops them if the samples are to take their place. */
static void prepare_exact_holders(struct work *work)
{
	struct profile_entry *entry, *next;
	const struct total *total;

	HASH_ITER(hh, work->profile->entries, entry, next) {
		struct row *row = &entry->row;

		if (!is_exact(work, row, ROW_BLAME))
			continue;
		total = total_of(work, &row->key, row->began);
		row->counts.wait_spin = is_spinning(row->key.type) ? row->counts.wait_total :
			scaled(row->counts.wait_total, total->spin, total->exact ?: 1);
		if (!work->has_exact_holders) {
			HASH_DEL(work->profile->entries, entry);
			free(entry);
		}
	}
	refine_exact_holders(work->profile, work->pieces, work->wanted->is_live);
}

/* The module's row for a wait in flight has no user stack, but a sample may have one. */
static void add_user_stacks_in_flight(struct work *work)
{
	struct profile_entry *entry, *next;

	HASH_ITER(hh, work->profile->entries, entry, next) {
		struct row row = entry->row;
		const struct lockcon_sample *wait;

		if (row.sort != ROW_WAITING || row.key.user_stack)
			continue;
		wait = index_innermost(&work->chains.index, slot_of_task(SHELF_WAITS, &row.key),
				       work->profile->about.looked);
		row.key.user_stack = wait && wait->key.type == row.key.type ?
				     user_stack_of(&work->chains, wait) : 0;
		profile_settle_keys(work->profile, &row);
		if (!row.key.user_stack)
			continue;
		HASH_DEL(work->profile->entries, entry);
		free(entry);
		profile_add_as_is(work->profile, &row);
	}
}

static void divide_waits(struct work *work)
{
	UT_array *counted = array_of(sizeof(struct lockcon_sample *));
	struct profile *profile = work->profile;
	size_t nr = 0;

	for_each_sample(sample, &profile->samples)
		nr += is_wanted(work, sample);
	for_each_sample(sample, &profile->samples) {
		if (!is_wanted(work, sample))
			continue;
		add_pieces(&work->chains, sample,
			   extent_of(&work->chains.index.instants, sample, profile->about.origin),
			   instants_per_wait(nr), work->pieces);
		if (is_counted(work, sample))
			utarray_push_back(counted, &sample);
	}
	if (profile->about.flags & LOCKCON_RECORD_BY_LOCK)
		divide_among_waiters(profile, &work->chains, counted);
	utarray_free(counted);
}

/* Adds the rows that @analysis asks for, of the waits whose samples are marked as wanted. */
void analyse(struct profile *profile, const struct analysis *analysis)
{
	struct work work = {
		profile,
		analysis,
		.pieces = array_of(sizeof(struct piece)),
		.worst = { analysis->worst, analysis->worst_keys },
		.stamp = profile->stamp,
		.has_exact_holders = profile->about.flags & LOCKCON_RECORD_HOLDERS &&
				     !analysis->by_waiter,
	};
	struct piece *first, *end, *last;

	if (analysis->slices && !profile->slices)
		profile->slices = array_of(sizeof(struct slice));
	chains_init(&work.chains, profile, CHAINS_BY_NAME);
	divide_waits(&work);
	find_totals(&work);
	prepare_exact_holders(&work);
	if (analysis->has_stopped)
		add_user_stacks_in_flight(&work);
	/* New rows go to the end of the table, and none of those is exact. */
	for_each_in_hash(entry, profile->entries) {
		if (is_exact(&work, &entry->row, ROW_WAITS))
			add_unsampled(&work, &entry->row);
	}

	first = utarray_front(work.pieces);
	last = utarray_back(work.pieces);
	for (; first && first <= last; first = end) {
		for (end = first; end <= last && end->wait == first->wait;)
			end++;
		add_wait_rows(&work, first, end);
	}

	profile->stamp = work.stamp;
	if (analysis->activity)
		add_activity(profile, analysis, &work.chains);
	worst_move(&work.worst, profile);
	profile->about.worst_floor = MAX(profile->about.worst_floor, profile->samples.kept_from);
	if (!work.has_exact_holders)
		profile->about.flags &= ~LOCKCON_RECORD_HOLDERS;
	profile->about.links_lost = profile->catalog.links.nr_lost;
	profile->about.nr_instants = work.chains.index.instants.nr;
	hash_free(work.totals, free);
	utarray_free(work.pieces);
	chains_free(&work.chains);
}

/*
 * Replaces the rows of @profile with estimates for the time from @from to @until, on the module's
 * clock. Its latest look must not be from before @until.
 */
void analyse_window(struct profile *profile, struct analysis analysis, __u64 from, __u64 until)
{
	struct about *about = &profile->about;
	struct instants instants = instants_of(&profile->samples);

	profile_drop_rows(profile);
	about->began += from - about->origin;
	about->origin = from;
	about->interval = 0;
	about->flags &= ~(LOCKCON_RECORD_HOLDERS | LOCKCON_RECORD_HOLDS | LOCKCON_RECORD_BY_LOCK);
	profile->status.duration = until - from;
	profile->budget = (struct budget){};
	profile->samples.until = until;
	analysis.in_flight = true;
	analyse(profile, &analysis);
	profile->samples.until = 0;
	about->nr_instants = instants_before(&instants, until) - instants_before(&instants, from);
	free(instants.at);
}

/* For a profile whose only samples are one look's: adds a row for each chain of each wait. */
void analyse_look(struct profile *profile)
{
	struct chains chains;

	chains_init(&chains, profile, CHAINS_AS_TREE);
	for_each_sample(wait, &profile->samples) {
		struct row row = { ROW_CHAIN, .key = wait->key };
		size_t nr = wait->kind == LOCKCON_SAMPLE_WAIT ?
			    chains_nr_choices(&chains, wait, wait->to) : 0;

		if (is_blocked(wait->key.type))
			row.key.lock = 0;
		row.counts = counts_of_one(length_of(wait), 0);
		while (nr--) {
			row.chain = chain_at(&chains, wait, wait->to, nr, NULL);
			profile_add(profile, &row);
		}
	}
	chains_free(&chains);
}

/* For a capture from before chains: gives each of its waits an unknown root. */
void analyse_without_chains(struct profile *profile)
{
	for_each_in_hash(entry, profile->entries) {
		struct row row = entry->row;

		if (row.sort != ROW_WAITS && row.sort != ROW_WAITING)
			continue;
		row.sort = ROW_CHAIN;
		row.chain = links_add(&profile->catalog.links,
				      (struct link){ .kind = LINK_WAIT,
						     .key = key_of_link(row.key) });
		profile_add_as_is(profile, &row);
	}
}
