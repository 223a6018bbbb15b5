#include "busy/tallies.h"

#include <math.h>

/* Servers that stand in for Prometheus report any version, so the behaviour itself is asked for. */
int tallies_ask_edges(struct promql *promql, int64_t some_hour, struct error *err)
{
	struct point count;

	buffer_add_string(&promql->query, "count_over_time(vector(1)[1m:1m])");
	if (promql_ask_range(promql, (struct window){ some_hour, some_hour + MINUTE_S }, MINUTE_S,
			     err) < 0)
		return -1;
	return promql_point(json_array_get(promql->series, 0), 0, &count) && count.value > 1;
}

struct figure {
	enum metric_kind kind;
	bool counts;
};

static int add_series(struct hour_tallies *tallies, struct labelled of, struct figure figure,
		      const json_t *series, struct window hours, struct error *err)
{
	struct point point;

	for (size_t i = 0; promql_point(series, i, &point); i++) {
		struct hour_tally *tally;
		struct tally_key key;
		double *count, *value;
		bool is_new;

		if (point.time <= (double)hours.since || point.time > (double)hours.until ||
		    fmod(point.time, HOUR_S) != 0)
			return error_set(err, "it answers for other times than it was asked for; "
					      "name a server that does not round them");
		key = (struct tally_key){ (uint32_t)((int64_t)point.time - HOUR_S), of };
		tally = MAP_ADD(&tallies->list, BYTES_OF(key), &is_new);
		if (is_new)
			*tally = (struct hour_tally){ key, .values = { NAN, NAN, NAN, NAN } };
		count = &tally->counts[figure.kind];
		value = &tally->values[figure.kind];
		if (figure.counts)
			*count = *count > 0 ? fmin(*count, point.value) : point.value;
		else if (isnan(*value) || (figure.kind == METRIC_MEMORY && point.value > *value))
			*value = point.value;
	}
	return 0;
}

static int by_key(const void *left, const void *right)
{
	const struct tally_key *a = left, *b = right;

	if (a->since != b->since)
		return COMPARE(a->since, b->since);
	return a->of.job != b->of.job ? COMPARE(a->of.job, b->of.job)
				      : COMPARE(a->of.device, b->of.device);
}

static int ask_figure(struct hour_tallies *tallies, struct promql *promql, struct scraped *scraped,
		      struct figure figure, struct window hours, struct error *err)
{
	if (promql_ask_range(promql, hours, HOUR_S, err) < 0)
		return -1;
	for (size_t i = 0; i < json_array_size(promql->series); i++) {
		const json_t *series = json_array_get(promql->series, i);
		struct labelled of;

		if (scraped_identify(scraped, series, figure.kind, &of) &&
		    add_series(tallies, of, figure, series, hours, err) < 0)
			return -1;
	}
	return 0;
}

int tallies_ask(struct hour_tallies *tallies, struct promql *promql, struct scraped *scraped,
		struct window hours, bool takes_both_ends, struct error *err)
{
	for (enum metric_kind kind = 0; kind < METRIC_COUNT; kind++) {
		bool is_there = scraped->exporter->metrics[kind].name;

		for (int counts = 1; counts >= 0 && is_there; counts--) {
			exporter_add_query(scraped->exporter, kind, counts,
					   HOUR_S * INT64_C(1000) - takes_both_ends,
					   &promql->query);
			if (ask_figure(tallies, promql, scraped, (struct figure){ kind, counts },
				       hours, err) < 0)
				return -1;
			is_there = json_array_size(promql->series) > 0;
		}
	}
	VECTOR_SORT(&tallies->list, by_key);
	return 0;
}

unsigned tally_kinds(const struct hour_tally *tally)
{
	unsigned kinds = 0;

	for (enum metric_kind kind = 0; kind < METRIC_COUNT; kind++)
		kinds |= tally->counts[kind] > 0 ? BIT(kind) : 0;
	return kinds & BIT(METRIC_BUSY) ? kinds & ~BIT(METRIC_BUSY_STAND_IN) : kinds;
}

void hour_tallies_release(struct hour_tallies *tallies)
{
	MAP_RELEASE(&tallies->list);
}
