/* Telling a job from a step, also where a spreadsheet or pandas took the ids for numbers. */
#pragma once

#include "sacct/header.h"

/* What is kept from row to row. All zero at first. */
struct last_job {
	uint64_t number, start; /* the latter a digest */
	bool is_billed, has_steps;
};

/* Whether the id is a number with a fraction, though the row's User does not mark a step. */
bool job_cell_is_decimal(const struct sacct_header *header, const struct cells *row);

/* *id is as sacct wrote it. *last_job is the number in a struct last_job. */
int job_cell_read(const struct sacct_header *header, const struct cells *row, uint64_t *last_job,
		  struct span *id, bool *is_step, struct error *err);

/* For a row whose id is missing or was cut. */
int job_tell_without_id(const struct sacct_header *header, const struct cells *row,
			struct last_job *last, bool *is_step, struct error *err);

/* Whether a step may be known only by the rows before it, so that one thread must read them. */
bool steps_need_row_before(const struct sacct_header *header);
