#include "gpuacct/model/reservation_names.h"

#include "gpuacct/model/run_index.h"

/* A job may wait for its reservation, or under FLEX run outside it. No id comes again so soon. */
#define NEAR_S WEEK_S

struct naming {
	struct window window;
	const char *name;
	bool is_of_row;
};

struct namings {
	struct naming *items;
	size_t count, room;
};

/* By the numbers that cluster and id have among the runs. */
struct namer {
	MAP(struct namings) by_id;
};

static bool lacks_name(const struct labels *labels)
{
	return labels->of[FIELD_RESERVATION_ID] && !labels->of[FIELD_RESERVATION];
}

bool reservation_names_are_lacking(const struct run_set *runs)
{
	for (size_t i = 0; runs->values[FIELD_RESERVATION_ID].count && i < runs->runs.count; i++)
		if (lacks_name(run_set_labels(runs, runs->runs.items[i].labels)))
			return true;
	return false;
}

static int64_t distance(struct window a, struct window b)
{
	return GREATER(GREATER(a.since, b.since) - LESSER(a.until, b.until), 0);
}

static struct namings *namings_of(struct namer *namer, const struct labels *labels)
{
	const uint32_t key[] = { labels->of[FIELD_CLUSTER], labels->of[FIELD_RESERVATION_ID] };

	return MAP_ADD(&namer->by_id, BYTES_OF(key), NULL);
}

static void add_naming(struct namings *namings, struct naming naming)
{
	VECTOR_EACH(known, namings) {
		if (known->name == naming.name && known->is_of_row == naming.is_of_row &&
		    distance(known->window, naming.window) <= NEAR_S) {
			known->window.since = LESSER(known->window.since, naming.window.since);
			known->window.until = GREATER(known->window.until, naming.window.until);
			return;
		}
	}
	*VECTOR_PUSH(namings) = naming;
}

static bool is_better(const struct naming *a, const struct naming *b, struct window window)
{
	if (a->is_of_row != b->is_of_row)
		return a->is_of_row;
	if (distance(a->window, window) != distance(b->window, window))
		return distance(a->window, window) < distance(b->window, window);
	return strcmp(a->name, b->name) < 0;
}

static const char *name_at(const struct namings *namings, struct window window)
{
	const struct naming *best = NULL;

	VECTOR_EACH(naming, namings)
		if (distance(naming->window, window) <= NEAR_S &&
		    (!best || is_better(naming, best, window)))
			best = naming;
	return best ? best->name : "";
}

static struct window time_of(const struct run *run)
{
	return run->start ? (struct window){ run->start, run->end } : run_reach(run);
}

static void learn_names(struct namer *namer, const struct run_set *runs,
			const struct reservation_set *set)
{
	VECTOR_EACH(row, &set->rows) {
		struct labels labels = { 0 };

		labels.of[FIELD_CLUSTER] = intern_find(&runs->values[FIELD_CLUSTER],
						       intern_span(&set->texts, row->cluster));
		labels.of[FIELD_RESERVATION_ID] = intern_find(&runs->values[FIELD_RESERVATION_ID],
							      intern_span(&set->texts, row->id));
		if (labels.of[FIELD_CLUSTER] && labels.of[FIELD_RESERVATION_ID] && row->name)
			add_naming(namings_of(namer, &labels),
				   (struct naming){ row->window,
						    intern_string(&set->texts, row->name), true });
	}
	VECTOR_EACH(run, &runs->runs) {
		const struct labels *labels = run_set_labels(runs, run->labels);

		if (labels->of[FIELD_RESERVATION_ID] && labels->of[FIELD_RESERVATION])
			add_naming(namings_of(namer, labels),
				   (struct naming){ time_of(run),
						    run_label(runs, run, FIELD_RESERVATION),
						    false });
	}
}

void reservation_names_fill(struct run_set *runs, const struct reservation_set *set)
{
	struct namer namer = { 0 };

	if (!reservation_names_are_lacking(runs))
		return;
	learn_names(&namer, runs, set);
	VECTOR_EACH(run, &runs->runs) {
		const struct labels *labels = run_set_labels(runs, run->labels);
		const char *name;

		if (!lacks_name(labels))
			continue;
		name = name_at(namings_of(&namer, labels), time_of(run));
		/* The id is only shown, and never stored, as the name: a later source may tell. */
		if (*name)
			run_set_label(runs, run, FIELD_RESERVATION, span_of(name));
		else
			intern_add_string(&runs->values[FIELD_RESERVATION],
					  run_label(runs, run, FIELD_RESERVATION_ID));
	}
	VECTOR_EACH(namings, &namer.by_id)
		free(namings->items);
	MAP_RELEASE(&namer.by_id);
}
