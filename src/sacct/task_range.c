#include "sacct/task_range.h"

#include <inttypes.h>

static const char hex_digits[] = "0123456789abcdef";

static const char *hex_digit(char byte)
{
	return memchr(hex_digits, to_lower(byte), sizeof(hex_digits) - 1);
}

/* The first task from `task` on, or SIZE_MAX. */
static size_t next_task(struct span digits, size_t task)
{
	for (; task / 4 < digits.len; task++)
		if ((hex_digit(digits.ptr[digits.len - 1 - task / 4]) - hex_digits) >> task % 4 & 1)
			return task;
	return SIZE_MAX;
}

/* sacct shows a step only for over five tasks that span over ten. */
static bool add_stepped(struct span digits, struct buffer *out)
{
	size_t first = next_task(digits, 0), last = first, count = 1, step = 0;

	for (size_t task; last != SIZE_MAX && (task = next_task(digits, last + 1)) != SIZE_MAX;
	     last = task, count++) {
		if (step && task - last != step)
			return false;
		step = task - last;
	}
	if (step < 2 || count <= 5 || last - first <= 10)
		return false;
	buffer_printf(out, "%zu-%zu:%zu", first, last, step);
	return true;
}

static void add_ranges(struct span digits, struct buffer *out)
{
	const char *separator = "";

	for (size_t first = next_task(digits, 0), next; first != SIZE_MAX; first = next) {
		size_t last = first;

		while ((next = next_task(digits, last + 1)) == last + 1)
			last++;
		buffer_printf(out, "%s%zu", separator, first);
		if (last > first)
			buffer_printf(out, "-%zu", last);
		separator = ",";
	}
}

void task_range_format(struct span mask, int64_t throttle, struct buffer *out)
{
	struct span digits = mask;
	bool is_mask = span_skip(&digits, "0x");

	for (size_t i = 0; is_mask && i < digits.len; i++)
		is_mask = hex_digit(digits.ptr[i]);
	if (!is_mask)
		buffer_add(out, mask);
	else if (!add_stepped(digits, out))
		add_ranges(digits, out);
	if (is_mask && throttle)
		buffer_printf(out, "%%%" PRId64, throttle);
}
