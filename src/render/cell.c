#include "render/cell.h"

#include <inttypes.h>

#include "gpuacct/base/duration.h"
#include "gpuacct/base/text.h"

static void add_money(struct buffer *out, int64_t hundredths)
{
	uint64_t size = hundredths < 0 ? 0 - (uint64_t)hundredths : (uint64_t)hundredths;

	buffer_printf(out, "%s%" PRIu64 ".%02" PRIu64, hundredths < 0 ? "-" : "", size / 100,
		      size % 100);
}

void cell_add_plain(struct buffer *out, struct cell cell)
{
	switch (cell.kind) {
	case CELL_UNKNOWN:
		break;
	case CELL_TEXT:
	case CELL_NUMERAL:
		text_add_printable(out, span_of(cell.text));
		break;
	case CELL_INTEGER:
		buffer_printf(out, "%" PRId64, cell.integer);
		break;
	case CELL_REAL:
		buffer_printf(out, "%.2f", cell.real);
		break;
	case CELL_MONEY:
		add_money(out, cell.integer);
		break;
	}
}

void cell_add_readable(struct buffer *out, struct cell cell, enum column_unit unit)
{
	if (cell.kind == CELL_UNKNOWN) {
		buffer_add_string(out, unit == UNIT_KEY ? "" : unit == UNIT_DATE ? "-" : "n/a");
		return;
	}
	if (unit == UNIT_DURATION && cell.kind == CELL_INTEGER) {
		duration_format(cell.integer, out);
		return;
	}
	if (unit == UNIT_SECONDS && cell.kind == CELL_INTEGER)
		cell = cell_hours(cell.integer);
	if (unit == UNIT_BYTES && cell.kind == CELL_INTEGER)
		cell = cell_real((double)cell.integer / (1 << 30));
	if (unit == UNIT_JOULES && cell.kind == CELL_INTEGER)
		cell = cell_real((double)cell.integer / (1000 * HOUR_S));
	if (unit == UNIT_CHANGE && cell.kind == CELL_REAL && cell.real > 0)
		buffer_add_byte(out, '+');
	cell_add_plain(out, cell);
	if (unit == UNIT_PERCENT || unit == UNIT_CHANGE)
		buffer_add_byte(out, '%');
}

void cell_add_grouped(struct buffer *out, struct cell cell, enum column_unit unit)
{
	size_t start = out->len, at;

	cell_add_readable(out, cell, unit);
	if (unit == UNIT_KEY || unit == UNIT_DURATION || cell.kind == CELL_TEXT)
		return;
	start += strspn(buffer_string(out) + start, "+-");
	at = start + strspn(buffer_string(out) + start, "0123456789");
	while (at > start + 3) {
		at -= 3;
		buffer_add_byte(out, ',');
		memmove(out->data + at + 1, out->data + at, out->len - at - 1);
		out->data[at] = ',';
	}
}

void cell_add_money(struct buffer *out, struct cell cell, const char *currency)
{
	struct span unit = span_of(currency ? currency : ""), digits;
	bool is_sign = text_width(unit) <= 1 || span_contains(unit, "$");
	struct buffer number = { 0 };

	cell_add_grouped(&number, cell, UNIT_MONEY);
	digits = buffer_span(&number);
	if (span_skip(&digits, "-"))
		buffer_add_byte(out, '-');
	if (is_sign)
		text_add_printable(out, unit);
	buffer_add(out, digits);
	if (!is_sign) {
		buffer_add_byte(out, ' ');
		text_add_printable(out, unit);
	}
	buffer_release(&number);
}
