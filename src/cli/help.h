#pragma once

#include "cli/command.h"

void help_write(command_list commands, const struct command *command, struct buffer *out);
