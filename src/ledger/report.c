/* The order in which a report is made. */
#include "ledger/report.h"

#include "ledger/bills/rows.h"
#include "ledger/budget_doubts.h"
#include "ledger/compare.h"
#include "ledger/empty_rows.h"
#include "ledger/order.h"
#include "ledger/plan.h"
#include "ledger/run_list.h"
#include "ledger/scope.h"
#include "ledger/trend.h"
#include "ledger/warnings/warnings.h"

struct ledger {
	const struct plan *plan;
	const struct grounds *grounds;
	struct report *report;
	struct tally tally;
	struct comparison earlier;
	struct budget_doubts budgets;
	struct measuring measuring;
	struct order order;
};

static int count(struct ledger *ledger, const struct dataset *data, struct error *err)
{
	const struct plan *plan = ledger->plan;
	const struct ground *ground = &ledger->grounds->own;
	const struct spending *spending = &ledger->grounds->spending;
	struct report *report = ledger->report;
	struct tally_request request = plan_request(plan);
	struct tally *tally = &ledger->tally;

	request.texts = &report->texts;
	if (plan->each && !plan->statement)
		report->allotments = memory_zeroed(1, sizeof(*report->allotments));
	request.allotments = plan->statement ? plan->allotments : report->allotments;
	request.payer = plan->statement ? intern_string(&plan->statement->values, 1) : NULL;
	if (plan->bills)
		bill_rows_request(plan->bills, &request);
	run_list_begin(plan, &request, report);
	if (ground_count(ground, data, request, tally, &report->warnings, err) < 0 ||
	    (plan->compares && compare_count(&ledger->earlier, &ledger->grounds->earlier, plan,
					     tally, report, err) < 0))
		return -1;
	if (!request.payer || !plan->bills || !intern_has(&plan->bills->undivided, request.payer))
		empty_rows_add(tally, &ground->available);
	if (plan->bills)
		bill_rows_add(plan->bills, tally);
	if (!plan->tables.budgets.path)
		return 0;
	budget_rows_add(tally, spending, plan->statement, &ledger->budgets.shown);
	return budget_doubts_find(&ledger->budgets, spending, tally, plan, err);
}

static int measure(struct ledger *ledger, struct error *err)
{
	const struct plan *plan = ledger->plan;
	const struct counted counted = {
		&ledger->tally,
		&ledger->grounds->own.available,
		ledger->report->previous.gpu_seconds.kind == CELL_UNKNOWN ? NULL
									  : &ledger->earlier.tally,
		&ledger->grounds->spending,
		ledger->budgets.known,
		ledger->report->key_count,
		plan_measures(plan),
		warnings_lack_jobs(&ledger->report->warnings),
		plan->wants_trend,
		.bills = plan->bills,
		.has_hidden_jobs = ledger->report->warnings.of[WARNING_PRIVATE_DATA].count > 0,
	};

	if (measuring_begin(&ledger->measuring, &counted, err) < 0)
		return -1;
	ledger->order = order_rows(plan, &ledger->measuring, &ledger->tally);
	tally_fold(&ledger->tally);
	return 0;
}

static void fill_rows(const struct ledger *ledger, struct report *report)
{
	const struct tally *tally = &ledger->tally;
	const size_t width = report->columns.count, shown = ledger->order.count;

	report->has_none_over = ledger->plan->over.name.ptr && !ledger->order.has_any_over;
	report->is_budget_alert = plan_alerts_on_budgets(ledger->plan) && !ledger->plan->statement;
	report->has_others = shown < tally->rows.count;
	report->row_count = shown + report->has_others;
	report->cells = memory_resize(NULL, report->row_count, width * sizeof(struct cell));
	for (size_t i = 0; i < report->row_count; i++) {
		const struct row *row = i < shown ? ledger->order.items[i].row : &tally->others;
		struct cell *cells = &report->cells[i * width];

		if (i < shown)
			memcpy(cells, row->keys, report->key_count * sizeof(*cells));
		else
			keys_fill_others(&ledger->plan->keys, cells);
		measuring_fill(&ledger->measuring, ledger->measuring.counted.measures, row, cells);
		measuring_warn(&ledger->measuring, ledger->measuring.counted.measures, row,
			       &report->warnings);
	}
}

static void fill_totals(const struct ledger *ledger, struct report *report)
{
	const struct row *total = &ledger->tally.total;

	report->capacity = available_for(&ledger->grounds->own.available, &ledger->tally);
	report->gpu_seconds = row_held(total);
	report->runs = total->runs;
	report->used_percent = used_percent(total, &report->capacity);
	report->totals = memory_zeroed(report->columns.count, sizeof(struct cell));
	measuring_fill(&ledger->measuring, ledger->measuring.counted.measures, total,
		       report->totals);
}

