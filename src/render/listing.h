/* A list below a report's rows: a table in text, and on a page sentences, which fit any screen. */
#pragma once

#include "gpuacct/render/format.h"
#include "render/markup.h"

#define MOST_LISTING_FIELDS 5

struct listing;

/* What one kind of list has. */
struct listing_form {
	const char *title, *if_empty;
	size_t most_on_a_page; /* a mail has its own limit */
	const char *whole_in;  /* what lists them all, with its verb */
	struct listing_field {
		const char *heading;
		bool is_number;
		bool is_phrase; /* it may be longer than a name */
		bool gives_way; /* a terminal cuts it, to keep those after it in view */
	} fields[MOST_LISTING_FIELDS];

	const char *(*cluster_of)(const struct report *report, size_t item);
	/* Any bytes. The first field is the item's name, and gets its cluster before it. */
	void (*add_field)(struct buffer *out, const struct report *report, size_t item,
			  size_t field);
	/* What follows the name on a page. Returns the item's colour in the chart. */
	enum paint (*add_sentence)(struct buffer *out, struct listing *listing,
				   const struct report *report, size_t item);
};

void listing_add_text(const struct listing_form *form, size_t count, const struct report *report,
		      const struct render_options *options, struct buffer *out);
void listing_add_html(const struct listing_form *form, size_t count, const struct report *report,
		      struct markup *markup);

/* Printable, and good until the next call. */
const char *listing_field(struct listing *listing, size_t item, size_t field);
