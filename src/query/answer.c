#include "query/answer.h"

#include "gpuacct/model/merge.h"
#include "gpuacct/slurm/reservations.h"
#include "query/capacity.h"
#include "query/purged_jobs.h"
#include "query/store.h"

void asker_open(struct asker *asker, struct query *query, const char *cluster, struct window whole,
		bool keep_all)
{
	const int64_t now = query_now(query);

	*asker = (struct asker){ fetch_begin(query, cluster, whole, keep_all),
				 { query, .wants_nodes = keep_all || capacity_wants_nodes(query),
				   .wants_sizes = query_wants_causes(query) },
				 now,
				 .sought_since = now,
				 .oldest = now,
				 .searched_since = INT64_MAX };
	asker->fetch.reading.skip_bad_rows = true;
	intern_add_string(&asker->facts.clusters, cluster);
}

void asker_close(struct asker *asker)
{
	capacity_facts_release(&asker->facts);
}

static void learn_from(struct asker *asker, const struct run_set *set)
{
	VECTOR_EACH(run, &set->runs) {
		if (run->ending == RUN_FINISHED && run->end <= asker->now)
			asker->evidence = GREATER(asker->evidence, run->end);
		if (run->submit > EARLIEST)
			asker->oldest = LESSER(asker->oldest, run->submit);
		if (run->start > EARLIEST)
			asker->oldest = LESSER(asker->oldest, run->start);
	}
}

int asker_probe(struct asker *asker, struct window window, struct dataset *data, struct error *err)
{
	struct source source = { .captured = asker->now };
	struct fetch fetch = asker->fetch;

	fetch.reading.keep_all = true;
	if (fetch_alive(&fetch, window, &source, data, err) < 0)
		return -1;
	learn_from(asker, &data->runs);
	return 0;
}

static int look_into(struct asker *asker, struct window window, struct error *err)
{
	SCOPED(dataset) data = { 0 };

	return asker_probe(asker, window, &data, err);
}

/* Each search widens only while it finds nothing, so that no answer is large. */
static void seek_evidence(struct asker *asker, int64_t after)
{
	struct window window = { after, after + HOUR_S };
	struct error unused; /* the week then stays unsettled */

	for (int64_t width_s = WEEK_S;
	     window.since < asker->sought_since && asker->evidence <= after; width_s *= 2) {
		window.until = LESSER(window.until, asker->sought_since);
		if (look_into(asker, window, &unused) < 0)
			break;
		window = (struct window){ window.until, window.until + width_s };
	}
	asker->sought_since = LESSER(asker->sought_since, after);
}

int asker_find_oldest(struct asker *asker, int64_t enough, struct error *err)
{
	int64_t width_s = WEEK_S;

	if (asker->oldest > enough && asker->searched_since == INT64_MAX) {
		const int64_t event = capacity_facts_ask_oldest(&asker->facts);

		asker->searched_since = asker->oldest =
			LESSER(asker->oldest, GREATER(event, EARLIEST));
	}
	while (asker->oldest > enough && asker->searched_since > EARLIEST) {
		const int64_t oldest = asker->oldest, until = LESSER(asker->searched_since, oldest);
		const struct window window = { GREATER(until - width_s, EARLIEST), until };

		if (look_into(asker, window, err) < 0)
			return -1;
		asker->searched_since = window.since;
		width_s = asker->oldest < oldest ? WEEK_S : 2 * width_s;
	}
	return 0;
}

struct capacity_snapshot asker_frame(const struct asker *asker, struct window window)
{
	return (struct capacity_snapshot){ CAPACITY_EVENTS, .window = window,
					   .taken = asker->fetch.taken, .seen_until = asker->now };
}

static void ask_capacity(struct asker *asker, struct window weeks, struct dataset *data)
{
	struct capacity_facts *facts = &asker->facts;
	struct source *source = data->sources.items;
	struct intern none = { 0 };

	capacity_facts_ask(facts, weeks,
			   source->has_jobs || asker->evidence > weeks.since ? &facts->clusters
									     : &none);
	source->tracks_gpus |= capacity_facts_add(facts, &facts->inventory,
						  asker_frame(asker, weeks), &data->capacity);
	VECTOR_EACH(size, &facts->history.sizes)
		asker->oldest = LESSER(asker->oldest, GREATER(size->window.since, EARLIEST));
}

static void ask_reservations(struct asker *asker, struct window window, struct dataset *data)
{
	const struct fetch *fetch = &asker->fetch;
	const struct reservations_request request = { fetch->cluster, window, asker->now,
						      fetch->taken, fetch->query->question->zone };
	struct error unused;

	if (!asker->wants_reservations || asker->lacks_reservations)
		return;
	asker->lacks_reservations =
		reservations_ask(&fetch->query->slurm, request, &data->reservations, &unused) < 0;
	reservation_set_merge(&data->reservations);
}

int asker_ask(struct asker *asker, struct window window, bool is_quiet, struct answer *answer,
	      struct error *err)
{
	const struct window weeks = weeks_around(window);
	const int64_t widest_s = asker->fetch.widest_s;
	struct query *query = asker->fetch.query;
	struct dataset *data = &answer->data;
	struct source *source;

	seek_evidence(asker, weeks.until + SETTLING_S);
	answer->evidence = asker->evidence;
	if (is_quiet && widest_s >= WEEK_S)
		asker->fetch.widest_s = GREATER(widest_s, window_length(window));
	source = fetch_window(&asker->fetch, window, data, err);
	asker->fetch.widest_s = LESSER(asker->fetch.widest_s, widest_s);
	if (!source || merge_runs(&data->runs, err) < 0)
		return -1;
	learn_from(asker, &data->runs);
	if (window.until + SETTLING_S >= asker->sought_since)
		asker->sought_since = LESSER(asker->sought_since, window.since);
	ask_capacity(asker, weeks, data);
	ask_reservations(asker, window, data);
	answer->is_borne_out = purged_jobs_check(query, data, source);
	return 0;
}
