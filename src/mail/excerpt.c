#include "mail/excerpt.h"

#include "gpuacct/base/text.h"

/* In characters. */
enum {
	LONGEST_NAME = 60,
	LONGEST_PHRASE = 200,
};

static const char *shorten(struct excerpt *excerpt, const char *text, size_t limit)
{
	const char *end = text + strlen(text), *cut = text;
	struct buffer start = { 0 };
	uint32_t character, id;

	for (; cut < end && limit > 0; limit--) {
		size_t len = text_decode(span_between(cut, end), &character);

		cut += GREATER(len, 1);
	}
	if (cut == end)
		return text;
	buffer_add(&start, span_between(text, cut));
	buffer_add_string(&start, "...");
	id = intern_add(&excerpt->shortened, buffer_span(&start));
	buffer_release(&start);
	return intern_string(&excerpt->shortened, id);
}

static void take_outages(struct excerpt *excerpt, const struct report *whole, size_t most)
{
	struct report *report = &excerpt->report;

	memset(&report->outages, 0, sizeof(report->outages));
	for (size_t i = 0; i < LESSER(most, whole->outages.count); i++) {
		struct outage outage = whole->outages.items[i];

		outage.node = shorten(excerpt, outage.node, LONGEST_NAME);
		outage.reason = shorten(excerpt, outage.reason, LONGEST_PHRASE);
		*VECTOR_PUSH(&report->outages) = outage;
	}
	report->outages_left_out = whole->outages.count - report->outages.count;
}

void excerpt_take(struct excerpt *excerpt, const struct report *whole, size_t rows)
{
	struct report *report = &excerpt->report;
	size_t cell_count;

	*excerpt = (struct excerpt){ .report = *whole };
	report->scope = shorten(excerpt, whole->scope, LONGEST_PHRASE);
	if (whole->banner.days > 0)
		report->banner.command = shorten(excerpt, whole->banner.command, LONGEST_PHRASE);

	take_outages(excerpt, whole, rows);
	report->row_count = LESSER(rows, whole->row_count);
	cell_count = report->row_count * report->columns.count;
	report->cells = memory_zeroed(cell_count, sizeof(*report->cells));
	for (size_t i = 0; i < cell_count; i++) {
		struct cell cell = whole->cells[i];

		if (cell.kind == CELL_TEXT)
			cell.text = shorten(excerpt, cell.text, LONGEST_NAME);
		report->cells[i] = cell;
	}
}

void excerpt_release(struct excerpt *excerpt)
{
	free(excerpt->report.cells);
	free(excerpt->report.outages.items);
	intern_release(&excerpt->shortened);
}
