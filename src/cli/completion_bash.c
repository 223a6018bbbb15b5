/* The script needs nothing from the bash-completion package, which login nodes may lack. */
#include "cli/shell.h"

static const char *const kind_names[] = {
	[COMPLETION_NO_VALUE] = "",	[COMPLETION_TEXT] = "text",	[COMPLETION_FILE] = "file",
	[COMPLETION_FOLDER] = "folder", [COMPLETION_CHOICE] = "choice", [COMPLETION_LIST] = "list",
};

static void add_offer(struct buffer *out, const char *kind, choice_list *choices)
{
	buffer_printf(out, "]='%s", kind);
	if (choices) {
		buffer_add_byte(out, ' ');
		choice_add_names(out, choices, " ");
	}
	buffer_add_string(out, "'\n");
}

static void begin_command(struct buffer *out, command_list commands, const struct command *command)
{
	buffer_printf(out, "\n_gpuacct_command_%s() {\n", completion_label(command));
	if (!command->name) {
		buffer_add_string(out, "\tcommands='");
		for (size_t i = 1; commands[i]; i++)
			buffer_printf(out, " %s", commands[i]->name);
		buffer_add_string(out, "'\n");
	}
	buffer_add_string(out, "\toffers[operand");
	add_offer(out, command->wraps_program ? "program" : "choice", command->operand_choices);
}

static void add_option(struct buffer *out, const struct command *command,
		       const struct option_row *row, const char *spelling)
{
	(void)command;
	buffer_printf(out, "\toffers[%s", spelling);
	add_offer(out, kind_names[completion_kind_of(row)], row->choices);
}

const struct shell bash_shell = {
	.name = "bash",
	.head = "# Written by gpuacct --completion bash. An offer is a kind, then any choices.\n",
	.begin_command = begin_command,
	.add_option = add_option,
	.after_command = "}\n",
	.tail = "\n"
		"_gpuacct() {\n"
		"\tlocal -A offers\n"
		"\tlocal typed=$2 first=1 commands='' offer='' lead='' word i\n"
		"\n"
		"\tif ((COMP_CWORD > 1)) &&\n"
		"\t\tdeclare -F \"_gpuacct_command_${COMP_WORDS[1]}\" >/dev/null; then\n"
		"\t\t\"_gpuacct_command_${COMP_WORDS[first++]}\"\n"
		"\telse\n"
		"\t\t_gpuacct_command_report\n"
		"\tfi\n"
		"\t((COMP_CWORD == 1)) || commands=\n"
		"\n"
		"\tfor ((i = first; i < COMP_CWORD; i++)); do\n"
		"\t\tword=${COMP_WORDS[i]}\n"
		"\t\tif [[ $word == [=:] ]]; then # bash cuts a word at these\n"
		"\t\t\toffer=${offer:-text}\n"
		"\t\telif [[ $offer ]]; then\n"
		"\t\t\toffer=\n"
		"\t\telif [[ $word == -* && $word != -- ]]; then\n"
		"\t\t\toffer=${offers[$word]-}\n"
		"\t\telif [[ ${offers[operand]} == program ]]; then\n"
		"\t\t\toffer='file'\n"
		"\t\t\t[[ $word == -- ]] && ((i + 1 == COMP_CWORD)) && offer=program\n"
		"\t\t\tbreak\n"
		"\t\tfi\n"
		"\tdone\n"
		"\tif [[ ! $offer && $typed == -* ]]; then\n"
		"\t\toffer=\"choice ${!offers[*]}\"\n"
		"\telif [[ ! $offer ]]; then\n"
		"\t\toffer=${offers[operand]}$commands\n"
		"\tfi\n"
		"\n"
		"\tCOMPREPLY=()\n"
		"\tcase $offer in\n"
		"\tfile) compopt -o default ;;\n"
		"\tfolder) compopt -o dirnames ;;\n"
		"\tprogram)\n"
		"\t\tcompopt -o filenames\n"
		"\t\tmapfile -t COMPREPLY < <(compgen -c -- \"$typed\")\n"
		"\t\t;;\n"
		"\t*' '*)\n"
		"\t\t[[ $offer == list* && $typed == *,* ]] && lead=${typed%,*},\n"
		"\t\tmapfile -t COMPREPLY < <(compgen -P \"$lead\" -W \"${offer#* }\" \\\n"
		"\t\t\t-- \"${typed#\"$lead\"}\")\n"
		"\t\t;;\n"
		"\tesac\n"
		"}\n"
		"\n"
		"complete -F _gpuacct gpuacct\n",
};
