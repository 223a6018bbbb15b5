#include "gpuacct/base/buffer.h"

#include <stdio.h>

#include "gpuacct/base/digits.h"
#include "gpuacct/base/memory.h"

char *buffer_reserve(struct buffer *buffer, size_t extra)
{
	if (extra >= SIZE_MAX - buffer->len)
		memory_exhausted();
	buffer->data = memory_grow(buffer->data, &buffer->room, buffer->len + extra + 1, 1);
	buffer->data[buffer->len] = '\0';
	return buffer->data + buffer->len;
}

void buffer_set_length(struct buffer *buffer, size_t len)
{
	buffer->len = len;
	if (buffer->data)
		buffer->data[len] = '\0';
}

void buffer_add(struct buffer *buffer, struct span bytes)
{
	if (bytes.len == 0)
		return;
	memcpy(buffer_reserve(buffer, bytes.len), bytes.ptr, bytes.len);
	buffer_set_length(buffer, buffer->len + bytes.len);
}

void buffer_add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, span_of(text));
}

void buffer_add_byte(struct buffer *buffer, char byte)
{
	*buffer_reserve(buffer, 1) = byte;
	buffer_set_length(buffer, buffer->len + 1);
}

void buffer_add_number(struct buffer *buffer, uint64_t number, size_t least_digits)
{
	char text[LONGEST_DIGITS];
	struct span digits = span_between(text, digits_put(text, number));

	buffer_repeat(buffer, "0", least_digits - LESSER(least_digits, digits.len));
	buffer_add(buffer, digits);
}

void buffer_repeat(struct buffer *buffer, const char *text, size_t times)
{
	while (times--)
		buffer_add_string(buffer, text);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list values)
{
	char *end = buffer_reserve(buffer, 64);
	size_t free_room = buffer->room - buffer->len;
	va_list again;
	int len;

	va_copy(again, values);
	len = vsnprintf(end, free_room, format, values);
	if (len < 0)
		memory_exhausted();
	if ((size_t)len >= free_room)
		vsnprintf(buffer_reserve(buffer, (size_t)len), (size_t)len + 1, format, again);
	va_end(again);
	buffer->len += (size_t)len;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	buffer_vprintf(buffer, format, values);
	va_end(values);
}

void buffer_join(struct buffer *buffer, const char *separator, const char *text)
{
	if (buffer->len)
		buffer_add_string(buffer, separator);
	buffer_add_string(buffer, text);
}

void buffer_reset(struct buffer *buffer)
{
	buffer_set_length(buffer, 0);
}

char *buffer_detach(struct buffer *buffer)
{
	char *data = buffer_reserve(buffer, 0) - buffer->len;

	*buffer = (struct buffer){ 0 };
	return data;
}

void buffer_release(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}
