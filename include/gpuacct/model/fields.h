/*
 * sacct's fields. One table says how each column is read, whether sacct is asked for it, and
 * where it stands in a dump. To keep one more label, add its field, its row, and its path in
 * sacct/json_job.c.
 */
#pragma once

#include <stddef.h>

#include "gpuacct/base/macros.h"

/* What a column tells. */
enum field {
	/* A run's labels: text of which few combinations occur. */
	FIELD_USER,
	FIELD_CLUSTER,
	FIELD_ACCOUNT,
	FIELD_PARTITION,
	FIELD_QOS,
	FIELD_STATE,	 /* its first word, in capitals */
	FIELD_TIMELIMIT, /* as sacct prints Timelimit */
	FIELD_RESERVATION,
	FIELD_RESERVATION_ID,
	FIELD_WCKEY,
	FIELD_CAPTURED, /* when Slurm gave the row, by the real clock */
	LABEL_COUNT,

	/* Like the labels, these are what a source may lack, or a question need. */
	FIELD_JOB = LABEL_COUNT,
	FIELD_RAW_JOB,
	FIELD_NAME,
	FIELD_NODES,
	FIELD_ADMIN_COMMENT, /* in a mask: readings, which it may hold, and a dump may */
	FIELD_REQUEST,	     /* in a mask: with the jobs that never started */
	FIELD_SUBMIT,	     /* in a mask: with Eligible, if there is one */

	FIELD_ELIGIBLE,
	FIELD_START,
	FIELD_END,
	FIELD_SEEN,
	FIELD_ELAPSED,
	FIELD_SUSPENDED,
	FIELD_TRES, /* in a mask: with the runs that held no GPU */
	FIELD_GRES,
	FIELD_UID,
	FIELD_COUNT,
	FIELD_NONE = FIELD_COUNT
};

#define DETAIL_FIELDS (BIT(FIELD_RAW_JOB) | BIT(FIELD_NAME) | BIT(FIELD_NODES))
#define READING_FIELDS (BIT(FIELD_RAW_JOB) | BIT(FIELD_ADMIN_COMMENT))
#define OPTIONAL_FIELDS (BIT(FIELD_ELIGIBLE) - 1)

enum cell_type {
	CELL_LINE, /* anything but a line break */
	CELL_LIST, /* the same, with commas */
	CELL_FREE, /* what a user typed: delimiters and line breaks too */
	CELL_JOB,
	CELL_STATE,
	CELL_TIME,
	CELL_DURATION,
	CELL_NUMBER,
	CELL_TRES,
};

enum column_use {
	ASKED = BIT(0), /* of sacct, always */
	ASKED_IF_NEEDED = BIT(1),
	DUMPED = BIT(2),
	ONLY_IN_DUMPS = BIT(3), /* not sacct's */
	FOR_PEOPLE = BIT(4),	/* in a dump: written, but not read */
};

struct sacct_column {
	const char *name;
	enum cell_type type;
	enum field field;
	unsigned uses;
};

/* In a dump's order, and NULL past the last. Of two for one field, the earlier is the better. */
const struct sacct_column *sacct_column_at(size_t index);

/* A choice_list of sacct's names for the optional fields. */
const char *field_column(size_t field);
