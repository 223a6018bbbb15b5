/* sacct's columns: what each is for, and what its cells look like. */
#ifndef GPUACCT_SACCT_COLUMNS_H
#define GPUACCT_SACCT_COLUMNS_H

#include "gpuacct/model/run.h"

/* What a column tells. The first roles are the values of enum field. */
enum role {
	ROLE_USER = FIELD_USER,
	ROLE_CLUSTER = FIELD_CLUSTER,
	ROLE_ACCOUNT = FIELD_ACCOUNT,
	ROLE_PARTITION = FIELD_PARTITION,
	ROLE_QOS = FIELD_QOS,
	ROLE_STATE = FIELD_STATE,
	ROLE_TIMELIMIT = FIELD_TIMELIMIT,
	ROLE_JOB = FIELD_JOB,
	ROLE_NAME = FIELD_NAME,
	ROLE_SUBMIT = FIELD_SUBMIT,
	ROLE_ELIGIBLE = FIELD_COUNT,
	ROLE_START,
	ROLE_END,
	ROLE_SEEN,
	ROLE_ELAPSED,
	ROLE_SUSPENDED,
	ROLE_TRES,
	ROLE_GRES,
	ROLE_COUNT,
	ROLE_NONE = ROLE_COUNT
};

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

struct column_kind {
	const char *name;
	enum cell_type type;
	enum role role;
};

/*
 * The kind with this heading, or NULL. Kinds are rows of one table, and of two
 * with the same role the earlier is the better.
 */
const struct column_kind *column_kind_named(struct span heading);

/* As sacct -o does, take the first name in the alphabet that begins with `start`. */
const struct column_kind *column_kind_abbreviated(struct span start);

bool cell_fits(struct span cell, enum cell_type type);

/* Unknown, None, and what else stands for no time at all. */
bool cell_is_no_time(struct span cell);

/* Whether `text` is one of a TRES list's entries; then *key is what precedes its =. */
bool cell_is_tres_entry(struct span text, struct span *key);

enum state_class {
	STATE_UNKNOWN,
	STATE_RUNNING,
	STATE_RESIZING,
	STATE_FINAL,
	STATE_OTHER
};

/* What a State cell says. *word is its first word, in full where fixed width cut it. */
enum state_class cell_state(struct span cell, struct span *word);

#endif
