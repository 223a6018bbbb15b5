#include "cli/request_tables.h"

#include "cli/statements.h"

static int read_table(struct settings *settings, enum table_kind kind, struct error *err)
{
	const char *path = settings->tables[kind];

	return path ? table_file_read(path, kind, &settings->plan.tables, err) : 0;
}

/* The tables are read in this order, since budgets may be for groups, or in money. */
static int read_configured_tables(struct settings *settings, struct error *err)
{
	static const struct {
		const char *setting;
		enum table_kind kind;
		bool (*is_needed)(const struct plan *plan);
	} tables[] = {
		{ "budgets", TABLE_BUDGETS, plan_needs_budgets },
		{ "groups", TABLE_GROUPS, plan_needs_groups },
		{ "rates", TABLE_RATES, plan_needs_rates },
	};
	struct plan *plan = &settings->plan;

	for (size_t i = 0; i < ARRAY_LEN(tables); i++) {
		if (settings->tables[tables[i].kind] || !tables[i].is_needed(plan))
			continue;
		settings->tables[tables[i].kind] = config_use(&settings->config, tables[i].setting);
		if (read_table(settings, tables[i].kind, err) < 0)
			return -1;
	}
	/* Rates that the command line names may be in another currency than the site's. */
	if (plan->tables.rates.path && !plan->wording.currency &&
	    !(plan->tables.rates.currency && intern_has(&settings->config.given, "rates")))
		plan->wording.currency = config_use(&settings->config, "currency");
	return 0;
}

int request_read_tables(struct settings *settings, struct error *err)
{
	for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++)
		if (read_table(settings, kind, err) < 0)
			return -1;
	if (read_configured_tables(settings, err) < 0)
		return -1;
	if (plan_complete(&settings->plan, err) < 0 || statements_check(settings, err) < 0)
		return -1;
	if (settings->format && settings->format->keeps_series && plan_is_per_run(&settings->plan))
		return error_usage(
			err,
			"--by run would make a %s series of every job; use another key or format",
			settings->format->name);
	for (uint32_t id = 1; id <= settings->labels.names.count; id++)
		if (plan_has_key_column(&settings->plan,
					intern_string(&settings->labels.names, id)))
			return error_usage(err,
					   "--prometheus-label: the rows have a label %s already; "
					   "use another name",
					   intern_string(&settings->labels.names, id));
	return 0;
}
