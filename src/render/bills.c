#include "render/bills.h"

#include "gpuacct/base/text.h"
#include "render/cell.h"

#define MAY_CHANGE "The month is not closed, so this may still change."

enum {
	WIDEST_LABEL = 60, /* in text. A longer one sticks out */
	MOST_IN_A_MAIL = 60,
};

enum entry_role {
	ENTRY_PAYER, /* with what is due, above that payer's lines */
	ENTRY_LINE,
	ENTRY_TOTAL,
};

/* A line as people read it. The texts are printable. */
struct bill_entry {
	enum entry_role role;
	const char *label, *amount;
};

struct bill_listing {
	const struct report *report;
	bool is_mail;
	VECTOR(struct bill_entry) entries;
	size_t left_out;
	bool has_corrections, has_undivided;
	struct buffer label; /* of the next entry */
	struct intern texts;
};

static void add_month(struct buffer *out, int month)
{
	buffer_printf(out, "%s %d", calendar_month_name(month % 12 + 1), month / 12);
}

static void add_entry(struct bill_listing *listing, enum entry_role role, struct cell amount)
{
	struct buffer *text = &listing->label;
	struct bill_entry entry = { role,
				    .label = intern_keep(&listing->texts, buffer_span(text)) };

	buffer_reset(text);
	if (amount.kind == CELL_MONEY)
		cell_add_money(text, amount, listing->report->wording.currency);
	entry.amount = intern_keep(&listing->texts, text->len ? buffer_span(text) : span_of("n/a"));
	buffer_reset(text);
	if (listing->is_mail && listing->entries.count >= MOST_IN_A_MAIL && role != ENTRY_TOTAL)
		listing->left_out++;
	else
		*VECTOR_PUSH(&listing->entries) = entry;
}

static void add_text(struct bill_listing *listing, const char *text)
{
	text_add_start(&listing->label, span_of(text),
		       listing->is_mail ? MAIL_LONGEST_PHRASE : SIZE_MAX);
}

static void add_line(struct bill_listing *listing, const struct bill_line *line)
{
	struct buffer *label = &listing->label;

	if (line->kind == BILL_CORRECTION) {
		buffer_add_string(label, "Correction for ");
		add_month(label, line->month);
		listing->has_corrections = true;
	} else {
		buffer_add_string(label, line->cents < 0 ? "Credit" : "Extra charge");
		buffer_add_string(label, *line->note ? ": " : "");
		add_text(listing, line->note);
	}
	add_entry(listing, ENTRY_LINE, cell_money(line->cents));
}

static void add_bill(struct bill_listing *listing, const struct bill *bill)
{
	const struct report *report = listing->report;
	const struct cell due = { report->bills.due.kind, .integer = bill_due(bill) };

	listing->has_undivided |= bill->is_undivided;
	/* Its row says all. */
	if (!report->statement.key && !report->bills.has_further_keys && !bill->line_count)
		return;
	if (!report->statement.key) {
		add_text(listing, bill->payer);
		add_entry(listing, ENTRY_PAYER, due);
	}
	buffer_add_string(&listing->label, "GPU use in ");
	add_month(&listing->label, report->bills.month);
	add_entry(listing, ENTRY_LINE, cell_money(bill->cents[BILL_USAGE]));
	for (size_t i = 0; i < bill->line_count; i++)
		add_line(listing, &bill->lines[i]);
	if (report->statement.key) {
		buffer_add_string(&listing->label, "Due");
		add_entry(listing, ENTRY_TOTAL, due);
	}
}

static void list_bills(struct bill_listing *listing, const struct report *report, bool is_mail,
		       bool is_at_top)
{
	*listing = (struct bill_listing){ report, .is_mail = is_mail };
	if (is_at_top == bills_is_statement(report))
		VECTOR_EACH(bill, &report->bills.list)
			add_bill(listing, bill);
}

static void bill_listing_release(struct bill_listing *listing)
{
	free(listing->entries.items);
	buffer_release(&listing->label);
	intern_release(&listing->texts);
}

/* Sentences, with `separator` between them. */
static void add_remarks(const struct bill_listing *listing, const char *separator,
			struct buffer *out)
{
	const bool is_own = listing->report->statement.key != NULL;

