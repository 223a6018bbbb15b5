#include "journal/words.h"

#include "gpuacct/dump/dump.h"
#include "gpuacct/model/bill.h"

void words_add_text(struct buffer *out, const char *text)
{
	buffer_add_byte(out, '|');
	dump_encode(out, span_of(text), "");
}

void words_add_number(struct buffer *out, int64_t number)
{
	buffer_add_string(out, number < 0 ? "|-" : "|");
	buffer_add_number(out, (uint64_t)llabs(number), 1);
}

bool words_take_text(struct span *line, struct intern *texts, const char **text)
{
	SCOPED(buffer) decoded = { 0 };
	struct span word;

	if (!span_split(line, '|', &word) || memchr(word.ptr, '\0', word.len) ||
	    !dump_decode(&decoded, word))
		return false;
	*text = intern_keep(texts, buffer_span(&decoded));
	return true;
}

bool words_take_number(struct span *line, int64_t *number)
{
	struct span word;
	bool is_negative;

	if (!span_split(line, '|', &word))
		return false;
	is_negative = span_skip(&word, "-");
	if (!span_to_number(word, number))
		return false;
	*number = is_negative ? -*number : *number;
	return true;
}

bool words_take_uint32(struct span *line, uint32_t *number)
{
	int64_t wide;

	if (!words_take_number(line, &wide) || wide < 0 || wide > UINT32_MAX)
		return false;
	*number = (uint32_t)wide;
	return true;
}

bool words_take_month(struct span *line, int *month)
{
	struct span word;

	return span_split(line, '|', &word) && month_parse(word, month);
}
