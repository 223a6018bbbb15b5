/* Allowances, for the period or as grants with dates, set against what each row used. */
#include <float.h>
#include <stdio.h>

#include "ledger/measures/measure.h"
#include "ledger/trend.h"

static void adapt(const struct tables *tables, struct column *columns)
{
	for (size_t i = 0; i < MOST_MEASURE_COLUMNS; i++)
		if (columns[i].unit == UNIT_HOURS && tables->budget_is_cost)
			columns[i].unit = UNIT_MONEY;
	if (!tables->has_grants)
		columns[BUDGET_FROM].name = NULL;
}

/* A budget and its use, in GPU-seconds or in hundredths of money. */
struct balance {
	bool is_money, is_grant;
	bool is_hidden; /* and so what was spent is not known */
	int64_t allowed, spent;
	struct window window, counted;
	int64_t known_s; /* of the counted time; only that tells the mean rate */
	int64_t last_at; /* the second in which a grant is used up, or 0 if it lasts */
	const struct outlays *outlays; /* NULL if there is no balance */
};

struct balance_list {
	const struct counted *counted;
	MAP(struct balance) list; /* several rows may share one */
	size_t *of_rows;
};

static double spent_until(const struct balance *balance, int64_t until)
{
	double spent = 0;

	VECTOR_EACH(outlay, &balance->outlays->list)
		if (outlay->until <= until)
			spent += outlay->amount;
		else if (outlay->since < until)
			spent += outlay->amount * (double)(until - outlay->since) /
				 (outlay->until - outlay->since);
	return spent;
}

static int64_t find_when_used_up(const struct balance *balance)
{
	struct window within = balance->counted;
	/* Half a cent is rounded up, and the sum of those may have made the last ones. */
	const double enough = LESSER((double)GREATER(balance->allowed, 1) - 0.5,
				     spent_until(balance, within.until));

	while (window_length(within) > 1) {
		const int64_t middle = within.since + window_length(within) / 2;

		*(spent_until(balance, middle) >= enough ? &within.until : &within.since) = middle;
	}
	return within.since;
}

static int64_t find_last_second(const struct balance *balance)
{
	long double lasts_s;

	if (!balance->is_grant || balance->is_hidden || !balance->spent)
		return 0;
	if (balance->spent >= balance->allowed)
		return find_when_used_up(balance);
	lasts_s = (long double)balance->known_s * balance->allowed / balance->spent;
	return balance->known_s && lasts_s < window_length(balance->window)
		       ? balance->window.since + (int64_t)lasts_s
		       : 0;
}

/* A balance counts other people's jobs, so a question about one's own does not make it whole. */
static bool is_out_of_sight(const struct tally *tally, struct budget budget)
{
	const struct key *key = budgets_key(tally->request.tables);

	return tally->data->hidden.count &&
	       !(key->facet &&
		 intern_has(&tally->data->visible.names[key_facet(key)], budget.name.text));
}

static void find_balance(const struct counted *counted, const struct row *row, struct budget budget,
			 struct balance *balance)
{
	const struct tally *own = counted->tally;
	const struct key *key = budgets_key(own->request.tables);
	const struct spending_known *known = &counted->known[reach_of(budget.rule)];
	const struct row *use = spending_find(counted->spending, budget);
	int64_t hundredths;

	if (!decimal_hundredths(&budget.rule->number, 1, &hundredths))
		return;
	*balance = (struct balance){ own->request.tables->budget_is_cost, budget.rule->until != 0,
				     known->is_hidden || is_out_of_sight(own, budget),
				     .window = (use ? use : row)->window,
				     .outlays = spending_outlays(counted->spending, budget) };
	if (balance->is_grant)
		balance->window = budget_window(budget.rule);
	balance->counted = balance->window;
	balance->counted.until =
		LESSER(balance->window.until, question_so_far(own->question).until);
	balance->known_s =
		window_length(balance->counted) -
		windows_seconds(gaps_of(known->gaps,
					key->facet == BIT(FACET_CLUSTER) ? budget.name.text : NULL),
				balance->counted);
	balance->allowed = balance->is_money ? hundredths : hundredths * HOUR_S / 100;
	if (use)
		balance->spent = balance->is_money ? use->cost : row_held(use);
	balance->last_at = find_last_second(balance);
}

static int prepare(const struct counted *counted, void **state, struct error *err)
{
	const struct tally *tally = counted->tally;
	struct balance_list *balances = *state = memory_zeroed(1, sizeof(*balances));
	SCOPED(buffer) identity = { 0 };

	(void)err;
	balances->counted = counted;
	balances->of_rows = memory_zeroed(tally->rows.count, sizeof(*balances->of_rows));
	VECTOR_EACH(row, &tally->rows) {
		const struct budget budget = budgets_of_row(tally, row);
		bool is_new;
		struct balance *balance =
			MAP_ADD(&balances->list, budget_identity(budget, &identity), &is_new);

		if (is_new && budget.rule)
			find_balance(counted, row, budget, balance);
		balances->of_rows[row - tally->rows.items] =
			(size_t)(balance - balances->list.items);
	}
	return 0;
}

static void release(void *state)
{
	struct balance_list *balances = state;

	MAP_RELEASE(&balances->list);
	free(balances->of_rows);
	free(balances);
}

/* NULL for the totals too: rows without a budget would spend the others'. */
static const struct balance *balance_of(const struct balance_list *balances, const struct row *row)
{
	const struct balance *balance;

	if (!row->keys)
		return NULL;
	balance = &balances->list
			   .items[balances->of_rows[row - balances->counted->tally->rows.items]];
	return balance->outlays ? balance : NULL;
}

