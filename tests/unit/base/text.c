#include "support/unit.h"

#include "gpuacct/base/intern.h"
#include "gpuacct/base/text.h"
#include "gpuacct/dump/dump.h"

static void text_is_made_printable(void **state)
{
	static const struct {
		const char *text, *want;
		size_t width;
	} cases[] = {
		{ "plain", "plain", 5 },
		{ "\xe6\xa8\xa1\xe5\x9e\x8b", "\xe6\xa8\xa1\xe5\x9e\x8b", 4 },
		{ "e\xcc\x81", "e\xcc\x81", 1 },
		{ "\033[2J\n", "\\x1b[2J\\x0a", 11 },
		{ "\xc2\x9b", "\\xc2\\x9b", 8 },	   /* CSI */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8", 12 }, /* a line separator */
		{ "caf\xe9", "caf\\xe9", 7 },		   /* Latin-1 */
		{ "\xc0\xaf", "\\xc0\\xaf", 8 },	   /* overlong */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80", 12 }, /* a surrogate */
	};
	struct buffer got = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		buffer_reset(&got);
		text_add_printable(&got, span_of(cases[i].text));
		assert_string_equal(buffer_string(&got), cases[i].want);
		assert_int_equal(text_width(buffer_span(&got)), cases[i].width);
	}
	buffer_release(&got);
}

static void random_text(uint64_t *seed, struct buffer *text)
{
	buffer_reset(text);
	for (uint32_t len = random_below(seed, 20); len > 0; len--)
		buffer_add_byte(text, (char)(1 + random_below(seed, 255)));
}

static void any_bytes_survive_a_dump(void **state)
{
	struct buffer text = { 0 }, coded = { 0 }, decoded = { 0 };
	uint64_t seed = 1;

	(void)state;
	for (int i = 0; i < 5000; i++) {
		random_text(&seed, &text);
		buffer_reset(&coded);
		buffer_reset(&decoded);
		dump_encode(&coded, buffer_span(&text), " ");
		assert_null(strpbrk(buffer_string(&coded), "| \n\r\033"));
		assert_true(dump_decode(&decoded, buffer_span(&coded)));
		assert_string_equal(buffer_string(&decoded), buffer_string(&text));
	}
	assert_false(dump_decode(&decoded, span_of("100%")));
	assert_false(dump_decode(&decoded, span_of("%00")));
	buffer_release(&text);
	buffer_release(&coded);
	buffer_release(&decoded);
}

static void interned_text_keeps_its_number_and_its_place(void **state)
{
	struct intern set = { 0 };
	uint32_t id = intern_add_string(&set, "first");
	const char *first = intern_string(&set, id);
	struct buffer text = { 0 };

	(void)state;
	for (int pass = 0; pass < 2; pass++) {
		for (uint32_t i = 2; i <= 20000; i++) {
			buffer_reset(&text);
			buffer_printf(&text, "%*" PRIu32, (int)(i % 30), i);
			assert_int_equal(intern_find(&set, buffer_span(&text)), pass ? i : 0);
			assert_int_equal(intern_add(&set, buffer_span(&text)), i);
		}
	}
	assert_ptr_equal(intern_string(&set, 1), first);
	assert_int_equal(intern_add_string(&set, ""), 0);
	intern_release(&set);
	buffer_release(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_is_made_printable),
		cmocka_unit_test(any_bytes_survive_a_dump),
		cmocka_unit_test(interned_text_keeps_its_number_and_its_place),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
