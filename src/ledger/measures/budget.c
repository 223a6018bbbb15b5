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
	const struct row *use;
	const struct tally *tally; /* that has the use */
};

/* A balance counts other people's jobs, so a question about one's own does not make it whole. */
static bool is_out_of_sight(const struct tally *tally, const struct row *row)
{
	const struct key *key = tally->request.keys.items[0];

	return tally->data->hidden.count &&
	       !(key->facet &&
		 intern_has(&tally->data->visible.names[key_facet(key)], row->keys->text));
}

/* The totals have no balance: rows without a budget would spend the others'. */
static bool find_balance(const struct counted *counted, const struct row *row,
			 struct balance *balance)
{
	static const struct row unused;
	const struct tally *tally = counted->tally;
	const struct rule *budget = row->keys ? key_budget(&tally->reader, row->keys) : NULL;
	int64_t hundredths;

	if (!budget || !decimal_hundredths(&budget->number, 1, &hundredths))
		return false;
	*balance = (struct balance){ tally->request.tables->budget_is_cost,
				     budget->until != 0,
				     counted->hides_jobs || is_out_of_sight(tally, row),
				     .window = row->window,
				     .use = row,
				     .tally = tally };
	if (balance->is_grant) {
		const struct row *use = tally_find_row(counted->grant_use, row->keys);

		balance->window = budget_window(budget);
		balance->use = use ? use : &unused;
		balance->tally = counted->grant_use;
	}
	balance->counted = balance->window;
	balance->counted.until =
		LESSER(balance->window.until, question_so_far(tally->question).until);
	balance->known_s =
		window_length(balance->counted) -
		windows_seconds(tally_gaps_of(balance->tally, balance->use), balance->counted);
	balance->allowed = balance->is_money ? hundredths : hundredths * HOUR_S / 100;
	balance->spent = balance->is_money ? balance->use->cost : row_held(balance->use);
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

static struct cell day_cell(const struct zone *zone, int64_t instant)
{
	struct window day = period_around(PERIOD_DAY, instant, zone).window;

	return (struct cell){ CELL_DATE, .integer = zone_day(zone, day.since) };
}

static void fill_grant(const struct zone *zone, const struct balance *balance, struct cell *cells)
{
	const int64_t elapsed_s = window_length(balance->counted);
	const int64_t length_s = window_length(balance->window);
	long double lasts_s = length_s;

	if (balance->spent && balance->known_s)
		lasts_s = (long double)balance->known_s * balance->allowed / balance->spent;
	cells[BUDGET_FROM] = day_cell(zone, balance->window.since);
	cells[BUDGET_TO] = day_cell(zone, balance->window.until - 1);
	cells[BUDGET_ELAPSED_PERCENT] = cell_percent(elapsed_s, length_s);
	if (lasts_s < length_s && !balance->is_hidden)
		cells[BUDGET_RUNS_OUT] = day_cell(zone, balance->window.since + (int64_t)lasts_s);
}

static void fill(const void *state, const struct row *row, struct cell *cells)
{
	const struct counted *counted = state;
	struct balance balance;

	if (!find_balance(counted, row, &balance))
		return;
	cells[BUDGET_ALLOWED] = amount_cell(&balance, balance.allowed);
	if (balance.is_grant)
		fill_grant(counted->tally->question->zone, &balance, cells);
	if (balance.is_hidden)
		return;
	cells[BUDGET_LEFT] = left_cell(&balance);
	cells[BUDGET_USED_PERCENT] = cell_percent(balance.spent, balance.allowed);
	if (counted->tally->request.tables->has_grants)
		cells[BUDGET_SPENT] = amount_cell(&balance, balance.spent);
}

static void warn(const void *state, const struct row *row, struct warnings *warnings)
{
	const struct counted *counted = state;
	struct balance balance;

	if (find_balance(counted, row, &balance) && is_out_of_sight(counted->tally, row))
		warnings->of[WARNING_PRIVATE_DATA] = counted->tally->data->hidden;
}

/* In GPU-hours or in money, for each second. A chart needs no exact arithmetic. */
static double spending_of(const struct balance *balance, const struct piece *piece)
{
	double gpu_hours = cell_hours(piece->share->count[RESOURCE_GPU]).real;

	if (!balance->is_money || !piece->line)
		return gpu_hours;
	return gpu_hours * strtod(intern_string(balance->tally->request.texts, piece->line), NULL);
}

static double spent_in(const struct balance *balance, struct window window)
{
	double spent = 0;

	for (size_t i = 0; i < balance->use->piece_count; i++) {
		const struct piece *piece = row_piece(balance->tally, balance->use, i);
		int64_t seconds = window_length(window_overlap(piece->window, window));

		if (seconds)
			spent += spending_of(balance, piece) * (double)seconds;
	}
	return spent;
}

static void make_trend(const void *state, struct report *report)
{
	const struct counted *counted = state;
	struct budget_trend *trend = &report->budget_trend;
	struct balance balance;
	double scale, left;

	if (!counted->wants_trend || counted->tally->rows.count != 1 ||
	    counted->tally->rows.items->is_folded ||
	    !find_balance(counted, counted->tally->rows.items, &balance) || balance.is_hidden ||
	    !balance.known_s)
		return;
	trend->is_money = balance.is_money;
	trend->unit = trend_unit_for(balance.window);
	scale = balance.is_money ? 100 : (double)HOUR_S;
	left = (double)balance.allowed / scale;
	for (struct window rest = balance.window; window_length(rest);) {
		struct budget_step step = { .is_forecast = rest.since >= balance.counted.until };
		struct window so_far;

		/* A step ends where counting did, so that each is either fact or forecast. */
		step.window =
			window_overlap(period_around(trend->unit, rest.since, report->zone).window,
				       step.is_forecast ? rest : balance.counted);
		so_far = (struct window){ balance.window.since, step.window.until };
		left -= step.is_forecast ? 0 : spent_in(&balance, step.window);
		step.left = left;
		if (so_far.until >= balance.counted.until)
			step.left = ((double)balance.allowed -
				     (double)balance.spent * (double)window_length(so_far) /
					     (double)(step.is_forecast
							      ? balance.known_s
							      : window_length(balance.counted))) /
				    scale;
		*VECTOR_PUSH(&trend->steps) = step;
		rest.since = step.window.until;
	}
}

const struct measure budget_measure = {
	"budget", fill,
	.columns = {
		{ "budget", "Budget", "the allowance for the period", UNIT_HOURS,
		  .topic = TOPIC_BUDGET },
		{ "budget_remaining", "Left", "the allowance less what was used", UNIT_HOURS,
		  .topic = TOPIC_BUDGET },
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
		{ "budget_runs_out", "Runs out", "the day when it is spent, at the mean rate so far", UNIT_DATE,
		  .topic = TOPIC_BUDGET },
	},
	.adapt = adapt, .needs = TALLY_PIECES, .warn = warn, .finish = make_trend,
};
