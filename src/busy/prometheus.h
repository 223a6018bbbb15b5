/* Readings from Prometheus: one for each GPU that has a run's label, and each hour. */
#pragma once

#include "busy/promql.h"
#include "gpuacct/busy/busy_source.h"

/*
 * Add to set->readings, in no order, for the source's clusters. One with no figure says that no
 * sample could be used. Sets the source's `other_cluster`.
 */
int prometheus_read(struct busy_source *source, struct promql *promql, struct window window,
		    struct run_set *set, struct error *err);
