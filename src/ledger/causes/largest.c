#include "ledger/causes/largest.h"

/* The first among hundreds of like nodes is not worth a sentence. */
#define LEAST_PERCENT 10

/* How many parts have one name, and their time of the largest cause. */
struct named_time {
	size_t parts;
	int64_t seconds;
};

struct named_times {
	MAP(struct named_time) by_name;
	size_t parts; /* that have some name */
};

static void named_times_release(struct named_times *times)
{
	MAP_RELEASE(&times->by_name);
}

static void add_time(struct named_times *times, struct span name, int64_t seconds)
{
	struct named_time *own = MAP_ADD(&times->by_name, name, NULL);

	own->parts++;
	own->seconds += seconds;
}

/* The one name that has more than any other. One that all the GPUs have tells nothing. */
static struct cause_place leader_of(const struct named_times *times, const char *kind,
				    struct intern *texts)
{
	const struct named_time *leader = NULL;
	int64_t most_s = 0;

	VECTOR_EACH(own, &times->by_name) {
		if (own->parts == times->parts || own->seconds < most_s)
			continue;
		leader = own->seconds > most_s ? own : NULL;
		most_s = own->seconds;
	}
	if (!leader)
		return (struct cause_place){ 0 };
	return (struct cause_place){ kind, intern_keep(texts, MAP_KEY(&times->by_name, leader)),
				     most_s };
}

/* The occurrences of a daily reservation have one name. */
static struct cause_place leading_reservation(const struct report_unused *unused,
					      struct intern *texts)
{
	SCOPED(named_times) times = { 0 };

	VECTOR_EACH(use, &unused->reservations)
		if (*use->name &&
		    unused->largest == (use->is_maintenance ? CAUSE_OUTAGE : CAUSE_RESERVED))
			add_time(&times, span_of(use->name), use->reserved_s - use->used_s);
	return leader_of(&times, "Reservation", texts);
}

/* The narrowest that has over half, or else the one that has the most. */
static struct cause_place find_place(const struct report_unused *unused,
				     const struct part_sum *parts, size_t count,
				     struct intern *texts)
{
	static const struct {
		size_t split;
		const char *kind;
		char separator; /* NUL unless a part has a list of them */
	} kinds[] = {
		{ FACET_COUNT, "Node", '\0' },
		{ FACET_GPU_TYPE, "GPU type", '\0' },
		{ FACET_PARTITION, "Partition", ',' },
		{ FACET_CLUSTER, "Cluster", '\0' },
	};
	const int64_t whole_s = unused->seconds[unused->largest];
	struct cause_place best = leading_reservation(unused, texts);

	/* Its unused time may have had other causes too, so it is given no figure. */
	if (best.seconds > whole_s / 2)
		return (struct cause_place){ best.kind, .name = best.name };
	best = (struct cause_place){ .seconds = whole_s / 100 * LEAST_PERCENT };
	for (size_t i = 0; i < ARRAY_LEN(kinds) && best.seconds <= whole_s / 2; i++) {
		SCOPED(named_times) times = { 0 };
		struct cause_place leader;

		for (const struct part_sum *part = parts; part < parts + count; part++) {
			const char *names = part->names[kinds[i].split];

			if (!names || !*names)
				continue;
			times.parts++;
			for (struct span rest = span_of(names), name;
			     span_split(&rest, kinds[i].separator, &name);)
				add_time(&times, name, part->seconds[unused->largest]);
		}
		leader = leader_of(&times, kinds[i].kind, texts);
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
