#include "mail/mime.h"

#include "gpuacct/base/text.h"

/* From RFC 2045 and RFC 2047. */
enum {
	LINE_LIMIT = 76,
	BASE64_LINE_BYTES = LINE_LIMIT / 4 * 3,
	ENCODED_WORD_BYTES = 39,
	LONGEST_PLAIN_WORD = 60,
};

static void add_base64_digits(struct buffer *out, struct span bytes)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < bytes.len; at += 3) {
		size_t len = LESSER(bytes.len - at, 3);
		char quad[4] = { '=', '=', '=', '=' };
		uint32_t bits = 0;

		for (size_t i = 0; i < len; i++)
			bits |= (uint32_t)(unsigned char)bytes.ptr[at + i] << (16 - 8 * i);
		for (size_t i = 0; i <= len; i++)
			quad[i] = digits[bits >> (18 - 6 * i) & 0x3f];
		buffer_add(out, (struct span){ quad, sizeof(quad) });
	}
}

void mime_add_base64(struct buffer *out, struct span bytes)
{
	for (size_t at = 0; at < bytes.len; at += BASE64_LINE_BYTES) {
		size_t len = LESSER(bytes.len - at, BASE64_LINE_BYTES);

		add_base64_digits(out, (struct span){ bytes.ptr + at, len });
		buffer_add_byte(out, '\n');
	}
}

static inline bool is_literal(char byte)
{
	return byte >= ' ' && byte <= '~' && byte != '=';
}

static size_t count_literal(const char *text, size_t most)
{
	size_t len = 0;

	while (len < most && is_literal(text[len]))
		len++;
	return len;
}

/* `rest` is what is left of a line, from the byte in question. */
static inline bool needs_quoting(struct span rest, size_t column)
{
	unsigned char byte = (unsigned char)*rest.ptr;

	/* On the way, a lone dot may end the message, "From " gain a ">", and a last space go. */
	if (column == 0 && (byte == '.' || span_starts(rest, "From ")))
		return true;
	return !is_literal(*rest.ptr) || (byte == ' ' && rest.len == 1);
}

static void add_quoted_line(struct buffer *out, struct span rest)
{
	/* Three bytes for each at worst, and a soft break for every 25 of those. */
	char *at = buffer_reserve(out, 4 * rest.len);

	for (size_t column = 0; rest.len; rest.ptr++, rest.len--) {
		unsigned char byte;

		/* Away from both ends of a line, only a byte itself decides. */
		size_t len = column > 0 ? count_literal(rest.ptr, LESSER(LINE_LIMIT - 1 - column,
									 rest.len - 1))
					: 0;

		memcpy(at, rest.ptr, len);
		at += len;
		column += len;
		rest = (struct span){ rest.ptr + len, rest.len - len };
		byte = (unsigned char)*rest.ptr;

		if (column + (needs_quoting(rest, column) ? 3 : 1) >= LINE_LIMIT) {
			*at++ = '=';
			*at++ = '\n';
			column = 0;
		}
		if (needs_quoting(rest, column)) {
			*at++ = '=';
			*at++ = "0123456789ABCDEF"[byte >> 4];
			*at++ = "0123456789ABCDEF"[byte & 0xf];
			column += 3;
		} else {
			*at++ = (char)byte;
			column++;
		}
	}
	buffer_set_length(out, (size_t)(at - out->data));
}

void mime_add_quoted_printable(struct buffer *out, struct span text)
{
	struct span line;

	while (span_split(&text, '\n', &line)) {
		add_quoted_line(out, line);
		if (text.ptr)
			buffer_add_byte(out, '\n');
	}
}

void mime_add_header(struct buffer *out, const char *name, const char *words)
{
	struct span rest = span_of(words), word;
	size_t line = out->len;

	buffer_printf(out, "%s:", name);
	while (span_split(&rest, ' ', &word)) {
		if (word.ptr != words && out->len - line + 1 + word.len > LINE_LIMIT) {
			buffer_add_byte(out, '\n');
			line = out->len;
		}
		buffer_add_byte(out, ' ');
		buffer_add(out, word);
	}
	buffer_add_byte(out, '\n');
}

/* Whether a reader would get the same text back from a header that holds it as it is. */
static bool is_plain(const char *text)
{
	struct span rest = span_of(text), word;

	for (const char *at = text; *at; at++)
		if (*at < ' ' || *at > '~')
			return false;
	while (span_split(&rest, ' ', &word))
		if (word.len == 0 || word.len > LONGEST_PLAIN_WORD)
			return false;
	return !strstr(text, "=?");
}

/* Each word must be whole UTF-8 by itself. */
static void add_encoded_words(struct buffer *out, struct span text)
{
	for (size_t at = 0, len; at < text.len; at += len) {
		len = LESSER(text.len - at, ENCODED_WORD_BYTES);
		while (at + len < text.len && (text.ptr[at + len] & 0xc0) == 0x80)
			len--;
		buffer_join(out, " ", "=?UTF-8?B?");
		add_base64_digits(out, (struct span){ text.ptr + at, len });
		buffer_add_string(out, "?=");
	}
}

void mime_add_text_header(struct buffer *out, const char *name, const char *text)
{
	SCOPED(buffer) printable = { 0 }, words = { 0 };

	text_add_printable(&printable, span_of(text));
	if (is_plain(buffer_string(&printable)))
		buffer_add(&words, buffer_span(&printable));
	else
		add_encoded_words(&words, buffer_span(&printable));
	mime_add_header(out, name, buffer_string(&words));
}

void mime_add_mailbox_header(struct buffer *out, const char *name, struct mailbox mailbox)
{
	SCOPED(buffer) printable = { 0 }, words = { 0 };

	text_add_printable(&printable, mailbox.name);
	if (printable.len && is_plain(printable.data) && !strpbrk(printable.data, "\"\\"))
		buffer_printf(&words, "\"%s\"", printable.data);
	else
		add_encoded_words(&words, buffer_span(&printable));
	buffer_printf(&words, printable.len ? " <%.*s>" : "%.*s", (int)mailbox.address.len,
		      mailbox.address.ptr);
	mime_add_header(out, name, buffer_string(&words));
}
