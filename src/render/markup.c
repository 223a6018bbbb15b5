#include "render/markup.h"

#include "gpuacct/base/text.h"
#include "render/cell.h"

#define USED "#2b72cc"
#define DARK_USED "#5197ec"
#define IDLE "#d5deea"
#define DARK_IDLE "#36414f"
#define AMBER "#d98a0b"

#define FONT "font-family:'Segoe UI',Helvetica,Arial,sans-serif;"
#define MUTED "color:#5b6572;"
#define DARK_MUTED "color:#a0aab6"
#define ROW "padding:7px 6px;border-bottom:1px solid #e3e7ec;"
#define DARK_ROW "border-color:#2c333c"
#define BLOCK "padding:0;font-size:0;line-height:0;"
#define LAYOUT " role=\"presentation\" width=\"100%\" cellpadding=\"0\" cellspacing=\"0\""

static const struct {
	const char *name, *tag, *attributes;
	const char *style;
	const char *dark_style; /* one declaration, or NULL */
} looks[LOOK_COUNT] = {
	[LOOK_BODY] = { "body", "body", "", "margin:0;background:#ffffff", "background:#14181d" },
	[LOOK_SHEET] = { "sheet", "table", LAYOUT " align=\"center\"",
			 "max-width:720px;table-layout:fixed", NULL },
	[LOOK_WIDE_SHEET] = { "wide", "table", LAYOUT " align=\"center\"",
			      "max-width:1160px;table-layout:fixed", NULL },
	[LOOK_MARGIN] = { "margin", "td", "",
			  FONT "font-size:15px;line-height:1.4;padding:28px 16px;color:#1b2430",
			  "color:#e7ebf0" },
	[LOOK_GRID] = { "grid", "table", LAYOUT, "table-layout:fixed", NULL },
	[LOOK_TITLE] = { "title", "h1", "", "margin:0;font-size:20px", NULL },
	[LOOK_FIGURE] = { "figure", "p", "",
			  "margin:18px 0 0;font-size:50px;line-height:1.1;font-weight:bold;"
			  "color:#1f62b8",
			  "color:#6aa9f4" },
	[LOOK_SECTION] = { "section", "h2", "", "margin:30px 0 4px;font-size:16px", NULL },
	[LOOK_ASIDE] = { "aside", "p", "", MUTED "margin:0 0 12px;word-wrap:break-word",
			 DARK_MUTED },
	[LOOK_NOTE] = { "note", "p", "",
			MUTED "margin:20px 0 0;font-size:13px;word-wrap:break-word", DARK_MUTED },
	[LOOK_FACT] = { "fact", "td", " valign=\"top\"", "padding:16px 8px 0 0;font-size:13px",
			NULL },
	[LOOK_FACT_VALUE] = { "value", "b", "", "font-size:16px", NULL },
	[LOOK_WARNING] = { "warning", "td", "",
			   "padding:9px 12px;font-size:14px;word-wrap:break-word;"
			   "border-left:4px solid " AMBER ";background:#fdf4e1",
			   "background:#332912" },
	[LOOK_USED] = { "used", "td", "", BLOCK "background:" USED, "background:" DARK_USED },
	[LOOK_IDLE] = { "idle", "td", "", BLOCK "background:" IDLE, "background:" DARK_IDLE },
	[LOOK_EXCESS] = { "excess", "td", "", BLOCK "background:" AMBER, NULL },
	[LOOK_BLANK] = { "blank", "td", "", BLOCK, NULL },
	[LOOK_USED_KEY] = { "used-key", "b", "", "color:" USED, "color:" DARK_USED },
	[LOOK_IDLE_KEY] = { "idle-key", "b", "", "color:" IDLE, "color:" DARK_IDLE },
	[LOOK_EXCESS_KEY] = { "excess-key", "b", "", "color:" AMBER, NULL },
	[LOOK_STEP] = { "step", "td", " valign=\"bottom\"", "padding:0 1px", NULL },
	[LOOK_AXIS] = { "axis", "td", "", MUTED "padding:3px 0;font-size:12px", DARK_MUTED },
	[LOOK_SCROLLER] = { "scroller", "div", "", "overflow-x:auto", NULL },
	[LOOK_TABLE] = { "rows", "table", " width=\"100%\" cellspacing=\"0\"",
			 "font-size:14px;font-variant-numeric:tabular-nums", NULL },
	[LOOK_HEADING] = { "heading", "th", " scope=\"col\" valign=\"bottom\"",
			   MUTED "padding:6px;font-size:12px;border-bottom:1px solid #8b95a1",
			   DARK_MUTED },
	[LOOK_NAME] = { "name", "td", "", ROW "white-space:nowrap", DARK_ROW },
	[LOOK_LONG_NAME] = { "long", "td", "", ROW "min-width:110px;word-break:break-all",
			     DARK_ROW },
	[LOOK_NUMBER] = { "number", "td", " align=\"right\"", ROW "white-space:nowrap", DARK_ROW },
	[LOOK_BAR] = { "bar", "td", " width=\"28%\"", ROW, DARK_ROW },
	[LOOK_SPARE_BAR] = { "spare", "td", " width=\"20%\"", ROW, DARK_ROW },
	[LOOK_TOTAL] = { "total", "td", "", "padding:8px 6px;font-weight:bold;white-space:nowrap",
			 NULL },
};

