#include "render/chart.h"

#include "render/columns.h"
#include "render/dates.h"

enum {
	BAR_HEIGHT_PX = 10,
	PLOT_HEIGHT_PX = 144, /* any number of marks up to MOST_MARKS divides it */
	MOST_MARKS = 4,
	SCALE_WIDTH_PX = 30,
	/* As many dates as fit across a phone: such as "17 Mar", and such as "Mar". */
	MOST_DATES = 6,
	MOST_MONTHS = 12,
};

/* The marks stand at 0, `interval`, and so on up to `count` times that. */
struct scale {
	double interval;
	size_t count;
};

/* Round where each layer ends, so that rounding does not add up. */
static void divide(const struct layers *layers, double whole, size_t steps,
		   size_t sizes[PAINT_COUNT])
{
	double sum = 0;
	size_t reached = 0;

	for (enum paint paint = 0; paint < PAINT_COUNT; paint++) {
		sum += layers->of[paint];
		sizes[paint] = bar_length(sum, whole, steps) - reached;
		reached += sizes[paint];
	}
	sizes[PAINT_NONE] += steps - reached;
}

/* The meaning of each paint that `layers` has. */
static void add_legend(struct markup *markup, const struct layers *layers, meanings meaning)
{
	if (!meaning)
		return;
	markup_open(markup, LOOK_LEGEND);
	for (enum paint paint = 0; paint < PAINT_COUNT; paint++) {
		if (layers->of[paint] <= 0)
			continue;
		markup_open(markup, LOOK_KEY);
		markup_add_swatch(markup, paint);
		buffer_printf(markup->out, " %s &nbsp;", meaning[paint]);
		markup_close(markup, LOOK_KEY);
		markup_add(markup, " ");
	}
	markup_close(markup, LOOK_LEGEND);
	markup_add(markup, "\n");
}

void chart_add_bar(struct markup *markup, const struct layers *layers, double whole,
		   meanings meaning)
{
	size_t percents[PAINT_COUNT];

	divide(layers, whole, 100, percents);
	markup_open(markup, LOOK_GRID);
	markup_add(markup, "<tr>");
	for (enum paint paint = 0; paint < PAINT_COUNT; paint++)
		if (percents[paint])
			markup_add_block(markup, paint, percents[paint], BAR_HEIGHT_PX);
	markup_add(markup, "</tr>");
	markup_close(markup, LOOK_GRID);
	add_legend(markup, layers, meaning);
}

void chart_add_gauge(struct markup *markup, enum paint paint, double percent, double whole)
{
	struct layers layers = { .of[PAINT_EXCESS] = GREATER(percent - 100, 0),
				 .of[PAINT_UNUSED] = GREATER(100 - percent, 0) };

	layers.of[paint] = LESSER(percent, 100);
	chart_add_bar(markup, &layers, GREATER(whole, 100), NULL);
}

/* The finest scale in steps of 1, 2 or 5 that reaches `top`. */
static struct scale scale_for(double top)
{
	static const double factors[] = { 2, 2.5, 2 };
	struct scale scale = { 0.001, 1 };

	/* A sum of parts may pass a round top by a rounding error. */
	top *= 1 - 1e-9;
	for (size_t i = 0; scale.interval * MOST_MARKS < top; i++)
		scale.interval *= factors[i % ARRAY_LEN(factors)];
	while (scale.interval * (double)scale.count < top)
		scale.count++;
	return scale;
}

static void add_mark(struct markup *markup, struct scale scale, size_t mark)
{
	static const char *const suffixes[] = { "", "k", "M", "bn", "tn" };
	double value = scale.interval * (double)mark;
	size_t power = 0;

	for (; value >= 1000 && power + 1 < ARRAY_LEN(suffixes); power++)
		value /= 1000;
	markup_add(markup, "<tr>");
	markup_begin(markup, LOOK_SCALE, "", "border-bottom:1px solid #8b95a1");
	buffer_printf(markup->out, " height=\"%zu\">%g%s",
		      mark == scale.count ? 20 : PLOT_HEIGHT_PX / scale.count - 1, value,
		      suffixes[power]);
	markup_close(markup, LOOK_SCALE);
	markup_add(markup, "</tr>");
}

static void add_scale(struct markup *markup, struct scale scale)
{
	markup_begin(markup, LOOK_SCALE, "", "padding-right:4px");
	buffer_printf(markup->out, " width=\"%d\">", SCALE_WIDTH_PX);
	markup_open(markup, LOOK_GRID);
	for (size_t mark = scale.count + 1; mark-- > 0;)
		add_mark(markup, scale, mark);
	markup_close(markup, LOOK_GRID);
	markup_close(markup, LOOK_SCALE);
	markup_add(markup, "\n");
}

