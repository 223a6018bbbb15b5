#include "render/listing.h"

#include "gpuacct/base/text.h"
#include "render/table.h"

enum {
	MOST_IN_A_MAIL = 20,
	ON_A_TERMINAL = 20, /* the width of a field that gives way */
	WIDEST_FIELD = 64,  /* a longer one sticks out, so as not to pad all lines */
};

struct listing {
	const struct listing_form *form;
	const struct report *report;
	struct render_options options;
	size_t count, shown;
	bool names_clusters;
	struct buffer raw, text;
};

static void listing_begin(struct listing *listing, size_t most)
{
	const struct listing_form *form = listing->form;

	listing->shown = LESSER(listing->count, listing->options.is_mail ? MOST_IN_A_MAIL : most);
	for (size_t item = 1; item < listing->count; item++)
		listing->names_clusters |= strcmp(form->cluster_of(listing->report, item),
						  form->cluster_of(listing->report, 0)) != 0;
}

static void listing_release(struct listing *listing)
{
	buffer_release(&listing->raw);
	buffer_release(&listing->text);
}

const char *listing_field(struct listing *listing, size_t item, size_t field)
{
	const struct listing_form *form = listing->form;
	const char *cluster = form->cluster_of(listing->report, item);

	buffer_reset(&listing->raw);
	buffer_reset(&listing->text);
	if (field == 0 && listing->names_clusters && *cluster)
		buffer_printf(&listing->raw, "%s/", cluster);
	form->add_field(&listing->raw, listing->report, item, field);
	text_add_printable(&listing->text, buffer_span(&listing->raw));
	if (listing->options.is_mail)
		table_cut(&listing->text, 0,
			  form->fields[field].is_phrase ? MAIL_LONGEST_PHRASE : MAIL_LONGEST_NAME,
			  true);
	if (listing->options.is_terminal && form->fields[field].gives_way)
		table_cut(&listing->text, 0, ON_A_TERMINAL, listing->options.is_utf8);
	return buffer_string(&listing->text);
}

/* Line 0 has the headings. */
static struct span text_at(struct listing *listing, size_t line, size_t field)
{
	return span_of(line ? listing_field(listing, line - 1, field)
			    : listing->form->fields[field].heading);
}

/* False if there is nothing to say. */
static bool add_remark(const struct listing *listing, const char *indent, struct buffer *out)
{
	const size_t rest = listing->count - listing->shown;

	if (listing->count == 0)
		buffer_printf(out, "%s%s", indent, listing->form->if_empty);
	else if (rest)
		buffer_printf(out, "%s%zu more %s left out; %s them all.", indent, rest,
			      rest == 1 ? "is" : "are", listing->form->whole_in);
	return listing->count == 0 || rest;
}

static void add_line(struct listing *listing, size_t line, const size_t *widths, size_t field_count,
		     struct buffer *out)
{
	const size_t start = out->len;

	for (size_t field = 0; field < field_count; field++) {
		const struct span text = text_at(listing, line, field);
		const size_t padding = widths[field] - LESSER(text_width(text), widths[field]);
		const bool is_number = listing->form->fields[field].is_number;

		buffer_repeat(out, " ", 2 + (is_number ? padding : 0));
		buffer_add(out, text);
		buffer_repeat(out, " ", is_number || field + 1 == field_count ? 0 : padding);
	}
	if (listing->options.is_terminal)
		table_cut(out, start, table_terminal_width(&listing->options),
			  listing->options.is_utf8);
	buffer_add_byte(out, '\n');
}

void listing_add_text(const struct listing_form *form, size_t count, const struct report *report,
		      const struct render_options *options, struct buffer *out)
{
	SCOPED(listing) listing = { form, report, *options, .count = count };
	size_t widths[MOST_LISTING_FIELDS] = { 0 }, field = 0;

	listing_begin(&listing, SIZE_MAX);
	for (; field < MOST_LISTING_FIELDS && form->fields[field].heading; field++)
		for (size_t line = 0; line <= listing.shown; line++) {
			const size_t width = text_width(text_at(&listing, line, field));

			if (width > widths[field] && width <= WIDEST_FIELD)
				widths[field] = width;
		}
	buffer_printf(out, "\n%s:\n", form->title);
	for (size_t line = 0; count && line <= listing.shown; line++)
		add_line(&listing, line, widths, field, out);
	if (add_remark(&listing, "  ", out))
		buffer_add_byte(out, '\n');
}

void listing_add_html(const struct listing_form *form, size_t count, const struct report *report,
		      struct markup *markup)
{
	SCOPED(listing) listing = { form, report, { .is_mail = markup->is_mail }, .count = count };

	listing_begin(&listing, form->most_on_a_page);
	markup_add_element(markup, LOOK_SECTION, form->title);
	for (size_t item = 0; item < listing.shown; item++) {
		const enum paint paint = form->add_sentence(&markup->text, &listing, report, item);

		markup_add_entry(markup, LOOK_ASIDE, paint, listing_field(&listing, item, 0));
	}
	if (add_remark(&listing, "", &markup->text))
		markup_add_worded(markup, LOOK_ASIDE);
}
