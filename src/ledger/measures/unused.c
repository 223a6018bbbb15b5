/* Each row's unused GPU time, by its causes. */
#include "ledger/causes/largest.h"
#include "ledger/measures/measure.h"

struct cause_sum {
	bool is_known; /* it has some time of which all jobs are known */
	int64_t seconds[CAUSE_COUNT];
};

/* A part is in the rows of each of its partitions. */
struct part_groups {
	bool is_placed;
	VECTOR(uint32_t) groups;
};

struct unused {
	const struct tally *tally;
	const struct available *available;
	struct causes causes;
	unsigned splits;

	/* A row has a group, for the names in its keys, and a time, for the others. */
	struct intern groups, times;
	uint32_t *step_times;
	VECTOR(struct cause_sum) sums; /* by group, then time */
	bool has_shared_gpus;	       /* some are in several groups */

	VECTOR(struct part_sum) parts;
	VECTOR(struct part_groups) part_groups;
	VECTOR(struct cause_sum) trend;
	struct cause_sum total;
};

/* Make a vector at least so long, with zeros. */
#define LENGTHEN(vector, length)                                                                   \
	while ((vector)->count < (length))                                                         \
	memset(VECTOR_PUSH(vector), 0, sizeof(*(vector)->items))

static void add_sum(struct cause_sum *sum, const int64_t seconds[CAUSE_COUNT])
{
	sum->is_known = true;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		sum->seconds[cause] += seconds[cause];
}

/* Capacity may spell a name in another case than the jobs do. */
static void name_group(const struct unused *unused, const struct span names[SPLIT_COUNT],
		       struct buffer *out)
{
	for (size_t i = 0; i < SPLIT_COUNT; i++) {
		OWNED char *lower =
			span_copy_lower(names[i].len ? names[i] : span_of(UNKNOWN_NAME));

		if (unused->splits & BIT(i))
			buffer_add_string(out, lower);
		buffer_add_byte(out, '\0');
	}
}

static void place_part(struct unused *unused, const struct cause_part *part,
		       struct part_groups *own)
{
	struct span names[SPLIT_COUNT], rest = span_of(part->names[FACET_PARTITION]);

	own->is_placed = true;
	if (!part->names[FACET_COUNT] && (unused->splits & DETAIL_FACETS))
		return;
	for (size_t i = 0; i < SPLIT_COUNT; i++)
		names[i] = span_of(part->names[i] ? part->names[i] : "");
	while (span_split(&rest, ',', &names[FACET_PARTITION])) {
		SCOPED(buffer) name = { 0 };
		uint32_t group;
		bool is_new = true;

		name_group(unused, names, &name);
		group = intern_add(&unused->groups, buffer_span(&name));
		VECTOR_EACH(other, &own->groups)
			is_new &= *other != group;
		if (is_new)
			*VECTOR_PUSH(&own->groups) = group;
	}
	unused->has_shared_gpus |= own->groups.count > 1;
	LENGTHEN(&unused->sums, (size_t)unused->groups.count * unused->times.count);
}

static struct cause_sum *sum_at(const struct unused *unused, uint32_t group, uint32_t time)
{
	return &unused->sums.items[(size_t)(group - 1) * unused->times.count + time - 1];
}

static void take_part(void *context, const struct cause_slot *slot, const struct cause_part *part)
{
	struct unused *unused = context;
	const uint32_t time = unused->step_times[slot->step - unused->tally->steps.items];
	struct part_groups *own;
	struct part_sum *sum;

	LENGTHEN(&unused->parts, part->number + 1);
	LENGTHEN(&unused->part_groups, part->number + 1);
	LENGTHEN(&unused->trend, slot->trend_step + 1);
	own = &unused->part_groups.items[part->number];
	sum = &unused->parts.items[part->number];
	if (!own->is_placed) {
		place_part(unused, part, own);
		memcpy(sum->names, part->names, sizeof(sum->names));
	}
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		sum->seconds[cause] += part->seconds[cause];
	VECTOR_EACH(group, &own->groups)
		add_sum(sum_at(unused, *group, time), part->seconds);
	add_sum(&unused->total, part->seconds);
	/* The chart draws such time as unknown for all clusters. */
	if (!slot->is_in_any_gap)
		add_sum(&unused->trend.items[slot->trend_step], part->seconds);
}

static int prepare(const struct counted *counted, void **state, struct error *err)
{
	struct unused *unused = *state = memory_zeroed(1, sizeof(*unused));
	const struct tally *tally = counted->tally;
	const char *labels[TIME_UNIT_COUNT] = { 0 };

	unused->tally = tally;
	unused->available = counted->available;
	unused->splits = counted->available->splits & counted->available->resolved.facets;
	unused->step_times = memory_zeroed(tally->steps.count, sizeof(*unused->step_times));
	for (size_t i = 0; i < tally->steps.count; i++) {
		VECTOR_EACH(key, &tally->request.keys)
			if ((*key)->is_time)
				labels[(*key)->unit] = tally->steps.items[i].labels[(*key)->unit];
		unused->step_times[i] = intern_add(&unused->times, BYTES_OF(labels));
	}
	return causes_count(&unused->causes, tally, counted->available, take_part, unused, err);
}

static void release(void *state)
{
	struct unused *unused = state;

	causes_release(&unused->causes);
	intern_release(&unused->groups);
	intern_release(&unused->times);
	free(unused->step_times);
	free(unused->sums.items);
	free(unused->parts.items);
	VECTOR_EACH(own, &unused->part_groups)
		free(own->groups.items);
	free(unused->part_groups.items);
	free(unused->trend.items);
	free(unused);
}

