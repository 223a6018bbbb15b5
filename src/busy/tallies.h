/* What Prometheus counts and adds up of one exporter's samples, for each job, GPU and step. */
#pragma once

#include "busy/exporters.h"
#include "busy/promql.h"
#include "gpuacct/base/map.h"

struct tally_key {
	uint32_t job, cluster, gpu; /* the last two in sample_tallies.names */
	uint32_t since;
};

struct sample_tally {
	struct tally_key key;
	double of[FIGURE_COUNT];
};

double tally_samples(const struct sample_tally *tally);

/* Set the first four. */
struct sample_tallies {
	const struct exporter *exporter;
	struct window window;
	int64_t step_s;
	uint32_t job; /* or 0 for all */

	MAP(struct sample_tally) list;
	struct intern names;
};

/* Prometheus 2 takes both ends of a range, and 3 only the last. Returns 1 for both, 0 or -1. */
int tallies_ask_edges(struct promql *promql, struct error *err);

int tallies_ask(struct sample_tallies *tallies, struct promql *promql, bool takes_both_ends,
		struct error *err);

/* The usual time between samples. *interval_s stays as it is if no two are there to tell. */
int tallies_ask_interval(const struct sample_tallies *tallies, struct promql *promql,
			 double *interval_s, struct error *err);

void tallies_release(struct sample_tallies *tallies);
