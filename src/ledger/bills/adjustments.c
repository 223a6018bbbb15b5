#include "ledger/bills/adjustments.h"

#include <inttypes.h>

#include "ledger/count/keys.h"

/* A payer's adjustments in a closed month. */
struct entered {
	const char *payer;
	int64_t in_table, in_journal;
	size_t line; /* the last of theirs in the table, or 0 */
};

static int month_of_row(const struct rule *row, const struct zone *zone)
{
	return month_of_day(row->from_is_wall ? floor_divide(row->from, DAY_S)
					      : zone_day(zone, row->from));
}

static const char *payer_of_row(const struct plan *plan, const struct rule *row)
{
	return intern_string(&plan->tables.adjustments.names, row->name);
}

void bills_add_names(const struct plan *plan, const struct zone *zone, int month,
		     struct filter *names)
{
	VECTOR_EACH(row, &plan->tables.adjustments.rules)
		if (plan->payer->facet && month_of_row(row, zone) == month)
			filter_add(names, key_facet(plan->payer), span_of(payer_of_row(plan, row)));
}

static int refuse_difference(const struct bills *bills, int month, const struct entered *entered,
			     struct error *err)
{
	const int64_t more = entered->in_table - entered->in_journal;

	error_set(err,
		  "%s is closed, and the adjustments of %s %.80s for it differ by %s%" PRId64
		  ".%02d from those that were billed; put them back as they were, and date the "
		  "difference in an open month",
		  month_label(month).text, bills->plan->payer->name, entered->payer,
		  more < 0 ? "-" : "", (int64_t)llabs(more) / 100, (int)(llabs(more) % 100));
	if (entered->line)
		return error_prefix(err, "%s:%zu", bills->plan->tables.adjustments.path,
				    entered->line);
	return error_prefix(err, "%s", bills->plan->tables.adjustments.path);
}

typedef MAP(struct entered) entries;

static struct entered *entry_of(entries *all, const char *payer)
{
	OWNED char *lower = name_in_lower_case(span_of(payer));
	struct entered *entered = MAP_ADD(all, span_of(lower), NULL);

	entered->payer = payer;
	return entered;
}

/* A table that has nothing of a month any more was tidied up. */
static int check_month(const struct bills *bills, const struct closed_month *closed, entries *all,
		       struct error *err)
{
	if (all->count == 0)
		return 0;
	VECTOR_EACH(line, &closed->lines)
		if (line->kind == BILL_ADJUSTMENT)
			entry_of(all, line->payer)->in_journal += line->cents;
	VECTOR_EACH(entered, all)
		if (entered->in_table != entered->in_journal)
			return refuse_difference(bills, closed->month, entered, err);
	return 0;
}

int bills_check_adjustments(const struct bills *bills, struct error *err)
{
	const struct books *books = bills->books;
	OWNED entries *by_month = memory_zeroed(books->months.count, sizeof(*by_month));
	int result = 0;

	VECTOR_EACH(row, &bills->plan->tables.adjustments.rules) {
		const struct closed_month *closed =
			books_find(books, month_of_row(row, bills->question->zone));
		struct entered *entered;

		if (!closed)
			continue;
		entered = entry_of(&by_month[closed - books->months.items],
				   payer_of_row(bills->plan, row));
		entered->in_table += row->cents;
		entered->line = row->line;
	}
	for (size_t i = 0; i < books->months.count; i++) {
		if (result == 0)
			result = check_month(bills, &books->months.items[i], &by_month[i], err);
		MAP_RELEASE(&by_month[i]);
	}
	return result;
}

/* Those who may have use come first, since the first spelling of a name stands. */
static void list_known_payers(const struct bills *bills, struct intern *known)
{
	const struct tables *tables = &bills->plan->tables;
	const struct key *key = bills->plan->payer;

	if (key->facet || !tables->groups.path)
		dataset_list_known(bills->data, key->facet ? key_facet(key) : FACET_ACCOUNT, known);
	else
		VECTOR_EACH(group, &tables->groups.rules)
			intern_add(known, intern_span(&tables->groups.names, group->name));
	intern_add_string(known, UNKNOWN_NAME);
	VECTOR_EACH(closed, &bills->books->months)
		VECTOR_EACH(line, &closed->lines)
			intern_add_string(known, line->payer);
	VECTOR_EACH(contact, &tables->contacts.rules)
		intern_add(known, intern_span(&tables->contacts.names,
					      contact->selectors[key_selector(key->name)]));
}

void adjustments_add(struct bills *bills)
{
	const struct rules *table = &bills->plan->tables.adjustments;
	SCOPED(intern) known = { 0 };
	entries spellings = { 0 };

	list_known_payers(bills, &known);
	for (uint32_t id = known.count; id > 0; id--)
		entry_of(&spellings, intern_string(&known, id));
	VECTOR_EACH(row, &table->rules) {
		const char *payer = payer_of_row(bills->plan, row);
		OWNED char *lower = span_copy_lower(span_of(payer));
		const struct entered *same = MAP_FIND(&spellings, span_of(lower));

		if (month_of_row(row, bills->question->zone) != bills->month)
			continue;
		if (!same) {
			warnings_add(&bills->warnings, WARNING_FILTER_UNMATCHED, 1,
				     "%s %s at %s:%zu", bills->plan->payer->name, payer,
				     table->path, row->line);
			entry_of(&spellings, payer);
		} else if (!intern_has(&known, payer)) {
			payer = same->payer;
		}
		*VECTOR_PUSH(&bills->lines) =
			(struct bill_line){ intern_keep(&bills->texts, span_of(payer)),
					    bills->month, BILL_ADJUSTMENT, row->cents,
					    intern_string(&table->names, row->note) };
	}
	MAP_RELEASE(&spellings);
}
