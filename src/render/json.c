/* JSON. Members may be added, but never renamed or removed without a new schema number. */
#include "gpuacct/render/format.h"
#include "gpuacct/render/json_writer.h"
#include "render/bills.h"
#include "render/reservations.h"

enum {
	SCHEMA = 1
};

static void put_capacity(struct json_writer *writer, const struct report_capacity *capacity)
{
	const enum cell_kind kind = capacity->source ? CELL_INTEGER : CELL_UNKNOWN;

	json_open_object(writer, "capacity");
	json_put_text(writer, "source", capacity->source);
	json_put_cell(writer, "gpus", capacity->gpus);
	json_put_cell(writer, "available_gpu_seconds",
		      (struct cell){ kind, .integer = capacity->available_s });
	json_put_cell(writer, "down_gpu_seconds",
		      (struct cell){ kind, .integer = capacity->down_s });
	json_put_cell(writer, "planned_down_gpu_seconds",
		      (struct cell){ kind, .integer = capacity->planned_down_s });
	json_close_object(writer);
}

static void put_total(struct json_writer *writer, const struct report *report)
{
	json_open_object(writer, "total");
	json_put_integer(writer, "gpu_seconds", report->gpu_seconds);
	json_put_cell(writer, "gpu_hours", cell_hours(report->gpu_seconds));
	json_put_integer(writer, "runs", report->runs);
	json_put_cell(writer, "used_percent", report->used_percent);
	for (size_t i = report->key_count + STANDARD_COLUMN_COUNT; i < report->columns.count; i++) {
		const struct column *column = &report->columns.items[i];
		const bool is_used_percent = column->topic == TOPIC_CAPACITY && column->is_figure;

		if (!is_used_percent)
			json_put_cell(writer, column->name, report->totals[i]);
	}
	json_close_object(writer);
}

static void put_previous(struct json_writer *writer, const struct report *report)
{
	const struct report_previous *previous = &report->previous;
	const struct cell seconds = previous->gpu_seconds;

	json_open_object(writer, "previous");
	json_put_period(writer, &previous->period, report->zone);
	put_capacity(writer, &previous->capacity);
	json_open_object(writer, "total");
	json_put_cell(writer, "gpu_seconds", seconds);
	json_put_cell(writer, "gpu_hours",
		      seconds.kind == CELL_UNKNOWN ? seconds : cell_hours(seconds.integer));
	json_put_cell(writer, "runs", previous->runs);
	json_put_cell(writer, "used_percent", previous->used_percent);
	json_close_object(writer);
	json_close_object(writer);
}

static void put_text_if_any(struct json_writer *writer, const char *name, const char *text)
{
	json_put_text(writer, name, text && *text ? text : NULL);
}

static void put_window(struct json_writer *writer, struct window window, const struct zone *zone)
{
	json_put_text(writer, "since", zone_format_with_offset(zone, window.since).text);
	json_put_text(writer, "until", zone_format_with_offset(zone, window.until).text);
}

static void put_outages(struct json_writer *writer, const struct report *report)
{
	json_open_array(writer, "outages");
	VECTOR_EACH(outage, &report->outages) {
		json_open_object(writer, NULL);
		put_text_if_any(writer, "cluster", outage->cluster);
		json_put_text(writer, "node", outage->node);
		put_window(writer, outage->window, report->zone);
		json_put_integer(writer, "gpu_seconds", outage->gpu_seconds);
		json_put_bool(writer, "planned", outage->is_planned);
		put_text_if_any(writer, "reason", outage->reason);
		json_close_object(writer);
	}
	json_close_array(writer);
}

static void put_owners(struct json_writer *writer, const char *owners)
{
	struct span rest = span_of(owners), owner;

	json_open_array(writer, "owners");
	while (*owners && span_split(&rest, ',', &owner)) {
		OWNED char *name = span_copy(owner);

		json_put_text(writer, NULL, name);
	}
	json_close_array(writer);
}

static void put_reservations(struct json_writer *writer, const struct report *report)
{
	if (!reservations_are_known(report)) {
		json_put_text(writer, "reservations", NULL);
		return;
	}
	json_open_array(writer, "reservations");
	VECTOR_EACH(use, &report->unused.reservations) {
		json_open_object(writer, NULL);
		put_text_if_any(writer, "cluster", use->cluster);
		json_put_text(writer, "id", use->id);
		put_text_if_any(writer, "name", use->name);
		put_owners(writer, use->owners);
		put_window(writer, use->window, report->zone);
		json_put_integer(writer, "reserved_gpu_seconds", use->reserved_s);
		json_put_integer(writer, "used_gpu_seconds", use->used_s);
		json_put_bool(writer, "maintenance", use->is_maintenance);
		json_close_object(writer);
	}
	json_close_array(writer);
}

static void put_rows(struct json_writer *writer, const struct report *report,
		     const struct render_options *options)
{
	json_open_array(writer, "rows");
	for (size_t row = 0; row < report->row_count; row++) {
		const struct cell *cells = report_row(report, row);

		json_open_object(writer, NULL);
		for (size_t i = 0; i < report->columns.count; i++)
			json_put_cell(writer, report->columns.items[i].name, cells[i]);
		json_close_object(writer);
		render_end_row(options, writer->out);
	}
	json_close_array(writer);
}

void render_json(const struct report *report, const struct render_options *options,
		 struct buffer *out)
{
	struct json_writer writer = { .out = out, .is_one_line = options->is_one_line };

	json_open_object(&writer, NULL);
	json_put_integer(&writer, "schema", SCHEMA);
	json_put_period(&writer, &report->period, report->zone);
	json_put_text(&writer, "scope", *report->scope ? report->scope : NULL);
	if (report->statement.key) {
		json_open_object(&writer, "statement");
		json_put_text(&writer, "key", report->statement.key);
		json_put_text(&writer, "name", report->statement.name);
		json_close_object(&writer);
	}
	if (report->wording.title)
		json_put_text(&writer, "title", report->wording.title);
	if (report->wording.note)
		json_put_text(&writer, "note", report->wording.note);
	json_put_text(&writer, "currency", report->wording.currency);
	put_capacity(&writer, &report->capacity);
	put_total(&writer, report);
	if (report->previous.is_asked)
		put_previous(&writer, report);
	put_rows(&writer, report, options);
	bills_put_json(&writer, report);
	if (report->lists_outages)
		put_outages(&writer, report);
	if (report->unused.is_shown)
		put_reservations(&writer, report);
	json_put_warnings(&writer, &report->warnings);
	json_close_object(&writer);
}
