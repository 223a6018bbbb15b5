#include "sacct/job_cell.h"

/* An id that begins with a number. */
struct numeric_id {
	struct span text, whole;
	int64_t number;
	bool has_fraction;
	bool is_whole_decimal; /* 7.0; but 7.000 may be seven thousand */
};

static bool read_numeric(struct span text, struct numeric_id *id)
{
	struct span rest = text;
	int64_t fraction;

	*id = (struct numeric_id){ .text = text };
	if (!span_take_digits(&rest, 1, 18, &id->number))
		return false;
	id->whole = span_between(text.ptr, rest.ptr);
	id->has_fraction = span_skip(&rest, ".") || span_skip(&rest, ",");
	id->is_whole_decimal = id->has_fraction && (span_is(rest, "0") || span_is(rest, "00"));
	return !id->has_fraction || span_take_digits(&rest, 1, 18, &fraction);
}

/* sacct leaves all of these blank on a step; on a job, only a User whose UID has no name. */
static bool has_cell_of_job(const struct sacct_header *header, const struct cells *row)
{
	static const enum field fields[] = { FIELD_USER, FIELD_UID, FIELD_PARTITION, FIELD_QOS,
					     FIELD_REQUEST };

	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		if (span_trim(header_cell(header, row, fields[i])).len)
			return true;
	return header->is_ours;
}

static bool row_has_blank_user(const struct sacct_header *header, const struct cells *row)
{
	return header_has(header, FIELD_USER) && !has_cell_of_job(header, row);
}

/* Slurm bills jobs, and not their numbered steps. */
static bool is_billed(const struct sacct_header *header, const struct cells *row)
{
	return span_contains(header_cell(header, row, FIELD_TRES), "billing=");
}

bool job_cell_is_decimal(const struct sacct_header *header, const struct cells *row)
{
	struct numeric_id id;

	return read_numeric(span_trim(header_cell(header, row, FIELD_JOB)), &id) &&
	       id.has_fraction && !row_has_blank_user(header, row);
}

/*
 * Whether 7.0 is the job 7, and not its first step. Our dumps have no steps; in any other file it
 * takes two signs.
 */
static bool is_decimal_job(const struct sacct_header *header, const struct cells *row)
{
	bool has_user = header_has(header, FIELD_USER);

	if (header->is_ours)
		return true;
	if (row_has_blank_user(header, row))
		return false;
	if (header->has_decimal_ids)
		return has_user || is_billed(header, row);
	return header->dialect != DIALECT_QUOTED && has_user && is_billed(header, row);
}

/* A spreadsheet takes the step 12.0 for the number 12, and may write the job 12345 as 12.345. */
static int check_number(const struct sacct_header *header, const struct cells *row,
			const struct numeric_id *id, uint64_t *last_job, bool *is_step,
			struct error *err)
{
	bool follows_job = (uint64_t)id->number == *last_job;
	bool is_blank = row_has_blank_user(header, row);
	struct span text = id->text;

	if (follows_job || is_blank) {
		*is_step |= id->has_fraction || (follows_job && is_blank);
		if (*is_step || !is_blank || is_billed(header, row))
			return 0;
		return error_set(err,
				 "\"%.*s\" has no User, so it may be a step whose .0 a spreadsheet "
				 "dropped; keep steps below their jobs, or delete them",
				 SPAN_SHOWN(text));
	}
	if (id->has_fraction &&
	    (header_has(header, FIELD_USER) || span_contains(text, "E+") ||
	     span_contains(text, "e+") ||
	     (text.len > 4 && !is_digit(text.ptr[text.len - 4]) && is_billed(header, row))))
		return error_set(err, "a spreadsheet took \"%.*s\" for a number and changed it",
				 SPAN_SHOWN(text));
	if (id->is_whole_decimal && header->has_decimal_ids && *last_job == 0 &&
	    header_cell(header, row, FIELD_TRES).len)
		return error_set(
			err,
			"\"%.*s\" may be a step, or a job whose id was saved as a decimal; "
			"keep the User column, or save ids as text",
			SPAN_SHOWN(text));
	if (!id->is_whole_decimal)
		*last_job = (uint64_t)id->number;
	return 0;
}

int job_cell_read(const struct sacct_header *header, const struct cells *row, uint64_t *last_job,
		  struct span *id, bool *is_step, struct error *err)
{
	struct numeric_id numeric;

	*id = span_trim(header_cell(header, row, FIELD_JOB));
	*is_step = id->len && is_digit(id->ptr[0]) && span_contains(*id, ".") &&
		   !span_contains(*id, "[");
	if (!read_numeric(*id, &numeric))
		return 0;
	if (numeric.is_whole_decimal && is_decimal_job(header, row)) {
		*id = numeric.whole;
		*is_step = false;
		*last_job = (uint64_t)numeric.number;
		return 0;
	}
	if (header->is_ours && *is_step)
		return error_set(err, "\"%.*s\" was changed: a dump has no steps", SPAN_SHOWN(*id));
	return header_has_numeric_ids(header)
		       ? check_number(header, row, &numeric, last_job, is_step, err)
		       : 0;
}

static bool has_column_of_jobs(const struct sacct_header *header)
{
	return header_has(header, FIELD_UID) || header_has(header, FIELD_PARTITION);
}

bool steps_need_row_before(const struct sacct_header *header)
{
	return header_has(header, FIELD_JOB) ? header_has_numeric_ids(header)
					     : !has_column_of_jobs(header);
}

/* Of the steps only extern is billed, and it has its job's Start. */
int job_tell_without_id(const struct sacct_header *header, const struct cells *row,
			struct last_job *last, bool *is_step, struct error *err)
{
	const bool is_job = has_cell_of_job(header, row);
	const bool holds = header_cell(header, row, FIELD_TRES).len > 0;
	uint64_t start;
	bool billed;

	*is_step |= !is_job && (header_has(header, FIELD_USER) || has_column_of_jobs(header));
	if (header_has(header, FIELD_JOB) || has_column_of_jobs(header) || header->is_ours)
		return 0;
	billed = !(is_job && header_has(header, FIELD_USER)) && is_billed(header, row);
	start = span_digest(0, header_cell(header, row, FIELD_START));
	if (*is_step && !billed) {
		last->has_steps |= holds;
		return 0;
	}
	if (*is_step ? last->has_steps != (start == last->start)
		     : !is_job && !billed && last->is_billed && start == last->start && holds)
		return error_set(err,
				 "nothing shows whether this is a job or a step, as JobID would");
	*is_step &= last->has_steps;
	last->start = start;
	last->is_billed = billed;
	return 0;
}
