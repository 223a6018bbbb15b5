/* CSV and TSV: a header and the rows, with no totals and no comments. */
#include "gpuacct/base/ordered_pool.h"
#include "gpuacct/render/format.h"
#include "render/cell.h"
#include "render/field.h"

#define BATCH_ROWS 2048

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

/* Some of the rows, which one thread turns into text. */
struct row_batch {
	struct report report; /* with a run_list of its own */
	size_t first_row, end_row;
	struct buffer text;
};

struct row_batches {
	const struct render_options *options;
	struct dialect dialect;
	struct buffer *out;
	size_t next_row;
	struct row_batch *slots;
};

static bool take_batch(void *context, size_t slot)
{
	struct row_batches *batches = context;
	struct row_batch *batch = &batches->slots[slot];

	batch->first_row = batches->next_row;
	batch->end_row = LESSER(batch->first_row + BATCH_ROWS, batch->report.row_count);
	batches->next_row = batch->end_row;
	return batch->first_row < batch->end_row;
}

static void add_rows(void *context, size_t slot)
{
	const struct row_batches *batches = context;
	struct row_batch *batch = &batches->slots[slot];
	const struct report *report = &batch->report;

	buffer_reset(&batch->text);
	for (size_t row = batch->first_row; row < batch->end_row; row++) {
		const struct cell *cells = report_row(report, row);

		for (size_t i = 0; i < report->columns.count; i++) {
			if (cells[i].kind == CELL_TEXT)
				batches->dialect.add_text(&batch->text, cells[i].text);
			else
				cell_add_plain(&batch->text, cells[i]);
			end_field(report, i, batches->dialect, &batch->text);
		}
	}
}

static bool commit_batch(void *context, size_t slot)
{
	struct row_batches *batches = context;

	buffer_add(batches->out, buffer_span(&batches->slots[slot].text));
	render_end_row(batches->options, batches->out);
	return true;
}

static void render_delimited(const struct report *report, const struct render_options *options,
			     struct dialect dialect, struct buffer *out)
{
	const size_t threads =
		report->run_list && report->row_count > BATCH_ROWS ? ordered_pool_threads() : 1;
	struct row_batches batches = { options, dialect, out,
				       .slots = memory_zeroed(POOL_SLOTS(threads),
							      sizeof(struct row_batch)) };

	for (size_t i = 0; i < report->columns.count && !options->no_header; i++) {
		dialect.add_text(out, report->columns.items[i].name);
		end_field(report, i, dialect, out);
	}
	for (size_t slot = 0; slot < POOL_SLOTS(threads); slot++) {
		batches.slots[slot].report = *report;
		batches.slots[slot].report.run_list = run_list_share(report->run_list);
	}
	ordered_pool_run(&(struct ordered_pool){ &batches, take_batch, add_rows, commit_batch },
			 threads);
	for (size_t slot = 0; slot < POOL_SLOTS(threads); slot++) {
		run_list_unshare(batches.slots[slot].report.run_list);
		buffer_release(&batches.slots[slot].text);
	}
	free(batches.slots);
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
