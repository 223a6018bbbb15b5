#include "gpuacct/model/dataset.h"

#include "gpuacct/base/choice.h"

CHOICE_LIST(source_kind_at, "slurm", "file", "meter")

struct source *dataset_add_source(struct dataset *data, enum source_kind kind, const char *name)
{
	struct source *source = VECTOR_PUSH(&data->sources);

	*source = (struct source){ .kind = kind, .name = memory_copy_string(name) };
	return source;
}

struct source *dataset_copy_source(struct dataset *data, const struct source *from,
				   struct window window, const char *cluster)
{
	struct source *source = VECTOR_PUSH(&data->sources);

	*source = *from;
	source->name = memory_copy_string(from->name);
	source->window = window;
	source->covered = source->assumed = (struct window){ 0 };
	source->purged_until =
		from->purged_until > window.since ? LESSER(from->purged_until, window.until) : 0;
	source->known_since =
		from->known_since > window.since ? LESSER(from->known_since, window.until) : 0;
	source->is_first &= window.since == from->window.since;
	source->left_out = (struct intern){ 0 };
	source->filter = (struct filter){ 0 };
	intern_add_string(&source->filter.names[FACET_CLUSTER], cluster);
	return source;
}

static void source_release(struct source *source)
{
	free(source->name);
	filter_release(&source->filter);
	intern_release(&source->left_out);
}

void dataset_remove_source(struct dataset *data, struct source *source)
{
	const struct source *last = &data->sources.items[--data->sources.count];

	source_release(source);
	memmove(source, source + 1, (size_t)(last - source) * sizeof(*source));
}

void dataset_move(struct dataset *data, struct dataset *from)
{
	SCOPED(renumbering) numbers = { 0 };

	/* The first rows need no new numbers. */
	if (data->runs.labels.count == 0 && data->runs.readings.readings.count == 0 &&
	    data->runs.runs.count == 0 && data->runs.metered_hosts.count == 0) {
		run_set_release(&data->runs);
		data->runs = from->runs;
		from->runs = (struct run_set){ 0 };
	}
	run_set_move(&data->runs, &from->runs, &numbers);
	VECTOR_EACH(source, &from->sources)
		*VECTOR_PUSH(&data->sources) = *source;
	from->sources.count = 0;
	capacity_add_all(&data->capacity, &from->capacity, ALL_TIME);
	reservation_set_add_all(&data->reservations, &from->reservations, NULL, ALL_TIME);
	account_tree_add_all(&data->accounts, &from->accounts, NULL, ALL_TIME);
	filter_add_all(&data->known, &from->known);
	dataset_add_words(data, from);
	dataset_release(from);
}

void dataset_add_defaults(struct dataset *data, const struct period *period,
			  const struct zone *zone, const struct filter *filter)
{
	struct defaults *shared = &data->defaults;
	struct window *span = &shared->period.window;

	if (zone->known_until > shared->zone.known_until)
		zone_take_past(&shared->zone, zone);
	if (shared->dumps++ == 0) {
		shared->period = *period;
		memcpy(shared->zone.name, zone->name, sizeof(zone->name));
		filter_add_all(&shared->filter, filter);
		return;
	}
	if (span->since != period->window.since || span->until != period->window.until ||
	    strcmp(shared->period.label, period->label) != 0)
		shared->period.label[0] = '\0';
	span->since = LESSER(span->since, period->window.since);
	span->until = GREATER(span->until, period->window.until);
	if (strcmp(shared->zone.name, zone->name) != 0)
		shared->zone.name[0] = '\0';
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (!filter_same_facet(&shared->filter, filter, facet))
			intern_release(&shared->filter.names[facet]);
}

static bool has_asked_cluster(const struct source *source, const struct filter *asked)
{
	const struct intern *own = &source->filter.names[FACET_CLUSTER];

	for (uint32_t id = 1; id <= own->count; id++)
		if (filter_passes(asked, FACET_CLUSTER, intern_string(own, id)))
			return true;
	return own->count == 0;
}

const struct source **dataset_sources_for(const struct dataset *data,
					  const struct question *question)
{
	const struct source **list = memory_zeroed(data->sources.count + 1, sizeof(*list));
	size_t count = 0;

	for (int takes_all = 0; takes_all < 2 && count == 0; takes_all++)
		VECTOR_EACH(source, &data->sources)
			if (takes_all ||
			    (!source->has_jobs &&
			     source->warnings.of[WARNING_ROWS_SKIPPED].count) ||
			    ((windows_meet(source->window, question->period.window) ||
			      windows_meet(source->assumed, question->period.window)) &&
			     has_asked_cluster(source, &question->filter)))
				list[count++] = source;
	return list;
}

