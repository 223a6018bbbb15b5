/*
 * One field of a spreadsheet row, from text of any bytes. The field is
 * printable UTF-8 on one line, and never a formula. The caller adds the
 * separators, and writes numbers as they are.
 */
#pragma once

#include "gpuacct/base/buffer.h"

void field_add_csv(struct buffer *out, const char *text);
void field_add_tsv(struct buffer *out, const char *text);
