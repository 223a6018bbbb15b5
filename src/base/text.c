#include "gpuacct/base/text.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

size_t text_decode(struct span text, uint32_t *character)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text.ptr;
	uint32_t value;
	size_t len;

	if (text.len == 0)
		return 0;
	if (bytes[0] < 0x80) {
		*character = bytes[0];
		return 1;
	}
	len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || text.len < len)
		return 0;
	value = bytes[0] & (0x7fU >> len);
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3fU);
	}
	if (value < smallest[len] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*character = value;
	return len;
}

bool text_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

bool text_has_control(struct span text)
{
	while (text.len) {
		uint32_t character;
		size_t len = text_decode(text, &character);

		if (len && text_is_control(character))
			return true;
		len = GREATER(len, 1);
		text = (struct span){ text.ptr + len, text.len - len };
	}
	return false;
}

static void add_replacing(struct buffer *out, struct span text, bool escape)
{
	size_t kept = 0, at = 0;

	while (at < text.len) {
		uint32_t character;
		size_t len = text_decode((struct span){ text.ptr + at, text.len - at }, &character);

		if (len && !(escape && text_is_control(character))) {
			at += len;
			continue;
		}
		buffer_add(out, (struct span){ text.ptr + kept, at - kept });
		if (escape)
			buffer_printf(out, "\\x%02x", (unsigned char)text.ptr[at]);
		else
			buffer_add_string(out, "\xef\xbf\xbd");
		kept = ++at;
	}
	if (at > kept)
		buffer_add(out, (struct span){ text.ptr + kept, at - kept });
}

void text_add_valid(struct buffer *out, struct span text)
{
	add_replacing(out, text, false);
}

void text_add_printable(struct buffer *out, struct span text)
{
	add_replacing(out, text, true);
}

/* wcwidth() knows only ASCII in the C locale, which is the one that cron gives. */
static locale_t utf8_locale;

static void find_utf8_locale(void)
{
	static const char *const names[] = { "C.UTF-8", "en_US.UTF-8", "" };

	for (size_t i = 0; i < ARRAY_LEN(names) && !utf8_locale; i++)
		utf8_locale = newlocale(LC_CTYPE_MASK, names[i], (locale_t)0);
}

static size_t character_width(uint32_t character)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	locale_t before;
	int width;

	if (character < 0x80)
		return 1;
	pthread_once(&once, find_utf8_locale);
	before = uselocale(utf8_locale);
	width = wcwidth((wchar_t)character);
	uselocale(before);
	return width < 0 ? 1 : (size_t)width;
}

size_t text_width(struct span text)
{
	size_t width = 0;

	for (size_t at = 0; at < text.len;) {
		uint32_t character;
		size_t len = text_decode((struct span){ text.ptr + at, text.len - at }, &character);

		width += len ? character_width(character) : 1;
		at += len ? len : 1;
	}
	return width;
}

struct span text_start(struct span text, size_t width)
{
	size_t at = 0;

	while (at < text.len) {
		uint32_t character;
		size_t len = text_decode((struct span){ text.ptr + at, text.len - at }, &character);
		size_t needed = len && character_width(character) > 1 ? 2 : 1;

		if (needed > width)
			break;
		width -= needed;
		at += GREATER(len, 1);
	}
	return (struct span){ text.ptr, at };
}

void text_add_start(struct buffer *out, struct span text, size_t width)
{
	struct span start = text_start(text, width);

	text_add_printable(out, start);
	if (start.len < text.len)
		buffer_add_string(out, "...");
}
