/* Completion scripts, written from the option tables. Each shell has a file of its own. */
#pragma once

#include "cli/shell.h"

const char *shell_name_at(size_t index);

/* A way to take a value. The target is a `const struct shell *`. */
int take_shell(void *shell, const char *value, struct error *err);

void completion_write(command_list commands, const struct shell *shell, struct buffer *out);
