/*
 * Prometheus's text format, for node_exporter's textfile collector. A sum over
 * a window can fall, so every metric is a gauge. A column NAME gives
 * gpuacct_NAME for each row, labelled by the keys, and gpuacct_overall_NAME for
 * the whole, so that summing a metric counts nothing twice.
 */
#include <stdio.h>

#include "gpuacct/base/map.h"
#include "gpuacct/render/format.h"
#include "render/cell.h"
#include "render/columns.h"

/* Before the key of --each. The rows may have that key too, and a user an account's name. */
#define STATEMENT_LABEL "statement_"
#define GRANT_LABEL "budget_from"

struct exposition {
	const struct report *report;
	struct buffer *out;
	struct buffer common;  /* the labels of every series */
	struct intern metrics; /* the names declared so far */
	const char *metric;    /* the last of them */
	double scale;	       /* from its column's unit to the base unit */
};

/*
 * Percentages become ratios, and hours and dates seconds. Returns false if the metric is there
 * already.
 */
static bool declare(struct exposition *exposition, const char *prefix, const struct column *column)
{
	struct span stem = span_of(column->name);
	uint32_t before = exposition->metrics.count, id;
	SCOPED(buffer) name = { 0 };

	span_skip_end(&stem, "_percent");
	span_skip_end(&stem, "_gpu_hours");
	buffer_printf(&name, "gpuacct_%s", prefix);
	buffer_add(&name, stem);
	exposition->scale = 1;
	if (column->unit == UNIT_PERCENT || column->unit == UNIT_CHANGE) {
		buffer_add_string(&name, "_ratio");
		exposition->scale = 0.01;
	} else if (column->unit == UNIT_HOURS) {
		buffer_add_string(&name, "_gpu_seconds");
		exposition->scale = HOUR_S;
	} else if (column->unit == UNIT_DATE) {
		buffer_add_string(&name, "_timestamp_seconds");
	}
	id = intern_add(&exposition->metrics, buffer_span(&name));
	if (id <= before)
		return false;

	exposition->metric = intern_string(&exposition->metrics, id);
	buffer_printf(exposition->out, "# HELP %s %s\n# TYPE %s gauge\n", exposition->metric,
		      column->help, exposition->metric);
	return true;
}

static void add_label(struct buffer *labels, const char *name, struct cell value)
{
	SCOPED(buffer) shown = { 0 };

	cell_add_plain(&shown, value);

	buffer_join(labels, ",", name);
	buffer_add_string(labels, "=\"");
	for (const char *at = buffer_string(&shown); *at; at++) {
		if (*at == '\\' || *at == '"')
			buffer_add_byte(labels, '\\');
		buffer_add_byte(labels, *at);
	}
	buffer_add_byte(labels, '"');
}

static bool is_label_name(struct span name)
{
	for (size_t i = 0; i < name.len; i++)
		if (!is_letter(name.ptr[i]) && name.ptr[i] != '_' && !(i && is_digit(name.ptr[i])))
			return false;
	return name.len && !span_starts(name, "__");
}

int series_labels_add(struct series_labels *labels, const char *text, struct error *err)
{
	struct span value = span_of(text), name;

	span_split(&value, '=', &name);
	if (!value.ptr || value.len == 0)
		return error_usage(err, "\"%.80s\" is not NAME=VALUE, such as period=month", text);
	if (!is_label_name(name))
		return error_usage(
			err,
			"Prometheus takes no label \"%.*s\"; use letters, digits and _, and "
			"begin with a letter",
			SPAN_SHOWN(name));
	if (span_is(name, "code") || span_is(name, "row") || span_is(name, GRANT_LABEL) ||
	    span_starts(name, STATEMENT_LABEL) || intern_find(&labels->names, name))
		return error_usage(err, "there is a label %.*s already; use another name",
				   SPAN_SHOWN(name));
	add_label(&labels->text, intern_keep(&labels->names, name), cell_text(value.ptr));
	return 0;
}

void series_labels_release(struct series_labels *labels)
{
	intern_release(&labels->names);
	buffer_release(&labels->text);
}

/* What is not known has no sample. */
static void add_sample(struct exposition *exposition, const char *labels, struct cell value)
{
	struct buffer *out = exposition->out;

	if (value.kind == CELL_DATE)
		value = cell_integer(
			zone_first_instant(exposition->report->zone, value.integer * DAY_S));
	if (value.kind == CELL_UNKNOWN)
		return;
	buffer_add_string(out, exposition->metric);
	if (*labels || exposition->common.len)
		buffer_printf(out, "{%s%s%s}", buffer_string(&exposition->common),
			      *labels && exposition->common.len ? "," : "", labels);
	buffer_add_byte(out, ' ');
	if (value.kind == CELL_REAL)
		buffer_printf(out, "%.12g", value.real * exposition->scale);
	else
		cell_add_plain(out, value);
	buffer_add_byte(out, '\n');
}

static void add_single(struct exposition *exposition, const char *prefix, struct column column,
		       struct cell value)
{
	if (value.kind != CELL_UNKNOWN && declare(exposition, prefix, &column))
		add_sample(exposition, "", value);
}

static void add_figure(struct exposition *exposition, const char *name, const char *help,
		       struct cell value)
{
	add_single(exposition, "", (struct column){ name, NULL, help, .unit = UNIT_COUNT }, value);
}

/* In base units, the hours would only repeat the seconds. */
static bool is_exposed(const struct report *report, size_t column)
{
	if (column < report->key_count)
		return report->columns.items[column].is_quantity;
	return column != report->key_count + COLUMN_GPU_HOURS;
}

