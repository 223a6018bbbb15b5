/* A row's times, as instants. */
#ifndef GPUACCT_SACCT_TIMING_H
#define GPUACCT_SACCT_TIMING_H

#include "sacct/header.h"

enum moment {
	MOMENT_SUBMIT,
	MOMENT_ELIGIBLE,
	MOMENT_START,
	MOMENT_END,
	MOMENT_COUNT
};

struct timing {
	uint32_t at[MOMENT_COUNT]; /* 0 if not known; with no start, the row is no run */
	enum run_ending ending;
	bool is_end_derived; /* from Start and Elapsed */
	/* Where a local time occurs twice: the instant that was not chosen. Else 0. */
	uint32_t other[MOMENT_COUNT];
	bool is_ambiguous;
	const char *zone_mismatch; /* why another zone would fit better, or NULL */
};

/* Set the first three; the rest starts as zero. */
struct timing_reader {
	const struct sacct_header *header;
	const struct zone *zone;
	int64_t captured; /* when a live sacct was asked, or 0 */

	/* Neighbouring rows are near in time, so most conversions are these again. */
	struct known_month {
		uint64_t text;
		int64_t wall;
		unsigned days;
	} months[16]; /* by the last digit of the month */
	struct zone_stretch stretches[MOMENT_COUNT];
};

int timing_read(struct timing_reader *reader, const struct cells *row, struct timing *timing,
		struct error *err);

/* A run, by its number, that has a local time from the hour that the clocks repeat. */
struct ambiguity {
	size_t run;
	uint32_t other[MOMENT_COUNT];
	bool is_end_derived;
};

struct ambiguities {
	VECTOR(struct ambiguity) list; /* in the order of their runs */
};

/* Empty `from` into `ambiguities`, for runs that now stand `offset` places later. */
void ambiguities_move(struct ambiguities *ambiguities, struct ambiguities *from, size_t offset);

/* Take the other instant wherever a row of the same job, with epoch times, has that one. */
void ambiguities_settle(const struct ambiguities *ambiguities, struct run_set *set);

#endif
