#include "ledger/count/charges.h"

#include "gpuacct/slurm/resources.h"

/* A price, worked out for one AllocTRES. Its figures are for a second and one part of the run. */
struct tariff {
	size_t first_line, line_count;
	enum resource resource;	 /* whose count tells a piece's parts; RESOURCE_COUNT for none */
	uint32_t shortfall_line; /* 0 if there is no minimum */
	int64_t minimum_s;
	struct decimal minimum; /* for the whole time */
	struct decimal sum;	/* rounded so that a shortfall comes out no less than it is */
};

/* What one rate makes of an allocation. */
struct choice {
	const struct rate_unit *unit;
	uint64_t held, size;
};

static int choose_unit(const struct run_set *set, const struct run *run,
		       const struct rate_terms *terms, struct choice *choice, struct error *err)
{
	const struct span tres = intern_span(&set->allocations.keys, run->allocation);

	*choice = (struct choice){ terms->units, 0, 1 };
	for (size_t i = 0; i < terms->unit_count; i++) {
		const struct rate_unit *unit = &terms->units[i];
		uint64_t held = run_allocation(set, run)->gpus * TRES_ONE;

		if (strcmp(unit->resource, GPU_RESOURCE) != 0 &&
		    tres_amount(tres, unit->resource, &held, err) < 0)
			return -1;
		if ((wide_number)held * choice->size > (wide_number)choice->held * unit->size)
			*choice = (struct choice){ unit, held, unit->size };
	}
	if (terms->rounds_up)
		*choice = (struct choice){ choice->unit,
					   choice->held / choice->size +
						   (choice->held % choice->size != 0),
					   1 };
	return 0;
}

static uint32_t name_line(struct intern *texts, const struct decimal *rate,
			  const struct rate_unit *unit)
{
	SCOPED(buffer) text = { 0 };

	decimal_format(rate, &text);
	buffer_printf(&text, "%c%s%cbilled for %s", '\0', unit->spelt, '\0', unit->noun);
	if (unit->size != TRES_ONE)
		buffer_printf(&text, ", per %s", unit->spelt);
	return intern_add(texts, buffer_span(&text));
}

static bool for_a_part(struct decimal *number, const struct choice *choice, uint32_t parts,
		       enum decimal_rounding rounding)
{
	const struct decimal held = decimal_of(choice->held);

	if (!decimal_multiply(number, &held))
		return false;
	decimal_divide(number, choice->size, rounding);
	decimal_divide(number, parts, rounding);
	return true;
}

static bool set_minimum(struct intern *texts, const struct price *price,
			const struct rate_terms *terms, uint32_t parts, struct tariff *tariff)
{
	static const char name[] = "\0minimum\0topped up to the minimum";

	tariff->shortfall_line = intern_add(texts, (struct span){ name, sizeof(name) - 1 });
	tariff->minimum_s = terms->minimum_s;
	tariff->minimum = terms->minimum;
	return decimal_multiply(&tariff->minimum, &price->factor) &&
	       for_a_part(&tariff->minimum, &(struct choice){ NULL, HOUR_S, 1 }, parts, ROUND_UP);
}

/* A rate of which the run holds nothing has no line, unless GPU time has no other to stand on. */
static int add_rates(struct charges *charges, const struct piece *piece, const struct price *price,
		     uint32_t parts, struct tariff *tariff, struct error *err)
{
	const struct rules *rates = charges->prices.rates;
	bool has_line_for_gpus = false;

	for (const struct rule *rule = price->first; rule <= price->last; rule++) {
		const struct rate_terms *terms = rule_terms(rule);
		struct decimal rate = rule->number, least;
		struct line line = { .quantity = decimal_of(1) };
		struct choice choice;
		bool fits = decimal_multiply(&rate, &price->factor);

		if (choose_unit(charges->prices.set, piece->run, terms, &choice, err) < 0)
			return error_prefix(err, "%s:%zu", rates->path, rule->line);
		line.amount = least = rate;
		if (!fits || !for_a_part(&line.quantity, &choice, parts, ROUND_UP) ||
		    !for_a_part(&line.amount, &choice, parts, ROUND_UP) ||
		    !for_a_part(&least, &choice, parts, ROUND_DOWN) ||
		    !decimal_add(&tariff->sum, &least) ||
		    (terms->has_minimum &&
		     !set_minimum(charges->texts, price, terms, parts, tariff)))
			return prices_refuse_digits(&charges->prices, price, err);
		if (!choice.held &&
		    (tariff->line_count || rule < price->last || tariff->resource != RESOURCE_GPU))
			continue;
		line.name = name_line(charges->texts, &rate, choice.unit);
		*VECTOR_PUSH(&charges->lines) = line;
		if (!has_line_for_gpus && terms_mention_gpus(terms)) {
			has_line_for_gpus = true;
			charges->lines.items[charges->lines.count - 1] =
				charges->lines.items[tariff->first_line];
			charges->lines.items[tariff->first_line] = line;
		}
		tariff->line_count++;
	}
	return 0;
}

