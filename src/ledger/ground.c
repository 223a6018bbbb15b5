#include "ledger/ground.h"

#include "ledger/warnings/warnings.h"

static void ground_make(struct ground *ground, const struct dataset *data, const struct plan *plan,
			unsigned splits, unsigned needs)
{
	warn_of_sources(data, &ground->question,
			plan->compares ? FILE_COVERS_COMPARED : FILE_COVERS_ANY, &ground->gaps,
			&ground->warnings);
	available_make(&ground->available, data, &ground->question, splits, needs,
		       plan_values_of(plan, "node"));
	if (plan_needs_nodes(plan))
		node_gpus_make(&ground->nodes, data, &ground->question);
}

int grounds_make(struct grounds *grounds, const struct dataset *data,
		 const struct question *question, const struct plan *plan, struct error *err)
{
	*grounds = (struct grounds){ .own.question = *question, .earlier.question = *question };
	if (plan_check_filter(plan, &question->filter, err) < 0)
		return -1;
	grounds->earlier.question.period = plan->earlier;
	ground_make(&grounds->own, data, plan, plan_capacity_facets(plan),
		    plan_needs_causes(plan) ? BY_NODE : 0);
	if (plan->compares)
		ground_make(&grounds->earlier, data, plan, 0, 0);
	return plan->tables.budgets.path
		       ? spending_count(&grounds->spending, data, question, plan, err)
		       : 0;
}

void ground_release(struct ground *ground)
{
	gaps_release(&ground->gaps);
	available_release(&ground->available);
	node_gpus_release(&ground->nodes);
}

void grounds_release(struct grounds *grounds)
{
	ground_release(&grounds->own);
	ground_release(&grounds->earlier);
	spending_release(&grounds->spending);
}

int ground_count(const struct ground *ground, const struct dataset *data,
		 struct tally_request request, struct tally *tally, struct warnings *warnings,
		 struct error *err)
{
	request.nodes = &ground->nodes;
	request.gaps = ground->gaps.of_any.count ? &ground->gaps : NULL;
	if (tally_make(tally, data, &ground->question, &request, err) < 0)
		return -1;
	*warnings = ground->warnings;
	warnings_merge(warnings, &tally->doubts);
	return 0;
}

void ground_warn(const struct ground *ground, const struct tally *tally, const struct plan *plan,
		 const char *scope, struct warnings *warnings)
{
	warn_of_capacity(tally, &ground->available, scope, warnings);
	warn_of_runs(tally, warnings);
	/* A statement has too few of the runs to tell, and takes this from the whole report. */
	if (!plan->statement)
		warn_of_untracked(tally, &ground->available, warnings);
	warn_of_duplicates(tally, warnings);
}
