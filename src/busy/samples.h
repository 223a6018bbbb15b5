/* What a GPU's samples come to, and how much time they stand for. */
#pragma once

#include "busy/exporters.h"
#include "busy/promql.h"
#include "gpuacct/model/reading.h"

/* Of one metric. All zero is none. */
struct samples {
	int64_t count, first_ms, last_ms;
	int64_t interval_ms, missing_ms; /* the second lies between the first and the last */
	double sum, peak;
};

/* The points of a series, as the server stored them. All zero to begin with. */
struct raw_series {
	VECTOR(struct point) points;
	VECTOR(int64_t) gaps_ms;
};

/* Returns the usual time between its samples, or 0 if they are too few to tell. */
int64_t raw_series_read(struct raw_series *raw, const json_t *series);

void raw_series_release(struct raw_series *raw);

/* Those in a window whose values can be true. */
struct samples samples_within(const struct raw_series *raw, const struct exporter *exporter,
			      enum metric_kind kind, int64_t interval_ms, struct window window);

/* A series may follow another, as when a label changes. Of two at one time, the fuller counts. */
void samples_join(struct samples *samples, struct samples more);

/*
 * Give a run's blank reading its stretch and figures from the samples of one hour. `own` is the
 * time in which a sample can be the run's. With no sample, it is only cut to the hour.
 */
void samples_fill(const struct samples of[METRIC_COUNT], struct window hour, struct window own,
		  struct reading *reading);
