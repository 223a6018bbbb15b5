/* What a dump of `data`, for a question, would lack of an older dataset. Each sets *err to it. */
#pragma once

#include "gpuacct/model/dataset.h"

/* Any row or column. */
int loss_find_any(const struct dataset *old, const struct dataset *data,
		  const struct question *question, struct error *err);

/* Finished runs that the question should have found, or readings of its runs. */
int loss_find_runs(const struct dataset *old, const struct dataset *data,
		   const struct question *question, struct error *err);
