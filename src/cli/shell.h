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

/* One spelling of an option: it has a letter or a name, never both. */
struct completion_option {
	const struct option_row *row;
	char letter;
	const char *name;
	enum completion_kind kind;
};

/* A script is the head, then each command with its options, then the tail. */
struct shell {
	const char *name;
	const char *head;
	void (*begin_command)(struct buffer *out, command_list commands,
			      const struct command *command);
	void (*add_option)(struct buffer *out, const struct command *command,
			   const struct completion_option *option);
	const char *after_command;
	const char *tail;
};

extern const struct shell bash_shell, zsh_shell, fish_shell;

/* What a script calls the command. The report has no name of its own. */
const char *completion_label(const struct command *command);

/* Add `text`, with a backslash before each of its bytes that is in `special`. */
void completion_add_escaped(struct buffer *out, const char *text, const char *special);

/* Add "-p" or "--partition". */
void completion_add_spelling(struct buffer *out, const struct completion_option *option);
