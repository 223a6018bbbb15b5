/* Whose a piece is by the account tree: its group, and the holder of its budget. */
#include "gpuacct/model/billed_runs.h"
#include "ledger/count/keys.h"

/* The user with the account, then the user, then the account and its ancestors. */
static const char *listed_group(struct key_reader *reader, const struct run *run,
				struct account_walk up)
{
	const struct rules *groups = &reader->tables->groups;
	const unsigned both = BIT(FACET_USER) | BIT(FACET_ACCOUNT);
	uint32_t selectors[SELECTOR_COUNT] = {
		[FACET_USER] =
			rules_find_name(groups, run_label(&reader->data->runs, run, FIELD_USER)),
		[FACET_ACCOUNT] = rules_find_name(groups, up.account),
	};
	const struct rule *rule = rules_in_force(groups, selectors, both, false, 0);

	if (!rule)
		rule = rules_in_force(groups, selectors, BIT(FACET_USER), false, 0);
	for (; !rule && up.account; account_walk_up(&up)) {
		selectors[FACET_ACCOUNT] = rules_find_name(groups, up.account);
		rule = rules_in_force(groups, selectors, BIT(FACET_ACCOUNT), false, 0);
	}
	reader->has_time_without_group |= !rule;
	if (!rule)
		rule = rules_in_force(groups, selectors, 0, false, 0);
	return rule ? intern_string(&groups->names, rule->name) : "";
}

/* The ancestor just below root. An account that is not in the tree is its own. */
static const char *top_account(struct account_walk up)
{
	const char *top = up.account;

	for (; up.account && strcmp(up.account, "root") != 0; account_walk_up(&up))
		top = up.account;
	return top;
}

void owners_fill_group(struct key_reader *reader, const struct key *key, const struct piece *piece,
		       struct cell *cells)
{
	const size_t alike[] = { piece->run->labels, piece->step->era };
	const char **group = MAP_ADD(&reader->groups, BYTES_OF(alike), NULL);
	const uint32_t party = run_set_labels(&reader->data->runs, piece->run->labels)->party;

	if (!*group && party && reader->data->billed)
		*group = key_text(reader, key,
				  party_payer(billed_party(reader->data->billed, party),
					      piece->step->window.since));
	if (!*group) {
		struct account_walk up =
			dataset_accounts_of(reader->data, piece->run, piece->step->window.since);

		*group = key_text(reader, key,
				  reader->tables->groups.path ? listed_group(reader, piece->run, up)
							      : top_account(up));
	}
	*cells = cell_text(*group);
}

/* The nearest budget that runs, else the blank row's, else the nearest account that has grants. */
static const char *find_holder(const struct key_reader *reader, const struct piece *piece)
{
	const struct window now = { piece->step->budget_at, piece->step->budget_at + 1 };
	const struct account_walk own =
		dataset_accounts_of(reader->data, piece->run, piece->step->window.since);
	const char *nearest = NULL;

	for (struct account_walk up = own; up.account; account_walk_up(&up)) {
		if (tables_budget(reader->tables, up.account, now))
			return up.account;
		if (!nearest && tables_budget(reader->tables, up.account, ALL_TIME))
			nearest = up.account;
	}
	return nearest && !tables_budget(reader->tables, NULL, now) ? nearest : own.account;
}

void owners_fill_budget_holder(struct key_reader *reader, const struct key *key,
			       const struct piece *piece, struct cell *cells)
{
	const struct labels *labels = run_set_labels(&reader->data->runs, piece->run->labels);
	const int64_t alike[] = { labels->of[FIELD_CLUSTER], labels->of[FIELD_ACCOUNT],
				  piece->step->window.since };
	const char **holder = MAP_ADD(&reader->holders, BYTES_OF(alike), NULL);

	if (!*holder)
		*holder = key_text(reader, key, find_holder(reader, piece));
	*cells = cell_text(*holder);
}
