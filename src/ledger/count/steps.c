/* Cutting the window wherever a time key, a rate or a grant changes, or an account moves. */
#include "ledger/ledger.h"

/* The value of a time key, and how long it stays. */
struct time_value {
	struct window window;
	const char *label;
};

static struct time_value time_value_at(struct ledger *ledger, unsigned unit, int64_t instant)
{
	const struct zone *zone = ledger->question->zone;
	const struct period_clock clock = { zone, .year_starts = ledger->plan->year_starts };
	struct intern *texts = &ledger->report->texts;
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
static void cut_by_key(struct ledger *ledger, const struct key *key, struct time_value *values,
		       struct step *step)
{
	struct time_value *value = &values[key->unit];

	if (!key->is_time)
		return;
	if (!value->label || step->window.since >= value->window.until)
		*value = time_value_at(ledger, key->unit, step->window.since);
	step->labels[key->unit] = value->label;
	step->window = window_overlap(step->window, value->window);
}

static void add_step(struct ledger *ledger, struct time_value *values, struct step *step)
{
	const struct plan *plan = ledger->plan;

	step->dates = ledger->question->period.window;
	for (size_t i = 0; i < plan->key_count; i++) {
		cut_by_key(ledger, plan->keys[i], values, step);
		if (key_names_dates(plan->keys[i]))
			step->dates =
				window_overlap(step->dates, values[plan->keys[i]->unit].window);
	}
	for (size_t i = 0; i < plan->condition_count; i++)
		cut_by_key(ledger, plan->conditions[i].key, values, step);
	step->is_counted = where_passes(ledger, &(struct piece){ .step = step }, STAGE_STEP);
	if (step->is_counted)
		windows_append(&ledger->counted, step->window);
	*VECTOR_PUSH(&ledger->steps) = *step;
}

void steps_make(struct ledger *ledger)
{
	const struct question *question = ledger->question;
	struct time_value values[TIME_UNIT_COUNT] = { 0 };
	struct window left = question->period.window;
	VECTOR(int64_t) changes = { 0 };
	int64_t priced_since = left.since;
	size_t next_change = 0;

	VECTOR_EACH(rule, &ledger->plan->tables.rates.rules)
		*VECTOR_PUSH(&changes) = rule->from;
	VECTOR_EACH(grant, &ledger->plan->tables.budgets.rules) {
		*VECTOR_PUSH(&changes) = budget_window(grant).since;
		*VECTOR_PUSH(&changes) = budget_window(grant).until;
	}
	VECTOR_SORT(&changes, memory_compare_int64);

	do {
		struct step step = { .window = left,
				     .era = selection_era(&ledger->selection, left.since) };

		if (step.era + 1 < ledger->selection.eras.count)
			step.window.until = ledger->selection.eras.items[step.era + 1];

		for (; next_change < changes.count; next_change++) {
			if (changes.items[next_change] > left.since) {
				step.window.until =
					LESSER(step.window.until, changes.items[next_change]);
				break;
			}
			priced_since = left.since;
		}
		step.priced_since = priced_since;
		add_step(ledger, values, &step);
		left.since = step.window.until;
	} while (window_length(left));
	free(changes.items);
}

static void list_row_times(struct ledger *ledger)
{
	const struct plan *plan = ledger->plan;
	const char *labels[TIME_UNIT_COUNT] = { 0 };

	VECTOR_EACH(step, &ledger->steps) {
		for (size_t i = 0; i < plan->key_count; i++)
			if (plan->keys[i]->is_time)
				labels[plan->keys[i]->unit] = step->labels[plan->keys[i]->unit];
		if (step->is_counted)
			windows_append(MAP_ADD(&ledger->row_times, BYTES_OF(labels), NULL),
				       step->window);
	}
}

const struct windows *steps_of_row(struct ledger *ledger, const struct row *row)
{
	static const struct windows none;
	const char *labels[TIME_UNIT_COUNT] = { 0 };
	const struct cell *cell = row->keys;
	const struct windows *found;

	if (!cell)
		return &ledger->counted;
	if (ledger->row_times.count == 0)
		list_row_times(ledger);
	for (size_t i = 0; i < ledger->plan->key_count; i++) {
		const struct key *key = ledger->plan->keys[i];

		if (key->is_time)
			labels[key->unit] = cell->text;
		cell += key_width(key);
	}
	found = MAP_FIND(&ledger->row_times, BYTES_OF(labels));
	return found ? found : &none;
}

int64_t steps_counted_seconds(const struct ledger *ledger, struct window window)
{
	const struct windows *counted = &ledger->counted;
	size_t first = 0;
	int64_t seconds = 0;

	for (size_t count = counted->count; count > 1; count -= count / 2)
		first += counted->items[first + count / 2].since <= window.since ? count / 2 : 0;
	for (size_t i = first; i < counted->count && counted->items[i].since < window.until; i++)
		seconds += window_length(window_overlap(counted->items[i], window));
	return seconds;
}

void steps_release(struct ledger *ledger)
{
	VECTOR_EACH(windows, &ledger->row_times)
		free(windows->items);
	MAP_RELEASE(&ledger->row_times);
	free(ledger->counted.items);
	free(ledger->steps.items);
}
