/*
 * The files of "gpuacct record": DIR/2025-02-28/CLUSTER.NODE.csv, by the day in
 * UTC, with a reading on each line. gpuacct-record(8) describes them.
 */
#pragma once

#include "gpuacct/base/period.h"
#include "gpuacct/base/warning.h"
#include "gpuacct/model/reading.h"

/* A record lies between two multiples of this, and so within one day. */
#define RECORD_S (15 * MINUTE_S)

/*
 * Add the readings that meet `window`, uncut and in no order. Only its days are
 * opened. A day with no folder has no readings. A line that is cut or damaged
 * is left out, with a warning; a file or folder that cannot be read is an error.
 */
int records_read(const char *dir, struct window window, struct reading_set *into,
		 struct warnings *warnings, struct error *err);

/* The same for one file. */
int records_read_file(const char *path, struct window window, struct reading_set *into,
		      struct warnings *warnings, struct error *err);

/* Whether a cluster or a node can have this name in a cell and a path. */
bool records_can_name(struct span name);

/* Add a reading to its node's file, creating what is missing. Others may do so at once. */
int records_append(const char *dir, const struct intern *names, const struct reading *reading,
		   struct error *err);