const struct source *dataset_source_lacking(const struct dataset *data, enum field field,
					    const struct question *question)
{
	const struct source **sources, *lacking = NULL;

	/* Rows with no cluster take the one that the others name. */
	if (field == FIELD_CLUSTER && run_set_next_cluster(&data->runs, 0))
		return NULL;
	sources = dataset_sources_for(data, question);
	for (size_t i = 0; sources[i] && !lacking; i++)
		if (sources[i]->lacks & BIT(field))
			lacking = sources[i];
	free(sources);
	return lacking;
}

static void add_known(struct intern *known, enum facet facet, struct span list)
{
	struct span name;

	while (span_split(&list, ',', &name)) {
		OWNED char *spelt = facet_spell(facet, name);

		intern_add_string(known, spelt);
	}
}

static void add_all_known(struct intern *known, enum facet facet, const struct intern *names)
{
	for (uint32_t id = 1; id <= names->count; id++)
		add_known(known, facet, intern_span(names, id));
}

/* Only Slurm's word counts, and for a type only the events', which show that it is tracked. */
static void add_capacity_names(struct intern *known, enum facet facet,
			       const struct capacity *capacity,
			       const struct capacity_snapshot *snapshot)
{
	if (snapshot->origin != CAPACITY_EVENTS &&
	    (snapshot->origin != CAPACITY_SINFO || facet == FACET_GPU_TYPE))
		return;
	for (size_t i = 0; i < snapshot->span_count; i++) {
		const struct capacity_span *span = &capacity->spans.items[snapshot->first_span + i];
		const uint32_t names[FACET_COUNT] = { [FACET_CLUSTER] = span->cluster,
						      [FACET_PARTITION] = span->partitions,
						      [FACET_GPU_TYPE] = span->type };

		if (names[facet] && !capacity_span_is_mark(span))
			add_known(known, facet, intern_span(&capacity->names, names[facet]));
	}
}

void dataset_list_known(const struct dataset *data, enum facet facet, struct intern *known)
{
	intern_add_string(known, UNKNOWN_NAME);
	add_all_known(known, facet, dataset_names(data, facet));
	add_all_known(known, facet, &data->known.names[facet]);
	if (facet == FACET_GPU_TYPE)
		intern_add_string(known, NO_NAME);
	if (facet == FACET_ACCOUNT) {
		intern_add_string(known, "root");
		add_all_known(known, facet, &data->accounts.names);
	}
	VECTOR_EACH(snapshot, &data->capacity.snapshots)
		add_capacity_names(known, facet, &data->capacity, snapshot);
}

void dataset_place_given_capacity(struct dataset *data, const struct filter *filter)
{
	const struct intern *clusters = dataset_names(data, FACET_CLUSTER);

	if (filter->names[FACET_CLUSTER].count)
		clusters = &filter->names[FACET_CLUSTER];
	if (clusters->count == 1)
		capacity_name_cluster(&data->capacity, intern_span(clusters, 1), filter);
}

void dataset_find_unknown(const struct dataset *data, const struct filter *names,
			  struct filter *unknown)
{
	for (enum facet facet = 0; facet < FACET_COUNT; facet++) {
		SCOPED(intern) known = { 0 };

		if (names->names[facet].count)
			dataset_list_known(data, facet, &known);
		for (uint32_t id = 1; id <= names->names[facet].count; id++)
			if (!intern_find(&known, intern_span(&names->names[facet], id)))
				filter_add(unknown, facet, intern_span(&names->names[facet], id));
	}
}

void dataset_add_word(struct dataset *data, struct span key, struct controller_word word)
{
	struct controller_word *known = MAP_ADD(&data->words, key, NULL);

	known->alive = GREATER(known->alive, word.alive);
	known->forgotten = GREATER(known->forgotten, word.forgotten);
	known->suspended_s = GREATER(known->suspended_s, word.suspended_s);
}

void dataset_add_words(struct dataset *data, const struct dataset *from)
{
	VECTOR_EACH(word, &from->words)
		dataset_add_word(data, MAP_KEY(&from->words, word), *word);
}

void dataset_release(struct dataset *data)
{
	VECTOR_EACH(source, &data->sources)
		source_release(source);
	free(data->sources.items);
	run_set_release(&data->runs);
	filter_release(&data->defaults.filter);
	zone_release(&data->defaults.zone);
	capacity_release(&data->capacity);
	reservation_set_release(&data->reservations);
	account_tree_release(&data->accounts);
	filter_release(&data->known);
	filter_release(&data->visible);
	MAP_RELEASE(&data->words);
	intern_release(&data->archived_clusters);
	*data = (struct dataset){ 0 };
}
