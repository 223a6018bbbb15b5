#include "ledger/ledger.h"

static const struct column standard_columns[STANDARD_COLUMN_COUNT] = {
	[COLUMN_GPU_SECONDS] = { "gpu_seconds", NULL, "GPUs held, times how long", UNIT_SECONDS },
	[COLUMN_GPU_HOURS] = { "gpu_hours", "GPU-hours", "GPUs held, times how long", UNIT_HOURS },
	[COLUMN_SHARE_PERCENT] = { "share_percent", "Share", "the share of all GPU time used",
				   UNIT_PERCENT },
	[COLUMN_RUNS] = { "runs", "Runs", "runs with GPU time", UNIT_COUNT },
};

static int check_sources(const struct book *book, struct error *err)
{
	const struct dataset *data = book->data;
	const struct plan *plan = book->plan;
	unsigned fields = plan_required_fields(plan) |
			  (filter_fields(&book->question->filter) & ~BIT(FIELD_PARTITION));

	for (enum field field = 0; field < FIELD_COUNT; field++) {
		const struct source *source =
			fields & BIT(field)
				? dataset_source_lacking(data, field, book->question->period.window)
				: NULL;

		if (source)
			return error_set(
				err,
				"%s: this report needs the %s column, which these rows were "
				"saved without; ask Slurm, or save them again with -w",
				source->name, field_column(field));
	}
	if (plan_has_key(plan, "group") && !plan->tables.groups.path &&
	    data->accounts.links.count == 0)
		return error_set(err,
				 "--by group needs Slurm's account tree, which neither sacctmgr "
				 "nor a dump gave; name the groups with --groups");
	return 0;
}

static size_t measure_width(const struct measure *measure)
{
	size_t width = 0;

	while (width < ARRAY_LEN(measure->columns) && measure->columns[width].name)
		width++;
	return width;
}

static void add_columns(struct report *report, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*VECTOR_PUSH(&report->columns) = columns[i];
}

static void lay_out(struct book *book)
{
	const struct plan *plan = book->plan;
	struct report *report = book->report;

	for (size_t i = 0; i < plan->key_count; i++) {
		const struct key *key = plan->keys[i];

		add_columns(report, key->columns ? key->columns : &key->column, key_width(key));
	}
	book->key_width = report->key_count = report->columns.count;
	add_columns(report, standard_columns, STANDARD_COLUMN_COUNT);
	for (size_t i = 0; i < MEASURE_COUNT; i++) {
		if (i == MEASURE_COST)
			book->cost_column = report->columns.count;
		if (plan_measures(plan) & BIT(i))
			add_columns(report, measures[i].columns, measure_width(&measures[i]));
	}
	book->is_per_run = plan_is_per_run(plan);
}

static int fill_row(struct book *book, const struct row *row, struct cell *cells, struct error *err)
{
	const struct plan *plan = book->plan;
	int64_t total = book->total.gpu_seconds;

	if (row->keys)
		memcpy(cells, row->keys, book->key_width * sizeof(*cells));
	for (size_t i = 0; i < plan->key_count; i++) {
		if (row->is_others)
			*cells = cell_text("(others)");
		cells += key_width(plan->keys[i]);
	}

	cells[COLUMN_GPU_SECONDS] = cell_integer(row->gpu_seconds);
	cells[COLUMN_GPU_HOURS] = cell_hours(row->gpu_seconds);
	cells[COLUMN_SHARE_PERCENT] = total ? cell_percent(row->gpu_seconds, total) : cell_real(0);
	cells[COLUMN_RUNS] = cell_integer(row->runs);
	cells += STANDARD_COLUMN_COUNT;

	for (size_t i = 0; i < MEASURE_COUNT; i++) {
		if (!(plan_measures(plan) & BIT(i)))
			continue;
		if (measures[i].fill(book, row, cells, err) < 0)
			return -1;
		cells += measure_width(&measures[i]);
	}
	return 0;
}

static int fill_report(struct book *book, struct error *err)
{
	struct report *report = book->report;
	size_t width = report->columns.count;

	report->gpu_seconds = book->total.gpu_seconds;
	report->runs = book->total.runs;
	report->used_percent = cell_percent(report->gpu_seconds, report->capacity.available_s);
	report->row_count = book->rows.count;
	report->cells = memory_zeroed(report->row_count, width * sizeof(struct cell));
	report->totals = memory_zeroed(width, sizeof(struct cell));
	for (size_t i = 0; i < report->row_count; i++)
		if (fill_row(book, &book->rows.items[i], &report->cells[i * width], err) < 0)
			return -1;
	return fill_row(book, &book->total, report->totals, err);
}

static int keep_book(struct book *book, struct error *err)
{
	struct intern *texts = &book->report->texts;

	if (check_sources(book, err) < 0)
		return -1;
	filter_describe(&book->question->filter, UINT32_MAX, &book->scratch);
	book->report->scope = intern_string(texts, intern_add(texts, buffer_span(&book->scratch)));

	book->sources = dataset_sources_for(book->data, book->question->period.window);
	selection_make(&book->selection, book->data, &book->question->filter);
	book->groups = memory_zeroed((size_t)book->data->runs.labels.count + 1, sizeof(char *));
	lay_out(book);
	steps_make(book);
	available_settle(book);
	if (rows_tally(book, err) < 0)
		return -1;
	idle_add_rows(book);
	rows_arrange(book);
	if (fill_report(book, err) < 0)
		return -1;
	if (book->plan->wants_trend)
		trend_make(book);
	doubts_add(book);
	return 0;
}

static void book_release(struct book *book)
{
	selection_release(&book->selection);
	supply_release(&book->supply);
	intern_release(&book->row_ids);
	intern_release(&book->price_cases);
	intern_release(&book->price_texts);
	intern_release(&book->capacity_cases);
	intern_release(&book->pool_ids);
	VECTOR_EACH(pool, &book->pools)
		free(pool->stocks.items);
	free(book->pools.items);
	free(book->sources);
	free(book->steps.items);
	free(book->key_cells.items);
	free(book->rows.items);
	free(book->pieces.items);
	free(book->dealt_pieces);
	free(book->groups);
	free(book->case_prices.items);
	free(book->prices.items);
	free(book->capacities.items);
	buffer_release(&book->scratch);
}

int ledger_report(const struct dataset *data, const struct question *question,
		  const struct plan *plan, struct report *report, struct error *err)
{
	struct plan keyed = *plan;
	struct book book = { .data = data, .question = question, .plan = &keyed, .report = report };
	int result;

	*report = (struct report){ .period = question->period,
				   .zone = question->zone,
				   .now = question->now,
				   .is_table = plan->key_count > 0 };
	if (keyed.key_count == 0)
		plan_add_key(&keyed, 0);
	result = keep_book(&book, err);
	book_release(&book);
	return result;
}

void report_release(struct report *report)
{
	free(report->columns.items);
	free(report->cells);
	free(report->totals);
	free(report->trend.items);
	intern_release(&report->texts);
	*report = (struct report){ 0 };
}
