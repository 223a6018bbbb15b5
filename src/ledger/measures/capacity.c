/* Each row against the GPU time that there was for it. */
#include "ledger/measures/capacity.h"

#include "ledger/measures/measure.h"
#include "ledger/measures/outages.h"

struct row_times {
	const struct tally *tally;
	const struct available *available;
	MAP(struct windows) by_labels; /* the time that is counted, by the cells of the time keys */
};

static void take_labels(const struct tally *tally, const struct step *step, const char **labels)
{
	VECTOR_EACH(key, &tally->request.keys)
		if ((*key)->is_time)
			labels[(*key)->unit] = step->labels[(*key)->unit];
}

const struct windows *row_times_at(const struct row_times *times, const struct step *step)
{
	const char *labels[TIME_UNIT_COUNT] = { 0 };

	take_labels(times->tally, step, labels);
	return MAP_FIND(&times->by_labels, BYTES_OF(labels));
}

static int prepare(const struct counted *counted, void **state, struct error *err)
{
	struct row_times *times = *state = memory_zeroed(1, sizeof(*times));
	const char *labels[TIME_UNIT_COUNT] = { 0 };

	(void)err;
	*times = (struct row_times){ counted->tally, .available = counted->available };
	VECTOR_EACH(step, &times->tally->steps) {
		take_labels(times->tally, step, labels);
		if (step->is_counted)
			windows_append(MAP_ADD(&times->by_labels, BYTES_OF(labels), NULL),
				       step->window);
	}
	return 0;
}

static void release(void *state)
{
	struct row_times *times = state;

	VECTOR_EACH(windows, &times->by_labels)
		free(windows->items);
	MAP_RELEASE(&times->by_labels);
	free(times);
}

/* Whether the question is about one name only, so that its row has all the capacity. */
static bool has_one_name(const struct tally *tally, const struct key *key)
{
	const struct intern *nodes = conditions_values(tally->request.conditions, key->name);

	if (key->is_node)
		return nodes && nodes->count == 1;
	return tally->question->filter.names[key_facet(key)].count == 1 ||
	       (key_facet(key) == FACET_CLUSTER &&
		tally->data->runs.values[FIELD_CLUSTER].count == 1);
}

struct row_capacity capacity_of_row(const struct row_times *times, const struct row *row)
{
	static const struct windows none;
	const struct tally *tally = times->tally;
	const char *labels[TIME_UNIT_COUNT] = { 0 };
	struct row_capacity part = { .extent.window = ALL_TIME };
	size_t cell = 0;

	VECTOR_EACH(key, &tally->request.keys) {
		const unsigned split = key_split(*key);

		if (row == &tally->others && (split || (*key)->is_time))
			return part;
		if (!row->keys)
			continue;
		/* The row of an unused budget, or of a bill that is not broken down, has no other
		 * key. */
		if (row->keys[cell].kind == CELL_UNKNOWN && (split || (*key)->is_time))
			return part;
		if ((*key)->is_time)
			labels[(*key)->unit] = row->keys[cell].text;
		else if (split & times->available->resolved.facets)
			part.extent.names[__builtin_ctz(split)] = row->keys[cell].text;
		else if (split && !has_one_name(tally, *key))
			return (struct row_capacity){ .unsplit = *key };
		cell += key_width(*key);
	}
	if (row->keys) {
		const struct windows *found = MAP_FIND(&times->by_labels, BYTES_OF(labels));

		part.extent.times = found ? found : &none;
	}
	part.capacity = available_in(times->available, tally, row, &part.extent);
	return part;
}

static void fill(const void *state, const struct row *row, struct cell *cells)
{
	const struct report_capacity capacity = capacity_of_row(state, row).capacity;

	if (!capacity.source)
		return;
	cells[0] = cell_integer(capacity.available_s);
	cells[1] = cell_integer(capacity.down_s);
	cells[2] = used_percent(row, &capacity);
}

/* One partition, type or day can be over capacity while the whole is not. */
static void warn(const void *state, const struct row *row, struct warnings *warnings)
{
	const struct row_times *times = state;
	const struct row_capacity part = capacity_of_row(times, row);
	SCOPED(buffer) about = { 0 };
	size_t cell = 0;

	if (!times->available->resolved.is_known || !row->keys)
		return;
	VECTOR_EACH(key, &times->tally->request.keys) {
		if (row->keys[cell].kind != CELL_UNKNOWN &&
		    ((*key)->is_time || (key_split(*key) & times->available->resolved.facets)))
			buffer_printf(&about, ",%s %s %s", about.len ? "" : " for", (*key)->name,
				      row->keys[cell].text);
		cell += key_width(*key);
	}
	if (part.unsplit)
		warnings_add(warnings, WARNING_CAPACITY_UNKNOWN, 1,
			     "the capacity is known only as a whole, not for each %s",
			     part.unsplit->name);
	else if (!part.capacity.source && row_held(row) && about.len)
		warnings_add(warnings, WARNING_CAPACITY_UNKNOWN, 1, "no source has it%s",
			     buffer_string(&about) + 1);
	else if (about.len)
		available_warn_if_over(row, &part.capacity, buffer_string(&about), warnings);
}

static void finish(const void *state, struct report *report)
{
	const struct row_times *times = state;

	outages_list(times->available, times->tally, report);
}

const struct measure capacity_measure = {
	"capacity", fill,
	.columns = {
		{ "available_gpu_seconds", "Available", "GPU time there was, down time included", UNIT_SECONDS,
		  .topic = TOPIC_CAPACITY, .is_shared = true },
		{ "down_gpu_seconds", "Down", "GPU time on nodes that were down", UNIT_SECONDS,
		  .topic = TOPIC_CAPACITY, .is_shared = true },
		{ "used_percent", "Used", "how much of the available time was used", UNIT_PERCENT,
		  .topic = TOPIC_CAPACITY, .is_figure = true },
	},
	.prepare = prepare, .release = release, .warn = warn, .finish = finish,
};