/* Refinements for a browser. A mail reads well without them. */
static const char page_rules[] =
	"*{-webkit-print-color-adjust:exact;print-color-adjust:exact}\n"
	"@media print{.scroller{overflow:visible}.wide .rows,.wide .heading{font-size:9px}"
	".margin{padding:0}.rows>*>*>td{padding:4px 6px}"
	".section{break-after:avoid}.rows tr,.grid{break-inside:avoid}}\n";

/* Outlook passes no font on to a table within a table. */
static const char mail_rules[] = "td,th{" FONT "}\n";

void markup_add_style_sheet(struct markup *markup)
{
	markup_add(markup, "<style>\n");
	for (enum look look = 0; look < LOOK_COUNT && !markup->is_mail; look++)
		buffer_printf(markup->out, ".%s{%s}\n", looks[look].name, looks[look].style);
	markup_add(markup, markup->is_mail ? mail_rules : page_rules);

	markup_add(markup, "@media screen and (max-width:540px){.spare .grid{display:none}"
			   ".spare{padding:0!important}}\n");
	markup_add(markup, "@media screen and (prefers-color-scheme:dark){\n");
	for (enum look look = 0; look < LOOK_COUNT; look++)
		if (looks[look].dark_style)
			buffer_printf(markup->out, ".%s{%s!important}\n", looks[look].name,
				      looks[look].dark_style);
	markup_add(markup, "}\n</style>\n");
}

static void begin_tag(struct markup *markup, enum look look)
{
	buffer_printf(markup->out, "<%s class=\"%s\"%s", looks[look].tag, looks[look].name,
		      looks[look].attributes);
	if (markup->is_mail)
		buffer_printf(markup->out, " style=\"%s\"", looks[look].style);
}

void markup_open(struct markup *markup, enum look look)
{
	begin_tag(markup, look);
	markup_add(markup, ">");
}

void markup_open_with(struct markup *markup, enum look look, const char *attributes, ...)
{
	va_list values;

	begin_tag(markup, look);
	markup_add(markup, " ");
	va_start(values, attributes);
	buffer_vprintf(markup->out, attributes, values);
	va_end(values);
	markup_add(markup, ">");
}

void markup_close(struct markup *markup, enum look look)
{
	buffer_printf(markup->out, "</%s>", looks[look].tag);
}

void markup_add(struct markup *markup, const char *html)
{
	buffer_add_string(markup->out, html);
}

void markup_add_text(struct markup *markup, const char *text)
{
	static const char special[] = "&<>\"";
	static const char *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;" };

	while (*text) {
		size_t len = strcspn(text, special);

		text_add_printable(markup->out, (struct span){ text, len });
		text += len;
		if (*text)
			markup_add(markup, entities[strchr(special, *text++) - special]);
	}
}

void markup_add_cell(struct markup *markup, struct cell cell, enum column_unit unit)
{
	if (cell.kind == CELL_TEXT)
		markup_add_text(markup, cell.text);
	else
		cell_add_grouped(markup->out, cell, unit);
}

void markup_add_element(struct markup *markup, enum look look, const char *text)
{
	markup_open(markup, look);
	markup_add_text(markup, text);
	markup_close(markup, look);
}

void markup_add_block(struct markup *markup, enum look look, size_t percent, size_t height_px)
{
	if (percent == 0 || height_px == 0)
		return;
	markup_open_with(markup, look, "width=\"%zu%%\" height=\"%zu\"", percent, height_px);
	/* Outlook paints no empty cell. */
	markup_add(markup, "&nbsp;");
	markup_close(markup, look);
}
