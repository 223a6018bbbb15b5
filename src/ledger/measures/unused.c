/* Each row's unused GPU time, by its causes. */
#include "ledger/causes/largest.h"
#include "ledger/measures/capacity.h"
#include "ledger/measures/measure.h"

struct cause_sum {
	bool is_known; /* it has some time of which all jobs are known */
	int64_t seconds[CAUSE_COUNT];
};

/* A part is in the rows of each of its partitions. */
struct part_groups {
	bool is_placed;
	VECTOR(const struct span_group *) groups;
};

struct unused {
	const struct tally *tally;
	const struct available *available;
	void *times;		 /* capacity_measure's state */
	const struct step *step; /* the last that was met */
	const struct windows *step_times;
	struct causes causes;

	MAP(struct cause_sum) sums; /* by a row's group and times, as its capacity has them */
	bool has_shared_gpus;	    /* some are in several groups */
	VECTOR(struct part_sum) parts;
	VECTOR(struct part_groups) part_groups;
	VECTOR(struct cause_sum) trend;
	struct cause_sum total;
};

static void add_sum(struct cause_sum *sum, const int64_t seconds[CAUSE_COUNT])
{
	sum->is_known = true;
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		sum->seconds[cause] += seconds[cause];
}

static void place_part(struct unused *unused, const struct cause_part *part,
		       struct part_groups *own)
{
	const unsigned splits = unused->available->splits & unused->available->resolved.facets;
	struct span rest = span_of(part->names[FACET_PARTITION]), name;

	own->is_placed = true;
	if (!part->names[FACET_COUNT] && (splits & DETAIL_FACETS))
		return;
	while (span_split(&rest, ',', &name)) {
		OWNED char *partition = span_copy_lower(name);
		const struct span_group *group;
		struct extent extent = { 0 };

		for (size_t i = 0; i < SPLIT_COUNT; i++)
			if (splits & BIT(i))
				extent.names[i] = i == FACET_PARTITION ? partition : part->names[i];
		group = available_group(unused->available, &extent);
		VECTOR_EACH(other, &own->groups)
			group = *other == group ? NULL : group;
		if (group)
			*VECTOR_PUSH(&own->groups) = group;
	}
	unused->has_shared_gpus |= own->groups.count > 1;
}

static void take_part(void *context, const struct cause_slot *slot, const struct cause_part *part)
{
	struct unused *unused = context;
	struct part_groups *own;
	struct part_sum *sum;

	if (unused->step != slot->step)
		unused->step_times = row_times_at(unused->times, slot->step);
	unused->step = slot->step;
	VECTOR_LENGTHEN(&unused->parts, part->number + 1);
	VECTOR_LENGTHEN(&unused->part_groups, part->number + 1);
	VECTOR_LENGTHEN(&unused->trend, slot->trend_step + 1);
	own = &unused->part_groups.items[part->number];
	sum = &unused->parts.items[part->number];
	if (!own->is_placed) {
		place_part(unused, part, own);
		memcpy(sum->names, part->names, sizeof(sum->names));
	}
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
		sum->seconds[cause] += part->seconds[cause];
	VECTOR_EACH(group, &own->groups) {
		const void *key[] = { *group, unused->step_times };

		add_sum(MAP_ADD(&unused->sums, BYTES_OF(key), NULL), part->seconds);
	}
	add_sum(&unused->total, part->seconds);
	/* The chart draws such time as unknown for all clusters. */
	if (!slot->is_in_any_gap)
		add_sum(&unused->trend.items[slot->trend_step], part->seconds);
}

static int prepare(const struct counted *counted, void **state, struct error *err)
{
	struct unused *unused = *state = memory_zeroed(1, sizeof(*unused));

	unused->tally = counted->tally;
	unused->available = counted->available;
	if (capacity_measure.prepare(counted, &unused->times, err) < 0)
		return -1;
	return causes_count(&unused->causes, counted->tally, counted->available, take_part, unused,
			    err);
}

static void release(void *state)
{
	struct unused *unused = state;

	causes_release(&unused->causes);
	capacity_measure.release(unused->times);
	MAP_RELEASE(&unused->sums);
	free(unused->parts.items);
	VECTOR_EACH(own, &unused->part_groups)
		free(own->groups.items);
	free(unused->part_groups.items);
	free(unused->trend.items);
	free(unused);
}

static struct cause_sum sum_of_row(const struct unused *unused, const struct row *row)
{
	const struct row_capacity part = capacity_of_row(unused->times, row);
	const void *key[] = { available_group(unused->available, &part.extent), part.extent.times };
	const struct cause_sum *sum = MAP_FIND(&unused->sums, BYTES_OF(key));

	return sum ? *sum : (struct cause_sum){ 0 };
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
