#include "support/unit.h"

#include "meter/energy.h"
#include "meter/ray/totals.h"

static bool is_near(double got, double want, double within)
{
	return isnan(want) ? isnan(got) : fabs(got - want) <= within;
}

/* The interval that ends with sample `number`. */
static struct sample_interval step_to(size_t number, int64_t interval_ns)
{
	int64_t at_ns = (int64_t)number * interval_ns;

	return (struct sample_interval){ .from_ns = number ? at_ns - interval_ns : 0,
					 .to_ns = at_ns };
}

static void expect_energy(const char *why, const struct energy *energy, const char *method,
			  double joules, double seconds)
{
	struct energy_result got = energy_result(energy);

	expect(strcmp(got.method ? got.method : "none", method) == 0 &&
		       is_near(got.joules, joules, 0) && got.seconds == seconds,
	       "%s: got %g J in %g s", why, got.joules, got.seconds);
}

static void each_step_takes_the_best_method(void **state)
{
	static const struct {
		const char *why;
		double counter_j[4], watts[4]; /* a second apart */
		const char *method;
		double joules, seconds;
		int gaps;
	} cases[] = {
		{ "counter", { 5, 6, 8, 12 }, { 9, 9, 9, 9 }, "counter", 7, 3, 0 },
		{ "ramp", { NAN, NAN, NAN, NAN }, { 0, 2, 4, 6 }, "integrated", 9, 3, 0 },
		{ "counter fails", { 5, 6, NAN, 12 }, { 9, 9, 9, 9 }, "mixed", 19, 3, 0 },
		{ "counter stands", { 5, 5, 5, 5 }, { 9, 9, 9, 9 }, "integrated", 27, 3, 0 },
		{ "counter pauses", { 5, 5, 5, 12 }, { 9, 9, 9, 9 }, "counter", 7, 3, 0 },
		{ "reset", { 5, 6, 1, 3 }, { 9, 9, 9, 9 }, "counter", 3, 2, 1 },
		{ "jump", { 5, 6, 1e12, 1e12 + 2 }, { 9, 9, 9, 9 }, "counter", 3, 2, 1 },
		{ "no answer", { 5, 6, NAN, 12 }, { 9, 9, NAN, 9 }, "counter", 1, 1, 2 },
		{ "nothing", { NAN, NAN, NAN, NAN }, { NAN, NAN, NAN, NAN }, "none", NAN, 0, 3 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct energy energy;
		int gaps = 0;

		energy_begin(&energy);
		for (size_t at = 0; at < 4; at++) {
			struct gpu_reading reading = no_gpu_reading;

			reading.counter_mj = 1000 * cases[i].counter_j[at];
			reading.watts = cases[i].watts[at];
			gaps += energy_add(&energy, &reading, step_to(at, SECOND_NS)) && at > 0;
		}
		expect_energy(cases[i].why, &energy, cases[i].method, cases[i].joules,
			      cases[i].seconds);
		expect(gaps == cases[i].gaps, "%s: got %d gaps", cases[i].why, gaps);
	}
}

/* The sensor gives 9 W. The counter is not asked where it is -1. Samples are a second apart. */
static void power_stands_in_until_the_counter_is_asked(void **state)
{
	static const struct {
		const char *why;
		double counter_j[4];
		const char *method;
		double joules, seconds;
	} cases[] = {
		{ "asked at the ends", { 5, -1, -1, 12 }, "counter", 7, 3 },
		{ "not yet asked again", { 5, 6, -1, -1 }, "mixed", 1 + 18, 3 },
		{ "fails", { 5, -1, -1, NAN }, "integrated", 27, 3 },
		{ "stands", { 5, -1, -1, 5 }, "integrated", 27, 3 },
		{ "reset", { 5, -1, -1, 1 }, "integrated", 18, 2 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct energy energy;

		energy_begin(&energy);
		for (size_t at = 0; at < 4; at++) {
			struct gpu_reading reading = { .watts = 9,
						       .skips_counter =
							       cases[i].counter_j[at] < 0 };

			reading.counter_mj =
				reading.skips_counter ? NAN : 1000 * cases[i].counter_j[at];
			energy_add(&energy, &reading, step_to(at, SECOND_NS));
		}
		expect_energy(cases[i].why, &energy, cases[i].method, cases[i].joules,
			      cases[i].seconds);
	}
}

/* The counter gives 10 W, and the sensor 7 W. Samples are a second apart. */
static void a_counter_that_sticks_is_not_taken_for_zero(void **state)
{
	static const struct {
		const char *why;
		size_t count;
		double counter_j[7], watts;
		const char *method;
		double joules, seconds;
		bool has_gap;
	} cases[] = {
		{ "for good", 7, { 0, 10, 10, 10, 10, 10, 10 }, 7, "mixed", 10 + 5 * 7, 6, false },
		{ "catches up",
		  7,
		  { 0, 10, 10, 10, 10, 50, 60 },
		  7,
		  "mixed",
		  20 + 4 * 7,
		  6,
		  false },
		{ "no power", 7, { 0, 10, 10, 10, 10, 50, 60 }, NAN, "counter", 20, 2, true },
		{ "never moves", 7, { 0 }, NAN, "none", NAN, 0, true },
		{ "short", 2, { 0 }, NAN, "none", NAN, 0, false },
		{ "really off", 7, { 0 }, 0, "counter", 0, 6, false },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct gpu_reading reading = { .watts = cases[i].watts };
		struct energy energy;
		bool has_gap = false;

		energy_begin(&energy);
		for (size_t at = 0; at < cases[i].count; at++) {
			reading.counter_mj = 1000 * cases[i].counter_j[at];
			has_gap |= energy_add(&energy, &reading, step_to(at, SECOND_NS)) && at > 0;
		}
		expect_energy(cases[i].why, &energy, cases[i].method, cases[i].joules,
			      cases[i].seconds);
		expect(has_gap == cases[i].has_gap, "%s: gap is %d", cases[i].why, has_gap);
	}
}

/* 300 + 100 sin(t) has the integral 300 t + 100 (1 - cos t). */
static void a_day_of_samples_loses_nothing(void **state)
{
	const double joules = 300 * 86400.0 + 100 * (1 - cos(86400));
	struct energy energy;

	(void)state;
	energy_begin(&energy);
	for (size_t i = 0; i <= 864000; i++) {
		double t = (double)i / 10, counter_mj = 1000 * (300 * t + 100 * (1 - cos(t)));
		struct gpu_reading reading = { .counter_mj = 0x1p40 - 1e6 + floor(counter_mj),
					       .watts = 300 + 100 * sin(t) };

		energy_add(&energy, &reading, step_to(i, SECOND_NS / 10));
	}
	assert_true(is_near(energy_result(&energy).joules, joules, 0.01));
	assert_true(is_near(energy_result(&energy).integrated_joules, joules, 0.2));
	assert_true(is_near(energy.peak_watts, 400, 0.001));
}

static void set_gpus(struct holding *holding, int64_t gpus)
{
	struct error err;

	holding->count = 0;
	assert_int_equal(holding_add(holding, span_of("a100"), RESOURCE_GPU, gpus, &err), 0);
}

/* Each whole second belongs to the interval in which it ends. */
static void runs_hold_what_each_second_held(void **state)
{
	uint64_t seed = 7;

	(void)state;
	for (int round = 0; round < 300; round++) {
		struct meter_totals meter = { .keeps_runs = true, .origin_ns = 1000 * SECOND_NS };
		int64_t want[400] = { 0 }, got[400] = { 0 };
		const struct run *before = NULL;
		struct sample_interval interval = { 0 };
		struct holding holding;

		meter.origin_ns += random_below(&seed, SECOND_NS);
		for (int i = 0; i < 100; i++) {
			int64_t gpus = random_below(&seed, 3);

			interval.from_ns = interval.to_ns;
			interval.to_ns += random_below(&seed, 3 * SECOND_NS);
			set_gpus(&holding, gpus);
			meter_hold(&meter, interval, &holding);
			for (size_t second = 0; second < ARRAY_LEN(want); second++) {
				int64_t end_ns =
					(1001 + (int64_t)second) * SECOND_NS - meter.origin_ns;

				if (end_ns > interval.from_ns && end_ns <= interval.to_ns)
					want[second] = gpus;
			}
		}
		VECTOR_EACH(run, &meter.runs.runs) {
			expect(!before || before->end < run->start ||
				       before->allocation != run->allocation,
			       "round %d: a stretch is in two runs", round);
			for (uint32_t second = run->start; second < run->end; second++)
				got[second - 1000] += run_allocation(&meter.runs, run)->gpus;
			before = run;
		}
		assert_memory_equal(got, want, sizeof(want));
		meter_release(&meter);
	}
}

static void ray_is_added_up_with_its_gaps(void **state)
{
	/* Samples are 10 s apart. -1 GPUs is no answer. */
	static const struct {
		const char *why;
		int64_t gpus[8];
		double reserved[8];
		bool is_stale;
		size_t late;
		double want_gpu_seconds, want_reserved;
		int64_t want_gaps;
	} cases[] = {
		{ "a change is midway",
		  { 0, 0, 4, 4, 4, 4, 4, 4 },
		  { NAN, NAN, 1, 1, 1, 1, 1, 1 },
		  false,
		  0,
		  220,
		  55,
		  0 },
		{ "away twice",
		  { 2, -1, -1, 2, 2, -1, 2, 2 },
		  { 1, 1, 1, 1, 1, 1, 1, 1 },
		  false,
		  0,
		  40,
		  20,
		  2 },
		{ "late", { 2, 2, 2, 2, 2, 2, 2, 2 }, { 0 }, false, 3, 120, 0, 1 },
		{ "never over the GPUs",
		  { 2, 2, 2, 2, 2, 2, 2, 2 },
		  { 8, 8, 8, 8, 8, 8, 8, 8 },
		  false,
		  0,
		  140,
		  140,
		  0 },
		{ "short silence",
		  { 2, 2, 2, 2, 2, 2, 2, 2 },
		  { NAN, 1, 1, 1, 1, 1, 1, 1 },
		  false,
		  0,
		  140,
		  60,
		  0 },
		{ "long silence",
		  { 2, 2, 2, 2, 2, 2, 2, 2 },
		  { NAN, NAN, NAN, 1, 1, 1, 1, 1 },
		  false,
		  0,
		  140,
		  40,
		  1 },
		{ "a dead report",
		  { 2, 2, 2, 2, 2, 2, 2, 2 },
		  { 1, 1, 1, 1, 1, 1, 1, 1 },
		  true,
		  0,
		  140,
		  60,
		  0 },
	};
	static struct ray_reading readings[8];

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct ray_totals totals = { 0 };
		struct meter_totals meter = { 0 };

		for (size_t at = 0; at < ARRAY_LEN(readings); at++) {
			struct sample_interval interval = step_to(at, 10 * SECOND_NS);

			interval.is_late = at == cases[i].late;
			readings[at].has_nodes = cases[i].gpus[at] >= 0;
			set_gpus(&readings[at].nodes.gpus, GREATER(cases[i].gpus[at], 0));
			readings[at].usage.reserved = cases[i].reserved[at];
			readings[at].usage.stamp = cases[i].is_stale ? 1 : (double)at;
			ray_totals_add(&totals, &readings[at - (at > 0)], &readings[at], interval,
				       &meter);
		}
		ray_totals_add_warnings(&totals, &meter.warnings);
		expect(meter.gpu_seconds == cases[i].want_gpu_seconds &&
			       totals.reserved_gpu_seconds == cases[i].want_reserved &&
			       meter.warnings.of[WARNING_SAMPLE_GAP].count == cases[i].want_gaps,
		       "%s: got %g, %g reserved, %" PRId64 " gaps", cases[i].why, meter.gpu_seconds,
		       totals.reserved_gpu_seconds, meter.warnings.of[WARNING_SAMPLE_GAP].count);
		meter_release(&meter);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_step_takes_the_best_method),
		cmocka_unit_test(a_counter_that_sticks_is_not_taken_for_zero),
		cmocka_unit_test(power_stands_in_until_the_counter_is_asked),
		cmocka_unit_test(a_day_of_samples_loses_nothing),
		cmocka_unit_test(runs_hold_what_each_second_held),
		cmocka_unit_test(ray_is_added_up_with_its_gaps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
