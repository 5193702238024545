// SPDX-License-Identifier: GPL-2.0
/*
 * The module charges the holders exactly, but does not know what they were doing. So each exact
 * row's time is divided as that of the samples with the same lock and holder is.
 */
#include "analysis/pieces.h"
#include "model/blocked.h"
#include "model/names.h"

struct sampled_holder {
	UT_hash_handle hh;
	struct holder_id {
		__u64 lock;
		__u64 caller;
		__u64 cgroup;
		__u64 task_start;
		__u32 pid;
		__u32 kind;
	} id;
	__u64 states[NR_STATES];
};

static struct holder_id id_of(const struct about *about, const struct lockcon_key2 *lock,
			      const struct lockcon_key2 *holder)
{
	struct lockcon_key2 key = key_with(*holder, about->holder_keys);

	return (struct holder_id){
		about->keys & LOCKCON_KEY_LOCK ? lock->lock : 0, key.caller, key.cgroup,
		key.task_start, key.pid, kind_of(lock->type),
	};
}

static struct sampled_holder *sample_holders(const struct about *about, const UT_array *pieces)
{
	struct sampled_holder *all = NULL, *holder;

	for_each_in_array(const struct piece, piece, pieces) {
		const struct holder_id id = id_of(about, &piece->wait->key, &piece->culprit.key);

		if (!piece->culprit.known || piece->culprit.has_released ||
		    is_blocked(piece->wait->key.type))
			continue;
		HASH_FIND(hh, all, &id, sizeof(id), holder);
		if (!holder) {
			holder = zalloc(sizeof(*holder));
			holder->id = id;
			HASH_ADD(hh, all, id, sizeof(id), holder);
		}
		holder->states[piece->culprit.state] += piece->time;
	}
	return all;
}

/* If @is_live, only the rows of the present interval are refined. */
void refine_exact_holders(struct profile *profile, const UT_array *pieces, bool is_live)
{
	struct sampled_holder *all = sample_holders(&profile->about, pieces), *holder;

	for_each_in_hash(entry, profile->entries) {
		struct row *row = &entry->row;
		const struct holder_id id = id_of(&profile->about, &row->key, &row->holder);
		__u64 states[NR_STATES] = {};

		if (row->sort != ROW_BLAME || !row->states[STATE_UNKNOWN] ||
		    is_blocked(row->key.type) || (is_live && row->began != profile->stamp))
			continue;
		HASH_FIND(hh, all, &id, sizeof(id), holder);
		if (holder)
			states_add(states, holder->states);
		/* The holder of a spinning lock is on a CPU, even if no sample has seen that. */
		if (!sum_of(states, NR_STATES))
			states[is_spinning(row->key.type) ? STATE_RUNNING : STATE_UNKNOWN] = 1;
		apportion(states, NR_STATES, row->states[STATE_UNKNOWN]);
		row->states[STATE_UNKNOWN] = 0;
		states_add(row->states, states);
	}
	hash_free(all, free);
}