static struct cell amount_cell(const struct balance *balance, int64_t amount)
{
	return balance->is_money ? cell_money(amount) : cell_hours(amount);
}

/* Halfway between two hundredths, what is left must round the other way from what was spent. */
static struct cell left_cell(const struct balance *balance)
{
	struct cell left = amount_cell(balance, balance->allowed - balance->spent);
	double spent = cell_hours(balance->spent).real;
	char printed[40];

	if (balance->is_money)
		return left;
	snprintf(printed, sizeof(printed), "%.2f", spent);
	left.real *= (strtod(printed, NULL) > spent) == (left.real > 0) ? 1 - 2 * DBL_EPSILON
									: 1 + 2 * DBL_EPSILON;
	return left;
}

static struct cell day_cell(const struct zone *zone, int64_t instant)
{
	struct window day = period_around(PERIOD_DAY, instant, zone).window;

	return (struct cell){ CELL_DATE, .integer = zone_day(zone, day.since) };
}

static void fill_grant(const struct zone *zone, const struct balance *balance, struct cell *cells)
{
	cells[BUDGET_FROM] = day_cell(zone, balance->window.since);
	cells[BUDGET_TO] = day_cell(zone, balance->window.until - 1);
	cells[BUDGET_ELAPSED_PERCENT] =
		cell_percent(window_length(balance->counted), window_length(balance->window));
	if (balance->last_at)
		cells[BUDGET_RUNS_OUT] = day_cell(zone, balance->last_at);
}

static void fill(const void *state, const struct row *row, struct cell *cells)
{
	const struct tally *tally = ((const struct balance_list *)state)->counted->tally;
	const struct balance *balance = balance_of(state, row);

	if (!balance)
		return;
	cells[BUDGET_ALLOWED] = amount_cell(balance, balance->allowed);
	if (balance->is_grant)
		fill_grant(tally->question->zone, balance, cells);
	/* Jobs that cannot be seen would not make it less. */
	if (balance->spent && !balance->allowed)
		cells[BUDGET_USED_PERCENT] = cell_boundless();
	if (balance->is_hidden)
		return;
	cells[BUDGET_LEFT] = left_cell(balance);
	if (balance->allowed)
		cells[BUDGET_USED_PERCENT] = cell_percent(balance->spent, balance->allowed);
	if (tally->request.tables->has_grants)
		cells[BUDGET_SPENT] = amount_cell(balance, balance->spent);
}

static void warn(const void *state, const struct row *row, struct warnings *warnings)
{
	const struct tally *tally = ((const struct balance_list *)state)->counted->tally;

	if (balance_of(state, row) && is_out_of_sight(tally, budgets_of_row(tally, row)))
		warnings->of[WARNING_PRIVATE_DATA] = tally->data->hidden;
}

static void make_trend(const struct balance *balance, struct report *report)
{
	struct budget_trend *trend = &report->budget_trend;

	trend->is_money = balance->is_money;
	trend->unit = trend_unit_for(balance->window);
	for (struct window rest = balance->window; window_length(rest);) {
		struct budget_step step = { .is_forecast = rest.since >= balance->counted.until };
		double spent = (double)balance->spent;

		/* A step ends where counting did, so that each is either fact or forecast. */
		step.window =
			window_overlap(period_around(trend->unit, rest.since, report->zone).window,
				       step.is_forecast ? rest : balance->counted);
		if (step.is_forecast)
			spent *= (double)(step.window.until - balance->window.since) /
				 (double)balance->known_s;
		else if (step.window.until < balance->counted.until)
			spent = spent_until(balance, step.window.until);
		step.left = ((double)balance->allowed - spent) /
			    (balance->is_money ? 100 : (double)HOUR_S);
		*VECTOR_PUSH(&trend->steps) = step;
		rest.since = step.window.until;
	}
}

static void finish(const void *state, struct report *report)
{
	const struct balance_list *balances = state;
	const struct balance *balance = balances->list.items;

	report->has_one_budget = balances->list.count == 1 && balance->outlays;
	if (report->has_one_budget && balances->counted->wants_trend && !balance->is_hidden &&
	    balance->known_s)
		make_trend(balance, report);
}

const struct measure budget_measure = {
	"budget", fill,
	.columns = {
		{ "budget", "Budget", "the allowance for the period", UNIT_HOURS,
		  .topic = TOPIC_BUDGET },
		{ "budget_remaining", "Left", "the allowance less what was used", UNIT_HOURS,
		  .topic = TOPIC_BUDGET, .is_chief = true },
		{ "budget_used_percent", "Of budget", "how much of the allowance was used", UNIT_PERCENT,
		  .topic = TOPIC_BUDGET, .is_figure = true },
		{ "budget_from", "From", "the grant's first day", UNIT_DATE,
		  .topic = TOPIC_BUDGET },
		{ "budget_to", "To", "the grant's last day", UNIT_DATE,
		  .topic = TOPIC_BUDGET },
		{ "budget_spent", "Spent", "all that was used of the grant", UNIT_HOURS,
		  .topic = TOPIC_BUDGET },
		{ "budget_elapsed_percent", "Of its time", "how much of the grant's time has passed", UNIT_PERCENT,
		  .topic = TOPIC_BUDGET },
		{ "budget_runs_out", "Runs out", "the day when it was spent, or will be at the mean rate so far", UNIT_DATE,
		  .topic = TOPIC_BUDGET },
	},
	.adapt = adapt, .prepare = prepare, .release = release, .warn = warn, .finish = finish,
};
