#include "cli/request_tables.h"

static int read_table(struct settings *settings, enum table_kind kind, struct error *err)
{
	const char *path = settings->tables[kind];

	/* A closed month has brought its own. */
	if (kind == TABLE_RATES && settings->plan.tables.rates.path)
		return 0;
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
		{ "adjustments", TABLE_ADJUSTMENTS, plan_shows_due },
		{ "weights", TABLE_WEIGHTS, plan_needs_weights },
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

static int check_statements(struct settings *settings, struct error *err)
{
	const struct tables *tables = &settings->plan.tables;
	const char *key = plan_each_name(&settings->plan);

	if (!key)
		return tables->contacts.path
			       ? error_usage(err,
					     "--contacts is for statements; give --each %s too",
					     tables->contact_key)
			       : 0;
	if (settings->output && !strstr(settings->output, NAME_MARK))
		return error_usage(
			err,
			"-o %s: each statement needs its own file; put {} where the %s's name goes",
			settings->output, key);
	if (!settings->output && !settings_have_mail(settings) && settings->format->keeps_series)
		return error_usage(
			err, "%s reports cannot follow one another; give -o with {}, or --by %s",
			settings->format->name, key);
	if (tables->contacts.path && strcmp(tables->contact_key, key) != 0)
		return error_usage(err, "%s has the addresses of each %s, but --each is by %s",
				   tables->contacts.path, tables->contact_key, key);
	return tables->contacts.path ? contacts_index(&settings->contacts, &tables->contacts, err)
				     : 0;
}

int request_read_tables(struct settings *settings, struct error *err)
{
	for (enum table_kind kind = 0; kind < TABLE_KIND_COUNT; kind++)
		if (read_table(settings, kind, err) < 0)
			return -1;
	if (read_configured_tables(settings, err) < 0)
		return -1;
	if (plan_complete(&settings->plan, err) < 0 || check_statements(settings, err) < 0)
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
