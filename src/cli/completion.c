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

static void add_row(const struct shell *shell, struct buffer *out, const struct command *command,
		    const struct option_row *row)
{
	const char *names[] = { row->name, row->alias };
	struct buffer spelling = { 0 };

	if (row == options_row_lettered(command, row->letter))
		shell->add_option(out, command, row, (char[]){ '-', row->letter, 0 });
	for (size_t i = 0; i < ARRAY_LEN(names) && names[i]; i++) {
		buffer_printf(&spelling, "--%s", names[i]);
		shell->add_option(out, command, row, spelling.data);
		buffer_release(&spelling);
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
