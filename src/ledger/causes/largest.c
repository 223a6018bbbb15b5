#include "ledger/causes/largest.h"

/* A name's part of the largest cause. */
struct named_seconds {
	MAP(int64_t) by_name;
};

static void named_seconds_release(struct named_seconds *sums)
{
	MAP_RELEASE(&sums->by_name);
}

static void add_seconds(struct named_seconds *sums, const char *name, int64_t seconds)
{
	if (name && *name)
		*MAP_ADD(&sums->by_name, span_of(name), NULL) += seconds;
}

/* The name that has over half, or NULL. */
static const char *with_most(const struct named_seconds *sums, int64_t whole)
{
	VECTOR_EACH(seconds, &sums->by_name)
		if (*seconds > whole / 2)
			return MAP_KEY(&sums->by_name, seconds).ptr;
	return NULL;
}

/* The occurrences of a daily reservation have one name. */
static bool name_reservation(const struct report_unused *unused, struct buffer *out)
{
	SCOPED(named_seconds) sums = { 0 };
	const char *name;

	VECTOR_EACH(use, &unused->reservations)
		if (use->is_maintenance == (unused->largest == CAUSE_OUTAGE))
			add_seconds(&sums, use->name, use->reserved_s - use->used_s);
	name = with_most(&sums, unused->seconds[unused->largest]);
	if (name)
		buffer_printf(out, "in the reservation %s", name);
	return name;
}

/* From the narrowest. A name that all the GPUs have tells nothing. */
static void name_place(const struct report_unused *unused, const struct part_sum *parts,
		       size_t count, struct buffer *out)
{
	static const struct {
		size_t split;
		const char *before, *after;
	} places[] = {
		{ FACET_COUNT, "on node ", "" },
		{ FACET_GPU_TYPE, "on the ", " GPUs" },
		{ FACET_PARTITION, "in partition ", "" },
		{ FACET_CLUSTER, "on cluster ", "" },
	};

	for (size_t i = 0; i < ARRAY_LEN(places) && out->len == 0; i++) {
		SCOPED(named_seconds) sums = { 0 };
		const char *name;

		for (const struct part_sum *part = parts; part < parts + count; part++)
			add_seconds(&sums, part->names[places[i].split],
				    part->seconds[unused->largest]);
		name = with_most(&sums, unused->seconds[unused->largest]);
		if (name && sums.by_name.count > 1)
			buffer_printf(out, "%s%s%s", places[i].before, name, places[i].after);
	}
}

void largest_find(struct report_unused *unused, const struct part_sum *parts, size_t count,
		  struct intern *texts)
{
	SCOPED(buffer) where = { 0 };

	unused->largest = CAUSE_SPARE;
	for (enum cause cause = CAUSE_SPARE; cause-- > 0;)
		if (unused->seconds[cause] > unused->seconds[unused->largest])
			unused->largest = cause;
	if (unused->seconds[unused->largest] == 0)
		return;
	if (unused->largest > CAUSE_RESERVED || !name_reservation(unused, &where))
		name_place(unused, parts, count, &where);
	unused->where = where.len ? intern_keep(texts, buffer_span(&where)) : NULL;
}
