/* Prometheus's replies, a line each. They repeat until all that is asked has been answered. */
#include "fuzz/fuzz.h"

#include "busy/prometheus.h"
#include "gpuacct/busy/claims.h"

struct replies {
	struct span all, rest;
};

static int get(void *context, const char *path, struct buffer *body, struct error *err)
{
	struct replies *replies = context;
	struct span line = { 0 };

	(void)path;
	(void)err;
	if (!replies->rest.ptr)
		replies->rest = replies->all;
	span_split(&replies->rest, '\n', &line);
	buffer_add(body, line);
	return 0;
}

static void fuzz(struct span input)
{
	const struct holding holding = { .shares = { { .count = { 2 } } }, .count = 1 };
	struct replies replies = { input, input };
	struct promql promql = { get, .context = &replies };
	struct busy_source source = { .filter = &(struct filter){ 0 } };
	struct run_set set = { 0 };
	struct run run = { .job = 1, .start = 3590, .begin = 3590, .end = 7300 };
	struct error err;

	require(run_set_add_allocation(&set, span_of("gres/gpu=2"), &holding, &run.allocation,
				       &err) == 0);
	run_set_detail(&set, &run, FIELD_NODES, span_of("a,b[1-2]"));
	*VECTOR_PUSH(&set.runs) = run;
	run.start = run.begin = 7500;
	run.end = 15000;
	*VECTOR_PUSH(&set.runs) = run;
	run.job = 2;
	*VECTOR_PUSH(&set.runs) = run;
	prometheus_read(&source, &promql, ALL_TIME, &set, &err);
	VECTOR_EACH(reading, &set.readings.readings)
		require(reading_is_possible(reading) && reading->since >= 3590 &&
			reading->until <= 15000);
	reading_set_tidy(&set.readings);
	claims_sift(&set, &err);
	promql_release(&promql);
	run_set_release(&set);
}
