/* Which clusters, partitions, users and so on a question is about. */
#pragma once

#include "gpuacct/model/accounts.h"
#include "gpuacct/model/run.h"

enum facet {
	FACET_CLUSTER,
	FACET_PARTITION,
	FACET_GPU_TYPE,
	FACET_ACCOUNT,
	FACET_USER,
	FACET_QOS,
	FACET_COUNT
};

/* These three narrow capacity too. */
#define CAPACITY_FACETS (BIT(FACET_CLUSTER) | BIT(FACET_PARTITION) | BIT(FACET_GPU_TYPE))
#define PEOPLE_FACETS (BIT(FACET_USER) | BIT(FACET_ACCOUNT))

struct facet_kind {
	const char *name;
	enum field label;  /* FIELD_NONE for the GPU type, which is in the allocation */
	bool ignores_case; /* Slurm stores it in lower case, however it was typed */
};

extern const struct facet_kind facet_kinds[FACET_COUNT];

/* A choice_list of the facets. */
const char *facet_name_at(size_t index);

/* A name as Slurm stores it. The caller frees it. */
char *facet_spell(enum facet facet, struct span name);

/* All zero lets everything pass, as does each facet that has no names. */
struct filter {
	struct intern names[FACET_COUNT];
};

/* A view without some facets, which is not to be changed or released. */
static inline struct filter filter_without(const struct filter *filter, unsigned facets)
{
	struct filter view = *filter;

	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		if (facets & BIT(facet))
			view.names[facet] = (struct intern){ 0 };
	return view;
}

void filter_add(struct filter *filter, enum facet facet, struct span name);
void filter_add_all(struct filter *filter, const struct filter *from);

/* BIT(facet) of each facet that has names, and BIT(field) of the labels that those need. */
unsigned filter_facets(const struct filter *filter);
unsigned filter_fields(const struct filter *filter);

/* The empty name passes for "unknown". */
bool filter_passes(const struct filter *filter, enum facet facet, const char *name);

/* The same, but an account also passes for an ancestor, and a list of partitions for a member. */
bool filter_takes_in(const struct filter *filter, enum facet facet, const char *name,
		     struct account_place place);

bool filter_same_facet(const struct filter *a, const struct filter *b, enum facet facet);

/* Add "partition gpu, h100; user ann" for the facets in the mask. */
void filter_describe(const struct filter *filter, unsigned facets, struct buffer *out);

void filter_release(struct filter *filter);
