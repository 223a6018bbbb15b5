#include "gpuacct/ledger/bills.h"

#include "gpuacct/base/log.h"
#include "ledger/bills/adjustments.h"
#include "ledger/bills/cover.h"
#include "ledger/bills/view.h"
#include "ledger/plan.h"

typedef MAP(int64_t) amounts; /* by payer */

static const struct conditions no_conditions;

/* `request` has the tables and the conditions. */
static int add_costs(const struct bills *bills, const struct dataset *view,
		     const struct question *question, struct tally_request request, amounts *costs,
		     struct error *err)
{
	SCOPED(intern) texts = { 0 };
	SCOPED(node_gpus) nodes = { 0 };
	SCOPED(tally) tally = { 0 };

	if (conditions_values(request.conditions, "node"))
		node_gpus_make(&nodes, view, question);
	request.keys = (struct keys){ { bills->plan->payer }, 1 };
	request.texts = &texts;
	request.nodes = &nodes;
	request.needs = TALLY_COSTS;
	if (tally_make(&tally, view, question, &request, err) < 0)
		return -1;
	if (tally.total.cost > MOST_CENTS_BILLED)
		return error_set(err, "%s: " COST_TOO_LARGE, request.tables->rates.path);
	VECTOR_EACH(row, &tally.rows)
		*MAP_ADD(costs, span_of(row->keys->text), NULL) += row->cost;
	return 0;
}

static void add_lines(struct bills *bills, const amounts *costs, int month, enum bill_kind kind)
{
	VECTOR_EACH(cents, costs)
		if (*cents || kind == BILL_USAGE)
			*VECTOR_PUSH(&bills->lines) =
				(struct bill_line){ intern_keep(&bills->texts,
								MAP_KEY(costs, cents)),
						    month, kind, *cents, "" };
}

static void make_own_view(struct bills *bills, struct billed_runs *billed)
{
	const struct plan *plan = bills->plan;

	billed_view_make(&bills->view,
			 &(struct view_request){ bills->data, bills->question, plan->payer,
						 &plan->tables, .is_own_month = true },
			 billed);
	bills->is_closed = true;
}

int bills_add_usage(struct bills *bills, struct billed_runs *billed, struct error *err)
{
	const struct tally_request request = { .conditions = &no_conditions,
					       .tables = &bills->plan->tables };
	amounts costs = { 0 };
	int result;

	make_own_view(bills, billed);
	result = add_costs(bills, &bills->view, bills->question, request, &costs, err);
	add_lines(bills, &costs, bills->month, BILL_USAGE);
	MAP_RELEASE(&costs);
	return result;
}

int bills_take_closed(struct bills *bills, const struct closed_month *closed,
		      struct billed_runs *billed, struct error *err)
{
	const struct tally_request request = { .conditions = &bills->plan->conditions,
					       .tables = &bills->plan->tables,
					       .has_closed_rates = true };
	amounts changes = { 0 };
	int result;

	make_own_view(bills, billed);
	result = add_costs(bills, &bills->view, bills->question, request, &changes, err);
	VECTOR_EACH(line, &closed->lines) {
		*VECTOR_PUSH(&bills->lines) = *line;
		if (line->kind == BILL_USAGE)
			*MAP_ADD(&changes, span_of(line->payer), NULL) -= line->cents;
	}
	VECTOR_EACH(change, &changes)
		if (*change)
			intern_add(&bills->undivided, MAP_KEY(&changes, change));
	MAP_RELEASE(&changes);
	return result;
}

static int find_cost_today(const struct bills *bills, const struct closed_month *closed,
			   struct billed_runs *billed, amounts *costs, struct error *err)
{
	const struct tables tables = { .rates = closed->tables.rates,
				       .groups = bills->plan->tables.groups };
	struct question question = *bills->question;
	struct dataset view;
	int result;

	question.period = (struct period){ .window = closed->window };
	question.filter = filter_without(&question.filter, ~BIT(FACET_CLUSTER));
	if (cover_check_sources(bills->data, &question, err) < 0)
		return -1;
	billed_view_make(&view,
			 &(struct view_request){ bills->data, &question, bills->plan->payer,
						 .tables = &tables },
			 billed);
	result = cover_check_lost_runs(bills->data, &question, billed, err);
	if (result == 0)
		result = add_costs(
			bills, &view, &question,
			(struct tally_request){ .conditions = &no_conditions, .tables = &tables },
			costs, err);
	billed_view_release(&view);
	return result;
}

void bills_add_corrections(struct bills *bills, const struct closed_month *closed,
			   struct billed_runs *billed)
{
	amounts owed = { 0 };
	struct error why;

	if (find_cost_today(bills, closed, billed, &owed, &why) < 0) {
		log_debug("%s stays as it was billed: %s", month_label(closed->month).text,
			  why.text);
		billed->runs.count = billed->known_count;
		return;
	}
	VECTOR_EACH(later, &bills->books->months)
		VECTOR_EACH(line, &later->lines)
			if (line->month == closed->month && line->kind != BILL_ADJUSTMENT)
				*MAP_ADD(&owed, span_of(line->payer), NULL) -= line->cents;
	add_lines(bills, &owed, closed->month, BILL_CORRECTION);
	MAP_RELEASE(&owed);
}

/* The order of the table's rows does not matter. */
static int by_payer(const void *left, const void *right)
{
	const struct bill_line *a = left, *b = right;
	int order = strcmp(a->payer, b->payer);

	if (order == 0)
		order = a->kind != b->kind ? COMPARE(a->kind, b->kind)
					   : COMPARE(a->month, b->month);
	if (order == 0)
		order = strcmp(a->note, b->note);
	return order ? order : COMPARE(a->cents, b->cents);
}

int bills_finish(struct bills *bills, struct error *err)
{
	if (!books_find(bills->books, bills->month))
		adjustments_add(bills);
	if (!bill_lines_fit(&bills->lines))
		return error_set(
			err, "the bills of %s are too large to add up; use a larger unit of money",
			month_label(bills->month).text);
	VECTOR_SORT(&bills->lines, by_payer);
	VECTOR_EACH(line, &bills->lines) {
		struct bill *bill = MAP_ADD(&bills->by_payer, span_of(line->payer), NULL);

		bill->payer = line->payer;
		bill->cents[line->kind] += line->cents;
		if (line->kind != BILL_USAGE && bill->line_count++ == 0)
			bill->lines = line;
	}
	return 0;
}

unsigned bills_fields(const struct closed_month *closed)
{
	const struct tally_request request = { .conditions = &no_conditions,
					       .tables = &closed->tables,
					       .needs = TALLY_COSTS };

	return tally_fields(&request) | tally_optional_fields(&request);
}

void bills_release(struct bills *bills)
{
	free(bills->lines.items);
	MAP_RELEASE(&bills->by_payer);
	intern_release(&bills->undivided);
	billed_view_release(&bills->view);
	intern_release(&bills->texts);
}
