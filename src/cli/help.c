#include "cli/help.h"

#include "cli/options.h"

enum {
	NAMES_COLUMN = 10,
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

/* `names` begins with a space. */
static void add_names(struct buffer *out, const char *lead, struct span names)
{
	buffer_add_string(out, lead);
	span_skip(&names, " ");
	add_wrapped(out, strlen(lead), NAMES_COLUMN, names);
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
	if (row->alias)
		buffer_printf(&help, " (also --%s)", row->alias);
	add_wrapped(out, out->len - line_start, HELP_COLUMN, buffer_span(&help));
}

/* Rare options are only named: after the others of their group, or else in `others`. */
static void add_group(struct buffer *out, const struct command *command,
		      const struct option_group *group, struct buffer *others)
{
	SCOPED(buffer) rare = { 0 };
	bool has_described = false;

	for (const struct option_row *row = group->rows; row < group->rows + group->count; row++) {
		if (row->is_rare && command->has_many_options) {
			buffer_printf(&rare, row->letter ? " --%s (-%c)" : " --%s", row->name,
				      row->letter);
			continue;
		}
		if (!has_described && group->title)
			buffer_printf(out, "\n%s:\n", group->title);
		has_described = true;
		add_option(out, command, row);
	}
	if (!has_described)
		buffer_add(others, buffer_span(&rare));
	else if (rare.len)
		add_names(out, "     also", buffer_span(&rare));
}

static void add_usage(struct buffer *out, const char *lead, const struct command *command)
{
	buffer_printf(out, "%sgpuacct %s%s[OPTIONS]%s%s\n", lead,
		      command->name ? command->name : "", command->name ? " " : "",
		      *command->operands ? " " : "", command->operands);
}

void help_write(command_list commands, const struct command *command, struct buffer *out)
{
	SCOPED(buffer) others = { 0 };

	add_usage(out, "Usage: ", command);
	buffer_printf(out, "%s.\n\nExamples:\n%s", command->summary, command->examples);

	for (const struct option_group *const *group = command->groups; *group; group++)
		add_group(out, command, *group, &others);
	if (others.len) {
		buffer_add_byte(out, '\n');
		add_names(out, "More:", buffer_span(&others));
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
