#include "ledger/count/stages.h"

static bool uses_key(const struct tally_request *request, const char *name)
{
	return keys_have(&request->keys, name) || conditions_values(request->conditions, name);
}

/* NULL if no piece needs a price. */
static const struct rules *rates_of(const struct tally_request *request)
{
	return (request->needs & TALLY_COSTS) || uses_key(request, "rate") ? &request->tables->rates
									   : NULL;
}

unsigned tally_fields(const struct tally_request *request)
{
	unsigned fields =
		request->fields | (rates_of(request) ? rules_fields(rates_of(request)) : 0);

	VECTOR_EACH(key, &request->keys)
		fields |= key_fields(*key, request->tables);
	VECTOR_EACH(condition, request->conditions)
		fields |= key_fields(condition->key, request->tables);
	return fields;
}

unsigned tally_optional_fields(const struct tally_request *request)
{
	const struct rules *rates = rates_of(request);

	if (!rates)
		return 0;
	return BIT(FIELD_ACCOUNT) | (rates_are_for_any_run(rates) ? BIT(FIELD_TRES) : 0);
}

bool tally_needs_types(const struct tally_request *request)
{
	bool needs = keys_have(&request->keys, "gpu-type") || request->tables->weights.path;

	VECTOR_EACH(shape, &request->tables->rates.shapes)
		needs |= rates_of(request) && (*shape & BIT(FACET_GPU_TYPE));
	return needs;
}

static int check_sources(const struct tally *tally, struct error *err)
{
	const struct dataset *data = tally->data;
	unsigned fields = tally_fields(&tally->request) |
			  (filter_fields(&tally->question->filter) & ~BIT(FIELD_PARTITION));

	for (enum field field = 0; field_column(field); field++) {
		const struct source *source =
			fields & BIT(field) ? dataset_source_lacking(data, field, tally->question)
					    : NULL;

		if (source)
			return error_set(
				err,
				"%s: this report needs the %s column, which these rows were "
				"saved without; ask Slurm, or save them again with -w",
				source->name, field_column(field));
	}
	if (uses_key(&tally->request, "group") && !tally->request.tables->groups.path &&
	    data->accounts.links.count == 0)
		return error_set(err,
				 "--by group needs Slurm's account tree, which neither sacctmgr "
				 "nor a dump gave; name the groups with --groups");
	return 0;
}

static bool are_labels(const struct keys *keys)
{
	VECTOR_EACH(key, keys)
		if (!(*key)->is_label)
			return false;
	return true;
}

static size_t find_quantity_cell(const struct keys *keys)
{
	size_t end = 0;

	VECTOR_EACH(key, keys) {
		end += key_width(*key);
		if (*key == &line_key)
			return end - 1;
	}
	return 0;
}

int tally_make(struct tally *tally, const struct dataset *data, const struct question *question,
	       const struct tally_request *request, struct error *err)
{
	*tally = (struct tally){
		data,
		question,
		*request,
		keys_width(&request->keys),
		find_quantity_cell(&request->keys),
		.total.window = question->period.window,
		.sources = dataset_sources_for(data, question),
		.matches.conditions = request->conditions,
		.reader = { data, question->zone, request->tables, .texts = request->texts },
		.charges = { { rates_of(request), &data->runs, .zone = question->zone },
			     .texts = request->texts },
		.dealer = { uses_key(request, "node") ? request->nodes : NULL, &data->runs,
			    .texts = request->texts },
	};
	if (check_sources(tally, err) < 0)
		return -1;
	selection_make(&tally->selection, data, &question->filter, question->period.window);
	steps_make(tally);
	if (are_labels(&request->keys))
		tally->label_rows =
			memory_zeroed((size_t)data->runs.labels.count + 1, sizeof(uint32_t));
	if ((label_sums_suffice(tally) ? label_sums_add_up(tally, err) : cut_runs(tally, err)) < 0)
		return -1;
	rows_place_pieces(tally);
	return cents_share(tally, err);
}

void tally_release(struct tally *tally)
{
	VECTOR_EACH(row, &tally->rows)
		free(row->keys);
	MAP_RELEASE(&tally->rows);
	free(tally->others.places);
	free(tally->pieces.items);
	free(tally->steps.items);
	free(tally->counted.items);
	free(tally->sources);
	selection_release(&tally->selection);
	matches_release(&tally->matches);
	free(tally->is_run_counted);
	key_reader_release(&tally->reader);
	free(tally->is_run_charged);
	charges_release(&tally->charges);
	cents_release(&tally->cents);
	node_dealer_release(&tally->dealer);
	free(tally->places);
	free(tally->label_rows);
}