static struct cause_sum sum_of_row(const struct unused *unused, const struct row *row)
{
	const char *labels[TIME_UNIT_COUNT] = { 0 };
	struct span names[SPLIT_COUNT] = { 0 };
	const struct cell *cell = row->keys;
	SCOPED(buffer) name = { 0 };
	uint32_t group, time;

	VECTOR_EACH(key, &unused->tally->request.keys) {
		if ((*key)->is_time)
			labels[(*key)->unit] = cell->text;
		else if (key_split(*key) && cell->kind == CELL_TEXT)
			names[__builtin_ctz(key_split(*key))] = span_of(cell->text);
		cell += key_width(*key);
	}
	name_group(unused, names, &name);
	group = intern_find(&unused->groups, buffer_span(&name));
	time = intern_find(&unused->times, BYTES_OF(labels));
	return group && time ? *sum_at(unused, group, time) : (struct cause_sum){ 0 };
}

/* Partitions that share GPUs have no sum. */
static struct cause_sum sum_of_folded(const struct unused *unused)
{
	struct cause_sum sum = { 0 };

	VECTOR_EACH(row, &unused->tally->rows) {
		const struct cause_sum own = row->is_folded && !unused->has_shared_gpus
						     ? sum_of_row(unused, row)
						     : (struct cause_sum){ 0 };

		if (own.is_known)
			add_sum(&sum, own.seconds);
	}
	return sum;
}

static void fill(const void *state, const struct row *row, struct cell *cells)
{
	const struct unused *unused = state;
	struct cause_sum sum = unused->total;
	int64_t whole = 0;

	if (row != &unused->tally->total)
		sum = row->keys ? sum_of_row(unused, row) : sum_of_folded(unused);
	if (!sum.is_known)
		return;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		if (unused->causes.known & BIT(cause))
			cells[1 + cause] = cell_integer(sum.seconds[cause]);
		whole += sum.seconds[cause];
	}
	cells[0] = cell_integer(whole);
}

/* Maintenance is meant to be empty, and so comes last. */
static int by_emptiness(const void *left, const void *right)
{
	const struct reservation_use *a = left, *b = right;
	int order = COMPARE(a->is_maintenance, b->is_maintenance);

	if (order == 0)
		order = COMPARE(b->reserved_s - b->used_s, a->reserved_s - a->used_s);
	if (order == 0)
		order = COMPARE(a->window.since, b->window.since);
	if (order == 0)
		order = strcmp(a->cluster, b->cluster);
	return order ? order : strverscmp(a->id, b->id);
}

static void finish(const void *state, struct report *report)
{
	const struct unused *unused = state;
	struct report_unused *out = &report->unused;
	struct warnings doubts = unused->causes.doubts;

	out->is_shown = true;
	out->known = unused->total.is_known ? unused->causes.known : 0;
	memcpy(out->seconds, unused->total.seconds, sizeof(out->seconds));
	VECTOR_EACH(use, &unused->causes.uses.all)
		if (use->reserved_s)
			*VECTOR_PUSH(&out->reservations) = *use;
	VECTOR_SORT(&out->reservations, by_emptiness);
	largest_find(out, unused->parts.items, unused->parts.count, &report->texts);
	for (size_t i = 0; i < LESSER(report->trend.count, unused->trend.count); i++)
		memcpy(report->trend.items[i].unused_s, unused->trend.items[i].seconds,
		       sizeof(out->seconds));
	/* --show queue has said the same. */
	if (report->warnings.of[WARNING_QUEUE_PARTIAL].count)
		doubts.of[WARNING_QUEUE_PARTIAL] = (struct warning){ 0 };
	doubts.of[WARNING_CAUSES_PARTIAL].count = doubts.of[WARNING_CAUSES_PARTIAL].count > 0;
	warnings_merge(&report->warnings, &doubts);
}

#define CAUSE_COLUMN(name, heading, help)                                                          \
	name, heading, help, UNIT_SECONDS, .topic = TOPIC_UNUSED, .is_shared = true

const struct measure unused_measure = {
	"unused", fill,
	.columns = {
		{ CAUSE_COLUMN("unused_gpu_seconds", "Unused", "GPU time that no job held"), .is_figure = true },
		{ CAUSE_COLUMN("outage_gpu_seconds", "Outage", "on nodes that were down, drained or under maintenance") },
		{ CAUSE_COLUMN("reserved_gpu_seconds", "Reserved", "in a reservation") },
		{ CAUSE_COLUMN("stranded_gpu_seconds", "Stranded", "on nodes whose CPUs or memory were all held, or under shards") },
		{ CAUSE_COLUMN("wanted_gpu_seconds", "Wanted", "free while a job waited for such a GPU") },
		{ CAUSE_COLUMN("spare_gpu_seconds", "Spare", "free, and nobody asked") },
	},
	.fields = BIT(FIELD_NODES),
	.optional = BIT(FIELD_CLUSTER) | BIT(FIELD_PARTITION) | BIT(FIELD_STATE) | BIT(FIELD_SUBMIT) |
		    BIT(FIELD_REQUEST) | BIT(FIELD_TRES) | BIT(FIELD_RESERVATION) | BIT(FIELD_RESERVATION_ID),
	.prepare = prepare, .release = release, .finish = finish,
};
