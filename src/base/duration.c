#include "gpuacct/base/duration.h"

#include "gpuacct/base/calendar.h"
#include "gpuacct/base/digits.h"

bool duration_parse(struct span text, int64_t *seconds)
{
	int64_t days = 0, hours, minutes, rest;
	bool has_days;

	if (!span_take_digits(&text, 1, 7, &hours))
		return false;
	has_days = span_skip(&text, "-");
	if (has_days) {
		days = hours;
		if (!span_take_digits(&text, 1, 2, &hours) || hours >= 24)
			return false;
	}
	if (!span_skip(&text, ":") || !span_take_digits(&text, 2, 2, &minutes))
		return false;
	if (text.len == 0 && !has_days) {
		rest = minutes;
		minutes = hours;
		hours = 0;
	} else if (!span_skip(&text, ":") || !span_take_digits(&text, 2, 2, &rest) || text.len) {
		return false;
	}
	*seconds = days * DAY_S + hours * HOUR_S + minutes * MINUTE_S + rest;
	return minutes < 60 && rest < 60;
}

char *duration_put(char *at, int64_t seconds)
{
	if (seconds >= DAY_S) {
		at = digits_put(at, (uint64_t)(seconds / DAY_S));
		*at++ = '-';
	}
	return digits_put_clock(at, (uint32_t)(seconds % DAY_S));
}

void duration_format(int64_t seconds, struct buffer *out)
{
	char text[LONGEST_DURATION];

	buffer_add(out, span_between(text, duration_put(text, seconds)));
}

bool duration_parse_seconds(struct span text, int64_t *ns)
{
	int64_t whole = 0;

	text = span_trim(text);
	span_take_digits(&text, 1, 9, &whole);
	*ns = whole * SECOND_NS;
	if (span_skip(&text, "."))
		for (int64_t unit = SECOND_NS / 10; text.len && is_digit(*text.ptr); unit /= 10) {
			*ns += unit * (*text.ptr++ - '0');
			text.len--;
		}
	return text.len == 0;
}
