/* One file of an import, made to say its clusters and its time as an answer of Slurm's does. */
#pragma once

#include "gpuacct/query/query.h"

struct import_file {
	struct dataset
		data; /* merged; each source is a query's or stated, and names its clusters */
	struct window reach; /* of its sources and runs, within the period */
};

/*
 * Fill an empty one. `period` is ALL_TIME if none was given. `ids` counts the ids that were made up
 * for the files before. Release the data, even on failure.
 */
int import_file_read(struct import_file *file, const struct query *query, const char *path,
		     struct window period, struct intern *ids, struct error *err);
