/*
 * sacct escapes nothing, so a delimiter in free text gives a row too many
 * cells. The types of the other columns tell which cells belong together.
 */
#pragma once

#include "sacct/header.h"

enum fit {
	FITS_NO_WAY,
	FITS_ONE_WAY, /* or several that differ only in free text and columns that are not read */
	FITS_MANY_WAYS,
};

/*
 * If the row fits one way, leave it with one cell for each column. Otherwise it
 * is unchanged. *effort counts the work, from 0, over all attempts at one record;
 * a record that takes more than its length warrants is said to fit many ways.
 */
enum fit repair_row(const struct sacct_header *header, struct cells *row, size_t *effort);

/* Whether the cells could be a row up to a line break in free text. */
bool repair_may_go_on(const struct sacct_header *header, const struct cells *row);

/* With a comma for the delimiter, make one cell again of each list that can be told as one. */
void repair_lists(const struct sacct_header *header, struct cells *row);
