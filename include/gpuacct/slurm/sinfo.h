/*
 * sinfo's output in the forms that people save: any columns, any separator, header or none;
 * or the JSON of sinfo or of scontrol show nodes.
 */
#pragma once

#include "gpuacct/base/error.h"
#include "gpuacct/model/filter.h"
#include "gpuacct/model/nodes.h"

#define SINFO_ADVICE "save it with: sinfo -a -N -o '%%N|%%R|%%G'"

/*
 * Add the nodes of `text`, which `name` stands for in errors. They are in
 * `cluster` unless the text names one. Groups of nameless nodes could be the
 * same nodes twice, so of those only the partitions in `filter` are taken.
 */
int sinfo_read(struct span text, const char *name, const char *cluster, const struct filter *filter,
	       struct inventory *inventory, struct error *err);
