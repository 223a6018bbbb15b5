#include "gpuacct/model/bill.h"

#include <stdio.h>

#include "gpuacct/base/choice.h"

CHOICE_LIST(bill_kind_at, "usage", "adjustment", "correction")

bool bill_lines_fit(const struct bill_lines *lines)
{
	int64_t room = MOST_CENTS_BILLED;

	VECTOR_EACH(line, lines) {
		if (llabs(line->cents) > room)
			return false;
		room -= llabs(line->cents);
	}
	return true;
}

int month_of_day(int64_t day)
{
	const struct date date = calendar_date(day);

	return date.year * 12 + date.month - 1;
}

struct time_text month_label(int month)
{
	struct time_text label;

	snprintf(label.text, sizeof(label.text), "%04d-%02d", month / 12, month % 12 + 1);
	return label;
}

bool month_parse(struct span label, int *month)
{
	int64_t year, number;

	if (!span_take_digits(&label, 4, 4, &year) || !span_skip(&label, "-") ||
	    !span_take_digits(&label, 2, 2, &number) || label.len || !year || number < 1 ||
	    number > 12)
		return false;
	*month = (int)(year * 12 + number - 1);
	return true;
}
