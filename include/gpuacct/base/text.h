/* Showing text that users chose, whatever its bytes are. */
#pragma once

#include "gpuacct/base/buffer.h"

/* The length of the UTF-8 character that `text` starts with, or 0 if it starts with none. */
size_t text_decode(struct span text, uint32_t *character);

/* A control character, or one that reorders or breaks the line around it. */
bool text_is_control(uint32_t character);

/* Bytes that are not UTF-8 are passed over. */
bool text_has_control(struct span text);

/* Add `text` with U+FFFD for each byte that is not UTF-8. */
void text_add_valid(struct buffer *out, struct span text);

/* Add `text` with \xNN for each byte of a control character, or that is not UTF-8. */
void text_add_printable(struct buffer *out, struct span text);

/* The terminal columns that printable text takes, in any locale. */
size_t text_width(struct span text);

/* As much of `text` as `width` columns hold, if every character takes at least one. */
struct span text_start(struct span text, size_t width);

/* Add that much as text_add_printable() does, and "..." if there is more. */
void text_add_start(struct buffer *out, struct span text, size_t width);

/* "" or "s". */
static inline const char *text_plural(int64_t count)
{
	return count == 1 ? "" : "s";
}
