#include "gpuacct/ledger/statements.h"

#include "gpuacct/ledger/bills.h"
#include "ledger/order.h"
#include "ledger/plan.h"
#include "ledger/report.h"
#include "ledger/statement_runs.h"

/* Warnings about capacity or a statement's own runs. Any other may tell of somebody else's. */
#define OWN_WARNINGS                                                                               \
	(BIT(WARNING_PARTIAL_WINDOW) | BIT(WARNING_CAPACITY_UNKNOWN) |                             \
	 BIT(WARNING_CAPACITY_TODAY) | BIT(WARNING_OVER_CAPACITY) | BIT(WARNING_RUNAWAY) |         \
	 BIT(WARNING_FRACTIONAL_GPUS) | BIT(WARNING_UNCLIPPED) |                                   \
	 BIT(WARNING_POSSIBLE_DUPLICATES) | BIT(WARNING_NODES_UNKNOWN) |                           \
	 BIT(WARNING_BUSY_UNKNOWN))

struct statement_maker {
	const struct dataset *data;
	const struct plan *plan;
	const struct report *whole;
	struct numbers *places; /* by row */
	struct grounds grounds;
};

struct statement_maker *statement_maker_new(const struct dataset *data,
					    const struct question *question,
					    const struct plan *plan, const struct report *whole,
					    struct error *err)
{
	struct statement_maker *maker = memory_zeroed(1, sizeof(*maker));

	*maker = (struct statement_maker){ data, plan, whole,
					   .places = statement_runs_find(data, plan, whole) };
	if (grounds_make(&maker->grounds, data, question, plan, err) == 0)
		return maker;
	statement_maker_free(maker);
	return NULL;
}

static void conceal_warnings(struct warnings *warnings, const struct warnings *whole)
{
	unsigned concealed = (warnings_met(warnings) | warnings_met(whole)) & ~OWN_WARNINGS;

	for (enum warning_code code = 0; code < WARNING_COUNT; code++)
		if (concealed & BIT(code))
			warnings->of[code] = (struct warning){ .count = 1 };
}

/* A statement's share of itself says nothing, so that is taken from its row of the whole report. */
static bool is_picked(const struct statement_maker *maker, size_t row, const struct report *report)
{
	const size_t measure = maker->plan->over.index - report->key_count;
	struct cell cell = report->totals[maker->plan->over.index];

	if (measure == COLUMN_SHARE_PERCENT || cell.kind == CELL_UNKNOWN)
		cell = report_row(maker->whole, row)[maker->whole->key_count + measure];
	return order_is_over(maker->plan, cell);
}

int statement_build(const struct statement_maker *maker, size_t row, struct report *report,
		    struct error *err)
{
	const char *name = report_row(maker->whole, row)->text;
	struct plan plan = *maker->plan;
	struct condition *own = &plan.conditions.items[plan.conditions.count++];
	struct dataset view;
	int result;

	*own = (struct condition){ .key = plan.each };
	intern_add_string(&own->values, name);
	plan.statement = own;
	plan.allotments = maker->whole->allotments;
	/* A budget has no total, so any of its rows picks a statement. */
	if (!plan_alerts_on_budgets(&plan))
		plan.over = (struct named_column){ 0 };
	statement_view_make(&view, maker->data, &maker->places[row]);
	result = report_make(&view, &maker->grounds, &plan, report, err);
	statement_view_release(&view);
	intern_release(&own->values);
	if (result < 0)
		return error_prefix(err, "%s %.80s", plan.each->name, name);

	report->statement = (struct report_statement){ plan.each->name, name };
	if (maker->plan->over.name.ptr && !plan.over.name.ptr)
		report->has_none_over = !is_picked(maker, row, report);
	/* Whoever got no bill for a closed month gets none later. */
	if (plan.bills && plan.bills->is_closed && !MAP_FIND(&plan.bills->by_payer, span_of(name)))
		report->has_none_over = true;
	/* An admin's reason may name somebody. */
	VECTOR_EACH(outage, &report->outages)
		outage->reason = NULL;
	conceal_warnings(&report->warnings, &maker->whole->warnings);
	return 0;
}

void statement_maker_free(struct statement_maker *maker)
{
	if (!maker)
		return;
	for (size_t row = 0; row < maker->whole->row_count; row++)
		free(maker->places[row].items);
	free(maker->places);
	grounds_release(&maker->grounds);
	free(maker);
}
