#include "gpuacct/mail/mail.h"
#include "mail/mime.h"
#include "support/sample_report.h"

#define TEN "aaaaaaaaaa"
#define SEVENTY TEN TEN TEN TEN TEN TEN TEN

typedef void encoder(struct buffer *out, struct span bytes);

static void add_subject(struct buffer *out, struct span text)
{
	mime_add_text_header(out, "Subject", text.ptr);
}

static void encodings_follow_the_rfcs(void **state)
{
	static const struct {
		encoder *encode;
		const char *text, *want;
	} cases[] = {
		{ mime_add_base64, "", "" },
		{ mime_add_base64, "f", "Zg==\n" },
		{ mime_add_base64, "fooba", "Zm9vYmE=\n" },
		{ mime_add_base64, "foobar", "Zm9vYmFy\n" },
		{ mime_add_base64, "\xff\xff\xfe", "///+\n" },
		{ mime_add_quoted_printable, "a b\n\nc", "a b\n\nc" },
		{ mime_add_quoted_printable, "=_é\r\n", "=3D_=C3=A9=0D\n" },
		{ mime_add_quoted_printable, "a  \n.\nFrom a.", "a =20\n=2E\n=46rom a." },
		{ mime_add_quoted_printable, SEVENTY "aaaaa.\n", SEVENTY "aaaaa=\n=2E\n" },
		{ mime_add_quoted_printable, SEVENTY "aaa=", SEVENTY "aaa=\n=3D" },
		{ add_subject, "H100 usage: 59%", "Subject: H100 usage: 59%\n" },
		{ add_subject, "", "Subject: \n" },
		{ add_subject, "é", "Subject: =?UTF-8?B?w6k=?=\n" },
		{ add_subject, "=?", "Subject: =?UTF-8?B?PT8=?=\n" },
		{ add_subject, "a\nBcc: b", "Subject: a\\x0aBcc: b\n" },
		{ add_subject, TEN TEN TEN TEN TEN TEN " " TEN,
		  "Subject: " TEN TEN TEN TEN TEN TEN "\n " TEN "\n" },
	};
	struct buffer out = { 0 };

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		cases[i].encode(&out, span_of(cases[i].text));
		assert_string_equal(buffer_string(&out), cases[i].want);
		buffer_release(&out);
	}
}

static void each_byte_is_quoted_or_not_wherever_it_stands(void **state)
{
	struct buffer out = { 0 }, want = { 0 };

	(void)state;
	for (int place = 1; place < 19; place++) {
		for (int byte = 1; byte < 256; byte += 1 + (byte + 1 == '\n')) {
			char text[] = TEN TEN;
			bool is_plain = byte >= 32 && byte <= 126 && byte != '=';

			text[place] = (char)byte;
			mime_add_quoted_printable(&out, span_of(text));
			buffer_printf(&want, is_plain ? "%.*s%c%s" : "%.*s=%02X%s", place, text,
				      byte, text + place + 1);
			assert_string_equal(buffer_string(&out), buffer_string(&want));
			buffer_release(&out);
			buffer_release(&want);
		}
	}
}

static void addresses_are_checked(void **state)
{
	static const struct {
		const char *list;
		uint32_t count; /* 0 if it is refused */
	} cases[] = {
		{ "root", 1 },
		{ "o'neil+gpu@example.org", 1 },
		{ "a@example.org, b@example.org,a@example.org", 2 },
		{ "", 0 },
		{ "a@example.org,", 0 },
		{ "a@example.org b@example.org", 0 },
		{ "a@example.org\n", 0 },
		{ "a@example.org\rBcc: b@example.org", 0 },
		{ "-oQ", 0 },
		{ "root, -oQ", 0 },
		{ "|cat", 0 },
		{ "/tmp/file", 0 },
		{ "Name <a@example.org>", 0 },
		{ "@example.org", 0 },
		{ "a@", 0 },
		{ "a@b@example.org", 0 },
		{ "josé@example.org", 0 },
		{ SEVENTY SEVENTY SEVENTY SEVENTY "@example.org", 0 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct mail_options options = { 0 };
		struct error err = { 0 };
		int result = mail_add_recipients(&options, cases[i].list, &err);

		expect(cases[i].count ? result == 0 && options.recipients.count == cases[i].count
				      : result < 0 && err.is_usage,
		       "\"%s\": %s", cases[i].list, err.text);
		expect((mail_check_sender(cases[i].list, &err) == 0) ==
			       (cases[i].count == 1 || strchr(cases[i].list, '<')),
		       "\"%s\" as the sender", cases[i].list);
		intern_release(&options.recipients);
	}
}

static void any_report_makes_short_lines_of_ascii(void **state)
{
	struct mail_options options = { .from = "hpc@example.org" };
	struct buffer name = { 0 }, subject = { 0 };
	struct sample sample;
	struct error err;
	uint64_t seed = 3;

	(void)state;
	assert_int_equal(mail_add_recipients(&options, "pi@example.org", &err), 0);
	sample_start(&sample, "UTC", 100);
	for (int round = 0; round < 100; round++) {
		struct span rest, line;

		sample_add_row(&sample, sample_odd_name(&seed, &name), 1);
		buffer_add(&subject, buffer_span(&name));
		options.subject = subject.data;
		buffer_reset(&sample.out);
		assert_int_equal(mail_compose(&sample.report, &options, &sample.out, &err), 0);

		assert_int_equal(count_text(sample.out.data, "\n--=_"), 6);
		for (rest = buffer_span(&sample.out); span_split(&rest, '\n', &line);) {
			expect(line.len <= 76 && !span_starts(line, "."), "%.*s", SPAN_SHOWN(line));
			for (size_t i = 0; i < line.len; i++)
				assert_in_range(line.ptr[i], ' ', '~');
		}
	}
	intern_release(&options.recipients);
	buffer_release(&name);
	buffer_release(&subject);
	sample_release(&sample);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(encodings_follow_the_rfcs),
		cmocka_unit_test(each_byte_is_quoted_or_not_wherever_it_stands),
		cmocka_unit_test(addresses_are_checked),
		cmocka_unit_test(any_report_makes_short_lines_of_ascii),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
