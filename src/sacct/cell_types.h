/* Knowing sacct's columns by their headings, and by what their cells look like. */
#pragma once

#include "gpuacct/model/run.h"
#include "gpuacct/model/states.h"

/* The column with this heading, or NULL. */
const struct sacct_column *sacct_column_named(struct span heading);

/* As sacct -o does, take the first name in the alphabet that begins with `start`. */
const struct sacct_column *sacct_column_abbreviated(struct span start);

bool cell_fits(struct span cell, enum cell_type type);

bool cell_is_made_of(struct span text, const char *bytes);

/* Unknown, None, and what else stands for no time at all. */
bool cell_is_no_time(struct span cell);

/* An epoch of over ten digits, or a date whose year has over four, whose end sacct may cut. */
bool cell_is_far_future(struct span cell);

/* Whether `text` is one of a TRES list's entries; then *key is what precedes its =. */
bool cell_is_tres_entry(struct span text, struct span *key);
