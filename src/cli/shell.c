#include "cli/shell.h"

#include "cli/options.h"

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

static bool value_is(const struct option_row *row, const char *word)
{
	return strcmp(row->value, word) == 0;
}

/* The word that --help shows for a value says what kind it is. */
enum completion_kind completion_kind_of(const struct option_row *row)
{
	if (!row->value)
		return COMPLETION_NO_VALUE;
	if (row->choices)
		return options_takes_list(row) ? COMPLETION_LIST : COMPLETION_CHOICE;
	if (value_is(row, "FILE") || value_is(row, "PATH"))
		return COMPLETION_FILE;
	return value_is(row, "DIR") ? COMPLETION_FOLDER : COMPLETION_TEXT;
}
