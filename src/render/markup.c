#include "render/markup.h"

#include "gpuacct/base/text.h"

#define FONT "font-family:'Segoe UI',Helvetica,Arial,sans-serif;"
#define MUTED "color:#5b6572;"
#define DARK_MUTED "color:#a0aab6"
#define ROW "border-bottom:1px solid #e3e7ec"
#define DARK_ROW "border-color:#2c333c"
#define BOX "padding:9px 12px;font-size:14px;word-wrap:break-word;border-left:4px solid "
#define SMALL MUTED "font-size:11px;line-height:13px;white-space:nowrap;"
#define BLOCK "font-size:0;line-height:0;"
#define SWATCH "font-size:17px;line-height:1;"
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
	[LOOK_TITLE] = { "title", "h1", "", "margin:0;font-size:20px;word-wrap:break-word", NULL },
	[LOOK_FIGURE] = { "figure", "p", "",
			  "margin:18px 0 2px;font-size:44px;line-height:1.1;font-weight:bold;"
			  "word-wrap:break-word;color:#1f62b8",
			  "color:#6aa9f4" },
	[LOOK_CHANGE] = { "change", "b", "",
			  MUTED "display:inline-block;font-size:16px;line-height:1.4", DARK_MUTED },
	[LOOK_SECTION] = { "section", "h2", "", "margin:30px 0 4px;font-size:16px", NULL },
	[LOOK_ASIDE] = { "aside", "p", "", MUTED "margin:0 0 12px;word-wrap:break-word",
			 DARK_MUTED },
	[LOOK_FINDING] = { "finding", "p", "",
			   "margin:20px 0 0;font-size:16px;word-wrap:break-word", NULL },
	[LOOK_ENTRY] = { "entry", "p", "", MUTED "margin:0 0 3px;font-size:14px", DARK_MUTED },
	[LOOK_FOOTNOTE] = { "footnote", "p", "",
			    MUTED "margin:20px 0 0;font-size:13px;word-wrap:break-word",
			    DARK_MUTED },
	[LOOK_FACTS] = { "facts", "table", LAYOUT, "table-layout:fixed", NULL },
	[LOOK_FACT] = { "fact", "td", " valign=\"top\"", "padding:16px 12px 0 0;font-size:13px",
			NULL },
	[LOOK_FACT_VALUE] = { "value", "b", "", "font-size:16px;word-wrap:break-word", NULL },
	[LOOK_NOTE] = { "note", "td", "", BOX "#8b95a1;background:#f1f4f8", "background:#20262e" },
	[LOOK_WARNING] = { "warning", "td", "", BOX "#d98a0b;background:#fdf4e1",
			   "background:#332912" },
	[LOOK_GAUGE_NAME] = { "gauge", "td", " width=\"84\"", "padding:3px 0;font-size:13px",
			      NULL },
	[LOOK_LEGEND] = { "legend", "p", "", MUTED "margin:8px 0 0;font-size:12px", DARK_MUTED },
	[LOOK_KEY] = { "key", "b", "", "font-weight:normal;white-space:nowrap", NULL },
	[LOOK_SCALE] = { "scale", "td", " valign=\"bottom\"", SMALL, DARK_MUTED },
	[LOOK_STEP] = { "step", "td", " valign=\"bottom\"",
			"padding:0 1px;border-bottom:1px solid #8b95a1", NULL },
	[LOOK_TICK] = { "tick", "td", " valign=\"top\"",
			SMALL "padding:4px 0 0 2px;border-left:1px solid #8b95a1", DARK_MUTED },
	[LOOK_AXIS] = { "axis", "td", "", SMALL, DARK_MUTED },
	[LOOK_WEEK] = { "week", "table",
			" role=\"presentation\" width=\"100%\" cellpadding=\"0\" cellspacing=\"2\"",
			"table-layout:fixed", NULL },
	[LOOK_SCROLLER] = { "scroller", "div", "", "overflow-x:auto", NULL },
	[LOOK_TABLE] = { "rows", "table", " width=\"100%\" cellpadding=\"6\" cellspacing=\"0\"",
			 "font-size:14px;font-variant-numeric:tabular-nums", NULL },
	[LOOK_BILL] = { "bill", "table", " width=\"100%\" cellpadding=\"6\" cellspacing=\"0\"",
			"font-size:15px;font-variant-numeric:tabular-nums", NULL },
	[LOOK_HEADING] = { "heading", "th", " scope=\"col\" valign=\"bottom\"",
			   MUTED "font-size:12px;border-bottom:1px solid #8b95a1", DARK_MUTED },
	[LOOK_NAME] = { "name", "td", " nowrap", ROW, DARK_ROW },
	[LOOK_LONG_NAME] = { "long", "td", "", ROW ";min-width:90px;word-break:break-word",
			     DARK_ROW },
	[LOOK_NUMBER] = { "number", "td", " align=\"right\" nowrap", ROW, DARK_ROW },
	[LOOK_BAR] = { "bar", "td", "", ROW, DARK_ROW },
	[LOOK_SUBTOTAL] = { "subtotal", "tr", "", "background:#f1f4f8", "background:#20262e" },
};

