#include "ledger/statement_runs.h"

#include "ledger/count/keys.h"

struct owners {
	struct intern names; /* of the statements, numbered by their rows from 1 */
	struct numbers rows;
	size_t *firsts; /* in `rows`, by number of labels; and one past the last */
};

static void add_owner(struct owners *owners, uint32_t labels, const char *name)
{
	uint32_t id = intern_find(&owners->names, span_of(name_or_unknown(name)));

	for (size_t i = owners->firsts[labels]; i < owners->rows.count; i++)
		if (owners->rows.items[i] + 1 == id)
			return;
	if (id)
		*VECTOR_PUSH(&owners->rows) = id - 1;
}

static void add_owners(struct owners *owners, const struct key *key, struct key_reader *reader,
		       const struct piece *piece)
{
	struct account_walk up =
		dataset_accounts_of(reader->data, piece->run, piece->step->window.since);
	struct cell cell;

	if (key != &budget_account_key) {
		key->fill(reader, key, piece, &cell);
		add_owner(owners, piece->run->labels, cell.text);
		return;
	}
	for (; up.account; account_walk_up(&up))
		add_owner(owners, piece->run->labels, up.account);
}

/* Over all time, since a grant and --compare reach outside the period. */
static void find_owners(struct owners *owners, const struct dataset *data, const struct plan *plan)
{
	const size_t count = (size_t)data->runs.labels.count + 1;
	struct instants eras = account_tree_eras(&data->accounts, ALL_TIME);
	SCOPED(intern) texts = { 0 };
	SCOPED(key_reader) reader = { data, .tables = &plan->tables, .texts = &texts };

	owners->firsts = memory_zeroed(count + 1, sizeof(*owners->firsts));
	for (uint32_t labels = 0; labels < count; labels++) {
		for (size_t era = 0; era < eras.count; era++) {
			const struct step step = { .window.since = eras.items[era], .era = era };

			add_owners(owners, plan->each, &reader,
				   &(struct piece){ &(struct run){ .labels = labels },
						    .step = &step });
		}
		owners->firsts[labels + 1] = owners->rows.count;
	}
	free(eras.items);
}

struct numbers *statement_runs_find(const struct dataset *data, const struct plan *plan,
				    const struct report *whole)
{
	struct numbers *places = memory_zeroed(whole->row_count, sizeof(*places));
	struct owners owners = { 0 };

	if (data->runs.runs.count > UINT32_MAX)
		memory_exhausted();
	for (size_t row = 0; row < whole->row_count; row++)
		intern_add_string(&owners.names, report_row(whole, row)->text);
	find_owners(&owners, data, plan);
	for (uint32_t place = 0; place < data->runs.runs.count && owners.rows.count; place++) {
		uint32_t labels = data->runs.runs.items[place].labels;

		for (size_t i = owners.firsts[labels]; i < owners.firsts[labels + 1]; i++)
			*VECTOR_PUSH(&places[owners.rows.items[i]]) = place;
	}
	intern_release(&owners.names);
	free(owners.rows.items);
	free(owners.firsts);
	return places;
}

/* A tally works on every combination of labels, so the view numbers its own few afresh. */
void statement_view_make(struct dataset *view, const struct dataset *data,
			 const struct numbers *places)
{
	struct run_set *set = &view->runs;

	*view = *data;
	set->labels = (struct intern){ 0 };
	set->runs.items = memory_resize(NULL, places->count, sizeof(struct run));
	set->runs.count = set->runs.room = places->count;
	for (size_t i = 0; i < places->count; i++)
		set->runs.items[i] = data->runs.runs.items[places->items[i]];
	VECTOR_EACH(run, &set->runs)
		run->labels =
			intern_add(&set->labels, intern_span(&data->runs.labels, run->labels));
}

void statement_view_release(struct dataset *view)
{
	free(view->runs.runs.items);
	intern_release(&view->runs.labels);
}
