/* Nodes from the rows of sinfo's text. */
#pragma once

#include "gpuacct/model/filter.h"
#include "slurm/sinfo_tally.h"

int sinfo_text_read(struct span text, const char *name, const struct filter *filter,
		    struct sinfo_tally *tally, struct error *err);
