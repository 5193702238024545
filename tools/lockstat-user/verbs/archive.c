// SPDX-License-Identifier: GPL-2.0
/* Passes each period of a watch on to the history and to the metrics. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <utlist.h>

#include "files/capture.h"
#include "history/fold.h"
#include "print/print.h"
#include "util/array.h"
#include "verbs/archive.h"

#define LAST_WRITE_MS	3000
#define RETRY_NS	NS_PER_SECOND

/* @metrics is the path of their file, or NULL. Says why and returns -1 if that cannot be used. */
int archive_open(struct archive *archive, struct watcher *watcher, struct keeper *keeper,
		 const char *metrics)
{
	*archive = (struct archive){ watcher, keeper, .name = metrics ? basename(metrics) : NULL };
	return metrics ? keeper_start_for_file(&archive->exporter, metrics) : 0;
}

/* A disk that is stuck gets only the latest metrics, once it answers again. */
static void export(struct archive *archive)
{
	struct keeper *exporter = &archive->exporter;
	const struct incident *incident;
	size_t size;
	char *text;
	FILE *out;

	keeper_poll(exporter);
	if (helper_has_failed(&exporter->helper) && helper_replace(&exporter->helper))
		session_set_helper(archive->watcher->recorder->session, HELPER_METRICS,
				   exporter->helper.pid);
	if (!archive->name || exporter->helper.nr_pending)
		return;
	DL_COUNT(archive->watcher->incidents.open, incident, archive->metrics.nr_open);
	out = must(open_memstream(&text, &size));
	print_stall_metrics(out, &archive->metrics);
	fclose(out);
	stall_metrics_mark_shown(&archive->metrics);
	keeper_send(exporter, KEEPER_METRICS, archive->name, 0, text, size);
	free(text);
}

/* The watch has just started. */
void archive_start(struct archive *archive)
{
	if (archive->keeper->has_history || archive->name)
		chronicle_start(&archive->chronicle, archive->watcher);
	export(archive);
}

/* When the watch should be read for archive_update(), or 0. */
__u64 archive_due(const struct archive *archive)
{
	return archive->chronicle.from ? MAX(chronicle_due(&archive->chronicle), archive->retry) :
					 0;
}

bool archive_is_due(const struct archive *archive)
{
	return archive->chronicle.from && module_time() >= archive_due(archive);
}

static void save(struct archive *archive, struct profile *piece)
{
	__u64 began = piece->about.began;
	size_t size;
	char *data;
	FILE *out = must(open_memstream(&data, &size));

	trim(piece);
	capture_write(out, piece, MAX_CAPTURE);
	fclose(out);
	keeper_send(archive->keeper, KEEPER_HISTORY, "", began, data, size);
	free(data);
}

/* If @at_once, the time since the last whole period is passed on too. */
void archive_update(struct archive *archive, bool at_once)
{
	for (struct profile piece = {};
	     chronicle_next(&archive->chronicle, archive->watcher, at_once, &piece);
	     piece = (struct profile){}) {
		stall_metrics_add(&archive->metrics, &piece);
		export(archive);
		if (archive->keeper->has_history)
			save(archive, &piece);
		profile_free(&piece);
	}
	/* The look has failed. */
	if (archive_is_due(archive))
		archive->retry = module_time() + RETRY_NS;
}

/* Words for a failure that is new, or NULL. The caller frees them. */
char *archive_trouble(struct archive *archive)
{
	const int errors[] = { archive->keeper->standing_error, archive->exporter.standing_error };

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++) {
		bool is_new = errors[i] && errors[i] != archive->told[i];

		archive->told[i] = errors[i];
		if (is_new)
			return formatted("cannot save the %s: %s", i ? "metrics" : "history",
					 errors[i] == -EFBIG ? "raise --dir-size" :
							       strerror(-errors[i]));
	}
	return NULL;
}

/* The last metrics have every series at its whole value. */
void archive_finish(struct archive *archive)
{
	archive_update(archive, true);
	helper_await(&archive->exporter.helper, LAST_WRITE_MS, LAST_WRITE_MS);
	export(archive);
	helper_await(&archive->exporter.helper, LAST_WRITE_MS, LAST_WRITE_MS);
}

/* @archive may be all zeroes. */
void archive_close(struct archive *archive)
{
	keeper_stop(&archive->exporter);
	chronicle_free(&archive->chronicle);
	stall_metrics_free(&archive->metrics);
}
