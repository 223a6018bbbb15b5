#include "ledger/ledger.h"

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
	if (plan_uses_key(plan, "group") && !plan->tables.groups.path &&
	    data->accounts.links.count == 0)
		return error_set(err,
				 "--by group needs Slurm's account tree, which neither sacctmgr "
				 "nor a dump gave; name the groups with --groups");
	return 0;
}

static void fill_standard(const struct ledger *ledger, const struct row *row, struct cell *cells)
{
	int64_t total = ledger->total.gpu_seconds;

	cells[COLUMN_GPU_SECONDS] = cell_integer(row->gpu_seconds);
	cells[COLUMN_GPU_HOURS] = cell_hours(row->gpu_seconds);
	cells[COLUMN_SHARE_PERCENT] = total ? cell_percent(row->gpu_seconds, total) : cell_real(0);
	cells[COLUMN_RUNS] = cell_integer(row->runs);
}

int ledger_fill_cell(struct ledger *ledger, const struct row *row, size_t column,
		     struct cell *cells, struct error *err)
{
	size_t first = ledger->key_width + STANDARD_COLUMN_COUNT;

	fill_standard(ledger, row, cells + ledger->key_width);
	for (size_t i = 0; i < MEASURE_COUNT && column >= first; i++) {
		if (column < first + ledger->measure_widths[i]) {
			memset(cells + first, 0, ledger->measure_widths[i] * sizeof(*cells));
			return measures[i].fill(ledger, row, cells + first, err);
		}
		first += ledger->measure_widths[i];
	}
	return 0;
}

int ledger_fill_row(struct ledger *ledger, const struct row *row, struct cell *cells,
		    struct error *err)
{
	const struct plan *plan = ledger->plan;

	if (row->keys)
		memcpy(cells, row->keys, ledger->key_width * sizeof(*cells));
	for (size_t i = 0; i < plan->key_count; i++) {
		if (row->is_others)
			*cells = cell_text("(others)");
		cells += key_width(plan->keys[i]);
	}
	fill_standard(ledger, row, cells);
	cells += STANDARD_COLUMN_COUNT;
	for (size_t i = 0; i < MEASURE_COUNT; i++) {
		if (ledger->measure_widths[i] && measures[i].fill(ledger, row, cells, err) < 0)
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
		if (ledger_fill_row(ledger, &ledger->rows.items[i], &report->cells[i * width],
				    err) < 0)
			return -1;
	run_list_finish(ledger);
	return ledger_fill_row(ledger, &ledger->total, report->totals, err);
}

int ledger_count(struct ledger *ledger, struct error *err)
{
	struct intern *texts = &ledger->report->texts;

	if (check_sources(ledger, err) < 0)
		return -1;
	if (ledger->plan->statement) {
		statement_describe(ledger, &ledger->scratch);
	} else {
		filter_describe(&ledger->question->filter, UINT32_MAX, &ledger->scratch);
		where_describe(ledger->plan, &ledger->scratch);
	}
	ledger->report->scope = intern_keep(texts, buffer_span(&ledger->scratch));

	ledger->sources = dataset_sources_for(ledger->data, ledger->question);
	selection_make(&ledger->selection, ledger->data, &ledger->question->filter,
		       ledger->question->period.window);
	ledger->groups =
		memory_zeroed(ledger->selection.eras.count * (ledger->data->runs.labels.count + 1),
			      sizeof(char *));
	columns_lay_out(ledger->plan, ledger->report, ledger->measure_widths);
	ledger->key_width = ledger->report->key_count;
	ledger->is_per_run = plan_is_per_run(ledger->plan);
	warn_of_jobs(ledger);
	run_list_begin(ledger);
	steps_make(ledger);
	available_resolve(ledger);
	return busy_prepare(ledger, err) < 0 ? -1 : rows_add_up(ledger, err);
}

int ledger_add_up(struct ledger *ledger, struct error *err)
{
	if (ledger_count(ledger, err) < 0 || compare_add_up(ledger, err) < 0)
		return -1;
	if (ledger->report->run_list)
		return 0;
	compare_add_rows(ledger);
	idle_add_rows(ledger);
	if (grants_add_up(ledger, err) < 0 || order_rows(ledger, err) < 0)
		return -1;
	return price_rows(ledger, err);
}

static int fill_ledger(struct ledger *ledger, struct error *err)
{
	if (ledger_add_up(ledger, err) < 0 || fill_report(ledger, err) < 0)
		return -1;
	if (ledger->plan->wants_trend) {
		trend_make(ledger);
		budget_make_trend(ledger);
		scope_explain(ledger);
	}
	outages_list(ledger);
	ledger_warn(ledger);
	grants_warn(ledger);
	compare_warn(ledger);
	return 0;
}

void ledger_release(struct ledger *ledger)
{
	grants_release(ledger);
	MAP_RELEASE(&ledger->budget_holders);
	selection_release(&ledger->selection);
	stints_release(&ledger->stints);
	compare_release(ledger);
	task_counts_release(&ledger->queue.tasks);
	available_release(ledger);
	steps_release(ledger);
	where_release(ledger);
	nodes_release(ledger);

	MAP_RELEASE(&ledger->prices);
	MAP_RELEASE(&ledger->case_prices);
	MAP_RELEASE(&ledger->rows);
	free(ledger->sources);

	free(ledger->key_cells.items);

	free(ledger->pieces.items);
	free(ledger->pieces_by_run);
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
	if (plan->each && !plan->statement)
		statements_plan_whole(&keyed);
	if (keyed.key_count == 0)
		plan_add_key(&keyed, 0);
	result = fill_ledger(&ledger, err);
	ledger_release(&ledger);
	return result;
}

void report_release(struct report *report)
{
	run_list_release(report);
	free(report->columns.items);
	free(report->cells);
	free(report->totals);
	free(report->trend.items);
	free(report->outages.items);
	free(report->budget_trend.steps.items);
	intern_release(&report->texts);
	*report = (struct report){ 0 };
}
