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
	LOOK_CHANGE,
	LOOK_SECTION,
	LOOK_ASIDE,
	LOOK_FINDING,
	LOOK_ENTRY,
	LOOK_FOOTNOTE,
	LOOK_FACTS,
	LOOK_FACT,
	LOOK_FACT_VALUE,
	LOOK_NOTE,
	LOOK_WARNING,
	LOOK_GAUGE_NAME,
	LOOK_LEGEND,
	LOOK_KEY,
	LOOK_SCALE,
	LOOK_STEP,
	LOOK_TICK,
	LOOK_AXIS,
	LOOK_WEEK,
	LOOK_SCROLLER,
	LOOK_TABLE,
	LOOK_BILL,
	LOOK_HEADING,
	LOOK_NAME,
	LOOK_LONG_NAME,
	LOOK_NUMBER,
	LOOK_BAR,
	LOOK_SUBTOTAL,
	LOOK_COUNT
};

/* The colours of bars and grids. A test holds those of one chart apart for the colour-blind. */
enum paint {
	PAINT_USED,
	PAINT_IDLE, /* held, but not busy */
	PAINT_UNMEASURED,
	PAINT_TIME,
	PAINT_EXCESS,
	PAINT_ELSEWHERE, /* held by jobs that the filters leave out */
	PAINT_WANTED,
	PAINT_STRANDED,
	PAINT_RESERVED,
	PAINT_UNUSED,
	PAINT_UNKNOWN,
	PAINT_PLANNED_DOWN,
	PAINT_DOWN,
	PAINT_PALEST, /* up to PAINT_DEEPEST: the shades of a grid */
	PAINT_DEEPEST = PAINT_PALEST + 5,
	PAINT_NONE,
	PAINT_COUNT
};

struct markup {
	struct buffer *out;
	bool is_mail;
	struct buffer text; /* for words on their way to markup_add_words() */
};

/* The rules of every look and paint, for a <style> element. */
void markup_add_rules(struct markup *markup);

void markup_open(struct markup *markup, enum look look);
void markup_close(struct markup *markup, enum look look);

/* A tag that is still to get its ">". `class` is one more, and `style` adds to the look's. */
void markup_begin(struct markup *markup, enum look look, const char *class, const char *style);

/* Markup of our own, as it is. */
void markup_add(struct markup *markup, const char *html);

/* Any bytes, as text that is safe in an element and in a quoted attribute. */
void markup_add_text(struct markup *markup, const char *text);

/* The same for markup->text, which is then empty again. */
void markup_add_words(struct markup *markup);

/* An element that holds only markup->text. */
void markup_add_worded(struct markup *markup, enum look look);

/* An element that holds only text. */
void markup_add_element(struct markup *markup, enum look look, const char *text);

/*
 * A cell of plain colour, with markup->text as its title. A `percent` of 0 leaves its width open.
 */
void markup_add_block(struct markup *markup, enum paint paint, size_t percent, size_t height_px);

/* A small square of that colour, for a legend. */
void markup_add_swatch(struct markup *markup, enum paint paint);

/* An element of a swatch, a name in bold, and then markup->text. */
void markup_add_entry(struct markup *markup, enum look look, enum paint paint, const char *name);
