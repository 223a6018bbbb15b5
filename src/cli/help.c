#include "cli/help.h"

#include "cli/options.h"

enum {
	NAMES_COLUMN = 11,
	HELP_COLUMN = 26,
	LINE_WIDTH = 80
};

/* `column` is where the line stands. Words go from `margin` on, and wrap back to it. */
static void add_wrapped(struct buffer *out, size_t column, size_t margin, struct span text)
{
	struct span word;

	if (column >= margin) {
		buffer_add_byte(out, '\n');
		column = 0;
	}
	while (span_split(&text, ' ', &word)) {
		if (column > margin && column + 1 + word.len > LINE_WIDTH) {
			buffer_add_byte(out, '\n');
			column = 0;
		}
		buffer_repeat(out, " ", column < margin ? margin - column : 1);
		buffer_add(out, word);
		column = GREATER(column + 1, margin) + word.len;
	}
	buffer_add_byte(out, '\n');
}

static void add_option(struct buffer *out, const struct command *command,
		       const struct option_row *row)
{
	SCOPED(buffer) help = { 0 };
	size_t line_start = out->len;

	buffer_add_string(out, row == options_row_lettered(command, row->letter) ? " " : "     ");
	options_add_spelling(out, command, row);
	if (row->value)
		buffer_printf(out, " %s", row->value);

	buffer_add_string(&help, row->help);
	if (row->choices && !row->hides_choices) {
		buffer_add_string(&help, ": ");
		choice_add_names(&help, row->choices, " ");
	}
	add_wrapped(out, out->len - line_start, HELP_COLUMN, buffer_span(&help));
}

static bool is_only_named(const struct command *command, const struct option_row *row)
{
	return row->is_rare && command->has_many_options;
}

/* A long help describes few options, and has no room for their titles. */
static void add_described(struct buffer *out, const struct command *command)
{
	if (command->has_many_options)
		buffer_add_byte(out, '\n');
	for (const struct option_group *const *group = command->groups; *group; group++) {
		if ((*group)->title && !command->has_many_options)
			buffer_printf(out, "\n%s:\n", (*group)->title);
		for (size_t i = 0; i < (*group)->count; i++)
			if (!is_only_named(command, &(*group)->rows[i]))
				add_option(out, command, &(*group)->rows[i]);
	}
}

static void add_name(struct buffer *names, const struct option_row *row)
{
	if (names->len)
		buffer_add_byte(names, ' ');
	if (row->letter)
		buffer_printf(names, "-%c|", row->letter);
	buffer_printf(names, "--%s", row->name);
	if (row->alias)
		buffer_printf(names, "|--%s", row->alias);
}

/* A line for each title. */
static void add_named(struct buffer *out, const struct command *command)
{
	SCOPED(buffer) names = { 0 };
	const char *title = "";

	for (const struct option_group *const *group = command->groups; *group; group++) {
		title = (*group)->title ? (*group)->title : title;
		for (size_t i = 0; i < (*group)->count; i++)
			if (is_only_named(command, &(*group)->rows[i]))
				add_name(&names, &(*group)->rows[i]);
		if (!names.len || (group[1] && !group[1]->title))
			continue;
		buffer_printf(out, " %s", title);
		add_wrapped(out, 1 + strlen(title), NAMES_COLUMN, buffer_span(&names));
		buffer_reset(&names);
	}
}

static void add_usage(struct buffer *out, const char *lead, const struct command *command)
{
	buffer_printf(out, "%sgpuacct %s%s[OPTIONS]%s%s\n", lead,
		      command->name ? command->name : "", command->name ? " " : "",
		      *command->operands ? " " : "", command->operands);
}

void help_write(command_list commands, const struct command *command, struct buffer *out)
{
	add_usage(out, "Usage: ", command);
	buffer_printf(out, "%s.\n\nExamples:\n%s", command->summary, command->examples);
	add_described(out, command);
	if (command->has_many_options) {
		buffer_add_byte(out, '\n');
		add_named(out, command);
	}

	if (!command->name) {
		buffer_add_string(out, "\nOther commands, each with its own --help:\n");
		for (size_t i = 1; commands[i]; i++)
			buffer_printf(out, " gpuacct %-8s%s\n", commands[i]->name,
				      commands[i]->summary);
	}
	buffer_printf(out, "\nThe manual is %s.\n",
		      command->manual ? command->manual : "gpuacct(1)");
}
