/* From the table of --capacity to snapshots. */
#ifndef GPUACCT_TABLES_CAPACITY_TABLE_H
#define GPUACCT_TABLES_CAPACITY_TABLE_H

#include "gpuacct/model/capacity.h"
#include "gpuacct/model/tables.h"

/* `frame` has the snapshots' window and time. */
int capacity_add_table(struct capacity *capacity, const struct rules *table,
		       struct capacity_snapshot frame, struct error *err);

#endif
