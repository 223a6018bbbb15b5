/* Stretches of time, against a bit for each second. */
#include "support/unit.h"

#include "gpuacct/base/windows.h"

enum {
	SECONDS = 30
};

static uint32_t bits_of(struct window window)
{
	return window_length(window) ? BIT(window.until) - BIT(window.since) : 0;
}

static void removing_leaves_just_the_other_seconds(void **state)
{
	uint64_t seed = 1;

	(void)state;
	for (int round = 0; round < 1000; round++) {
		struct windows windows = { 0 };
		uint32_t wanted = BIT(SECONDS) - 1;

		windows_append(&windows, (struct window){ 0, 10 });
		windows_append(&windows, (struct window){ 10, SECONDS });
		expect(windows.count == 1, "two that touch are %zu", windows.count);
		for (int step = 0; step < 4; step++) {
			struct window window = { .since = random_below(&seed, SECONDS + 1) };
			uint32_t left = 0;

			window.until = random_below(&seed, SECONDS + 1);
			expect(windows_remove(&windows, window) ==
				       ((wanted & bits_of(window)) != 0),
			       "round %d: whether it met any", round);
			wanted &= ~bits_of(window);
			VECTOR_EACH(own, &windows) {
				expect(window_length(*own) && left < BIT(own->since),
				       "round %d: out of order, or empty", round);
				left |= bits_of(*own);
			}
			expect(left == wanted, "round %d: %" PRIx32 ", not %" PRIx32, round, left,
			       wanted);
		}
		free(windows.items);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(removing_leaves_just_the_other_seconds),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
