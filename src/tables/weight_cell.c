#include "tables/weight_cell.h"

#include "gpuacct/base/macros.h"
#include "gpuacct/input/dates.h"

/* Far above any GPU's, and far below the number that a spreadsheet keeps for a date. */
#define HEAVIEST 1000

/* 01/07 is a date. */
static bool take_term(struct span *rest, int64_t *term)
{
	return !(rest->len > 1 && rest->ptr[0] == '0' && is_digit(rest->ptr[1])) &&
	       span_take_digits(rest, 1, 9, term);
}

static bool read_fraction(struct span cell, struct decimal *weight)
{
	int64_t whole = 0, over, under;
	struct span top;

	span_split(&cell, '/', &top);
	if (!cell.ptr)
		return false;
	top = span_trim(top);
	cell = span_trim(cell);
	if (!take_term(&top, &over) || !take_term(&cell, &under) || cell.len || under == 0)
		return false;
	if (span_skip(&top, " ")) {
		whole = over;
		top = span_trim(top);
		if (!take_term(&top, &over))
			return false;
	}
	*weight = decimal_of((uint64_t)(whole * under + over));
	decimal_divide(weight, (uint64_t)under, ROUND_UP);
	return top.len == 0;
}

/* Also with no year: 7-Jan, Jan-07, 01. Jul, 01/07, and the same in other languages. */
static bool looks_like_date(struct span cell)
{
	enum day_order order = DAY_ORDER_UNKNOWN;
	size_t digits = 0, letters = 0;

	for (size_t i = 0; i < cell.len; i++) {
		digits += is_digit(cell.ptr[i]);
		letters += is_letter(cell.ptr[i]) || (cell.ptr[i] & 0x80);
	}
	return date_observe(cell, &order) != DATE_NONE || (digits && letters >= 3) ||
	       (digits == 4 && cell.len == 5 && cell.ptr[2] == '/');
}

int weight_read(struct span cell, const struct number_style *style, struct decimal *weight,
		struct error *err)
{
	static const char remedy[] = "enter a fraction there as 0 1/7, or in a column of text";

	if (read_fraction(cell, weight) || amount_read(cell, style, true, weight, err) == 0)
		return decimal_real(weight) <= HEAVIEST
			       ? 0
			       : error_set(err,
					   "\"%.*s\" is over %d, which is the limit; if a "
					   "spreadsheet took it for a date, %s",
					   SPAN_SHOWN(cell), HEAVIEST, remedy);
	if (looks_like_date(cell))
		return error_set(err,
				 "\"%.*s\" looks like a date, as a spreadsheet makes of 1/7; %s",
				 SPAN_SHOWN(cell), remedy);
	if (span_contains(cell, "/"))
		return error_set(err,
				 "\"%.*s\" is not a fraction of whole numbers; write it like 1/7",
				 SPAN_SHOWN(cell));
	return -1;
}
