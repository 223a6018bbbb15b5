/* Allowances, for the period or as grants with dates, set against what each row used. */
#include <float.h>
#include <stdio.h>

#include "ledger/grant_use.h"

/* The last budget of a name that meets a window. NULL names the blank row. */
static const struct rule *last_budget(const struct ledger *ledger, const char *name,
				      struct window window)
{
	const struct rules *budgets = &ledger->plan->tables.budgets;
	size_t selector = key_selector(ledger->plan->tables.budget_key);
	uint32_t selectors[SELECTOR_COUNT] = { 0 };
	const struct rule *rule;

	selectors[selector] = name ? rules_find_name(budgets, name) : 0;
	rule = rules_in_force(budgets, selectors, name ? BIT(selector) : 0, false,
			      window.until - 1);
	return rule && budget_window(rule).until > window.since ? rule : NULL;
}

static struct window period_shown(const struct ledger *ledger)
{
	return (ledger->granting ? ledger->granting : ledger)->question->period.window;
}

const struct rule *budget_for(struct ledger *ledger, const struct cell *key)
{
	const char *name = row_cells_key_text(ledger, key);

	return last_budget(ledger, last_budget(ledger, name, ALL_TIME) ? name : NULL,
			   period_shown(ledger));
}

/* Steps end where grants do, so a piece is wholly in one or outside it. */
bool budget_takes_piece(struct ledger *ledger, const struct piece *piece)
{
	const struct key *key = ledger->plan->keys[0];
	const struct rule *budget;
	struct cell cell;

	key->fill(ledger, key, piece, &cell);
	budget = budget_for(ledger, &cell);
	return budget &&
	       ledger->granting->grant_use
		       ->is_shown[budget - ledger->plan->tables.budgets.rules.items] &&
	       windows_meet(budget_window(budget), piece->window);
}

/* The run's account or the nearest above it that has a budget in a window, or NULL. */
static const char *nearest_holder(const struct ledger *ledger, const struct piece *piece,
				  struct window window)
{
	const struct run_set *set = &ledger->data->runs;
	const char *account = run_label(set, piece->run, FIELD_ACCOUNT);

	for (int depth = 0; account && depth < DEEPEST_ACCOUNT; depth++) {
		if (last_budget(ledger, account, window))
			return account;
		account = account_tree_parent(&ledger->data->accounts,
					      run_label(set, piece->run, FIELD_CLUSTER), account,
					      piece->step->window.since);
	}
	return NULL;
}

/* Time that no grant of its day covers still joins the row of a grant that is shown. */
static void fill_holder(struct ledger *ledger, const struct key *key, const struct piece *piece,
			struct cell *cells)
{
	const struct run_set *set = &ledger->data->runs;
	const struct labels *labels = run_set_labels(set, piece->run->labels);
	int64_t alike[] = { labels->of[FIELD_CLUSTER], labels->of[FIELD_ACCOUNT],
			    piece->step->window.since };
	const char **known = MAP_ADD(&ledger->budget_holders, BYTES_OF(alike), NULL);

	if (!*known) {
		const char *holder = nearest_holder(ledger, piece, piece->step->window);

		if (!holder)
			holder = nearest_holder(ledger, piece, period_shown(ledger));
		*known = key_text(ledger, key,
				  holder ? holder : run_label(set, piece->run, FIELD_ACCOUNT));
	}
	*cells = cell_text(*known);
}

const struct key budget_account_key = {
	"account",
	fill_holder,
	{ "account", "Account", "the account charged", UNIT_KEY, .names_people = true },
	.fields = BIT(FIELD_ACCOUNT),
	.facet = BIT(FACET_ACCOUNT),
	.is_label = true,
	.label = FIELD_ACCOUNT,
};

void budget_adapt_columns(const struct plan *plan, struct column *columns)
{
	for (size_t i = 0; i < MOST_MEASURE_COLUMNS; i++)
		if (columns[i].unit == UNIT_HOURS && plan->tables.budget_is_cost)
			columns[i].unit = UNIT_MONEY;
	if (!plan->tables.has_grants)
		columns[BUDGET_FROM].name = NULL;
}

/* A budget and its use, in GPU-seconds or in hundredths of money. */
struct balance {
	bool is_money, is_grant;
	int64_t allowed, spent;
	struct window window, counted;
	const struct row *use;
	const struct ledger *priced_by;
};

static const struct row *use_of_grant(struct ledger *ledger, const struct row *row)
{
	static const struct row unused;
	const struct row **found =
		MAP_FIND(&ledger->grant_use->rows, span_of(row_cells_key_text(ledger, row->keys)));

	return found ? *found : &unused;
}

