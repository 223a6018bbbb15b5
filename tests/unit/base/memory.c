#include "support/unit.h"

#include "gpuacct/base/map.h"
#include "gpuacct/base/memory.h"

static void numbers_are_sorted_as_by_qsort(void **state)
{
	static const size_t counts[] = { 0, 1, 63, 64, 65, 5000 };
	static const uint64_t masks[] = { 0, 0xff, 0xff00ff, 0x0f000000ffff0000, INT64_MAX };
	uint64_t seed = 1;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(counts) * ARRAY_LEN(masks); i++) {
		const size_t count = counts[i % ARRAY_LEN(counts)];
		uint64_t *got = memory_zeroed(count, sizeof(*got));
		int64_t *want = memory_zeroed(count, sizeof(*want));

		for (size_t j = 0; j < count; j++) {
			random_below(&seed, 1);
			got[j] = seed & masks[i / ARRAY_LEN(counts)];
			want[j] = (int64_t)got[j];
		}
		memory_sort_numbers(got, count);
		memory_sort(want, count, sizeof(*want), memory_compare_int64);
		for (size_t j = 0; j < count; j++)
			assert_int_equal(got[j], want[j]);
		free(got);
		free(want);
	}
}

static void an_empty_key_is_a_key_like_another(void **state)
{
	MAP(int) map = { 0 };

	(void)state;
	*MAP_ADD(&map, span_of("a"), NULL) += 1;
	assert_null(MAP_FIND(&map, span_of("")));
	*MAP_ADD(&map, span_of(""), NULL) += 2;
	*MAP_ADD(&map, span_of(""), NULL) += 3;
	assert_int_equal(map.count, 2);
	assert_int_equal(map.items[0], 1);
	assert_int_equal(map.items[1], 5);
	assert_ptr_equal(MAP_FIND(&map, span_of("")), &map.items[1]);
	MAP_RELEASE(&map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(numbers_are_sorted_as_by_qsort),
		cmocka_unit_test(an_empty_key_is_a_key_like_another),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