static const struct {
	const char *name, *colour, *dark_colour;
} paints[PAINT_COUNT] = {
	[PAINT_USED] = { "used", "#2b72cc", "#5197ec" },
	[PAINT_IDLE] = { "idle", "#8dc6f7", "#2e5496" },
	[PAINT_UNMEASURED] = { "unmeasured", "#817988", "#9c9aa2" },
	[PAINT_EXCESS] = { "excess", "#d9870d", "#ec9c05" },
	[PAINT_ELSEWHERE] = { "elsewhere", "#ac8ad9", "#9e69a5" },
	[PAINT_WANTED] = { "wanted", "#f4b734", "#f3d649" },
	[PAINT_STRANDED] = { "stranded", "#79390a", "#a15506" },
	[PAINT_RESERVED] = { "reserved", "#3eb07f", "#5cd6b9" },
	[PAINT_UNUSED] = { "unused", "#e1e6ed", "#2b333d" },
	[PAINT_UNKNOWN] = { "unknown", "#c2c7a9", "#6d5f65" },
	[PAINT_PLANNED_DOWN] = { "planned", "#ac8ad9", "#9e69a5" },
	[PAINT_DOWN] = { "down", "#d54133", "#e66551" },
	[PAINT_TIME] = { "time", "#7d8b9d", "#8793a2" },
	[PAINT_PALEST] = { "shade0", "#e3edfa", "#1d2a3b" },
	{ "shade1", "#b9d4f5", "#223f63" },
	{ "shade2", "#88b5ec", "#2a5a94" },
	{ "shade3", "#5392dd", "#3b7bc9" },
	{ "shade4", "#2b6cc0", "#62a1ee" },
	{ "shade5", "#174580", "#a5cbfa" },
	[PAINT_NONE] = { "blank", "transparent", "transparent" },
};

/* Refinements for a browser. A mail reads well without them. */
static const char page_rules[] =
	"*{-webkit-print-color-adjust:exact;print-color-adjust:exact}\n"
	".facts tbody{display:grid;grid-template-columns:repeat(auto-fill,minmax(112px,1fr))}"
	".facts tr{display:contents}\n"
	"@media print{.scroller{overflow:visible}.wide .rows,.wide .heading{font-size:9px}"
	".margin{padding:0}.rows>*>*>td{padding:4px 6px}"
	".section{break-after:avoid}.rows tr,.grid{break-inside:avoid}}\n";

/* Outlook passes no font on to a table within a table. */
static const char mail_rules[] = "td,th{" FONT "}\n";

