#include "cli/billing.h"

#include <time.h>

#include "cli/console.h"
#include "gpuacct/base/text.h"

#define OR_ANOTHER "or begin another journal"

static struct window whole_month(const struct question *question)
{
	return period_around(PERIOD_MONTH, question->period.window.since, question->zone).window;
}

/* A calendar month, or as much of one as has passed. */
static bool find_month(const struct question *question, int *month)
{
	const struct window window = question->period.window;
	struct window whole;

	if (!window_length(window) || question->has_no_period)
		return false;
	whole = whole_month(question);
	*month = month_of_day(zone_day(question->zone, window.since));
	return window.since == whole.since &&
	       (window.until == whole.until || window.until == LESSER(whole.until, question->now));
}

int billing_open(struct billing *billing, struct settings *settings,
		 const struct question *question, struct error *err)
{
	struct plan *plan = &settings->plan;
	const struct rules *rates;

	if (!plan_shows_due(plan))
		return 0;
	*billing = (struct billing){ settings, .question = question };
	if (!settings->journal)
		settings->journal = config_use(&settings->config, "journal");
	if (!settings->journal)
		return settings->closes
			       ? error_usage(err, "--close writes to a journal; give --journal too")
			       : 0;
	if (journal_read(&billing->books, settings->journal, err) < 0)
		return -1;
	if (find_month(question, &billing->month))
		billing->closed = books_find(&billing->books, billing->month);
	if (!billing->closed)
		return 0;
	if (*billing->closed->currency)
		plan->wording.currency = billing->closed->currency;
	rates = &billing->closed->tables.rates;
	return table_text_read(buffer_span(&rates->text), rates->path, TABLE_RATES, &plan->tables,
			       err);
}

/* The month may not be known yet, but only one has corrections. */
unsigned billing_fields(const struct billing *billing)
{
	const struct closed_month *last = books_last(&billing->books);
	unsigned fields = 0;

	if (!last || billing->closed)
		return 0;
	for (const struct closed_month *closed =
		     books_first_corrected(&billing->books, last->month + 1);
	     closed <= last; closed++)
		fields |= bills_fields(closed);
	return fields;
}

static int check_journal(const struct billing *billing, struct error *err)
{
	const struct plan *plan = &billing->settings->plan;
	const struct books *books = &billing->books;
	const struct closed_month *last = books_last(books);
	const char *zone = billing->question->zone->name, *currency = plan->wording.currency;

	if (!last)
		return 0;
	if (strcmp(last->payer_key, plan_payer_name(plan)) != 0)
		return error_set(
			err,
			"%s bills each %s, but here the payer is the %s; give --each %s or "
			"--by %s, " OR_ANOTHER,
			books->path, last->payer_key, plan_payer_name(plan), last->payer_key,
			last->payer_key);
	if (strcmp(last->zone, zone) != 0)
		return error_set(
			err,
			"the months of %s are in the time zone %s, and this one in %s; give "
			"--tz %s, " OR_ANOTHER,
			books->path, last->zone, zone, last->zone);
	/* A correction is in the money of its month. */
	VECTOR_EACH(closed, &books->months)
		if (currency && *closed->currency && strcmp(closed->currency, currency) != 0)
			return error_set(err,
					 "%s bills in %s, and this report in %s; give --currency "
					 "'%s', " OR_ANOTHER,
					 books->path, closed->currency, currency, closed->currency);
	if (books_find(books, billing->month) != billing->closed)
		return error_usage(err,
				   "a closed month is asked for by name; give %s as the period",
				   month_label(billing->month).text);
	return 0;
}

static int check_closing(const struct billing *billing, struct error *err)
{
	const struct plan *plan = &billing->settings->plan;
	const struct question *question = billing->question;
	const struct closed_month *last = books_last(&billing->books);
	const struct time_text label = month_label(billing->month);
	SCOPED(buffer) filters = { 0 };

	filter_describe(&question->filter, ~BIT(FACET_CLUSTER), &filters);
	if (filters.len || plan->conditions.count || plan->each_values.count)
		return error_usage(
			err,
			"--close bills everyone for everything, so it takes no filter but "
			"-M, and here is %s%s; close %s without it first",
			filters.len ? "that of " : "--where", buffer_string(&filters), label.text);
	if (LESSER(question->now, time(NULL)) < whole_month(question).until)
		return error_set(err, "%s is not over, so it cannot be closed; leave out --close",
				 label.text);
	if (last && billing->month != last->month + 1)
		return error_set(err,
				 "%s cannot be closed: the last month in %s is %s, so the next to "
				 "close is %s",
				 label.text, billing->books.path, month_label(last->month).text,
				 month_label(last->month + 1).text);
	return 0;
}

/* A mistyped path, or a disk that is not mounted, looks just like a site's first month. */
static void tell_of_new_journal(const struct books *books)
{
	SCOPED(buffer) note = { 0 };

	if (!books->path || books_last(books))
		return;
	buffer_printf(
		&note,
		"the journal %s has no earlier month; unless billing begins here, check that path",
		books->path);
	console_notice(note.data);
}

