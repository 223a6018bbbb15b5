/* Telling a job from a step, also where a spreadsheet or pandas took the ids for numbers. */
#pragma once

#include "sacct/header.h"

/* sacct leaves User blank on steps. */
bool row_has_blank_user(const struct sacct_header *header, const struct cells *row);

/* Whether the id is a number with a fraction, though the row's User does not mark a step. */
bool job_cell_is_decimal(const struct sacct_header *header, const struct cells *row);

/* *id is as sacct wrote it. *last_job, at first 0, is kept from row to row. */
int job_cell_read(const struct sacct_header *header, const struct cells *row, uint64_t *last_job,
		  struct span *id, bool *is_step, struct error *err);
