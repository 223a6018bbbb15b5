/* A line of the journal is words with | between them. Text is encoded as in a dump. */
#pragma once

#include "gpuacct/base/intern.h"

/* Each adds a | first. */
void words_add_text(struct buffer *out, const char *text);
void words_add_number(struct buffer *out, int64_t number);

/* Each takes the next word off a line, and returns false if there is no such word. */
bool words_take_text(struct span *line, struct intern *texts, const char **text);
bool words_take_number(struct span *line, int64_t *number);
bool words_take_uint32(struct span *line, uint32_t *number);
bool words_take_month(struct span *line, int *month);
