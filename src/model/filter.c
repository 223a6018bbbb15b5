#include "gpuacct/model/filter.h"

const struct facet_kind facet_kinds[FACET_COUNT] = {
	[FACET_CLUSTER] = { "cluster", FIELD_CLUSTER, true },
	[FACET_PARTITION] = { "partition", FIELD_PARTITION, false },
	[FACET_GPU_TYPE] = { "gpu-type", FIELD_NONE, true },
	[FACET_ACCOUNT] = { "account", FIELD_ACCOUNT, true },
	[FACET_USER] = { "user", FIELD_USER, false },
	[FACET_QOS] = { "qos", FIELD_QOS, true },
};

const char *facet_name_at(size_t index)
{
	return index < FACET_COUNT ? facet_kinds[index].name : NULL;
}

char *facet_spell(enum facet facet, struct span name)
{
	return facet_kinds[facet].ignores_case ? span_copy_lower(name) : span_copy(name);
}

void filter_add(struct filter *filter, enum facet facet, struct span name)
{
	OWNED char *spelt = facet_spell(facet, name);

	intern_add_string(&filter->names[facet], spelt);
}

void filter_add_all(struct filter *filter, const struct filter *from)
{
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		intern_add_all(&filter->names[facet], &from->names[facet]);
}

unsigned filter_facets(const struct filter *filter)
{
	unsigned facets = 0;

	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (filter->names[facet].count)
			facets |= BIT(facet);
	return facets;
}

unsigned filter_fields(const struct filter *filter)
{
	unsigned fields = 0;

	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (filter->names[facet].count)
			fields |= BIT(facet_kinds[facet].label);
	return fields & OPTIONAL_FIELDS;
}

bool filter_passes(const struct filter *filter, enum facet facet, const char *name)
{
	OWNED char *spelt = NULL;

	if (filter->names[facet].count == 0)
		return true;
	spelt = facet_spell(facet, span_of(name_or_unknown(name)));
	return intern_has(&filter->names[facet], spelt);
}

static bool passes_as_account(const struct filter *filter, const char *account,
			      struct account_place place)
{
	for (struct account_walk up = { account, place, 0 }; up.account; account_walk_up(&up))
		if (filter_passes(filter, FACET_ACCOUNT, up.account))
			return true;
	/* Every account is under root, also one that has since been deleted. */
	return filter_passes(filter, FACET_ACCOUNT, "root");
}

bool filter_takes_in(const struct filter *filter, enum facet facet, const char *name,
		     struct account_place place)
{
	struct span rest = span_of(name), member;

	if (facet == FACET_ACCOUNT)
		return passes_as_account(filter, name, place);
	while (facet == FACET_PARTITION && span_split(&rest, ',', &member))
		if (intern_find(&filter->names[facet], member))
			return true;
	return filter_passes(filter, facet, name);
}

bool filter_same_facet(const struct filter *a, const struct filter *b, enum facet facet)
{
	for (uint32_t id = 1; id <= a->names[facet].count; id++)
		if (!intern_find(&b->names[facet], intern_span(&a->names[facet], id)))
			return false;
	return a->names[facet].count == b->names[facet].count;
}

/* Sorted, so that equal filters read alike. */
void filter_describe(const struct filter *filter, unsigned facets, struct buffer *out)
{
	const char *separator = "";

	for (enum facet facet = 0; facet < FACET_COUNT; facet++) {
		if (!(facets & filter_facets(filter) & BIT(facet)))
			continue;
		buffer_printf(out, "%s%s ", separator, facet_kinds[facet].name);
		intern_list_sorted(&filter->names[facet], out);
		separator = "; ";
	}
}

void filter_release(struct filter *filter)
{
	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		intern_release(&filter->names[facet]);
}
