#include "render/cell.h"

#include <math.h>

#include "gpuacct/base/duration.h"
#include "gpuacct/base/text.h"

static uint64_t add_sign(struct buffer *out, int64_t number)
{
	if (number < 0)
		buffer_add_byte(out, '-');
	return number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

static void add_hundredths(struct buffer *out, int64_t hundredths)
{
	uint64_t size = add_sign(out, hundredths);

	buffer_add_number(out, size / 100, 1);
	buffer_add_byte(out, '.');
	buffer_add_number(out, size % 100, 2);
}

/* As "%.2f", which is slow, and so is left the numbers whose rounding could be in doubt. */
static void add_real(struct buffer *out, double real)
{
	double hundredths = floor(real * 100 + 0.5);

	if (!signbit(real) && real < 1e7 && fabs(real * 100 - hundredths) < 0.4999)
		add_hundredths(out, (int64_t)hundredths);
	else
		buffer_printf(out, "%.2f", real);
}

static void add_date(struct buffer *out, struct date date)
{
	buffer_printf(out, "%04d-%02d-%02d", date.year, date.month, date.day);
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
		buffer_add_number(out, add_sign(out, cell.integer), 1);
		break;
	case CELL_REAL:
		add_real(out, cell.real);
		break;
	case CELL_MONEY:
		add_hundredths(out, cell.integer);
		break;
	case CELL_DATE:
		add_date(out, calendar_date(cell.integer));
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
	if (unit == UNIT_KEY || unit == UNIT_DURATION || unit == UNIT_DATE)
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

void cell_add_gpu_hours(struct buffer *out, int64_t gpu_seconds)
{
	cell_add_grouped(out, cell_hours(gpu_seconds), UNIT_HOURS);
	buffer_add_string(out, " GPU-hours");
}

void cell_add_money(struct buffer *out, struct cell cell, const char *currency)
{
	struct span unit = span_of(currency ? currency : ""), digits;
	bool is_sign = text_width(unit) <= 1 || span_contains(unit, "$");
	SCOPED(buffer) number = { 0 };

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
}
