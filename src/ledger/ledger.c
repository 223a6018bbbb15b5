#include "ledger/ledger.h"

static const struct column standard_columns[STANDARD_COLUMN_COUNT] = {
	[COLUMN_GPU_SECONDS] = { "gpu_seconds", NULL, "GPUs held, times how long", UNIT_SECONDS },
	[COLUMN_GPU_HOURS] = { "gpu_hours", "GPU-hours", "GPUs held, times how long", UNIT_HOURS },
	[COLUMN_SHARE_PERCENT] = { "share_percent", "Share", "the share of all GPU time used",
				   UNIT_PERCENT },
	[COLUMN_RUNS] = { "runs", "Runs", "runs with GPU time", UNIT_COUNT },
};

static int check_sources(const struct ledger *ledger, struct error *err)
{
	const struct dataset *data = ledger->data;
	const struct plan *plan = ledger->plan;
	unsigned fields = plan_required_fields(plan) |
			  (filter_fields(&ledger->question->filter) & ~BIT(FIELD_PARTITION));

	for (enum field field = 0; field_column(field); field++) {
		const struct source *source =
			fields & BIT(field) ? dataset_source_lacking(data, field, ledger->question)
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

static void add_columns(struct report *report, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		*VECTOR_PUSH(&report->columns) = columns[i];
}

static void lay_out(struct ledger *ledger)
{
	const struct plan *plan = ledger->plan;
	struct report *report = ledger->report;
	struct column columns[MOST_MEASURE_COLUMNS];

	for (size_t i = 0; i < plan->key_count; i++) {
		const struct key *key = plan->keys[i];

		add_columns(report, key->columns ? key->columns : &key->column, key_width(key));
	}
	ledger->key_width = report->key_count = report->columns.count;
	add_columns(report, standard_columns, STANDARD_COLUMN_COUNT);
	for (size_t i = 0; i < MEASURE_COUNT; i++)
		if (plan_measures(plan) & BIT(i))
			add_columns(report, columns,
				    ledger->measure_widths[i] =
					    measure_columns(&measures[i], plan, columns));
	ledger->is_per_run = plan_is_per_run(plan);
}

static int fill_row(struct ledger *ledger, const struct row *row, struct cell *cells,
		    struct error *err)
{
	const struct plan *plan = ledger->plan;
	int64_t total = ledger->total.gpu_seconds;

	if (row->keys)
		memcpy(cells, row->keys, ledger->key_width * sizeof(*cells));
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
		if (measures[i].fill(ledger, row, cells, err) < 0)
			return -1;
		cells += ledger->measure_widths[i];
	}
	return 0;
}

static int fill_report(struct ledger *ledger, struct error *err)
{
	struct report *report = ledger->report;
	size_t width = report->columns.count;

	report->gpu_seconds = ledger->total.gpu_seconds;
	report->runs = ledger->total.runs;
	report->used_percent = cell_percent(report->gpu_seconds, report->capacity.available_s);
	report->row_count = ledger->rows.count;
	report->cells = memory_zeroed(report->row_count, width * sizeof(struct cell));
	report->totals = memory_zeroed(width, sizeof(struct cell));
	for (size_t i = 0; i < report->row_count; i++)
		if (fill_row(ledger, &ledger->rows.items[i], &report->cells[i * width], err) < 0)
			return -1;
	return fill_row(ledger, &ledger->total, report->totals, err);
}

int ledger_add_up(struct ledger *ledger, struct error *err)
{
	struct intern *texts = &ledger->report->texts;

	if (check_sources(ledger, err) < 0)
		return -1;
	filter_describe(&ledger->question->filter, UINT32_MAX, &ledger->scratch);
	ledger->report->scope = intern_keep(texts, buffer_span(&ledger->scratch));

	ledger->sources = dataset_sources_for(ledger->data, ledger->question);
	selection_make(&ledger->selection, ledger->data, &ledger->question->filter,
		       ledger->question->period.window);
	ledger->groups =
		memory_zeroed(ledger->selection.eras.count * (ledger->data->runs.labels.count + 1),
			      sizeof(char *));
	lay_out(ledger);
	steps_make(ledger);
	available_resolve(ledger);
	if (busy_prepare(ledger, err) < 0 || rows_add_up(ledger, err) < 0)
		return -1;
	idle_add_rows(ledger);
	if (grants_add_up(ledger, err) < 0)
		return -1;
	rows_arrange(ledger);
	return price_rows(ledger, err);
}

static int fill_ledger(struct ledger *ledger, struct error *err)
{
	if (ledger_add_up(ledger, err) < 0 || fill_report(ledger, err) < 0)
		return -1;
	if (ledger->plan->wants_trend) {
		trend_make(ledger);
		budget_make_trend(ledger);
	}
	ledger_warn(ledger);
	grants_warn(ledger);
	return 0;
}

void ledger_release(struct ledger *ledger)
{
	grants_release(ledger);
	MAP_RELEASE(&ledger->budget_holders);
	selection_release(&ledger->selection);
	stints_release(&ledger->stints);
	resolved_capacity_release(&ledger->resolved);
	VECTOR_EACH(group, &ledger->span_groups)
		for (size_t kind = 0; kind < ARRAY_LEN(group->levels); kind++)
			level_release(&group->levels[kind]);
	MAP_RELEASE(&ledger->span_groups);

	MAP_RELEASE(&ledger->prices);
	MAP_RELEASE(&ledger->case_prices);
	MAP_RELEASE(&ledger->rows);
	free(ledger->sources);
	free(ledger->steps.items);
	free(ledger->key_cells.items);

	free(ledger->pieces.items);
	free(ledger->grouped_pieces);
	free(ledger->groups);

	buffer_release(&ledger->scratch);
}

int build_report(const struct dataset *data, const struct question *question,
		 const struct plan *plan, struct report *report, struct error *err)
{
	struct plan keyed = *plan;
	struct ledger ledger = {
		.data = data, .question = question, .plan = &keyed, .report = report
	};
	int result;

	*report = (struct report){ .period = question->period,
				   .zone = question->zone,
				   .now = question->now,
				   .wording = plan->wording,
				   .is_table = plan->key_count > 0 };
	if (keyed.key_count == 0)
		plan_add_key(&keyed, 0);
	result = fill_ledger(&ledger, err);
	ledger_release(&ledger);
	return result;
}

void report_release(struct report *report)
{
	free(report->columns.items);
	free(report->cells);
	free(report->totals);
	free(report->trend.items);
	free(report->budget_trend.points.items);
	intern_release(&report->texts);
	*report = (struct report){ 0 };
}
