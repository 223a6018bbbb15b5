#include "cli/shell.h"

static void begin_line(struct buffer *out, const struct command *command)
{
	buffer_printf(out, "complete -c gpuacct -n '__gpuacct_is %s'", completion_label(command));
}

static void add_candidates(struct buffer *out, const char *before, choice_list *choices,
			   const char *after)
{
	buffer_printf(out, " -a '%s", before);
	choice_add_names(out, choices, " ");
	buffer_printf(out, "%s'", after);
}

static void end_line(struct buffer *out, const char *description)
{
	buffer_add_string(out, " -d '");
	completion_add_escaped(out, description, "'\\");
	buffer_add_string(out, "'\n");
}

static void begin_command(struct buffer *out, command_list commands, const struct command *command)
{
	(void)commands;
	buffer_add_byte(out, '\n');
	if (command->name) {
		buffer_printf(out, "set -ga __gpuacct_commands %s\n", command->name);
		buffer_printf(out, "complete -c gpuacct -n __gpuacct_is_first -a %s",
			      command->name);
		end_line(out, command->summary);
	}
	if (command->wraps_program) {
		begin_line(out, command);
		buffer_add_string(out, " -a '(__gpuacct_program)'\n");
	} else if (command->operand_choices) {
		begin_line(out, command);
		add_candidates(out, "", command->operand_choices, "");
		end_line(out, command->operands);
	}
}

static void add_option(struct buffer *out, const struct command *command,
		       const struct option_row *row, const char *spelling)
{
	const enum completion_kind kind = completion_kind_of(row);
	const bool is_long = spelling[1] == '-';

	begin_line(out, command);
	buffer_printf(out, " -%c %s", is_long ? 'l' : 's', spelling + 1 + is_long);
	if (kind != COMPLETION_NO_VALUE)
		buffer_add_string(out, kind == COMPLETION_FILE ? " -rF" : " -x");
	if (kind == COMPLETION_FOLDER)
		buffer_add_string(out, " -a '(__fish_complete_directories)'");
	else if (kind == COMPLETION_CHOICE)
		add_candidates(out, "", row->choices, "");
	else if (kind == COMPLETION_LIST)
		add_candidates(out, "(__gpuacct_list ", row->choices, ")");
	end_line(out, row->help);
}

const struct shell fish_shell = {
	.name = "fish",
	.head = "# Written by gpuacct --completion fish.\n"
		"set -g __gpuacct_commands\n"
		"\n"
		"function __gpuacct_is_first\n"
		"\ttest (count (commandline -opc)) -eq 1\n"
		"end\n"
		"\n"
		"function __gpuacct_is\n"
		"\tset -l words (commandline -opc)\n"
		"\tcontains -- \"$words[2]\" $__gpuacct_commands; or set words[2] report\n"
		"\ttest $words[2] = $argv[1]\n"
		"end\n"
		"\n"
		"function __gpuacct_list\n"
		"\tset -l lead (commandline -ct | string replace -ra '^-[^=]*=|[^,]*$' '')\n"
		"\tprintf '%s\\n' \"$lead\"$argv\n"
		"end\n"
		"\n"
		"function __gpuacct_program\n"
		"\tset -l words (commandline -opc)\n"
		"\tset -l dashes (contains -i -- -- $words); or return\n"
		"\tset -e words[1..$dashes]\n"
		"\tcomplete -C(string join -- ' ' (string escape -- $words) (commandline -ct))\n"
		"end\n"
		"\n"
		"complete -c gpuacct -f\n",
	.begin_command = begin_command,
	.add_option = add_option,
	.after_command = "",
	.tail = "",
};
