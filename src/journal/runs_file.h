/* The text of runs-MONTH.gz: the parties, and then the runs that were billed to them. */
#pragma once

#include "gpuacct/journal/journal.h"

/* Of those that are not among the known. */
void runs_file_write(struct billed_runs *billed, struct buffer *out);

/* Add its runs, in no order. False if a line makes no sense. */
bool runs_file_read(struct span text, struct billed_runs *billed);
