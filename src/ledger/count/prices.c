#include "ledger/count/prices.h"

static const char *type_of(const struct run_set *set, const struct piece *piece)
{
	if (!run_allocation(set, piece->run)->share_count)
		return NO_NAME;
	return name_or_unknown(intern_string(&set->gpu_types, piece->share->type));
}

int prices_name_run(const struct prices *prices, const struct piece *piece, struct error *err)
{
	const struct run_set *set = prices->set;
	unsigned fields = rules_fields(prices->rates) | BIT(FIELD_USER);
	SCOPED(buffer) about = { 0 };

	buffer_add_string(&about, piece->run->job ? "job " : "a job");
	job_id_format(set, piece->run->job, &about);
	buffer_printf(&about, " at %s (gpu_type %s",
		      zone_format(prices->zone, piece->window.since).text, type_of(set, piece));
	for (enum field label = 0; label < LABEL_COUNT; label++)
		if (fields & BIT(label))
			buffer_printf(&about, ", %s %s", field_column(label),
				      run_label_shown(set, piece->run, label));
	if (prices->rates->sizes.count)
		buffer_printf(&about, ", size %u", run_allocation(set, piece->run)->gpus);
	return error_advise(err, "this concerns %s)", buffer_string(&about));
}

int prices_refuse_digits(const struct prices *prices, const struct price *price, struct error *err)
{
	return error_set(err,
			 "%s:%zu: with this %s the price has too many digits to be exact; round it",
			 prices->rates->path, price->blamed->line,
			 price->blamed->is_factor ? "factor" : "rate");
}

static void add_match(struct prices *prices, const uint32_t *selectors, unsigned shape,
		      int64_t instant)
{
	for (int is_factor = 0; is_factor < 2; is_factor++) {
		const struct rule *rule =
			rules_in_force(prices->rates, selectors, shape, is_factor, instant);

		if (rule)
			*VECTOR_PUSH(&prices->matching) = rule;
	}
}

static void find_matching(struct prices *prices, const struct piece *piece)
{
	const struct rules *rates = prices->rates;
	const uint32_t gpus = run_allocation(prices->set, piece->run)->gpus;
	uint32_t selectors[SELECTOR_COUNT] = { 0 };

	for (size_t i = 0; i < SELECTOR_SIZE; i++)
		selectors[i] = rules_find_name(
			rates, i == FACET_GPU_TYPE ? type_of(prices->set, piece)
						   : run_label_shown(prices->set, piece->run,
								     selector_label(i)));
	prices->matching.count = 0;
	VECTOR_EACH(shape, &rates->shapes) {
		if (!(*shape & BIT(SELECTOR_SIZE))) {
			add_match(prices, selectors, *shape, piece->step->priced_since);
			continue;
		}
		VECTOR_EACH(size, &rates->sizes) {
			selectors[SELECTOR_SIZE] = size->name;
			if (size->range.least <= gpus && gpus <= size->range.most)
				add_match(prices, selectors, *shape, piece->step->priced_since);
		}
	}
}

static int count_selectors(const struct rule *rule)
{
	return __builtin_popcount(shape_of(rule->selectors));
}

/* A tie between prices that both leave a run out is none. */
static int choose_rates(const struct prices *prices, const struct piece *piece, struct price *price,
			struct error *err)
{
	const struct rules *rates = prices->rates;
	const struct rule *rival = NULL, *found = NULL;
	bool is_charged = false;
	int most = 0;

	VECTOR_EACH(rule, &prices->matching)
		most = GREATER(most, (*rule)->is_factor ? 0 : count_selectors(*rule));
	VECTOR_EACH(rule, &prices->matching) {
		if ((*rule)->is_factor || count_selectors(*rule) < most)
			continue;
		rival = found;
		found = *rule;
		is_charged |= !share_is_empty(piece->share) || price_is_for_any_run(rates, found);
	}
	if (!found && piece->share->count[RESOURCE_GPU])
		return error_set(
			err,
			"%s: some GPU time has no rate; add a row for it, or one with blank "
			"selectors for all the rest",
			rates->path);
	if (is_charged && rival)
		return error_set(
			err,
			"%s:%zu: this rate ties with the one on line %zu, which has as many "
			"selectors; add a row that has the selectors of both",
			rates->path, GREATER(rival->line, found->line),
			LESSER(rival->line, found->line));
	if (is_charged)
		*price = (struct price){ price_first_rate(rates, found), found, decimal_of(1),
					 found };
	return 0;
}

static int learn_case(struct prices *prices, const struct piece *piece, uint32_t *place,
		      struct error *err)
{
	struct price price = { 0 }, *kept;

	find_matching(prices, piece);
	if (choose_rates(prices, piece, &price, err) < 0)
		return -1;
	if (!price.first)
		return 0;
	VECTOR_EACH(rule, &prices->matching) {
		if (!(*rule)->is_factor)
			continue;
		price.blamed = *rule;
		if (!decimal_multiply(&price.factor, &(*rule)->number))
			return prices_refuse_digits(prices, &price, err);
	}
	kept = MAP_ADD(&prices->list, BYTES_OF(price), NULL);
	*kept = price;
	*place = (uint32_t)(kept - prices->list.items) + 1;
	return 0;
}

int prices_find(struct prices *prices, const struct piece *piece, uint32_t *price,
		struct error *err)
{
	const struct allocation *allocation = run_allocation(prices->set, piece->run);
	const uint32_t alike[] = {
		piece->run->labels,
		allocation->share_count ? piece->share->type : UINT32_MAX,
		prices->rates->sizes.count ? allocation->gpus : 0,
		piece->share->count[RESOURCE_GPU] ? 2 : !share_is_empty(piece->share),
		(uint32_t)piece->step->priced_since,
	};
	const uint32_t *known = MAP_FIND_HINTED(&prices->cases, BYTES_OF(alike), &prices->hints,
						alike[0] * 5 + alike[1]);

	*price = known ? *known : 0;
	if (known)
		return 0;
	if (learn_case(prices, piece, price, err) < 0)
		return prices_name_run(prices, piece, err);
	*MAP_ADD(&prices->cases, BYTES_OF(alike), NULL) = *price;
	return 0;
}

void prices_release(struct prices *prices)
{
	MAP_RELEASE(&prices->list);
	MAP_RELEASE(&prices->cases);
	free(prices->matching.items);
}
