/* A report's rows as the table of a page or a mail. */
#pragma once

#include "render/groups.h"
#include "render/markup.h"

/*
 * Where a screen is too narrow for the table, a row is its names and its figure, and then its
 * details.
 */
enum role {
	ROLE_NAME,
	ROLE_FIGURE,
	ROLE_DETAIL,
};

struct html_lane {
	size_t column, width_px, least_px;
	enum role role;
	bool is_text;
	bool may_break; /* in small type, at the spaces of a date or before a currency */
};

struct html_table {
	const struct report *report;
	struct groups groups;
	VECTOR(struct html_lane) lanes; /* none if the page does without a table */
	size_t key_lanes;		/* the first ones; the bars come next */
	size_t width_px;		/* a generous guess, without the bars */
	size_t least_px;		/* the same in small type */
	size_t figure;			/* the column that matters most */
	double longest_bar;
};

void html_table_lay_out(struct html_table *table, const struct report *report, bool is_mail);
void html_table_release(struct html_table *table);

/* Whether it needs the wide sheet. */
bool html_table_is_wide(const struct html_table *table);

/* For the <style> element: how it fits narrow screens. */
void html_table_add_rules(struct markup *markup, const struct html_table *table);

/* The section, with the first `most_rows` rows. The totals and subtotals cover them all. */
void html_table_add(struct markup *markup, const struct html_table *table, size_t most_rows);
