#include "gpuacct/base/windows.h"

#include "gpuacct/base/search.h"

void windows_append(struct windows *windows, struct window window)
{
	struct window *last = windows->count ? &windows->items[windows->count - 1] : NULL;

	if (last && last->until == window.since)
		last->until = window.until;
	else
		*VECTOR_PUSH(windows) = window;
}

bool windows_remove(struct windows *windows, struct window window)
{
	struct windows left = { 0 };
	bool meets_any = false;

	VECTOR_EACH(own, windows) {
		struct window sides[] = { { own->since, LESSER(own->until, window.since) },
					  { GREATER(own->since, window.until), own->until } };
		bool meets = windows_meet(*own, window);

		meets_any |= meets;
		if (!meets)
			*VECTOR_PUSH(&left) = *own;
		for (size_t i = 0; i < ARRAY_LEN(sides) && meets; i++)
			if (window_length(sides[i]))
				*VECTOR_PUSH(&left) = sides[i];
	}
	free(windows->items);
	*windows = left;
	return meets_any;
}

int64_t windows_seconds(const struct windows *windows, struct window window)
{
	int64_t seconds = 0;

	if (windows->count == 0)
		return 0;
	for (size_t i = LAST_BEGUN(windows->items, windows->count, since, window.since);
	     i < windows->count && windows->items[i].since < window.until; i++)
		seconds += window_length(window_overlap(windows->items[i], window));
	return seconds;
}

struct window window_around(struct window a, struct window b)
{
	if (!window_length(a) || !window_length(b))
		return window_length(a) ? a : b;
	return (struct window){ LESSER(a.since, b.since), GREATER(a.until, b.until) };
}
