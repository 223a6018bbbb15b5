#include "ledger/count/budgets.h"

const struct rule no_grant;

const struct key *budgets_key(const struct tables *tables)
{
	return strcmp(tables->budget_key, budget_account_key.name) == 0
		       ? &budget_account_key
		       : key_named(tables->budget_key);
}

const struct rule *budgets_find(const struct tables *tables, const struct cell *name,
				struct window window)
{
	SCOPED(buffer) scratch = { 0 };
	const char *text = key_cell_text(name, &scratch);
	const struct rule *rule;

	if (!tables_budget(tables, text, ALL_TIME))
		text = NULL;
	rule = tables_budget(tables, text, window);
	return rule || !tables_budget(tables, text, ALL_TIME) ? rule : &no_grant;
}

/* In the order of time, which settles ties between rows. */
struct cell budgets_cell(const struct tables *tables, const struct rule *rule)
{
	if (rule == &no_grant)
		return cell_integer(INT64_MAX);
	return cell_integer(rule ? rule - tables->budgets.rules.items : -1);
}

static const struct rule *rule_of(const struct tables *tables, int64_t number)
{
	if (number == INT64_MAX)
		return &no_grant;
	return number < 0 ? NULL : &tables->budgets.rules.items[number];
}

static void fill_grant(struct key_reader *reader, const struct key *key, const struct piece *piece,
		       struct cell *cells)
{
	const struct tables *tables = reader->tables;
	int64_t alike[2] = { piece->step->budget_at }, *number;
	struct cell name;
	bool is_new;

	if (!reader->budgets_key)
		reader->budgets_key = budgets_key(tables);
	key = reader->budgets_key;
	key->fill(reader, key, piece, &name);
	alike[1] = key->is_integer ? name.integer : (int64_t)(uintptr_t)name.text;
	number = MAP_ADD(&reader->grants, BYTES_OF(alike), &is_new);
	if (is_new) {
		const struct window instant = { alike[0], alike[0] + 1 };

		*number = budgets_cell(tables, budgets_find(tables, &name, instant)).integer;
	}
	*cells = cell_integer(*number);
}

const struct key grant_key = { "grant", fill_grant, .is_integer = true };

const struct rule *budgets_of_piece(struct key_reader *reader, const struct piece *piece)
{
	struct cell cell;

	fill_grant(reader, &grant_key, piece, &cell);
	return rule_of(reader->tables, cell.integer);
}

size_t budgets_place(const struct tables *tables, const struct keys *keys)
{
	size_t place = 0;

	/* A run's own columns may stand for the key. */
	VECTOR_EACH(key, keys)
		for (size_t i = 0; i < key_width(*key); i++, place++)
			if (strcmp((*key)->columns ? (*key)->columns[i].name : (*key)->name,
				   tables->budget_key) == 0)
				return place;
	return place;
}

struct budget budgets_of_row(const struct tally *tally, const struct row *row)
{
	const struct tables *tables = tally->request.tables;
	const struct keys *keys = &tally->request.keys;
	const struct cell *name;

	if (!row->keys)
		return (struct budget){ 0 };
	name = &row->keys[budgets_place(tables, keys)];
	if (keys->items[keys->count - 1] == &grant_key)
		return (struct budget){ *name,
					rule_of(tables, row->keys[tally->width - 1].integer) };
	return (struct budget){ *name,
				budgets_find(tables, name, question_so_far(tally->question)) };
}

struct span budget_identity(struct budget budget, struct buffer *out)
{
	const uintptr_t address = (uintptr_t)budget.rule;

	buffer_reset(out);
	buffer_add(out, BYTES_OF(address));
	buffer_add(out, budget.name.kind == CELL_INTEGER ? BYTES_OF(budget.name.integer)
							 : span_of(budget.name.text));
	return buffer_span(out);
}
