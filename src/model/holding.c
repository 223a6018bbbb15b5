#include "gpuacct/model/holding.h"

int holding_add(struct holding *holding, struct span type, enum resource resource, int64_t count,
		struct error *err)
{
	size_t at = 0;

	if (count == 0)
		return 0;
	if (span_is(type, UNKNOWN_NAME))
		type.len = 0;
	while (at < holding->count && !span_equal(holding->shares[at].type, type))
		at++;
	if (at == MOST_GPU_TYPES)
		return error_set(err, "over %d GPU types, which is the limit", MOST_GPU_TYPES);
	if (at == holding->count)
		holding->shares[holding->count++] = (struct holding_share){ .type = type };
	holding->shares[at].count[resource] += count;
	return 0;
}

int64_t holding_total(const struct holding *holding, enum resource resource)
{
	int64_t total = 0;

	for (size_t i = 0; i < holding->count; i++)
		total += holding->shares[i].count[resource];
	return total;
}

bool tres_scale(struct decimal number, unsigned power, bool is_memory, uint64_t *amount)
{
	const struct decimal unit = decimal_of(TRES_ONE << 10 * (power - is_memory));
	int64_t whole = 0;
	uint64_t rest;
	const bool fits = decimal_multiply(&number, &unit) && decimal_split(&number, &whole, &rest);

	*amount = (uint64_t)whole;
	return fits && rest == 0;
}
