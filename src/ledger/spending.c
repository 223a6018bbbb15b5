#include "ledger/spending.h"

#include "ledger/plan.h"

/* Other use is counted too, since it shares its account's cents, but it needs no rate. */
static bool is_spending(void *context, struct key_reader *reader, const struct piece *piece)
{
	const struct spent *spent = context;
	const struct rule *budget = budgets_of_piece(reader, piece);

	return budget &&
	       (budget->until ? budget->until : piece->window.until) > spent->period.since;
}

static void note_outlay(void *context, const struct piece *piece, const struct charge *charge)
{
	struct spent *spent = context;
	struct outlay outlay = { (uint32_t)piece->window.since, (uint32_t)piece->window.until, 0 };
	struct outlays *outlays;

	VECTOR_LENGTHEN(&spent->outlays, (size_t)piece->row + 1);
	outlays = &spent->outlays.items[piece->row];
	outlays->is_drawn_on |=
		selection_passes(&spent->people, piece->run->labels, piece->step->era) &&
		(share_is_empty(piece->share) ? spent->people.no_type
					      : spent->people.gpu_types[piece->share->type]);
	if (!spent->lists_outlays || !is_spending(spent, &spent->tally.reader, piece))
		return;
	if (!spent->tally.request.tables->budget_is_cost) {
		outlay.amount = (double)piece_seconds(piece, RESOURCE_GPU);
	} else if (charge) {
		outlay.amount =
			decimal_real(&charge->line->amount) * (double)charge->times * 100 / HOUR_S;
		/* A shortfall has no quantity, and is booked in the run's last second. */
		if (decimal_real(&charge->line->quantity) == 0)
			outlay.since = outlay.until - 1;
	}
	*VECTOR_PUSH(&outlays->list) = outlay;
}

/*
 * A filter on the budgets' own key only picks among them, unless it picks a sub-account. So the
 * sources need only have what it leaves.
 */
static void narrow(struct spent *spent, enum reach reach, const struct question *asked,
		   const struct plan *plan)
{
	const unsigned own = budgets_key(&plan->tables)->facet & ~BIT(FACET_ACCOUNT);
	const unsigned ignored = reach == REACH_GRANT ? ~BIT(FACET_CLUSTER) : PEOPLE_FACETS;
	struct window *window = &spent->question.period.window;

	spent->question = *asked;
	spent->question.filter = filter_without(&asked->filter, ignored & ~own);
	spent->period = *window;
	spent->lists_outlays = reach == REACH_GRANT || plan->wants_trend;
	if (reach == REACH_GRANT)
		*window = (struct window){ plan_grants_reach(plan, *window).since,
					   question_so_far(asked).until };
	spent->counted = spent->question;
	spent->counted.filter = filter_without(&asked->filter, ignored);
	VECTOR_EACH(condition, &plan->conditions)
		if (reach == REACH_PERIOD && !key_picks_jobs(condition->key))
			spent->conditions.items[spent->conditions.count++] = *condition;
}

static int count(struct spending *spending, enum reach reach, const struct dataset *data,
		 const struct question *asked, const struct plan *plan, struct error *err)
{
	const struct tables *tables = &plan->tables;
	const struct filter people =
		filter_without(&asked->filter, ~(PEOPLE_FACETS | budgets_key(tables)->facet));
	struct spent *spent = &spending->of[reach];
	const struct tally_request request = {
		{ { budgets_key(tables), &grant_key }, 1 + tables->has_grants },
		&spent->conditions,
		tables,
		&spending->texts,
		&spent->nodes,
		.needs = tables->budget_is_cost ? TALLY_COSTS : 0,
		.is_unclipped = plan->is_unclipped && reach == REACH_PERIOD,
		.year_starts = plan->year_starts,
		.needs_price = is_spending,
		.watch = note_outlay,
		.context = spent,
	};

	narrow(spent, reach, asked, plan);
	if (window_length(spent->question.period.window) == 0)
		return 0;
	if (plan_needs_nodes(plan))
		node_gpus_make(&spent->nodes, data, &spent->question);
	selection_make(&spent->people, data, &people, spent->question.period.window);
	return tally_make(&spent->tally, data, &spent->counted, &request, err);
}

int spending_count(struct spending *spending, const struct dataset *data,
		   const struct question *question, const struct plan *plan, struct error *err)
{
	for (enum reach reach = 0; reach <= (enum reach)plan->tables.has_grants; reach++)
		if (count(spending, reach, data, question, plan, err) < 0)
			return error_prefix(err, "for the %s of %s",
					    reach == REACH_GRANT ? "grants" : "budgets",
					    plan->tables.budgets.path);
	return 0;
}

void spending_release(struct spending *spending)
{
	for (struct spent *spent = spending->of; spent < spending->of + REACH_COUNT; spent++) {
		tally_release(&spent->tally);
		VECTOR_EACH(outlays, &spent->outlays)
			free(outlays->list.items);
		free(spent->outlays.items);
		node_gpus_release(&spent->nodes);
		selection_release(&spent->people);
	}
	intern_release(&spending->texts);
}