	if (listing->left_out)
		buffer_printf(out, "%zu more %s in the total%s.", listing->left_out,
			      listing->left_out == 1 ? "line is" : "lines are",
			      is_own ? ", and in the plain text of this mail" : "");
	if (listing->has_corrections)
		buffer_join(out, separator,
			    "A correction is for jobs whose records changed after their month was "
			    "billed.");
	if (listing->has_undivided)
		buffer_join(out, separator,
			    is_own ? "The cost is as it was billed. The jobs on record no longer "
				     "add up to it, so it is not broken down."
				   : "Costs are as they were billed. Those to which the jobs on "
				     "record no longer add up are not broken down.");
}

void bills_add_meaning(struct buffer *out, const struct report *report)
{
	buffer_add_string(out, report->bills.due.integer < 0
				       ? "is the balance: a credit, with nothing to pay"
				       : "is due");
	if (report->bills.may_change)
		buffer_add_string(out, ". " MAY_CHANGE);
}

static const char *heading_of(const struct report *report)
{
	return report->bills.has_further_keys ? "What is due" : "Adjustments and corrections";
}

static size_t indent_of(const struct bill_listing *listing, const struct bill_entry *entry)
{
	return entry->role == ENTRY_LINE && !listing->report->statement.key ? 4 : 2;
}

static void add_aligned(const struct bill_listing *listing, struct buffer *out)
{
	size_t labels = 0, amounts = 0;

	VECTOR_EACH(entry, &listing->entries) {
		const size_t width = indent_of(listing, entry) + text_width(span_of(entry->label));

		labels = GREATER(labels, LESSER(width, WIDEST_LABEL));
		amounts = GREATER(amounts, text_width(span_of(entry->amount)));
	}
	VECTOR_EACH(entry, &listing->entries) {
		size_t width = indent_of(listing, entry) + text_width(span_of(entry->label));

		buffer_repeat(out, " ", indent_of(listing, entry));
		buffer_add_string(out, entry->label);
		if (width > labels) {
			buffer_add_byte(out, '\n');
			width = 0;
		}
		buffer_repeat(out, " ",
			      labels - width + 2 + amounts - text_width(span_of(entry->amount)));
		buffer_printf(out, "%s\n", entry->amount);
	}
}

void bills_add_text(const struct report *report, const struct render_options *options,
		    bool is_at_top, struct buffer *out)
{
	SCOPED(bill_listing) listing = { 0 };
	SCOPED(buffer) remarks = { 0 };

	/* Some part of a bill's mail must have all of it. */
	list_bills(&listing, report, options->is_mail && !report->statement.key, is_at_top);
	if (listing.entries.count && !is_at_top)
		buffer_printf(out, "\n%s:\n", heading_of(report));
	add_aligned(&listing, out);
	add_remarks(&listing, "\n", &remarks);
	if (is_at_top && report->bills.may_change)
		buffer_join(&remarks, "\n", MAY_CHANGE);
	if (remarks.len)
		buffer_printf(out, "%s%s\n", listing.entries.count || !is_at_top ? "\n" : "",
			      remarks.data);
	if (is_at_top && (listing.entries.count || remarks.len))
		buffer_add_byte(out, '\n');
}

static void add_cell(struct markup *markup, enum look look, const char *style, const char *text)
{
	markup_begin(markup, look, "", style);
	markup_add(markup, ">");
	markup_add_text(markup, text);
	markup_close(markup, look);
}

static void add_table(struct markup *markup, const struct bill_listing *listing)
{
	markup_open(markup, LOOK_BILL);
	VECTOR_EACH(entry, &listing->entries) {
		const char *weight = entry->role == ENTRY_LINE ? "" : "font-weight:bold";

		if (entry->role == ENTRY_LINE)
			markup_add(markup, "<tr>");
		else
			markup_open(markup, LOOK_SUBTOTAL);
		add_cell(markup, LOOK_LONG_NAME,
			 indent_of(listing, entry) > 2 ? "padding-left:18px" : weight,
			 entry->label);
		add_cell(markup, LOOK_NUMBER, weight, entry->amount);
		markup_add(markup, "</tr>\n");
	}
	markup_close(markup, LOOK_BILL);
}

void bills_add_html(struct markup *markup, const struct report *report, bool is_at_top)
{
	SCOPED(bill_listing) listing = { 0 };

	list_bills(&listing, report, markup->is_mail, is_at_top);
	if (listing.entries.count && !is_at_top)
		markup_add_element(markup, LOOK_SECTION, heading_of(report));
	if (listing.entries.count)
		add_table(markup, &listing);
	add_remarks(&listing, " ", &markup->text);
	if (markup->text.len)
		markup_add_worded(markup, LOOK_LEGEND);
}
