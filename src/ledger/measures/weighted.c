/* GPU time with each type at its weight, so that seven slices of an A100 make one. */
#include "ledger/measures/capacity.h"
#include "ledger/measures/measure.h"

struct type_weight {
	const struct decimal *weight;
	bool has_capacity;
};

struct weighing {
	const struct counted *counted;
	void *row_times;
	const struct decimal *of_shards; /* NULL if they have no row */
	struct type_weight *types;	 /* by number in the runs' gpu_types */
};

static const struct decimal *weight_of(const struct tables *tables, const char *type)
{
	static const struct decimal one = { .limbs[DECIMAL_FRACTION_LIMBS] = 1 };
	const struct decimal *weight = tables_weight(tables, type);

	if (!weight)
		weight = tables_weight(tables, NULL);
	return weight ? weight : &one;
}

/* -g says nothing of types, but under -T with one name it is the number of those. */
static const char *type_of_capacity(const struct counted *counted, uint32_t type)
{
	const struct resolved_capacity *resolved = &counted->available->resolved;
	const struct intern *asked = &counted->tally->question->filter.names[FACET_GPU_TYPE];

	if (resolved->facets & BIT(FACET_GPU_TYPE))
		return intern_string(resolved->names, type);
	return asked->count == 1 ? intern_string(asked, 1) : NULL;
}

static bool has_capacity(const struct counted *counted, const char *type)
{
	VECTOR_EACH(part, &counted->available->whole.types) {
		const char *name = type_of_capacity(counted, part->type);

		if (name && span_is_any_case(span_of(name_or_unknown(name)), name_or_unknown(type)))
			return true;
	}
	return false;
}

static int prepare(const struct counted *counted, void **state, struct error *err)
{
	struct weighing *weighing = *state = memory_zeroed(1, sizeof(*weighing));
	const struct tables *tables = counted->tally->request.tables;
	const struct intern *types = &counted->tally->data->runs.gpu_types;

	weighing->counted = counted;
	weighing->of_shards = tables_weight(tables, SHARD_ROW);
	weighing->types = memory_zeroed((size_t)types->count + 1, sizeof(*weighing->types));
	for (uint32_t id = 0; id <= types->count; id++)
		weighing->types[id] =
			(struct type_weight){ weight_of(tables, intern_string(types, id)),
					      has_capacity(counted, intern_string(types, id)) };
	return capacity_measure.prepare(counted, &weighing->row_times, err);
}

static void release(void *state)
{
	struct weighing *weighing = state;

	capacity_measure.release(weighing->row_times);
	free(weighing->types);
	free(weighing);
}

/* A type that the row held, and of which the capacity does not tell; or NULL. */
static const char *type_without_capacity(const struct weighing *weighing, const struct row *row)
{
	const struct tally *tally = weighing->counted->tally;

	for (size_t i = 0; i < row->piece_count; i++) {
		const struct piece *piece = row_piece(tally, row, i);
		const uint32_t type = piece->share->type;

		if (!weighing->types[type].has_capacity && piece_seconds(piece, RESOURCE_GPU))
			return name_or_unknown(intern_string(&tally->data->runs.gpu_types, type));
	}
	return NULL;
}

/* No sum overflows: a weight is small, and each count of seconds is under 2^63. */
static void add_held(const struct weighing *weighing, const struct share *share, int64_t seconds,
		     struct decimal *sum)
{
	decimal_add_times(sum, weighing->types[share->type].weight,
			  (uint64_t)seconds * share->count[RESOURCE_GPU]);
	if (weighing->of_shards)
		decimal_add_times(sum, weighing->of_shards,
				  (uint64_t)seconds * share->count[RESOURCE_SHARD]);
}

/* The row's capacity outside the gaps. 0 if that is not known by type. */
static double known_seconds(const struct weighing *weighing, const struct row *row)
{
	const struct counted *counted = weighing->counted;
	const struct row_capacity part = capacity_of_row(weighing->row_times, row);
	struct decimal sum = { 0 };

	if (!part.capacity.source || type_without_capacity(weighing, row))
		return 0;
	VECTOR_EACH(gpus, &available_group(counted->available, &part.extent)->types) {
		const char *type = type_of_capacity(counted, gpus->type);

		if (!type)
			return 0;
		decimal_add_times(&sum, weight_of(counted->tally->request.tables, type),
				  (uint64_t)available_known_seconds(&gpus->present, counted->tally,
								    row, &part.extent));
	}
	return decimal_real(&sum);
}

static void fill(const void *state, const struct row *row, struct cell *cells)
{
	const struct weighing *weighing = state;
	const struct tally *tally = weighing->counted->tally;
	const struct windows *gaps = tally_gaps_of(tally, row);
	const double there_s = known_seconds(weighing, row);
	struct decimal held = { 0 }, known = { 0 };

	for (size_t i = 0; i < row->piece_count; i++) {
		const struct piece *piece = row_piece(tally, row, i);
		const int64_t seconds = window_length(piece->window);

		add_held(weighing, piece->share, seconds, &held);
		if (gaps->count)
			add_held(weighing, piece->share,
				 seconds - windows_seconds(gaps, piece->window), &known);
	}
	cells[0] = cell_real(decimal_real(&held) / HOUR_S);
	if (there_s > 0)
		cells[1] = cell_real(decimal_real(gaps->count ? &known : &held) / there_s * 100);
}

static void warn(const void *state, const struct row *row, struct warnings *warnings)
{
	const struct weighing *weighing = state;

	if (!(weighing->counted->measures & BIT(MEASURE_CAPACITY)))
		capacity_measure.warn(weighing->row_times, row, warnings);
}

static void finish(const void *state, struct report *report)
{
	const struct weighing *weighing = state;
	const struct counted *counted = weighing->counted;
	const char *type = type_without_capacity(weighing, &counted->tally->total);

	if (!counted->available->resolved.is_known)
		return;
	if (!type_of_capacity(counted, 0))
		warnings_add(&report->warnings, WARNING_CAPACITY_UNKNOWN, 1,
			     "weights need it for each gpu-type, but it is known only as a whole");
	else if (type)
		warnings_add(&report->warnings, WARNING_CAPACITY_UNKNOWN, 1,
			     "weights need it for gpu-type %.80s, which jobs held", type);
}

const struct measure weighted_measure = {
	"weighted", fill,
	.columns = {
		{ "weighted_gpu_hours", "Weighted GPU-hours", "GPU time, with each type at its weight", UNIT_HOURS,
		  .heading_has_unit = true, .adds_up = true },
		{ "weighted_used_percent", "Weighted use", "how much of the available time was used, by weight",
		  .unit = UNIT_PERCENT },
	},
	.needs = TALLY_PIECES,
	.prepare = prepare, .release = release, .warn = warn, .finish = finish,
};
