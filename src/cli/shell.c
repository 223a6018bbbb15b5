#include "cli/shell.h"

const char *completion_label(const struct command *command)
{
	return command->name ? command->name : "report";
}

void completion_add_escaped(struct buffer *out, const char *text, const char *special)
{
	for (; *text; text++) {
		if (strchr(special, *text))
			buffer_add_byte(out, '\\');
		buffer_add_byte(out, *text);
	}
}

void completion_add_spelling(struct buffer *out, const struct completion_option *option)
{
	if (option->name)
		buffer_printf(out, "--%s", option->name);
	else
		buffer_printf(out, "-%c", option->letter);
}
