/* What Prometheus counts and works out of one exporter's samples, for each job, GPU and hour. */
#pragma once

#include "busy/scraped.h"

struct tally_key {
	uint32_t since;
	struct labelled of;
};

struct hour_tally {
	struct tally_key key;
	double counts[METRIC_COUNT]; /* of a GPU that is scraped twice, the lesser */
	double values[METRIC_COUNT]; /* the mean, or memory's peak. NAN if there is none */
};

struct hour_tallies {
	MAP(struct hour_tally) list; /* in the order of their keys, so none can be looked up */
};

/* Prometheus 2 takes both ends of a range, and 3 only the last. Returns 1 for both, 0 or -1. */
int tallies_ask_edges(struct promql *promql, int64_t some_hour, struct error *err);

int tallies_ask(struct hour_tallies *tallies, struct promql *promql, struct scraped *scraped,
		struct window hours, bool takes_both_ends, struct error *err);

/* A mask of the metrics that it has samples of, and needs. */
unsigned tally_kinds(const struct hour_tally *tally);

void hour_tallies_release(struct hour_tallies *tallies);