/* Types and nodes share a run by its GPUs, or if it has none by its shards or MPS. */
static int make_tariff(struct charges *charges, const struct piece *piece, uint32_t price,
		       uint32_t nodes, struct tariff *tariff, struct error *err)
{
	const struct run_set *set = charges->prices.set;
	const struct allocation *allocation = run_allocation(set, piece->run);
	uint32_t parts = 0;

	*tariff = (struct tariff){ charges->lines.count, .resource = RESOURCE_GPU };
	for (; tariff->resource < RESOURCE_COUNT; tariff->resource++) {
		for (uint32_t i = 0; i < allocation->share_count; i++)
			parts += set->shares.items[allocation->first_share + i]
					 .count[tariff->resource];
		if (parts)
			break;
	}
	return add_rates(charges, piece, &charges->prices.list.items[price - 1],
			 parts ? parts : nodes, tariff, err);
}

/* For one part of the run. */
static bool find_shortfall(struct charges *charges, const struct tariff *tariff, int64_t length_s)
{
	struct decimal *amount = &charges->shortfall.amount, paid = { 0 };
	bool fits = decimal_add_times(&paid, &tariff->sum, (uint64_t)length_s);

	charges->shortfall = (struct line){ tariff->shortfall_line, .amount = tariff->minimum };
	decimal_take_off(amount, &paid);
	for (size_t i = 0; length_s < tariff->minimum_s && i < tariff->line_count; i++)
		fits &= decimal_add_times(amount,
					  &charges->lines.items[tariff->first_line + i].amount,
					  (uint64_t)(tariff->minimum_s - length_s));
	return fits;
}

static bool apply(struct charges *charges, const struct tariff *tariff, const struct piece *piece)
{
	const struct run *run = piece->run;
	const uint64_t parts =
		tariff->resource < RESOURCE_COUNT ? piece->share->count[tariff->resource] : 1;
	int64_t whole;
	uint64_t rest;

	for (size_t i = 0; parts && i < tariff->line_count; i++)
		*VECTOR_PUSH(&charges->result) =
			(struct charge){ &charges->lines.items[tariff->first_line + i],
					 parts * (uint64_t)window_length(piece->window) };
	if (!parts || !tariff->shortfall_line || piece->window.until != run->end ||
	    run_is_unfinished(run))
		return true;
	if (!find_shortfall(charges, tariff, window_length(run_window(run))))
		return false;
	if (!decimal_split(&charges->shortfall.amount, &whole, &rest) || whole || rest)
		*VECTOR_PUSH(&charges->result) = (struct charge){ &charges->shortfall, parts };
	return true;
}

int charges_find(struct charges *charges, const struct piece *piece, uint32_t nodes,
		 struct error *err)
{
	struct prices *prices = &charges->prices;
	uint32_t alike[] = { 0, piece->run->allocation, nodes };
	struct tariff *tariff;

	charges->result.count = 0;
	if (!window_length(piece->window) ||
	    !(piece->share->count[RESOURCE_GPU] || prices->rates->has_per))
		return 0;
	if (prices_find(prices, piece, alike, err) < 0)
		return -1;
	if (!alike[0])
		return 0;
	tariff = MAP_FIND_HINTED(&charges->tariffs, BYTES_OF(alike), &charges->hints, alike[1]);
	if (!tariff) {
		struct tariff made;

		if (make_tariff(charges, piece, alike[0], nodes, &made, err) < 0)
			return prices_name_run(prices, piece, err);
		*(tariff = MAP_ADD(&charges->tariffs, BYTES_OF(alike), NULL)) = made;
	}
	return apply(charges, tariff, piece)
		       ? 0
		       : error_set(err, "%s: " COST_TOO_LARGE, prices->rates->path);
}

void charges_release(struct charges *charges)
{
	prices_release(&charges->prices);
	free(charges->result.items);
	MAP_RELEASE(&charges->tariffs);
	free(charges->lines.items);
}
