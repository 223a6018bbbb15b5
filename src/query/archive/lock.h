/* An archive that is open for writing. */
#pragma once

#include "gpuacct/query/query.h"
#include "query/archive/renames.h"

struct archive {
	struct query *query;
	int lock;
	struct renames renames;
	struct intern failures; /* the messages of those that did not stop the rest */
};

/* Create the query's archive if need be, and wait for other writers. Close it, even on failure. */
int archive_open(struct archive *archive, struct query *query, struct error *err);

/* Say what went wrong, once. Returns -1. */
int archive_fail(struct archive *archive, const struct error *err);

/* Returns `result`, or if something failed sets *err to `summary` about the folder. */
int archive_close(struct archive *archive, int result, const char *summary, struct error *err);
