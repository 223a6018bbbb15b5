#include "ledger/causes/largest.h"

/* The first among hundreds of like nodes is not worth a sentence. */
#define LEAST_PERCENT 10

/* What has one name, or any: how many parts, and their time of the largest cause. */
struct portion {
	size_t parts;
	int64_t seconds;
};

struct portions {
	MAP(struct portion) by_name;
	size_t parts; /* that have some name */
};

static void portions_release(struct portions *portions)
{
	MAP_RELEASE(&portions->by_name);
}

static void add_portion(struct portions *portions, struct span name, int64_t seconds)
{
	struct portion *portion = MAP_ADD(&portions->by_name, name, NULL);

	portion->parts++;
	portion->seconds += seconds;
}

/* The one name that has more than any other. One that all the GPUs have tells nothing. */
static struct cause_place leader_of(const struct portions *portions, const char *kind,
				    struct intern *texts)
{
	const struct portion *leader = NULL;
	int64_t most_s = 0;

	VECTOR_EACH(portion, &portions->by_name) {
		if (portion->parts == portions->parts || portion->seconds < most_s)
			continue;
		leader = portion->seconds > most_s ? portion : NULL;
		most_s = portion->seconds;
	}
	if (!leader)
		return (struct cause_place){ 0 };
	return (struct cause_place){ kind, intern_keep(texts, MAP_KEY(&portions->by_name, leader)),
				     most_s };
}

/* The occurrences of a daily reservation have one name. */
static struct cause_place leading_reservation(const struct report_unused *unused,
					      struct intern *texts)
{
	SCOPED(portions) portions = { 0 };

	VECTOR_EACH(use, &unused->reservations)
		if (*use->name &&
		    unused->largest == (use->is_maintenance ? CAUSE_OUTAGE : CAUSE_RESERVED))
			add_portion(&portions, span_of(use->name), use->reserved_s - use->used_s);
	return leader_of(&portions, "Reservation", texts);
}

/* The narrowest that has over half, or else the one that has the most. */
static struct cause_place find_place(const struct report_unused *unused,
				     const struct part_sum *parts, size_t count,
				     struct intern *texts)
{
	static const struct {
		size_t split;
		const char *kind;
	} kinds[] = {
		{ FACET_COUNT, "Node" },
		{ FACET_GPU_TYPE, "GPU type" },
		{ FACET_PARTITION, "Partition" },
		{ FACET_CLUSTER, "Cluster" },
	};
	const int64_t whole_s = unused->seconds[unused->largest];
	struct cause_place best = leading_reservation(unused, texts);

	/* Its unused time may have had other causes too, so it is given no figure. */
	if (best.seconds > whole_s / 2)
		return (struct cause_place){ best.kind, .name = best.name };
	best = (struct cause_place){ .seconds = whole_s / 100 * LEAST_PERCENT };
	for (size_t i = 0; i < ARRAY_LEN(kinds) && best.seconds <= whole_s / 2; i++) {
		SCOPED(portions) portions = { 0 };
		struct cause_place leader;

		for (const struct part_sum *part = parts; part < parts + count; part++) {
			const char *names = part->names[kinds[i].split];

			if (!names || !*names)
				continue;
			portions.parts++;
			for (struct span rest = span_of(names), name;
			     span_split(&rest, ',', &name);)
				add_portion(&portions, name, part->seconds[unused->largest]);
		}
		leader = leader_of(&portions, kinds[i].kind, texts);
		best = leader.seconds > best.seconds ? leader : best;
	}
	best.seconds =
		LESSER(best.seconds, whole_s); /* nodes may show more than their cluster had */
	return best;
}

void largest_find(struct report_unused *unused, const struct part_sum *parts, size_t count,
		  struct intern *texts)
{
	unused->largest = CAUSE_SPARE;
	for (enum cause cause = CAUSE_SPARE; cause-- > 0;)
		if (unused->seconds[cause] > unused->seconds[unused->largest])
			unused->largest = cause;
	if (unused->seconds[unused->largest])
		unused->place = find_place(unused, parts, count, texts);
}
