/* Reading a command line against a command's table. */
#pragma once

#include "cli/command.h"
#include "gpuacct/base/memory.h"

struct operands {
	char **items;
	size_t count, room;
};

/* Take the options of main()'s `argv`, and collect the operands, less the command's name. */
int options_parse(command_list commands, const struct command *command, char **argv,
		  struct settings *settings, struct operands *operands, struct error *err);

/* Where the first operand stands, judged by any command's options, or NULL. Takes nothing. */
char **options_first_operand(command_list commands, char **argv);

/* The rows of a command in order, and NULL past the last. */
const struct option_row *options_row_at(const struct command *command, size_t index);
const struct option_row *options_row_named(const struct command *command, const char *name);
const struct option_row *options_row_lettered(const struct command *command, char letter);

/* Whether the value of a row with choices is several, with commas between them. */
bool options_takes_list(const struct option_row *row);

/* Add "-p, --partition", or as much of that as the row has in this command. */
void options_add_spelling(struct buffer *out, const struct command *command,
			  const struct option_row *row);

int options_take(const struct option_row *row, struct settings *settings, const char *value,
		 struct error *err);

/* Ways to take a value, by the type of the target. */
int take_flag(void *boolean, const char *value, struct error *err);
int take_text(void *string, const char *value, struct error *err); /* refuses "" */
int take_names(void *names, const char *list, struct error *err);
int take_count(void *int64, const char *value, struct error *err); /* 1 to 100 million */
