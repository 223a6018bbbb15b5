#include "gpuacct/base/span.h"

#include "gpuacct/base/memory.h"

bool span_is_any_case(struct span span, const char *text)
{
	if (span.len != strlen(text))
		return false;
	for (size_t i = 0; i < span.len; i++)
		if (to_lower(span.ptr[i]) != to_lower(text[i]))
			return false;
	return true;
}

bool span_skip_end(struct span *span, const char *suffix)
{
	size_t len = strlen(suffix);

	if (span->len < len || memcmp(span->ptr + span->len - len, suffix, len) != 0)
		return false;
	span->len -= len;
	return true;
}

bool span_contains(struct span span, const char *text)
{
	return span.len && memmem(span.ptr, span.len, text, strlen(text));
}

static bool is_space(char byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

struct span span_trim(struct span span)
{
	while (span.len && is_space(span.ptr[0])) {
		span.ptr++;
		span.len--;
	}
	while (span.len && is_space(span.ptr[span.len - 1]))
		span.len--;
	return span;
}

bool span_split(struct span *rest, char separator, struct span *item)
{
	const char *found;

	if (!rest->ptr)
		return false;
	found = memchr(rest->ptr, separator, rest->len);
	*item = found ? span_between(rest->ptr, found) : *rest;
	*rest = found ? span_between(found + 1, rest->ptr + rest->len) : (struct span){ 0 };
	return true;
}

bool span_take_digits(struct span *rest, size_t least, size_t most, int64_t *value)
{
	int64_t number = 0;
	size_t len = 0;

	for (; len < rest->len && len < most && is_digit(rest->ptr[len]); len++)
		number = number * 10 + (rest->ptr[len] - '0');
	if (len == 0 || len < least)
		return false;
	rest->ptr += len;
	rest->len -= len;
	*value = number;
	return true;
}

bool span_to_number(struct span span, int64_t *value)
{
	return span_take_digits(&span, 1, 18, value) && span.len == 0;
}

char *span_copy(struct span span)
{
	char *copy = memory_zeroed(span.len + 1, 1);

	if (span.len)
		memcpy(copy, span.ptr, span.len);
	return copy;
}

char *span_copy_lower(struct span span)
{
	char *copy = span_copy(span);

	for (char *at = copy; *at; at++)
		*at = to_lower(*at);
	return copy;
}

/* FNV-1a, and then a round that keeps sums of digests from cancelling. */
uint64_t span_digest(uint64_t digest, struct span bytes)
{
	for (size_t i = 0; i < bytes.len; i++)
		digest = (digest ^ (unsigned char)bytes.ptr[i]) * 0x100000001b3U;
	digest = (digest + bytes.len + 1) * 0x9e3779b97f4a7c15U;
	return digest ^ digest >> 29;
}
