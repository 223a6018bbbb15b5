#include "busy/tallies.h"

#include <math.h>

/* Servers that stand in for Prometheus report any version, so the behaviour itself is asked for. */
int tallies_ask_edges(struct promql *promql, struct error *err)
{
	struct point count;

	buffer_add_string(&promql->query, "count_over_time(vector(1)[1m:1m])");
	if (promql_ask_range(promql, (struct window){ DAY_S, DAY_S + MINUTE_S }, MINUTE_S, err) < 0)
		return -1;
	return promql_point(json_array_get(promql->series, 0), 0, &count) && count.value > 1;
}

/* NODE:INDEX, and .INSTANCE for a slice of MIG. */
static uint32_t name_gpu(struct sample_tallies *tallies, const json_t *series)
{
	const char *node = promql_label(series, "Hostname"),
		   *slice = promql_label(series, "GPU_I_ID");
	SCOPED(buffer) name = { 0 };
	const char *port;

	node = *node ? node : promql_label(series, "hostname");
	node = *node ? node : promql_label(series, "instance");
	port = strrchr(node, ':');
	buffer_add(&name, port ? span_between(node, port) : span_of(node));
	buffer_printf(&name, ":%s%s%s", promql_label(series, tallies->exporter->gpu_label),
		      *slice ? "." : "", slice);
	return intern_add(&tallies->names, buffer_span(&name));
}

static int add_series(struct sample_tallies *tallies, enum figure figure, const json_t *series,
		      struct error *err)
{
	const struct window window = tallies->window;
	struct tally_key key;
	struct point point;
	int64_t job;

	if (!span_to_number(span_of(promql_label(series, tallies->exporter->job_label)), &job) ||
	    job == 0 || job > UINT32_MAX)
		return 0;
	key = (struct tally_key){
		.job = (uint32_t)job,
		.cluster = intern_add_string(&tallies->names, promql_label(series, "cluster")),
		.gpu = name_gpu(tallies, series),
	};
	for (size_t i = 0; promql_point(series, i, &point); i++) {
		struct sample_tally *tally;

		if (point.time <= (double)window.since || point.time > (double)window.until ||
		    fmod(point.time - (double)window.since, (double)tallies->step_s) != 0)
			return error_set(err, "it answers for other times than it was asked for; "
					      "name a server that does not round them");
		key.since = (uint32_t)((int64_t)point.time - tallies->step_s);
		tally = MAP_ADD(&tallies->list, BYTES_OF(key), NULL);
		tally->key = key;
		tally->of[figure] = figure_is_greatest(figure)
					    ? fmax(tally->of[figure], point.value)
					    : tally->of[figure] + point.value;
	}
	return 0;
}

int tallies_ask(struct sample_tallies *tallies, struct promql *promql, bool takes_both_ends,
		struct error *err)
{
	const struct sample_range range = { tallies->job,
					    tallies->step_s * 1000 - takes_both_ends };

	for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
		/* The first two tell whether the exporter is there at all. */
		if (figure > FIGURE_PEAK_MEMORY && tallies->list.count == 0)
			break;
		exporter_add_query(tallies->exporter, figure, range, &promql->query);
		if (promql_ask_range(promql, tallies->window, tallies->step_s, err) < 0)
			return -1;
		for (size_t i = 0; i < json_array_size(promql->series); i++)
			if (add_series(tallies, figure, json_array_get(promql->series, i), err) < 0)
				return -1;
	}
	return 0;
}

double tally_samples(const struct sample_tally *tally)
{
	return fmax(tally->of[FIGURE_BUSY_FULLEST], tally->of[FIGURE_POWER_FULLEST]);
}

/* The median gap in the step that has the most samples. */
int tallies_ask_interval(const struct sample_tallies *tallies, struct promql *promql,
			 double *interval_s, struct error *err)
{
	const struct sample_tally *fullest = tallies->list.items;
	VECTOR(int64_t) gaps_ms = { 0 };

	if (tallies->list.count == 0)
		return 0;
	VECTOR_EACH(tally, &tallies->list)
		if (tally_samples(tally) > tally_samples(fullest))
			fullest = tally;
	exporter_add_raw_query(tallies->exporter,
			       (struct sample_range){ fullest->key.job, tallies->step_s * 1000 },
			       &promql->query);
	if (promql_ask_at(promql, fullest->key.since + tallies->step_s, err) < 0)
		return -1;
	for (size_t i = 0; i < json_array_size(promql->series); i++) {
		const json_t *series = json_array_get(promql->series, i);
		struct point before, after;

		for (size_t at = 0;
		     promql_point(series, at, &before) && promql_point(series, at + 1, &after);
		     at++)
			if (after.time > before.time && after.time - before.time <= HOUR_S)
				*VECTOR_PUSH(&gaps_ms) = llround((after.time - before.time) * 1000);
	}
	VECTOR_SORT(&gaps_ms, memory_compare_int64);
	if (gaps_ms.count) {
		int64_t median_ms = gaps_ms.items[(gaps_ms.count - 1) / 2];

		*interval_s = (double)median_ms / 1000;
	}
	free(gaps_ms.items);
	return 0;
}

void tallies_release(struct sample_tallies *tallies)
{
	MAP_RELEASE(&tallies->list);
	intern_release(&tallies->names);
}
