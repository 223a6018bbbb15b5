#include "ledger/grants.h"

#include "ledger/empty_rows.h"
#include "ledger/warnings/warnings.h"

/* Warnings about capacity, or about the question itself, say nothing of a grant. */
#define WARNINGS_ABOUT_USE                                                                         \
	(BIT(WARNING_COVERAGE_GAP) | BIT(WARNING_LEGACY_DUMP) | BIT(WARNING_GPUS_UNTRACKED) |      \
	 BIT(WARNING_PRIVATE_DATA) | BIT(WARNING_RUNAWAY) | BIT(WARNING_FRACTIONAL_GPUS) |         \
	 BIT(WARNING_TIME_ZONE) | BIT(WARNING_ROWS_SKIPPED) | BIT(WARNING_SAMPLE_GAP) |            \
	 BIT(WARNING_MIXED_SOURCES) | BIT(WARNING_PURGED) | BIT(WARNING_POSSIBLE_DUPLICATES))

static void note_shown(struct grants *grants, const struct rule *budget)
{
	struct window *window = &grants->ground.question.period.window;
	const uintptr_t address = (uintptr_t)budget;

	if (!budget || !budget->until)
		return;
	intern_add(&grants->shown, BYTES_OF(address));
	*window = window_around(*window, budget_window(budget));
}

/* Steps end where grants do, so a piece is wholly in one or outside it. */
static bool spends_a_grant(void *context, struct key_reader *reader, const struct piece *piece)
{
	const struct grants *grants = context;
	const struct rule *budget;
	uintptr_t address;
	struct cell cell;

	keys_fill(&grants->tally.request.keys, reader, piece, &cell);
	budget = key_budget(reader, &cell);
	address = (uintptr_t)budget;
	return budget && intern_find(&grants->shown, BYTES_OF(address)) &&
	       windows_meet(budget_window(budget), piece->window);
}

/* From the first day of the grants that are shown, as far as the report goes. */
static void find_question(struct grants *grants, const struct tally *own)
{
	struct question *question = &grants->ground.question;

	*question = (struct question){ .zone = own->question->zone, .now = own->question->now };
	question->filter.names[FACET_CLUSTER] = own->question->filter.names[FACET_CLUSTER];
	VECTOR_EACH(row, &own->rows)
		note_shown(grants, key_budget(&own->reader, row->keys));
	note_shown(grants, tables_budget(own->request.tables, NULL, own->question->period.window));
	question->period.window.until =
		LESSER(question->period.window.until, question_so_far(own->question).until);
}

int grants_count(struct grants *grants, const struct plan *plan, struct tally *own,
		 struct error *err)
{
	struct ground *ground = &grants->ground;
	const struct tally_request request = {
		plan->keys,
		&grants->conditions,
		&plan->tables,
		own->request.texts,
		.budget_period = own->request.budget_period,
		.needs = plan->tables.budget_is_cost ? TALLY_COSTS : TALLY_PIECES,
		.takes = spends_a_grant,
		.context = grants,
	};

	find_question(grants, own);
	if (window_length(ground->question.period.window) == 0)
		return 0;
	/* Somebody's file may pass for the period that it is read for, but not for a grant's. */
	warn_of_sources(own->data, &ground->question, FILE_COVERS_OWN, &ground->gaps,
			&ground->warnings);
	if (plan->statement)
		grants->conditions = (struct conditions){ { *plan->statement }, 1 };
	else
		available_make(&ground->available, own->data, &ground->question, 0, NULL);
	if (ground_count(ground, own->data, request, &grants->tally, &grants->warnings, err) < 0)
		return error_prefix(err, "for the grants of %s", plan->tables.budgets.path);
	ground_warn(ground, &grants->tally, plan, "", &grants->warnings);
	VECTOR_EACH(row, &grants->tally.rows)
		if (!key_budget(&own->reader, row->keys)->name)
			empty_rows_add_budget(
				own, plan->statement,
				key_cell_text(row->keys, &grants->tally.reader.scratch));
	return 0;
}

void grants_warn(const struct grants *grants, struct warnings *warnings)
{
	for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
		const struct warning *doubt = &grants->warnings.of[code];

		if (doubt->count && (WARNINGS_ABOUT_USE & BIT(code)) && !warnings->of[code].count)
			warnings_add(warnings, code, doubt->count, "in a grant's time, %s",
				     doubt->example);
	}
}

void grants_release(struct grants *grants)
{
	tally_release(&grants->tally);
	ground_release(&grants->ground);
	intern_release(&grants->shown);
}