/* A row that is folded has a say only in the measures that it was ranked by. */
static bool has_time_without_budget(const struct ledger *ledger)
{
	if (!ledger->plan->tables.budgets.path)
		return false;
	VECTOR_EACH(row, &ledger->tally.rows) {
		const struct rule *budget = budgets_of_row(&ledger->tally, row).rule;

		if ((row_held(row) || row->cost) && !(budget && budget->name) &&
		    (!row->is_folded || (ledger->order.ranked_by & BIT(MEASURE_BUDGET))))
			return true;
	}
	return false;
}

static void warn_of_folded_rows(const struct ledger *ledger, struct warnings *warnings)
{
	struct warnings folded = { 0 };

	VECTOR_EACH(row, &ledger->tally.rows)
		if (row->is_folded)
			measuring_warn(&ledger->measuring, ledger->order.ranked_by, row, &folded);
	for (enum warning_code code = 0; code < WARNING_COUNT; code++)
		if (!warnings->of[code].count)
			warnings->of[code] = folded.of[code];
}

static void warn(const struct ledger *ledger, struct warnings *warnings)
{
	const struct plan *plan = ledger->plan;

	ground_warn(&ledger->grounds->own, &ledger->tally, plan, ledger->report->scope, warnings);
	if (!plan->statement)
		warn_of_unmatched(&ledger->tally, plan->compares ? &ledger->earlier.tally : NULL,
				  has_time_without_budget(ledger), warnings);
	warn_of_folded_rows(ledger, warnings);
	budget_doubts_warn(&ledger->budgets, warnings);
	if (plan->bills)
		warnings_merge(warnings, &plan->bills->warnings);
	if (!plan->compares)
		return;
	ledger->report->earlier_warnings =
		warnings_met(&ledger->earlier.warnings) & ~warnings_met(warnings);
	compare_warn(&ledger->earlier, warnings);
}

static int fill_report(struct ledger *ledger, const struct dataset *data, struct error *err)
{
	const struct plan *plan = ledger->plan;
	const struct ground *ground = &ledger->grounds->own;
	struct report *report = ledger->report;

	columns_lay_out(plan, report);
	scope_describe(plan, &ground->question.filter, report);
	if (count(ledger, data, err) < 0 || measure(ledger, err) < 0)
		return -1;
	if (report->run_list)
		run_list_finish(plan, &ledger->tally, report);
	else
		fill_rows(ledger, report);
	fill_totals(ledger, report);
	if (plan->wants_trend) {
		scope_explain(plan, data, &ground->question, report);
		if (trend_make(&ledger->tally, &ground->available, report, err) < 0)
			return -1;
	}
	measuring_finish(&ledger->measuring, report);
	warn(ledger, &report->warnings);
	return 0;
}

int report_make(const struct dataset *data, const struct grounds *grounds, const struct plan *plan,
		struct report *report, struct error *err)
{
	const struct question *question = &grounds->own.question;
	struct ledger ledger = { plan, grounds, .report = report };
	int result;

	*report = (struct report){ .period = question->period,
				   .zone = question->zone,
				   .now = question->now,
				   .year_starts = plan->year_starts,
				   .wording = plan->wording,
				   .is_table = true };
	result = fill_report(&ledger, data, err);
	free(ledger.order.items);
	measuring_release(&ledger.measuring);
	budget_doubts_release(&ledger.budgets);
	tally_release(&ledger.earlier.tally);
	tally_release(&ledger.tally);
	return result;
}

int build_report(const struct dataset *data, const struct question *question,
		 const struct plan *plan, struct report *report, struct error *err)
{
	struct plan keyed = *plan;
	SCOPED(grounds) grounds = { 0 };
	int result;

	/* Its rows are the statements, and none may be folded. */
	if (plan->each) {
		keyed.keys = (struct keys){ { plan->each }, 1 };
		keyed.top = 0;
		keyed.sort = keyed.over = (struct named_column){ 0 };
		keyed.wants_trend = false;
	}
	if (keyed.keys.count == 0)
		plan_add_key(&keyed, 0);
	*report = (struct report){ 0 };
	if (grounds_make(&grounds, data, question, &keyed, err) < 0)
		return -1;
	result = report_make(data, &grounds, &keyed, report, err);
	report->is_table = plan->keys.count > 0;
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
	free(report->bills.list.items);
	free(report->unused.reservations.items);
	free(report->budget_trend.steps.items);
	if (report->allotments)
		MAP_RELEASE(&report->allotments->cents);
	free(report->allotments);
	intern_release(&report->texts);
	*report = (struct report){ 0 };
}
