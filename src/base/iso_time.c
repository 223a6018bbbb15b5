#include "gpuacct/base/iso_time.h"

bool iso_take_clock(struct span *rest, size_t least_digits, struct spelt_time *time)
{
	int64_t hour, minute, second = 0;

	if (!span_take_digits(rest, 1, 2, &hour) || !span_skip(rest, ":") ||
	    !span_take_digits(rest, least_digits, 2, &minute))
		return false;
	time->has_seconds = span_skip(rest, ":");
	if (time->has_seconds && !span_take_digits(rest, least_digits, 2, &second))
		return false;
	time->wall = hour * HOUR_S + minute * MINUTE_S + second;
	return minute < 60 && second < 60;
}

bool iso_take_offset(struct span *rest, size_t least_digits, struct spelt_time *time)
{
	int64_t hours, minutes = 0;
	bool is_west;

	time->has_offset |= span_skip(rest, "Z");
	is_west = span_skip(rest, "-");
	if (!is_west && !span_skip(rest, "+"))
		return true;
	if (!span_take_digits(rest, least_digits, 2, &hours) ||
	    ((span_skip(rest, ":") || rest->len) &&
	     !span_take_digits(rest, least_digits, 2, &minutes)))
		return false;
	time->has_offset = true;
	time->offset_s = (hours * HOUR_S + minutes * MINUTE_S) * (is_west ? -1 : 1);
	return hours < 24 && minutes < 60;
}
