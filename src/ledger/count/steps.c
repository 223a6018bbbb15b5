/* Cutting the window wherever a time key, a rate or a grant changes, or an account moves. */
#include "gpuacct/base/search.h"
#include "ledger/count/stages.h"

/* The value of a time key, and how long it stays. */
struct time_value {
	struct window window;
	const char *label;
};

static struct time_value time_value_at(struct tally *tally, unsigned unit, int64_t instant)
{
	const struct zone *zone = tally->question->zone;
	const struct period_clock clock = { zone, .year_starts = tally->request.year_starts };
	struct intern *texts = tally->request.texts;
	struct period period;
	struct span label;

	if (unit == TIME_HOUR) {
		/* HH of YYYY-MM-DDTHH:MM:SS */
		struct time_text time = zone_format(zone, instant);

		return (struct time_value){
			{ instant, zone_hour_end(zone, instant) },
			intern_keep(texts, (struct span){ time.text + sizeof("YYYY-MM-DD"), 2 })
		};
	}
	period = period_around_fiscal(unit == TIME_WEEKDAY ? PERIOD_DAY : unit, instant, &clock);
	label = span_of(period.label);
	if (unit == TIME_WEEKDAY)
		label = weekday_name(calendar_weekday(zone_day(zone, period.window.since)));
	return (struct time_value){ period.window, intern_keep(texts, label) };
}

/* `values` are those of the step before. */
static void cut_by_key(struct tally *tally, const struct key *key, struct time_value *values,
		       struct step *step)
{
	struct time_value *value = &values[key->unit];

	if (!key->is_time)
		return;
	if (!value->label || step->window.since >= value->window.until)
		*value = time_value_at(tally, key->unit, step->window.since);
	step->labels[key->unit] = value->label;
	step->window = window_overlap(step->window, value->window);
}

/* A period that is compared with another takes, day for day, the budgets of that one. */
static void cut_by_budgets(const struct tally *tally, struct step *step)
{
	const struct window other = tally->request.budget_period;
	const bool has_other = window_length(other) > 0;
	const int64_t shift = has_other ? other.since - tally->question->period.window.since : 0;
	int64_t change;

	step->budget_at = step->window.since + shift;
	if (has_other)
		step->budget_at = LESSER(step->budget_at, other.until - 1);
	change = instants_around(&tally->request.tables->budgets.changes, step->budget_at).until;
	if (!has_other || change < other.until)
		step->window.until = LESSER(step->window.until, change - shift);
}

static void add_step(struct tally *tally, struct time_value *values, struct step *step)
{
	step->dates = tally->question->period.window;
	VECTOR_EACH(key, &tally->request.keys) {
		cut_by_key(tally, *key, values, step);
		if (key_names_dates(*key))
			step->dates = window_overlap(step->dates, values[(*key)->unit].window);
	}
	VECTOR_EACH(condition, tally->request.conditions)
		cut_by_key(tally, condition->key, values, step);
	step->is_counted = matches_try(&tally->matches, &tally->reader,
				       &(struct piece){ .step = step }, STAGE_STEP);
	if (step->is_counted)
		windows_append(&tally->counted, step->window);
	*VECTOR_PUSH(&tally->steps) = *step;
}

void steps_make(struct tally *tally)
{
	const struct instants *eras = &tally->selection.eras;
	const struct rules *rates = tally->charges.prices.rates;
	const struct zone *zone = tally->question->zone;
	struct time_value values[TIME_UNIT_COUNT] = { 0 };
	struct window left = tally->question->period.window;

	do {
		struct window priced = tally->question->period.window;
		struct step step = { .era = search_last_begun(eras->items, eras->count,
							      sizeof(*eras->items), left.since) };

		if (rates) {
			const struct window month =
				period_around(PERIOD_MONTH, left.since, zone).window;

			priced =
				window_overlap(month, instants_around(&rates->changes, left.since));
			step.month = (uint32_t)zone_day(zone, month.since);
		}
		step.priced_since = GREATER(priced.since, tally->question->period.window.since);
		step.window = window_overlap(window_overlap(left, priced),
					     instants_around(eras, left.since));
		cut_by_budgets(tally, &step);
		add_step(tally, values, &step);
		left.since = step.window.until;
	} while (window_length(left));
}