static void add_step(struct markup *markup, const struct chart_step *step, double top)
{
	size_t heights[PAINT_COUNT];

	divide(&step->layers, top, PLOT_HEIGHT_PX, heights);
	markup_begin(markup, LOOK_STEP, "", "");
	markup_add(markup, " title=\"");
	markup_add_text(markup, step->title);
	markup_add(markup, "\">");
	markup_open(markup, LOOK_GRID);
	for (enum paint paint = PAINT_NONE; paint-- > 0;) {
		if (heights[paint] == 0)
			continue;
		markup_add(markup, "<tr>");
		markup_add_block(markup, paint, 0, heights[paint]);
		markup_add(markup, "</tr>");
	}
	markup_close(markup, LOOK_GRID);
	markup_close(markup, LOOK_STEP);
	markup_add(markup, "\n");
}

/* Every how many steps a date stands. Days go by weeks, and months by parts of a year. */
static size_t date_stride(const struct chart *chart)
{
	size_t count = chart->steps.count;

	if (chart->unit == PERIOD_DAY)
		return count <= 7 ? 1 : count <= 14 ? 2 : 7;
	if (chart->unit == PERIOD_MONTH)
		return count <= MOST_MONTHS ? 1 : count / 2 <= MOST_MONTHS ? 3 : 6;
	return (count + MOST_DATES - 1) / MOST_DATES;
}

static void add_date(struct markup *markup, const struct chart *chart, int64_t instant,
		     int *year_shown)
{
	static const unsigned parts[PERIOD_YEAR + 1] = {
		[PERIOD_DAY] = DATE_DAY | DATE_MONTH,
		[PERIOD_WEEK] = DATE_DAY | DATE_MONTH,
		[PERIOD_MONTH] = DATE_MONTH,
		[PERIOD_YEAR] = DATE_YEAR,
	};
	int year = calendar_date(zone_day(chart->zone, instant)).year;

	date_add(markup->out, chart->zone, instant, parts[chart->unit] | DATE_BRIEF);
	if (chart->unit == PERIOD_MONTH && year != *year_shown)
		buffer_printf(markup->out, "<br>%d", year);
	*year_shown = year;
}

/* A date stands at the left edge of its bar, unless too few bars follow to give it room. */
static void add_dates(struct markup *markup, const struct chart *chart)
{
	size_t stride = date_stride(chart);
	int year_shown = 0;

	markup_add(markup, "<tr><td></td>");
	for (size_t i = 0; i < chart->steps.count; i += stride) {
		size_t span = LESSER(stride, chart->steps.count - i);
		bool has_room = span == stride || span * 10 >= chart->steps.count;
		enum look look = has_room ? LOOK_TICK : LOOK_AXIS;

		markup_begin(markup, look, "", "");
		buffer_printf(markup->out, " colspan=\"%zu\">", span);
		if (has_room)
			add_date(markup, chart, chart->steps.items[i].window.since, &year_shown);
		markup_close(markup, look);
	}
	markup_add(markup, "</tr>");
}

static double height_of(const struct layers *layers)
{
	double height = 0;

	for (enum paint paint = 0; paint < PAINT_COUNT; paint++)
		height += layers->of[paint];
	return height;
}

void chart_finish(struct markup *markup, struct chart *chart)
{
	struct layers all = { 0 };
	struct scale scale;
	double top = 0;

	VECTOR_EACH(step, &chart->steps)
		top = GREATER(top, height_of(&step->layers));
	scale = scale_for(top);
	top = scale.interval * (double)scale.count;

	markup_open(markup, LOOK_GRID);
	markup_add(markup, "<tr>");
	add_scale(markup, scale);
	VECTOR_EACH(step, &chart->steps) {
		step->layers.of[PAINT_UNKNOWN] +=
			step->unknown_part * (top - height_of(&step->layers));
		for (enum paint paint = 0; paint < PAINT_COUNT; paint++)
			all.of[paint] += step->layers.of[paint];
		add_step(markup, step, top);
		free(step->title);
	}
	markup_add(markup, "</tr>\n");
	add_dates(markup, chart);
	markup_close(markup, LOOK_GRID);
	add_legend(markup, &all, chart->meanings);
	free(chart->steps.items);
}
