/* What each payer owes for a month: its cost, adjustments, and corrections of earlier months. */
#include "gpuacct/ledger/bills.h"
#include "ledger/measures/measure.h"

enum {
	ADJUSTMENT,
	CORRECTION,
	DUE
};

struct dues {
	const struct counted *counted;
	bool has_further_keys;
	MAP(struct bill) bills; /* of the payers that the report has, with the cost of their rows */
};

static const char *payer_of(const struct tally *tally, const struct row *row)
{
	return tally->request.payer ? tally->request.payer : row->keys->text;
}

static struct bill *bill_of(struct dues *dues, const char *payer)
{
	const struct bills *bills = dues->counted->bills;
	bool is_new;
	struct bill *bill = MAP_ADD(&dues->bills, span_of(payer), &is_new);
	const struct bill *lines = is_new ? MAP_FIND(&bills->by_payer, span_of(payer)) : NULL;

	if (lines)
		*bill = *lines;
	if (is_new) {
		bill->cents[BILL_USAGE] = 0;
		bill->is_undivided = dues->has_further_keys && intern_has(&bills->undivided, payer);
	}
	return bill;
}

static void release(void *state)
{
	struct dues *dues = state;

	MAP_RELEASE(&dues->bills);
	free(dues);
}

static int prepare(const struct counted *counted, void **state, struct error *err)
{
	const struct tally *tally = counted->tally;
	const struct keys *keys = &tally->request.keys;
	struct dues *dues = *state = memory_zeroed(1, sizeof(*dues));

	dues->counted = counted;
	dues->has_further_keys =
		counted->key_count > 1 ||
		strcmp(keys->items[0]->name, counted->bills->plan->payer->name) != 0;
	if (tally->total.cost > MOST_CENTS_BILLED)
		return error_set(err, "%s: " COST_TOO_LARGE, tally->request.tables->rates.path);
	if (tally->request.payer)
		bill_of(dues, tally->request.payer);
	VECTOR_EACH(row, &tally->rows)
		bill_of(dues, payer_of(tally, row))->cents[BILL_USAGE] += row->cost;
	return 0;
}

/* Hidden jobs would be billed too. */
static bool is_known(const struct dues *dues)
{
	const struct bills *bills = dues->counted->bills;

	return !dues->counted->has_hidden_jobs || books_find(bills->books, bills->month);
}

static void add_bill(struct bill *sum, const struct bill *bill)
{
	for (enum bill_kind kind = 0; kind < BILL_KIND_COUNT; kind++)
		sum->cents[kind] += bill->cents[kind];
}

static void add_row(const struct dues *dues, struct bill *sum, const struct row *row)
{
	add_bill(sum, MAP_FIND(&dues->bills, span_of(payer_of(dues->counted->tally, row))));
}

static void fill(const void *state, const struct row *row, struct cell *cells)
{
	const struct dues *dues = state;
	const struct tally *tally = dues->counted->tally;
	struct bill sum = { 0 };

	if (row == &tally->total) {
		VECTOR_EACH(bill, &dues->bills)
			add_bill(&sum, bill);
	} else if (dues->has_further_keys) {
		return;
	} else if (row == &tally->others) {
		VECTOR_EACH(folded, &tally->rows)
			if (folded->is_folded)
				add_row(dues, &sum, folded);
	} else {
		add_row(dues, &sum, row);
	}
	cells[ADJUSTMENT] = cell_money(sum.cents[BILL_ADJUSTMENT]);
	cells[CORRECTION] = cell_money(sum.cents[BILL_CORRECTION]);
	if (is_known(dues))
		cells[DUE] = cell_money(bill_due(&sum));
}

static int by_payer(const void *a, const void *b)
{
	return strcmp(((const struct bill *)a)->payer, ((const struct bill *)b)->payer);
}

/* Where only a total has these columns, people read them off the bills. */
static void choose_figure(const struct dues *dues, struct report *report)
{
	struct column *cost = report->columns.items;

	while (cost->topic != TOPIC_COST)
		cost++;
	cost->is_figure = dues->has_further_keys || !is_known(dues);
	for (size_t i = ADJUSTMENT; i <= DUE && dues->has_further_keys; i++)
		cost[1 + i].heading = NULL;
}

static void finish(const void *state, struct report *report)
{
	const struct dues *dues = state;
	const struct bills *bills = dues->counted->bills;
	struct report_bills *shown = &report->bills;
	struct cell totals[DUE + 1] = { 0 };

	fill(state, &dues->counted->tally->total, totals);
	*shown = (struct report_bills){
		bills->plan->payer->name, bills->month,
		bills->is_closed,	  !bills->is_closed && bills->books->path,
		dues->has_further_keys,	  .due = totals[DUE]
	};
	VECTOR_EACH(bill, &dues->bills) {
		struct bill *own = VECTOR_PUSH(&shown->list);

		*own = *bill;
		own->payer = intern_keep(&report->texts, MAP_KEY(&dues->bills, bill));
	}
	VECTOR_SORT(&shown->list, by_payer);
	choose_figure(dues, report);
}

const struct measure due_measure = {
	"due", fill,
	.columns = {
		{ "adjustment", "Adjustment", "charges and credits that were entered by hand",
		  UNIT_MONEY, .topic = TOPIC_COST, .adds_up = true },
		{ "correction", "Correction", "the change in the cost of closed months", UNIT_MONEY,
		  .topic = TOPIC_COST, .adds_up = true },
		{ "due", "Due", "the cost, with adjustments and corrections", UNIT_MONEY,
		  .topic = TOPIC_COST, .is_figure = true, .adds_up = true },
	},
	.needs = TALLY_COSTS,
	.optional = BIT(FIELD_JOB) | BIT(FIELD_SUBMIT) | BIT(FIELD_CLUSTER),
	.prepare = prepare, .release = release, .finish = finish,
};
