/* Bytes that grow. All zero is empty. A NUL always follows the contents. */
#pragma once

#include <stdarg.h>
#include <stdint.h>

#include "gpuacct/base/macros.h"
#include "gpuacct/base/span.h"

struct buffer {
	char *data;
	size_t len, room;
};

/* Room for `extra` more bytes at the end. Fill some, then call buffer_set_length(). */
char *buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_set_length(struct buffer *buffer, size_t len);

void buffer_add(struct buffer *buffer, struct span bytes);
void buffer_add_string(struct buffer *buffer, const char *text);
void buffer_add_byte(struct buffer *buffer, char byte);
void buffer_add_number(struct buffer *buffer, uint64_t number, size_t least_digits);
void buffer_repeat(struct buffer *buffer, const char *text, size_t times);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list values) PRINTF_LIKE(2, 0);

/* Add `text`, after `separator` unless the buffer is empty. */
void buffer_join(struct buffer *buffer, const char *separator, const char *text);

/* These last until the buffer next changes. */
static inline const char *buffer_string(const struct buffer *buffer)
{
	return buffer->data ? buffer->data : "";
}

static inline struct span buffer_span(const struct buffer *buffer)
{
	return (struct span){ buffer_string(buffer), buffer->len };
}

/* Each leaves the buffer empty: reset keeps the memory, detach hands it to the caller. */
void buffer_reset(struct buffer *buffer);
char *buffer_detach(struct buffer *buffer);
void buffer_release(struct buffer *buffer);
