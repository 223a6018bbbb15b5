/* The sweep over time, against counting each second. */
#include "support/unit.h"

#include "ledger/level.h"

enum {
	ORIGIN = 1000,
	LENGTH = 40
};

static struct window random_window(uint64_t *seed)
{
	const int64_t since = ORIGIN - 10 + random_below(seed, LENGTH + 20);

	return (struct window){ since, since + random_below(seed, LENGTH) };
}

static void a_sweep_agrees_with_counting_each_second(void **state)
{
	(void)state;
	for (uint64_t round = 0; round < 500; round++) {
		struct level level = { { ORIGIN, ORIGIN + LENGTH }, .keeps_steps = true };
		int64_t gpus[LENGTH] = { 0 }, lowest = INT64_MAX, highest = 0, seconds = 0;
		uint64_t seed = round;
		const struct window asked = random_window(&seed);

		for (uint64_t i = 0; i < round % 100; i++) {
			const struct window stretch = random_window(&seed);
			const int64_t count = random_below(&seed, 9);

			level_add(&level, stretch, count);
			for (int second = 0; second < LENGTH; second++)
				gpus[second] += window_has(stretch, ORIGIN + second) ? count : 0;
		}
		for (int second = 0; second < LENGTH; second++) {
			lowest = LESSER(lowest, gpus[second]);
			highest = GREATER(highest, gpus[second]);
			seconds += window_has(asked, ORIGIN + second) ? gpus[second] : 0;
		}
		level_sweep(&level);
		expect(level.lowest == lowest && level.highest == highest &&
			       level_seconds(&level, asked) == seconds,
		       "seed %" PRIu64, round);
		level_release(&level);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sweep_agrees_with_counting_each_second),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