/* The totals have no balance: rows without a budget would spend the others'. */
static bool find_balance(struct ledger *ledger, const struct row *row, struct balance *balance)
{
	const struct rule *budget = row->keys ? budget_for(ledger, row->keys) : NULL;
	int64_t hundredths;

	ledger->has_time_without_budget |=
		row->keys && row->gpu_seconds && !(budget && budget->name);
	if (!budget || !decimal_hundredths(&budget->number, 1, &hundredths))
		return false;
	*balance = (struct balance){ ledger->plan->tables.budget_is_cost, budget->until != 0,
				     .window = row->window, .use = row, .priced_by = ledger };
	if (balance->is_grant) {
		balance->window = budget_window(budget);
		balance->use = use_of_grant(ledger, row);
		balance->priced_by = &ledger->grant_use->ledger;
	}
	balance->counted = balance->window;
	balance->counted.until =
		LESSER(balance->window.until, question_so_far(ledger->question).until);
	balance->allowed = balance->is_money ? hundredths : hundredths * HOUR_S / 100;
	balance->spent = balance->is_money ? balance->use->cost : balance->use->gpu_seconds;
	return true;
}

static struct cell amount_cell(const struct balance *balance, int64_t amount)
{
	return balance->is_money ? (struct cell){ CELL_MONEY, .integer = amount }
				 : cell_hours(amount);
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

static struct cell day_cell(const struct ledger *ledger, int64_t instant)
{
	const struct zone *zone = ledger->question->zone;
	struct window day = period_around(PERIOD_DAY, instant, zone).window;

	return (struct cell){ CELL_DATE, .integer = zone_day(zone, day.since) };
}

static void fill_grant(struct ledger *ledger, const struct balance *balance, struct cell *cells)
{
	const int64_t elapsed_s = window_length(balance->counted);
	const int64_t length_s = window_length(balance->window);
	long double lasts_s = length_s;

	if (balance->spent)
		lasts_s = (long double)elapsed_s * balance->allowed / balance->spent;
	cells[BUDGET_FROM] = day_cell(ledger, balance->window.since);
	cells[BUDGET_TO] = day_cell(ledger, balance->window.until - 1);
	cells[BUDGET_ELAPSED_PERCENT] = cell_percent(elapsed_s, length_s);
	if (lasts_s < length_s)
		cells[BUDGET_RUNS_OUT] = day_cell(ledger, balance->window.since + (int64_t)lasts_s);
}

int budget_fill(struct ledger *ledger, const struct row *row, struct cell *cells, struct error *err)
{
	struct balance balance;

	(void)err;
	if (!find_balance(ledger, row, &balance))
		return 0;
	cells[BUDGET_ALLOWED] = amount_cell(&balance, balance.allowed);
	cells[BUDGET_LEFT] = left_cell(&balance);
	cells[BUDGET_USED_PERCENT] = cell_percent(balance.spent, balance.allowed);
	if (ledger->plan->tables.has_grants)
		cells[BUDGET_SPENT] = amount_cell(&balance, balance.spent);
	if (balance.is_grant)
		fill_grant(ledger, &balance, cells);
	return 0;
}

/* In GPU-hours or in money, for each second. A chart needs no exact arithmetic. */
static double spending_of(const struct balance *balance, const struct piece *piece)
{
	double gpu_hours = cell_hours(piece->share->count[RESOURCE_GPU]).real;

	if (!balance->is_money || !piece->price)
		return gpu_hours;
	return gpu_hours * strtod(balance->priced_by->prices.items[piece->price - 1].text, NULL);
}

static double spent_in(const struct balance *balance, struct window window)
{
	double spent = 0;

	for (size_t i = 0; i < balance->use->piece_count; i++) {
		const struct piece *piece = &balance->use->pieces[i];
		int64_t seconds = window_length(window_overlap(piece->window, window));

		if (seconds)
			spent += spending_of(balance, piece) * (double)seconds;
	}
	return spent;
}

void budget_make_trend(struct ledger *ledger)
{
	struct budget_trend *trend = &ledger->report->budget_trend;
	struct balance balance;
	double scale, left;

	if (!ledger->plan->tables.budgets.path || ledger->rows.count != 1 ||
	    !find_balance(ledger, ledger->rows.items, &balance) || !window_length(balance.counted))
		return;
	trend->is_money = balance.is_money;
	trend->unit = trend_unit_for(balance.window);
	scale = balance.is_money ? 100 : (double)HOUR_S;
	left = (double)balance.allowed / scale;
	for (struct window rest = balance.window; window_length(rest);) {
		struct budget_step step = { .is_forecast = rest.since >= balance.counted.until };
		struct window so_far;

		/* A step ends where counting did, so that each is either fact or forecast. */
		step.window = window_overlap(
			period_around(trend->unit, rest.since, ledger->question->zone).window,
			step.is_forecast ? rest : balance.counted);
		so_far = (struct window){ balance.window.since, step.window.until };
		left -= step.is_forecast ? 0 : spent_in(&balance, step.window);
		step.left = left;
		if (so_far.until >= balance.counted.until)
			step.left = ((double)balance.allowed -
				     (double)balance.spent * (double)window_length(so_far) /
					     (double)window_length(balance.counted)) /
				    scale;
		*VECTOR_PUSH(&trend->steps) = step;
		rest.since = step.window.until;
	}
}
