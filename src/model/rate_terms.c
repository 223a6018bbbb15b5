#include "gpuacct/model/rate_terms.h"

#include "gpuacct/base/macros.h"
#include "gpuacct/model/holding.h"

const struct rate_terms terms_per_gpu = { { { GPU_RESOURCE, TRES_ONE, "gpu", "GPUs" } },
					  .unit_count = 1 };

static int by_unit(const struct rate_unit *a, const struct rate_unit *b)
{
	int order = strcmp(a->resource, b->resource);

	return order ? order : COMPARE(a->size, b->size);
}

int terms_compare(const struct rate_terms *a, const struct rate_terms *b)
{
	int order = COMPARE(a->unit_count, b->unit_count);

	for (size_t i = 0; i < a->unit_count && order == 0; i++)
		order = by_unit(&a->units[i], &b->units[i]);
	return order;
}

static bool has_units_of(const struct rate_terms *a, const struct rate_terms *b)
{
	unsigned found = 0;

	for (size_t i = 0; i < a->unit_count; i++)
		for (size_t j = 0; j < b->unit_count; j++)
			found |= by_unit(&a->units[i], &b->units[j]) == 0 ? BIT(j) : 0;
	return found == BIT(b->unit_count) - 1;
}

bool terms_are_per_same(const struct rate_terms *a, const struct rate_terms *b)
{
	return has_units_of(a, b) && has_units_of(b, a);
}

bool terms_mention_gpus(const struct rate_terms *terms)
{
	for (size_t i = 0; i < terms->unit_count; i++) {
		struct span rest = span_of(terms->units[i].resource);

		if (span_skip(&rest, GPU_RESOURCE) && (rest.len == 0 || *rest.ptr == ':'))
			return true;
	}
	return false;
}
