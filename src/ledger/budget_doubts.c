#include "ledger/budget_doubts.h"

#include "ledger/warnings/warnings.h"

/* Warnings about capacity, or about the question itself, say nothing of a balance. */
#define WARNINGS_ABOUT_USE                                                                         \
	(BIT(WARNING_COVERAGE_GAP) | BIT(WARNING_LEGACY_DUMP) | BIT(WARNING_GPUS_UNTRACKED) |      \
	 BIT(WARNING_PRIVATE_DATA) | BIT(WARNING_RUNAWAY) | BIT(WARNING_FRACTIONAL_GPUS) |         \
	 BIT(WARNING_TIME_ZONE) | BIT(WARNING_ROWS_SKIPPED) | BIT(WARNING_SAMPLE_GAP) |            \
	 BIT(WARNING_MIXED_SOURCES) | BIT(WARNING_PURGED) | BIT(WARNING_POSSIBLE_DUPLICATES))

/* A dump that was written under a filter has some of a budget's use, which must not pass for all.
 */
static bool has_only_some(const struct dataset *data, const struct gaps *gaps)
{
	VECTOR_EACH(source, &data->sources)
		if ((filter_facets(&source->filter) & ~BIT(FACET_CLUSTER)) &&
		    windows_seconds(&gaps->of_any, source_known(source)))
			return true;
	return false;
}

/* Only the budgets that are shown matter: their names, and their time as far as the report goes. */
static void find_question(struct question *question, const struct shown_budgets *shown,
			  enum reach reach, const struct tally *own)
{
	const struct key *key = budgets_key(own->request.tables);

	question->period.window = window_overlap(question->period.window, shown->times[reach]);
	if ((key->facet & PEOPLE_FACETS) &&
	    !dataset_source_lacking(own->data, facet_kinds[key_facet(key)].label, question))
		question->filter.names[key_facet(key)] = shown->names;
}

static int find_doubts(struct budget_doubts *doubts, enum reach reach, const struct tally *own,
		       const struct plan *plan, struct error *err)
{
	struct ground *ground = &doubts->grounds[reach];
	struct warnings *warnings = &doubts->warnings[reach];
	struct conditions conditions = { 0 };
	const struct tally_request request = {
		{ { key_at(0) }, 1 }, &conditions, &plan->tables, .texts = own->request.texts
	};
	SCOPED(tally) tally = { 0 };

	find_question(&ground->question, &doubts->shown, reach, own);
	if (window_length(ground->question.period.window) == 0)
		return 0;
	/* Somebody's file may pass for the period that it is read for, but not for a grant's. */
	warn_of_sources(own->data, &ground->question,
			reach == REACH_GRANT ? FILE_COVERS_OWN : FILE_COVERS_ANY, &ground->gaps,
			&ground->warnings);
	if (plan->statement)
		conditions.items[conditions.count++] = *plan->statement;
	else
		available_make(&ground->available, own->data, &ground->question, 0, 0, NULL);
	if (ground_count(ground, own->data, request, &tally, warnings, err) < 0)
		return -1;
	ground_warn(ground, &tally, plan, "", warnings);
	doubts->known[reach].is_hidden =
		warnings->of[WARNING_PRIVATE_DATA].count || has_only_some(own->data, &ground->gaps);
	return 0;
}

int budget_doubts_find(struct budget_doubts *doubts, const struct spending *spending,
		       const struct tally *own, const struct plan *plan, struct error *err)
{
	for (enum reach reach = 0; reach < REACH_COUNT; reach++) {
		doubts->grounds[reach].question = spending->of[reach].question;
		doubts->known[reach].gaps = &doubts->grounds[reach].gaps;
		if (find_doubts(doubts, reach, own, plan, err) < 0)
			return -1;
	}
	return 0;
}

void budget_doubts_warn(const struct budget_doubts *doubts, struct warnings *warnings)
{
	static const char *const where[] = {
		[REACH_PERIOD] = "in the use of a budget", [REACH_GRANT] = "in a grant's time"
	};

	for (enum reach reach = REACH_COUNT; reach-- > 0;)
		for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
			const struct warning *doubt = &doubts->warnings[reach].of[code];

			if (doubt->count && (WARNINGS_ABOUT_USE & BIT(code)) &&
			    !warnings->of[code].count)
				warnings_add(warnings, code, doubt->count, "%s, %s", where[reach],
					     doubt->example);
		}
}

void budget_doubts_release(struct budget_doubts *doubts)
{
	for (enum reach reach = 0; reach < REACH_COUNT; reach++)
		ground_release(&doubts->grounds[reach]);
	intern_release(&doubts->shown.names);
}
