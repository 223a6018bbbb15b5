#include "cli/completion.h"

#include "cli/options.h"

static const struct shell *const shells[] = { &bash_shell, &zsh_shell, &fish_shell };

const char *shell_name_at(size_t index)
{
	return index < ARRAY_LEN(shells) ? shells[index]->name : NULL;
}

void set_shell(void *shell, size_t index)
{
	*(const struct shell **)shell = shells[index];
}

static bool value_is(const struct option_row *row, const char *word)
{
	return strcmp(row->value, word) == 0;
}

/* The word that --help shows for a value says what kind it is. */
static enum completion_kind kind_of(const struct option_row *row)
{
	if (!row->value)
		return COMPLETION_NO_VALUE;
	if (row->choices)
		return options_takes_list(row) ? COMPLETION_LIST : COMPLETION_CHOICE;
	if (value_is(row, "FILE") || value_is(row, "PATH"))
		return COMPLETION_FILE;
	return value_is(row, "DIR") ? COMPLETION_FOLDER : COMPLETION_TEXT;
}

static void add_row(const struct shell *shell, struct buffer *out, const struct command *command,
		    const struct option_row *row)
{
	const struct completion_option spellings[] = {
		{ row, row->letter, NULL, kind_of(row) },
		{ row, 0, row->name, kind_of(row) },
		{ row, 0, row->alias, kind_of(row) },
	};

	for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
		const struct completion_option *option = &spellings[i];

		if (option->name || row == options_row_lettered(command, option->letter))
			shell->add_option(out, command, option);
	}
}

void completion_write(command_list commands, const struct shell *shell, struct buffer *out)
{
	const struct command *command;
	const struct option_row *row;

	buffer_add_string(out, shell->head);
	for (size_t i = 0; (command = commands[i]); i++) {
		shell->begin_command(out, commands, command);
		for (size_t j = 0; (row = options_row_at(command, j)); j++)
			add_row(shell, out, command, row);
		buffer_add_string(out, shell->after_command);
	}
	buffer_add_string(out, shell->tail);
}
