/* The order of the pool's pieces, and the tables that threads fill apart. */
#include "support/unit.h"

#include <sched.h>

#include "gpuacct/base/ordered_pool.h"
#include "gpuacct/model/run.h"

struct count {
	size_t taken, committed, last_wanted;
	size_t pieces[POOL_SLOTS(MOST_THREADS)];
	bool is_in_order;
};

static bool take(void *context, size_t slot)
{
	struct count *count = context;

	if (count->taken == 500)
		return false;
	count->pieces[slot] = count->taken++;
	return true;
}

static void work(void *context, size_t slot)
{
	struct count *count = context;

	if (count->pieces[slot] % 7 == 0)
		sched_yield();
	count->pieces[slot] *= 3;
}

static bool commit(void *context, size_t slot)
{
	struct count *count = context;

	count->is_in_order &= count->pieces[slot] == 3 * count->committed;
	return count->committed++ < count->last_wanted;
}

static void each_piece_taken_is_committed_in_order(void **state)
{
	(void)state;
	for (size_t threads = 1; threads <= MOST_THREADS; threads *= 2) {
		for (size_t last = 0; last <= 600; last += 300) {
			struct count count = { .last_wanted = last, .is_in_order = true };

			ordered_pool_run(&(struct ordered_pool){ &count, take, work, commit },
					 threads);
			assert_true(count.is_in_order);
			assert_int_equal(count.committed, count.taken);
			assert_in_range(count.taken, LESSER(last + 1, 500),
					last + POOL_SLOTS(threads));
		}
	}
}

/* Every length takes its own way through the hash, and every byte must count. */
static void texts_that_differ_in_one_byte_get_numbers_of_their_own(void **state)
{
	struct intern set = { 0 };
	char text[180];

	(void)state;
	for (int pass = 0; pass < 2; pass++) {
		uint32_t number = 0;

		for (size_t len = 1; len <= sizeof(text); len++) {
			for (size_t odd = 0; odd < len; odd++) {
				memset(text, 'a', sizeof(text));
				text[odd] = 'b';
				number++;
				assert_int_equal(intern_add(&set, (struct span){ text, len }),
						 number);
			}
		}
	}
	intern_release(&set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_piece_taken_is_committed_in_order),
		cmocka_unit_test(texts_that_differ_in_one_byte_get_numbers_of_their_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
