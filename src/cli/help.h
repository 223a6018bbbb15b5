#ifndef GPUACCT_CLI_HELP_H
#define GPUACCT_CLI_HELP_H

#include "cli/command.h"

void help_write(command_list commands, const struct command *command, struct buffer *out);

#endif
