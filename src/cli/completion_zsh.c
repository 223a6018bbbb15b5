#include "cli/shell.h"

/* _arguments reads the text again once the shell has taken off its double quotes. */
static void add_description(struct buffer *out, const char *text)
{
	SCOPED(buffer) inner = { 0 };

	completion_add_escaped(&inner, text, "[]:\\");
	completion_add_escaped(out, buffer_string(&inner), "\"$`\\");
}

static void add_choices(struct buffer *out, choice_list *choices)
{
	buffer_add_byte(out, '(');
	choice_add_names(out, choices, " ");
	buffer_add_byte(out, ')');
}

static void add_command_names(struct buffer *out, command_list commands)
{
	buffer_add_string(out, "\tlocal -a commands=(\n");
	for (size_t i = 1; commands[i]; i++) {
		buffer_printf(out, "\t\t\"%s:", commands[i]->name);
		add_description(out, commands[i]->summary);
		buffer_add_string(out, "\"\n");
	}
	buffer_add_string(out, "\t)\n\t((CURRENT == 2)) && [[ $PREFIX != -* ]] &&\n"
			       "\t\t_describe command commands && found=0\n");
}

static void begin_command(struct buffer *out, command_list commands, const struct command *command)
{
	buffer_printf(out, "\n_gpuacct_command_%s() {\n", completion_label(command));
	if (!command->name)
		add_command_names(out, commands);
	buffer_add_string(out, "\t_arguments -s -S");
	if (command->wraps_program) {
		buffer_add_string(out, " -A '-*' : '*:::CMD: _normal'");
	} else if (command->operand_choices) {
		buffer_printf(out, " : '1:%s:", command->operands);
		add_choices(out, command->operand_choices);
		buffer_add_string(out, "' '*: : '");
	}
}

static void add_option(struct buffer *out, const struct command *command,
		       const struct option_row *row, const char *spelling)
{
	(void)command;
	buffer_printf(out, " \\\n\t\t\"*%s", spelling);
	if (row->value)
		buffer_add_byte(out, spelling[1] == '-' ? '=' : '+');
	buffer_add_byte(out, '[');
	add_description(out, row->help);
	buffer_add_byte(out, ']');
	if (row->value) {
		buffer_add_byte(out, ':');
		add_description(out, row->value);
		buffer_add_byte(out, ':');
	}

	switch (completion_kind_of(row)) {
	case COMPLETION_NO_VALUE:
	case COMPLETION_TEXT:
		break;
	case COMPLETION_FILE:
		buffer_add_string(out, "_files");
		break;
	case COMPLETION_FOLDER:
		buffer_add_string(out, "_files -/");
		break;
	case COMPLETION_CHOICE:
		add_choices(out, row->choices);
		break;
	case COMPLETION_LIST:
		buffer_printf(out, "_values -s , %s ", row->value);
		choice_add_names(out, row->choices, " ");
		break;
	}
	buffer_add_byte(out, '"');
}

const struct shell zsh_shell = {
	.name = "zsh",
	.head = "#compdef gpuacct\n"
		"# Written by gpuacct --completion zsh.\n",
	.begin_command = begin_command,
	.add_option = add_option,
	.after_command = "\n}\n",
	.tail = "\n"
		"_gpuacct() {\n"
		"\tlocal name=report found=1\n"
		"\n"
		"\tif ((CURRENT > 2)) && [[ -n ${functions[_gpuacct_command_$words[2]]} ]]; then\n"
		"\t\tname=$words[2]\n"
		"\t\tshift words\n"
		"\t\t((CURRENT--))\n"
		"\tfi\n"
		"\t_gpuacct_command_$name || return found\n"
		"}\n"
		"\n"
		"# Found in fpath, this file is the function; read by \"source\", it is not.\n"
		"if [[ $funcstack[1] == _gpuacct && $zsh_eval_context[-1] != file ]]; then\n"
		"\t_gpuacct \"$@\"\n"
		"else\n"
		"\tcompdef _gpuacct gpuacct\n"
		"fi\n",
};
