/* Nodes from sinfo --json, or from scontrol --json show nodes. */
#pragma once

#include "slurm/sinfo_tally.h"

int sinfo_json_read(struct span text, const char *name, struct sinfo_tally *tally,
		    struct error *err);
