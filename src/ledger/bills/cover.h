/* Whether the sources tell what a closed month costs today. An error says why not. */
#pragma once

#include "gpuacct/model/billed_runs.h"
#include "gpuacct/model/dataset.h"

int cover_check_sources(const struct dataset *data, const struct question *month,
			struct error *err);

/*
 * A database that was begun anew answers for earlier times too, with nothing. So a billed run that
 * was not found counts as deleted only if its cluster's events or jobs reach back to it.
 */
int cover_check_lost_runs(const struct dataset *data, const struct question *month,
			  const struct billed_runs *billed, struct error *err);