void markup_add_rules(struct markup *markup)
{
	struct buffer *out = markup->out;

	for (enum look look = 0; look < LOOK_COUNT && !markup->is_mail; look++)
		buffer_printf(out, ".%s{%s}\n", looks[look].name, looks[look].style);
	for (enum paint paint = 0; paint < PAINT_COUNT && !markup->is_mail; paint++)
		buffer_printf(out, ".%s{" BLOCK "background:%s}.%s-key{" SWATCH "color:%s}\n",
			      paints[paint].name, paints[paint].colour, paints[paint].name,
			      paints[paint].colour);
	markup_add(markup, markup->is_mail ? mail_rules : page_rules);

	markup_add(markup, "@media screen and (prefers-color-scheme:dark){\n");
	for (enum look look = 0; look < LOOK_COUNT; look++)
		if (looks[look].dark_style)
			buffer_printf(out, ".%s{%s!important}\n", looks[look].name,
				      looks[look].dark_style);
	for (enum paint paint = 0; paint < PAINT_NONE; paint++)
		buffer_printf(out, ".%s{background:%s!important}.%s-key{color:%s!important}\n",
			      paints[paint].name, paints[paint].dark_colour, paints[paint].name,
			      paints[paint].dark_colour);
	markup_add(markup, "}\n");
}

/* Thousands of statements are mostly tags, for which printf() is slow. The list ends in NULL. */
static void add_all(struct markup *markup, const char *const *parts)
{
	for (; *parts; parts++)
		buffer_add_string(markup->out, *parts);
}

#define ADD_ALL(markup, ...) add_all(markup, (const char *const[]){ __VA_ARGS__, NULL })

void markup_begin(struct markup *markup, enum look look, const char *class, const char *style)
{
	ADD_ALL(markup, "<", looks[look].tag, " class=\"", looks[look].name, *class ? " " : "",
		class, "\"", looks[look].attributes);
	if (markup->is_mail || *style)
		ADD_ALL(markup, " style=\"", markup->is_mail ? looks[look].style : "",
			markup->is_mail && *style ? ";" : "", style, "\"");
}

void markup_open(struct markup *markup, enum look look)
{
	markup_begin(markup, look, "", "");
	markup_add(markup, ">");
}

void markup_close(struct markup *markup, enum look look)
{
	ADD_ALL(markup, "</", looks[look].tag, ">");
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

void markup_add_words(struct markup *markup)
{
	markup_add_text(markup, buffer_string(&markup->text));
	buffer_reset(&markup->text);
}

void markup_add_worded(struct markup *markup, enum look look)
{
	markup_open(markup, look);
	markup_add_words(markup);
	markup_close(markup, look);
}

void markup_add_element(struct markup *markup, enum look look, const char *text)
{
	buffer_add_string(&markup->text, text);
	markup_add_worded(markup, look);
}

void markup_add_block(struct markup *markup, enum paint paint, size_t percent, size_t height_px)
{
	ADD_ALL(markup, "<td class=\"", paints[paint].name, "\"");
	if (markup->is_mail)
		ADD_ALL(markup, " style=\"", BLOCK, "background:", paints[paint].colour, "\"");
	if (percent)
		buffer_printf(markup->out, " width=\"%zu%%\"", percent);
	if (markup->text.len) {
		markup_add(markup, " title=\"");
		markup_add_words(markup);
		markup_add(markup, "\"");
	}
	/* Outlook paints no empty cell. */
	buffer_printf(markup->out, " height=\"%zu\">&nbsp;</td>", height_px);
}

void markup_add_swatch(struct markup *markup, enum paint paint)
{
	buffer_printf(markup->out, "<b class=\"%s-key\"", paints[paint].name);
	if (markup->is_mail)
		buffer_printf(markup->out, " style=\"" SWATCH "color:%s\"", paints[paint].colour);
	markup_add(markup, ">■</b>");
}

void markup_add_entry(struct markup *markup, enum look look, enum paint paint, const char *name)
{
	markup_open(markup, look);
	markup_add_swatch(markup, paint);
	markup_add(markup, "&nbsp;<b>");
	markup_add_text(markup, name);
	markup_add(markup, "</b>");
	markup_add_words(markup);
	markup_close(markup, look);
}
