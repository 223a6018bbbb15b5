/* Reading sacct's text or JSON, from a pipe or from files, into a dataset. */
#pragma once

#include "gpuacct/base/child.h"
#include "gpuacct/model/dataset.h"

struct read_options {
	/* BIT(field) of what the question needs. Other text may be left out of the runs. */
	unsigned fields;
	/* For -w: keep every field, and every row that started, with GPUs or without. */
	bool keep_all;

	const char *columns;   /* --columns, or NULL */
	const char *delimiter; /* --delimiter, or NULL */
	bool skip_bad_rows;
	bool is_on_a_thread; /* the caller reads several files side by side */
	/* Of local times. NULL: the zone that the dumps among the files share, else our own. */
	const struct zone *zone;
	int64_t now; /* as far as that zone is needed */
};

/*
 * Read files, folders of them, and "-". Each file adds its rows, not yet
 * merged, and its sources. After an error, `data` is fit only for release.
 */
int read_paths(const char *const *paths, size_t count, const struct read_options *options,
	       struct dataset *data, struct error *err);

/*
 * Read the output of a sacct that was started with options->delimiter, to its
 * end. Unfinished rows count as seen running at source->captured. Sets has_jobs and
 * tracks_gpus in `source` if the rows show either, and never clears them.
 */
int read_sacct(struct child *sacct, const struct read_options *options, struct source *source,
	       struct dataset *data, struct error *err);
