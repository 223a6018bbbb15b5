/* What one shell's file gives to completion.c, and what those files share. */
#pragma once

#include "cli/command.h"

/* What a shell can offer after an option. */
enum completion_kind {
	COMPLETION_NO_VALUE,
	COMPLETION_TEXT, /* a value that cannot be foreseen */
	COMPLETION_FILE,
	COMPLETION_FOLDER,
	COMPLETION_CHOICE,
	COMPLETION_LIST, /* choices, with commas between them */
};

/* A script is the head, then each command with its options, then the tail. */
struct shell {
	const char *name;
	const char *head;
	void (*begin_command)(struct buffer *out, command_list commands,
			      const struct command *command);
	/* Once for each spelling, such as "-p" and "--partition". */
	void (*add_option)(struct buffer *out, const struct command *command,
			   const struct option_row *row, const char *spelling);
	const char *after_command;
	const char *tail;
};

extern const struct shell bash_shell, zsh_shell, fish_shell;

enum completion_kind completion_kind_of(const struct option_row *row);

/* What a script calls the command. The report has no name of its own. */
const char *completion_label(const struct command *command);

/* Add `text`, with a backslash before each of its bytes that is in `special`. */
void completion_add_escaped(struct buffer *out, const char *text, const char *special);