int billing_find_month(struct billing *billing, struct filter *names, struct error *err)
{
	const struct question *question = billing->question;

	if (!billing->settings)
		return 0;
	if (!find_month(question, &billing->month) || billing->settings->plan.is_unclipped)
		return error_usage(
			err,
			"what is due is of one calendar month, and %s is none; give one, "
			"such as last-month",
			question->period.label);
	billing->closes = billing->settings->closes && !billing->closed;
	if (check_journal(billing, err) < 0 || (billing->closes && check_closing(billing, err) < 0))
		return -1;
	tell_of_new_journal(&billing->books);
	if (!billing->closed)
		bills_add_names(&billing->settings->plan, question->zone, billing->month, names);
	VECTOR_EACH(closed, &billing->books.months)
		if (tables_set_zone(&closed->tables, question->zone, err) < 0)
			return -1;
	return 0;
}

struct window billing_reach(const struct billing *billing, struct window window)
{
	const struct closed_month *first = books_first_corrected(&billing->books, billing->month);

	return first ? window_around(window, first->window) : window;
}

/* A quiet month's files may name no cluster. Bills can be sent again from a part of the sources. */
static int check_clusters(struct billing *billing, const struct dataset *data, struct error *err)
{
	const struct closed_month *like =
		billing->closed ? billing->closed : books_last(&billing->books);
	struct intern *own = &billing->clusters;
	SCOPED(buffer) list = { 0 }, asked = { 0 };
	uint32_t shared = 0;

	intern_add_all(own, &billing->question->filter.names[FACET_CLUSTER]);
	if (own->count == 0) {
		intern_add_all(own, dataset_names(data, FACET_CLUSTER));
		intern_add_all(own, &data->archived_clusters);
		VECTOR_EACH(source, &data->sources)
			intern_add_all(own, &source->filter.names[FACET_CLUSTER]);
		if (like && own->count == 0)
			intern_add_all(own, &like->clusters);
	}
	if (!like || like->clusters.count == 0)
		return 0;
	for (uint32_t id = 1; id <= like->clusters.count; id++) {
		shared += intern_find(own, intern_span(&like->clusters, id)) != 0;
		buffer_join(&list, ",", intern_string(&like->clusters, id));
	}
	if (billing->closed ? shared > 0 : shared == own->count && shared == like->clusters.count)
		return 0;
	intern_list_sorted(own, &asked);
	return error_set(
		err,
		"%s bills for the cluster%s %s, and this report is of %s; give -M %s, " OR_ANOTHER,
		billing->books.path, text_plural(like->clusters.count), list.data, asked.data,
		list.data);
}

/* One month's runs at a time, since each may have a million. */
static int add_corrections(struct billing *billing, struct error *err)
{
	const struct books *books = &billing->books;

	for (const struct closed_month *closed = books_first_corrected(books, billing->month);
	     closed && closed <= books_last(books); closed++) {
		SCOPED(billed_runs) runs = { 0 };

		if (journal_read_runs(books, closed, &runs, err) < 0)
			return -1;
		bills_add_corrections(&billing->bills, closed, &runs);
		if (billing->closes)
			journal_draft_add_runs(&billing->draft, closed->month, &runs);
	}
	return 0;
}

static int add_lines(struct billing *billing, struct error *err)
{
	if (billing->closed)
		return journal_read_runs(&billing->books, billing->closed, &billing->runs, err) < 0
			       ? -1
			       : bills_take_closed(&billing->bills, billing->closed, &billing->runs,
						   err);
	if (billing->closes) {
		if (bills_add_usage(&billing->bills, &billing->runs, err) < 0)
			return -1;
		journal_draft_add_runs(&billing->draft, billing->month, &billing->runs);
	}
	return add_corrections(billing, err);
}

const struct dataset *billing_count(struct billing *billing, const struct dataset *data,
				    struct error *err)
{
	struct bills *bills = &billing->bills;

	if (!billing->settings)
		return data;
	*bills = (struct bills){ data, billing->question, &billing->settings->plan, &billing->books,
				 .month = billing->month };
	billing->settings->plan.bills = bills;
	if (check_clusters(billing, data, err) < 0 || bills_check_adjustments(bills, err) < 0 ||
	    add_lines(billing, err) < 0 || bills_finish(bills, err) < 0)
		return NULL;
	return bills_data(bills);
}

int billing_close(const struct billing *billing, const struct report *report, struct error *err)
{
	const struct settings *settings = billing->settings;
	const struct closed_month closed = {
		billing->month,
		billing->question->period.window,
		plan_payer_name(&settings->plan),
		billing->question->zone->name,
		report->wording.currency ? report->wording.currency : "",
		billing->clusters,
		billing->bills.lines,
		.tables = settings->plan.tables,
	};

	if (report->bills.due.kind == CELL_UNKNOWN)
		return error_set(err,
				 "%s is not closed: PrivateData hides jobs, so what is due is not "
				 "known; run as root, or as an Operator",
				 month_label(billing->month).text);
	return settings->dry_run ? 0
				 : journal_write(&billing->books, &closed, &billing->draft,
						 settings->timeout_s, err);
}

void billing_release(struct billing *billing)
{
	bills_release(&billing->bills);
	billed_runs_release(&billing->runs);
	journal_draft_release(&billing->draft);
	intern_release(&billing->clusters);
	books_release(&billing->books);
}
