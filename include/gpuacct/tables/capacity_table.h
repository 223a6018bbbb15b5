/* From the table of --capacity to snapshots. */
#pragma once

#include "gpuacct/model/capacity.h"
#include "gpuacct/model/tables.h"

/* `frame` has the snapshots' window and time. */
int capacity_add_table(struct capacity *capacity, const struct rules *table,
		       struct capacity_snapshot frame, struct error *err);
