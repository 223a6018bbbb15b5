/*
 * HTML elements, and how each kind looks. One set of tables and paragraphs
 * serves the browser and the mail client: a page keeps the looks in its style
 * sheet, and a mail repeats them on each element, since some clients drop the sheet.
 */
#pragma once

#include "gpuacct/ledger/report.h"

enum look {
	LOOK_BODY,
	LOOK_SHEET,
	LOOK_WIDE_SHEET,
	LOOK_MARGIN,
	LOOK_GRID,
	LOOK_TITLE,
	LOOK_FIGURE,
	LOOK_SECTION,
	LOOK_ASIDE,
	LOOK_NOTE,
	LOOK_FACT,
	LOOK_FACT_VALUE,
	LOOK_WARNING,
	LOOK_USED,
	LOOK_IDLE,
	LOOK_EXCESS,
	LOOK_BLANK,
	LOOK_USED_KEY,
	LOOK_IDLE_KEY,
	LOOK_EXCESS_KEY,
	LOOK_STEP,
	LOOK_AXIS,
	LOOK_SCROLLER,
	LOOK_TABLE,
	LOOK_HEADING,
	LOOK_NAME,
	LOOK_LONG_NAME,
	LOOK_NUMBER,
	LOOK_BAR,
	LOOK_SPARE_BAR, /* gives way on a phone */
	LOOK_TOTAL,
	LOOK_COUNT
};

struct markup {
	struct buffer *out;
	bool is_mail;
};

void markup_add_style_sheet(struct markup *markup);

void markup_open(struct markup *markup, enum look look);
void markup_open_with(struct markup *markup, enum look look, const char *attributes, ...)
	PRINTF_LIKE(3, 4);
void markup_close(struct markup *markup, enum look look);

/* Markup of our own, as it is. */
void markup_add(struct markup *markup, const char *html);

/* Any bytes, as text that is safe in an element and in a quoted attribute. */
void markup_add_text(struct markup *markup, const char *text);
void markup_add_cell(struct markup *markup, struct cell cell, enum column_unit unit);

/* An element that holds only text. */
void markup_add_element(struct markup *markup, enum look look, const char *text);

/* A cell of plain colour, `percent` of its row wide. Nothing if it would have no area. */
void markup_add_block(struct markup *markup, enum look look, size_t percent, size_t height_px);
