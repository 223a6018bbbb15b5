/* Completion scripts, written from the option tables. Each shell has a file of its own. */
#pragma once

#include "cli/shell.h"

const char *shell_name_at(size_t index);
void set_shell(void *shell, size_t index); /* a `const struct shell *` */

void completion_write(command_list commands, const struct shell *shell, struct buffer *out);
