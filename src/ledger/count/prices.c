#include "ledger/count/prices.h"

static int name_the_run(const struct prices *prices, const struct piece *piece, struct error *err)
{
	const struct run_set *set = prices->set;
	unsigned fields = rules_fields(prices->rates) | BIT(FIELD_USER);
	const char *type = intern_string(&set->gpu_types, piece->share->type);
	SCOPED(buffer) about = { 0 };

	buffer_add_string(&about, piece->run->job ? "job " : "a job");
	job_id_format(set, piece->run->job, &about);
	buffer_printf(&about, " at %s (gpu_type %s",
		      zone_format(prices->zone, piece->window.since).text,
		      *type ? type : UNKNOWN_NAME);
	for (enum field label = 0; label < LABEL_COUNT; label++)
		if (fields & BIT(label))
			buffer_printf(&about, ", %s %s", field_column(label),
				      run_label(set, piece->run, label));
	return error_advise(err, "this concerns %s)", buffer_string(&about));
}

static int find_rate(const struct rules *rates, const uint32_t *selectors, int64_t instant,
		     const struct rule **found, struct error *err)
{
	const struct rule *rival = NULL;
	int most = -1;

	*found = NULL;
	VECTOR_EACH(shape, &rates->shapes) {
		const struct rule *rule = rules_in_force(rates, selectors, *shape, false, instant);
		int count = __builtin_popcount(*shape);

		if (!rule || count < most)
			continue;
		rival = count == most ? *found : NULL;
		*found = rule;
		most = count;
	}
	if (!*found)
		return error_set(
			err,
			"%s: some GPU time has no rate; add a row for it, or one with blank "
			"selectors for all the rest",
			rates->path);
	if (rival)
		return error_set(
			err,
			"%s:%zu: this rate ties with the one on line %zu, which has as many "
			"selectors; add a row that has the selectors of both",
			rates->path, GREATER(rival->line, (*found)->line),
			LESSER(rival->line, (*found)->line));
	return 0;
}

static int find_price(const struct prices *prices, const struct piece *piece, struct decimal *price,
		      struct error *err)
{
	const struct run_set *set = prices->set;
	const struct rules *rates = prices->rates;
	int64_t instant = piece->step->priced_since;
	uint32_t selectors[SELECTOR_COUNT];
	const struct rule *rule;

	for (enum facet facet = 0; facet < FACET_COUNT; facet++)
		selectors[facet] = rules_find_name(
			rates, facet == FACET_GPU_TYPE
				       ? intern_string(&set->gpu_types, piece->share->type)
				       : run_label(set, piece->run, facet_kinds[facet].label));
	selectors[SELECTOR_STATE] = rules_find_name(rates, run_label(set, piece->run, FIELD_STATE));

	if (find_rate(rates, selectors, instant, &rule, err) < 0)
		return -1;
	*price = rule->number;
	VECTOR_EACH(shape, &rates->shapes) {
		rule = rules_in_force(rates, selectors, *shape, true, instant);
		if (rule && !decimal_multiply(price, &rule->number))
			return error_set(
				err,
				"%s:%zu: with this factor the price has too many digits to be "
				"exact; round it",
				rates->path, rule->line);
	}
	return 0;
}

/* Pieces that are alike in all that a rule can see share one search. */
int prices_find(struct prices *prices, struct piece *piece, struct error *err)
{
	int64_t alike[] = { piece->run->labels, piece->share->type, piece->step->priced_since };
	uint32_t *known = MAP_ADD(&prices->cases, BYTES_OF(alike), NULL);

	if (!*known) {
		SCOPED(buffer) text = { 0 };
		struct decimal per_hour;
		struct price *price;

		if (find_price(prices, piece, &per_hour, err) < 0)
			return name_the_run(prices, piece, err);
		decimal_format(&per_hour, &text);
		price = MAP_ADD(&prices->list, buffer_span(&text), NULL);
		*price = (struct price){ per_hour, intern_keep(prices->texts, buffer_span(&text)),
					 0 };
		*known = (uint32_t)(price - prices->list.items) + 1;
	}
	piece->price = *known % BIT(PRICE_BITS);
	return 0;
}

/* Seconds are added up for each price first, since exact products are slow. */
void prices_add(struct prices *prices, const struct piece *piece)
{
	if (!piece->price)
		return;
	if (!prices_of(prices, piece)->gpu_seconds)
		*VECTOR_PUSH(&prices->uncharged) = piece->price - 1U;
	prices_of(prices, piece)->gpu_seconds += piece_seconds(piece, RESOURCE_GPU);
}

bool prices_charge(struct prices *prices, int64_t *hundredths)
{
	struct decimal sum = { 0 };
	bool fits = true;

	VECTOR_EACH(place, &prices->uncharged) {
		struct price *price = &prices->list.items[*place];
		struct decimal charge = decimal_of((uint64_t)price->gpu_seconds);

		fits &= decimal_multiply(&charge, &price->per_hour) && decimal_add(&sum, &charge);
		price->gpu_seconds = 0;
	}
	prices->uncharged.count = 0;
	return fits && decimal_hundredths(&sum, HOUR_S, hundredths);
}

void prices_release(struct prices *prices)
{
	MAP_RELEASE(&prices->list);
	MAP_RELEASE(&prices->cases);
	free(prices->uncharged.items);
}
