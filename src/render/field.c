#include "render/field.h"

#include <csv.h>

#include "gpuacct/base/text.h"

static bool starts_formula(struct span text)
{
	/* Spreadsheets in East Asian locales obey the full-width forms too. */
	static const char *const signs[] = {
		"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20",
	};

	for (size_t i = 0; i < ARRAY_LEN(signs); i++)
		if (span_starts(text, signs[i]))
			return true;
	return false;
}

static void add_guarded(struct buffer *out, struct span text)
{
	if (starts_formula(text))
		buffer_add_byte(out, '\'');
	text_add_printable(out, text);
}

/* A semicolon separates fields in much of Europe, and many readers trim bare spaces. */
static bool needs_quotes(const char *text)
{
	return *text && (strpbrk(text, ",;\"") || *text == ' ' || text[strlen(text) - 1] == ' ');
}

/* Nearly every field needs no care. Returns whether this one was such, and is added. */
static bool add_if_harmless(struct buffer *out, const char *text)
{
	const char *end = text;

	while ((*end > ',' && *end <= '~' && *end != ';') || *end == '+')
		end++;
	if (*end || !(is_digit(*text) || is_letter(*text)))
		return false;
	buffer_add(out, span_between(text, end));
	return true;
}

void field_add_csv(struct buffer *out, const char *text)
{
	SCOPED(buffer) bare = { 0 };
	size_t room, len;

	if (add_if_harmless(out, text))
		return;
	if (!needs_quotes(text)) {
		add_guarded(out, span_of(text));
		return;
	}
	add_guarded(&bare, span_of(text));
	room = 2 * bare.len + 2;
	len = csv_write(buffer_reserve(out, room), room, bare.data, bare.len);
	buffer_set_length(out, out->len + len);
}

void field_add_tsv(struct buffer *out, const char *text)
{
	struct span rest = span_of(text);

	if (add_if_harmless(out, text))
		return;
	/* TSV has no quoting, yet spreadsheets take a leading quote for it and read on. */
	if (span_skip(&rest, "\"")) {
		buffer_add_string(out, "\\x22");
		text_add_printable(out, rest);
	} else {
		add_guarded(out, rest);
	}
}
