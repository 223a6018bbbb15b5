/* The percent-encoding of a dump's fields. */
#include "gpuacct/dump/dump.h"

#include "gpuacct/base/text.h"

void dump_encode(struct buffer *out, struct span text, const char *also)
{
	size_t kept = 0, at = 0;

	while (at < text.len) {
		uint32_t character;
		size_t len = text_decode((struct span){ text.ptr + at, text.len - at }, &character);

		if (len && !text_is_control(character) && character != '%' && character != '|' &&
		    !(*also && strchr(also, text.ptr[at]))) {
			at += len;
			continue;
		}
		buffer_add(out, (struct span){ text.ptr + kept, at - kept });
		buffer_printf(out, "%%%02X", (unsigned char)text.ptr[at]);
		kept = ++at;
	}
	if (at > kept)
		buffer_add(out, (struct span){ text.ptr + kept, at - kept });
}

static int hex_value(char digit)
{
	if (is_digit(digit))
		return digit - '0';
	return to_lower(digit) >= 'a' && to_lower(digit) <= 'f' ? to_lower(digit) - 'a' + 10 : -1;
}

bool dump_decode(struct buffer *out, struct span text)
{
	struct span plain;

	while (span_split(&text, '%', &plain)) {
		int high = text.len >= 2 ? hex_value(text.ptr[0]) : -1;
		int low = text.len >= 2 ? hex_value(text.ptr[1]) : -1;

		buffer_add(out, plain);
		if (!text.ptr)
			break;
		if (high < 0 || low < 0 || high + low == 0)
			return false;
		buffer_add_byte(out, (char)(high * 16 + low));
		text = (struct span){ text.ptr + 2, text.len - 2 };
	}
	return true;
}
