/* From the runs to rows: what every ledger does, be it for a report, --compare or grants. */
#include "ledger/ledger.h"

static int check_sources(const struct ledger *ledger, struct error *err)
{
	const struct dataset *data = ledger->data;
	const struct plan *plan = ledger->plan;
	unsigned fields = plan_required_fields(plan) |
			  (filter_fields(&ledger->question->filter) & ~BIT(FIELD_PARTITION));

	for (enum field field = 0; field_column(field); field++) {
		const struct source *source =
			fields & BIT(field) ? dataset_source_lacking(data, field, ledger->question)
					    : NULL;

		if (source)
			return error_set(
				err,
				"%s: this report needs the %s column, which these rows were "
				"saved without; ask Slurm, or save them again with -w",
				source->name, field_column(field));
	}
	if (plan_uses_key(plan, "group") && !plan->tables.groups.path &&
	    data->accounts.links.count == 0)
		return error_set(err,
				 "--by group needs Slurm's account tree, which neither sacctmgr "
				 "nor a dump gave; name the groups with --groups");
	return 0;
}

int ledger_count(struct ledger *ledger, struct error *err)
{
	struct intern *texts = &ledger->report->texts;

	if (check_sources(ledger, err) < 0)
		return -1;
	if (ledger->plan->statement) {
		statement_describe(ledger, &ledger->scratch);
	} else {
		filter_describe(&ledger->question->filter, UINT32_MAX, &ledger->scratch);
		where_describe(ledger->plan, &ledger->scratch);
	}
	ledger->report->scope = intern_keep(texts, buffer_span(&ledger->scratch));

	ledger->sources = dataset_sources_for(ledger->data, ledger->question);
	selection_make(&ledger->selection, ledger->data, &ledger->question->filter,
		       ledger->question->period.window);
	ledger->groups =
		memory_zeroed(ledger->selection.eras.count * (ledger->data->runs.labels.count + 1),
			      sizeof(char *));
	columns_lay_out(ledger->plan, ledger->report, ledger->measure_widths);
	ledger->key_width = ledger->report->key_count;
	ledger->is_per_run = plan_is_per_run(ledger->plan);
	warn_of_jobs(ledger);
	run_list_begin(ledger);
	steps_make(ledger);
	available_resolve(ledger);
	return busy_prepare(ledger, err) < 0 ? -1 : rows_add_up(ledger, err);
}

void ledger_release(struct ledger *ledger)
{
	MAP_RELEASE(&ledger->budget_holders);
	selection_release(&ledger->selection);
	stints_release(&ledger->stints);
	task_counts_release(&ledger->queue.tasks);
	available_release(ledger);
	steps_release(ledger);
	where_release(ledger);
	nodes_release(ledger);
	MAP_RELEASE(&ledger->prices);
	MAP_RELEASE(&ledger->case_prices);
	MAP_RELEASE(&ledger->rows);
	free(ledger->sources);
	free(ledger->key_cells.items);
	free(ledger->pieces.items);
	free(ledger->pieces_by_run);
	free(ledger->groups);
	buffer_release(&ledger->scratch);
}

void report_release(struct report *report)
{
	run_list_release(report);
	free(report->columns.items);
	free(report->cells);
	free(report->totals);
	free(report->trend.items);
	free(report->outages.items);
	free(report->budget_trend.steps.items);
	intern_release(&report->texts);
	*report = (struct report){ 0 };
}
