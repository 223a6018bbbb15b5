/* Cutting the window wherever a time key, a rate or a grant changes, or an account moves. */
#include "ledger/ledger.h"

void steps_make(struct ledger *ledger)
{
	const struct question *question = ledger->question;
	struct intern *texts = &ledger->report->texts;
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
		for (size_t i = 0; i < ledger->plan->key_count; i++) {
			const struct key *key = ledger->plan->keys[i];
			struct period period;

			if (!key->is_time)
				continue;
			period = period_around(key->unit, left.since, question->zone);
			step.within[key->unit].window = period.window;
			step.within[key->unit].label = intern_keep(texts, span_of(period.label));
			step.window = window_overlap(step.window, period.window);
		}
		*VECTOR_PUSH(&ledger->steps) = step;
		left.since = step.window.until;
	} while (window_length(left));
	free(changes.items);
}
