/* One file of an import, made to say its clusters and its time as an answer of Slurm's does. */
#pragma once

#include "gpuacct/query/query.h"

struct import_file {
	struct dataset
		data; /* merged; each source is a query's or stated, and names its clusters */
	struct window reach;	      /* of its sources and runs, within the period */
	int64_t first_job, first_end; /* INT64_MAX if it has none */
};

/* For all files of an import. All zero to begin with. */
struct made_up_ids {
	MAP(uint32_t) counts; /* by the runs' likeness */
};

/*
 * Fill an empty one. `period` is ALL_TIME if none was given. Release the data, even on failure.
 */
int import_file_read(struct import_file *file, const struct query *query, const char *path,
		     struct window period, struct made_up_ids *ids, struct error *err);
