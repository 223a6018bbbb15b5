/* CSV and TSV: a header and the rows, with no totals and no comments. */
#include "gpuacct/render/format.h"
#include "render/cell.h"
#include "render/field.h"

struct dialect {
	char separator;
	void (*add_text)(struct buffer *out, const char *text);
};

static void end_field(const struct report *report, size_t column, struct dialect dialect,
		      struct buffer *out)
{
	if (column + 1 < report->columns.count)
		buffer_add_byte(out, dialect.separator);
	else
		buffer_add_byte(out, '\n');
}

static void render_delimited(const struct report *report, const struct render_options *options,
			     struct dialect dialect, struct buffer *out)
{
	for (size_t i = 0; i < report->columns.count && !options->no_header; i++) {
		dialect.add_text(out, report->columns.items[i].name);
		end_field(report, i, dialect, out);
	}
	for (size_t row = 0; row < report->row_count; row++) {
		const struct cell *cells = report_row(report, row);

		for (size_t i = 0; i < report->columns.count; i++) {
			if (cells[i].kind == CELL_TEXT)
				dialect.add_text(out, cells[i].text);
			else
				cell_add_plain(out, cells[i]);
			end_field(report, i, dialect, out);
		}
		render_end_row(options, out);
	}
}

void render_csv(const struct report *report, const struct render_options *options,
		struct buffer *out)
{
	render_delimited(report, options, (struct dialect){ ',', field_add_csv }, out);
}

void render_tsv(const struct report *report, const struct render_options *options,
		struct buffer *out)
{
	render_delimited(report, options, (struct dialect){ '\t', field_add_tsv }, out);
}