static void add_overall(struct exposition *exposition)
{
	static const struct column used = { "used_percent", NULL,
					    "GPU time used, out of what was available",
					    .unit = UNIT_PERCENT };
	const struct report *report = exposition->report;
	const struct report_capacity *capacity = &report->capacity;

	if (capacity->source) {
		add_figure(exposition, "overall_gpus", "GPUs available, on average",
			   capacity->gpus);
		add_figure(exposition, "overall_available_gpu_seconds",
			   "GPU time available, down time included",
			   cell_integer(capacity->available_s));
		add_figure(exposition, "overall_down_gpu_seconds",
			   "GPU time on nodes that were down", cell_integer(capacity->down_s));
	}
	add_single(exposition, "overall_", used, report->used_percent);
	for (size_t i = report->key_count; i < report->columns.count; i++)
		if (is_exposed(report, i) && i != report->key_count + COLUMN_SHARE_PERCENT)
			add_single(exposition, "overall_", report->columns.items[i],
				   report->totals[i]);
}

static void label_keys(const struct report *report, size_t row, struct buffer *labels)
{
	buffer_reset(labels);
	for (size_t i = 0; i < report->key_count; i++)
		if (!report->columns.items[i].is_quantity)
			add_label(labels, report->columns.items[i].name,
				  report_row(report, row)[i]);
}

static struct cell grant_of(const struct report *report, size_t row)
{
	return column_cell(report, report_row(report, row), TOPIC_BUDGET, BUDGET_FROM);
}

/*
 * Give each row its labels, as number ROW + 1 in `series`. Of a name's several grants the latest
 * has the name's own series, and the others say which they are. The exporter would drop any other
 * row that looks like another, as a group named "(others)" can, so that one gets its number.
 */
static void label_rows(const struct report *report, struct intern *series)
{
	SCOPED(buffer) labels = { 0 };
	MAP(int64_t) latest = { 0 };

	for (size_t row = 0; row < report->row_count; row++) {
		if (grant_of(report, row).kind == CELL_DATE) {
			int64_t *day;

			label_keys(report, row, &labels);
			day = MAP_ADD(&latest, buffer_span(&labels), NULL);
			*day = GREATER(*day, grant_of(report, row).integer);
		}
	}
	for (size_t row = 0; row < report->row_count; row++) {
		const struct cell from = grant_of(report, row);
		const int64_t *day;

		label_keys(report, row, &labels);
		day = MAP_FIND(&latest, buffer_span(&labels));
		if (day && *day != from.integer)
			add_label(&labels, GRANT_LABEL,
				  from.kind == CELL_DATE ? from : cell_text("none"));
		if (labels.len == 0 || intern_find(series, buffer_span(&labels)))
			add_label(&labels, "row", cell_integer((int64_t)row + 1));
		intern_add(series, buffer_span(&labels));
	}
	MAP_RELEASE(&latest);
}

static void add_rows(struct exposition *exposition)
{
	const struct report *report = exposition->report;
	SCOPED(intern) series = { 0 };

	label_rows(report, &series);
	for (size_t i = 0; i < report->columns.count; i++) {
		const struct column *column = &report->columns.items[i];

		if (!is_exposed(report, i) || !declare(exposition, "", column))
			continue;
		for (uint32_t row = 0; row < series.count; row++)
			add_sample(exposition, intern_string(&series, row + 1),
				   report_row(report, row)[i]);
	}
}

/* Every code has a sample, so that an alert can tell 0 from a missing file. */
static void add_warnings(struct exposition *exposition)
{
	static const struct column warnings = { "warnings", NULL,
						"how often a reason to doubt the figures was met",
						.unit = UNIT_COUNT };
	SCOPED(buffer) labels = { 0 };

	declare(exposition, "", &warnings);
	for (enum warning_code code = 0; code < WARNING_COUNT; code++) {
		buffer_reset(&labels);
		add_label(&labels, "code", cell_text(warning_code_at(code)));
		add_sample(exposition, buffer_string(&labels),
			   cell_integer(exposition->report->warnings.of[code].count));
	}
}

void render_prometheus(const struct report *report, const struct render_options *options,
		       struct buffer *out)
{
	struct exposition exposition = { report, .out = out };

	if (options->labels)
		buffer_add(&exposition.common, buffer_span(&options->labels->text));
	if (report->statement.key) {
		char name[32];

		snprintf(name, sizeof(name), STATEMENT_LABEL "%s", report->statement.key);
		add_label(&exposition.common, name, cell_text(report->statement.name));
	}
	add_figure(&exposition, "last_success_timestamp_seconds", "when this report was made",
		   cell_integer(report->now));
	add_figure(&exposition, "period_start_timestamp_seconds", "when the period begins",
		   cell_integer(report->period.window.since));
	add_figure(&exposition, "period_end_timestamp_seconds", "when the period ends",
		   cell_integer(report->period.window.until));
	if (report->previous.is_asked) {
		add_figure(&exposition, "previous_period_start_timestamp_seconds",
			   "when the earlier period begins",
			   cell_integer(report->previous.period.window.since));
		add_figure(&exposition, "previous_period_end_timestamp_seconds",
			   "when the earlier period ends",
			   cell_integer(report->previous.period.window.until));
	}
	add_overall(&exposition);
	add_rows(&exposition);
	add_warnings(&exposition);
	intern_release(&exposition.metrics);
	buffer_release(&exposition.common);
}
