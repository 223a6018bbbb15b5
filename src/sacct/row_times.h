/* A row's times and lengths of time, from its cells. */
#pragma once

#include "gpuacct/base/iso_time.h"
#include "sacct/header.h"
#include "sacct/typed_row.h"

/* Set the first two; the rest starts as zero. */
struct time_parser {
	const struct sacct_header *header;
	const struct zone *zone;

	/* Neighbouring rows are near in time, so most conversions are these again. */
	struct iso_months months;
	struct zone_stretch stretches[MOMENT_COUNT];
};

int row_times_parse(struct time_parser *parser, const struct cells *cells, struct typed_row *row,
		    struct error *err);
