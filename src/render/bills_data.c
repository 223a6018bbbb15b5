/* The lines of bills, for programs. */
#include "gpuacct/render/bills_csv.h"
#include "render/bills.h"
#include "render/cell.h"
#include "render/field.h"

void render_bills_csv(const struct bill_lines *lines, struct buffer *out)
{
	buffer_add_string(out, "payer,month,kind,amount,note\n");
	VECTOR_EACH(line, lines) {
		field_add_csv(out, line->payer);
		buffer_printf(out, ",%s,%s,", month_label(line->month).text,
			      bill_kind_at(line->kind));
		cell_add_plain(out, cell_money(line->cents));
		buffer_add_byte(out, ',');
		field_add_csv(out, line->note);
		buffer_add_byte(out, '\n');
	}
}

static void put_line(struct json_writer *writer, const struct bill_line *line)
{
	json_open_object(writer, NULL);
	json_put_text(writer, "month", month_label(line->month).text);
	json_put_text(writer, "kind", bill_kind_at(line->kind));
	json_put_cell(writer, "amount", cell_money(line->cents));
	json_put_text(writer, "note", *line->note ? line->note : NULL);
	json_close_object(writer);
}

void bills_put_json(struct json_writer *writer, const struct report *report)
{
	const struct report_bills *bills = &report->bills;

	if (!bills->key)
		return;
	json_put_bool(writer, "closed", bills->is_closed);
	json_open_array(writer, "bills");
	VECTOR_EACH(bill, &bills->list) {
		json_open_object(writer, NULL);
		json_put_text(writer, "payer", bill->payer);
		json_put_cell(writer, "cost", cell_money(bill->cents[BILL_USAGE]));
		json_put_cell(writer, "adjustment", cell_money(bill->cents[BILL_ADJUSTMENT]));
		json_put_cell(writer, "correction", cell_money(bill->cents[BILL_CORRECTION]));
		json_put_cell(writer, "due",
			      (struct cell){ bills->due.kind, .integer = bill_due(bill) });
		json_open_array(writer, "lines");
		for (size_t i = 0; i < bill->line_count; i++)
			put_line(writer, &bill->lines[i]);
		json_close_array(writer);
		json_close_object(writer);
	}
	json_close_array(writer);
}
