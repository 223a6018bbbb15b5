#pragma once

#include "journal/record.h"

/* Set the size and the sum of a file. Its bytes are added to `text`, unless that is NULL. */
int journal_file_read(const char *path, struct file_sum *file, struct buffer *text,
		      struct error *err);
