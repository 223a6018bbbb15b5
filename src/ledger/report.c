/* The order in which a report is made. */
#include "ledger/ledger.h"

static int fill_report(struct ledger *ledger, struct error *err)
{
	struct report *report = ledger->report;
	size_t width = report->columns.count;

	report->gpu_seconds = ledger->total.gpu_seconds;
	report->runs = ledger->total.runs;
	report->used_percent = cell_percent(report->gpu_seconds, report->capacity.available_s);
	report->row_count = ledger->rows.count;
	report->has_others =
		report->row_count && ledger->rows.items[report->row_count - 1].is_others;
	report->cells = memory_zeroed(report->row_count, width * sizeof(struct cell));
	report->totals = memory_zeroed(width, sizeof(struct cell));
	for (size_t i = 0; i < report->row_count; i++)
		if (row_cells_fill_row(ledger, &ledger->rows.items[i], &report->cells[i * width],
				       err) < 0)
			return -1;
	run_list_finish(ledger);
	return row_cells_fill_row(ledger, &ledger->total, report->totals, err);
}

static int add_up(struct ledger *ledger, struct error *err)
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
	if (add_up(ledger, err) < 0 || fill_report(ledger, err) < 0)
		return -1;
	if (ledger->plan->wants_trend) {
		trend_make(ledger);
		budget_make_trend(ledger);
		scope_explain(ledger);
	}
	scope_mark_columns(ledger);
	outages_list(ledger);
	ledger_warn(ledger);
	grants_warn(ledger);
	compare_warn(ledger);
	return 0;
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
				   .year_starts = plan->year_starts,
				   .wording = plan->wording,
				   .is_table = plan->key_count > 0 };
	if (plan->each && !plan->statement)
		statements_plan_whole(&keyed);
	if (keyed.key_count == 0)
		plan_add_key(&keyed, 0);
	result = fill_ledger(&ledger, err);
	grants_release(&ledger);
	compare_release(&ledger);
	ledger_release(&ledger);
	return result;
}
