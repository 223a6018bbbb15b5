/*
 * Not getopt_long(): the old script's parser also takes -g=8, and its
 * abbreviations must keep their meaning however many options are added.
 */
#include "cli/options.h"
#include "cli/settings.h"

#define LARGEST_COUNT 100000000

const struct option_row *options_row_at(const struct command *command, size_t index)
{
	for (const struct option_group *const *group = command->groups; *group; group++) {
		if (index < (*group)->count)
			return &(*group)->rows[index];
		index -= (*group)->count;
	}
	return NULL;
}

const struct option_row *options_row_lettered(const struct command *command, char letter)
{
	const struct option_row *row;

	for (size_t i = 0; (row = options_row_at(command, i)); i++)
		if (row->letter == letter)
			break;
	return row;
}

const struct option_row *options_row_named(const struct command *command, const char *name)
{
	const struct option_row *row;

	for (size_t i = 0; (row = options_row_at(command, i)); i++)
		if ((row->name && strcmp(row->name, name) == 0) ||
		    (row->alias && strcmp(row->alias, name) == 0))
			break;
	return row;
}

static bool abbreviates(const char *typed, const struct option_row *row)
{
	return *typed && row->name &&
	       (span_starts(span_of(row->name), typed) ||
		(row->alias && span_starts(span_of(row->alias), typed)));
}

struct parser {
	const struct command *const *commands, *command;
	char **next;
	struct settings *settings; /* NULL to skip the options */
};

static int unknown_option(const struct parser *parser, const char *typed, struct error *err)
{
	const struct command *const *commands = parser->commands;
	const struct option_row *row, *nearest = NULL;
	size_t least = SIZE_MAX;

	for (size_t i = 0; commands[i]; i++) {
		const char *owner = commands[i]->name;

		if (options_row_named(commands[i], typed))
			return error_usage(err, "--%s is not an option here, but of gpuacct %s",
					   typed, owner ? owner : "PERIOD");
	}
	for (size_t i = 0; (row = options_row_at(parser->command, i)); i++) {
		size_t distance = row->name ? choice_distance(span_of(typed), row->name) : SIZE_MAX;

		if (distance < least) {
			least = distance;
			nearest = row;
		}
	}
	error_usage(err, "unknown option --%.80s", typed);
	if (nearest)
		return error_advise(err, "did you mean --%s?", nearest->name);
	return error_advise(err, "--help lists the options");
}

static int age_of(const struct option_row *row)
{
	return row->is_inherited - row->is_new;
}

static int find_long(const struct parser *parser, const char *typed,
		     const struct option_row **found, struct error *err)
{
	const struct command *command = parser->command;
	const struct option_row *row, *rival = NULL;

	*found = options_row_named(command, typed);
	if (*found)
		return 0;
	for (size_t i = 0; (row = options_row_at(command, i)); i++) {
		if (!abbreviates(typed, row))
			continue;
		if (!*found || age_of(row) > age_of(*found)) {
			*found = row;
			rival = NULL;
		} else if (age_of(row) == age_of(*found)) {
			rival = row;
		}
	}
	if (rival)
		return error_usage(err, "--%s could be --%s or --%s; spell it out", typed,
				   (*found)->name, rival->name);
	return *found ? 0 : unknown_option(parser, typed, err);
}

static int prefix_option(const struct parser *parser, const struct option_row *row,
			 struct error *err)
{
	if (!row->name)
		error_prefix(err, "-%c", row->letter);
	else if (row->letter && row == options_row_lettered(parser->command, row->letter))
		error_prefix(err, "-%c, --%s", row->letter, row->name);
	else
		error_prefix(err, "--%s", row->name);
	return error_as_usage(err);
}

/* `value` is what was attached to the option, or NULL. */
static int take_value(struct parser *parser, const struct option_row *row, const char *value,
		      struct error *err)
{
	if (!value && row->value && *parser->next)
		value = *parser->next++;
	if (parser->settings && row->name)
		intern_add_string(&parser->settings->config.given, row->name);
	if (value && !row->value)
		error_set(err, "it takes no value");
	else if (!value && row->value)
		error_set(err, "it needs a value: %s", row->value);
	else if (!parser->settings ||
		 row->take((char *)parser->settings + row->at, value, err) == 0)
		return 0;
	return prefix_option(parser, row, err);
}

static int take_long(struct parser *parser, const char *argument, struct error *err)
{
	const char *equals = strchr(argument, '=');
	char *typed = span_copy(equals ? span_between(argument, equals) : span_of(argument));
	const struct option_row *row;
	int result = find_long(parser, typed, &row, err);

	free(typed);
	return result < 0 ? -1 : take_value(parser, row, equals ? equals + 1 : NULL, err);
}

static int take_letters(struct parser *parser, const char *letters, struct error *err)
{
	for (; *letters; letters++) {
		const struct option_row *row = options_row_lettered(parser->command, *letters);
		const char *attached = letters[1] ? letters + 1 + (letters[1] == '=') : NULL;

		if (!row)
			return error_usage(err, "unknown option -%c; --help lists the options",
					   *letters);
		if (row->value)
			return take_value(parser, row, attached, err);
		if (take_value(parser, row, NULL, err) < 0)
			return -1;
	}
	return 0;
}

static bool is_option(const char *argument)
{
	return argument[0] == '-' && argument[1] != '\0';
}

static int take_option(struct parser *parser, struct error *err)
{
	const char *argument = *parser->next++;

	if (argument[1] == '-')
		return take_long(parser, argument + 2, err);
	return take_letters(parser, argument + 1, err);
}

int options_parse(command_list commands, const struct command *command, char **arguments,
		  struct settings *settings, struct operands *operands, struct error *err)
{
	struct parser parser = { commands, command, arguments, settings };
	bool options_ended = false;

	while (*parser.next) {
		if (options_ended || !is_option(*parser.next)) {
			*VECTOR_PUSH(operands) = *parser.next++;
			options_ended |= command->wraps_program;
		} else if (strcmp(*parser.next, "--") == 0) {
			options_ended = true;
			parser.next++;
		} else if (take_option(&parser, err) < 0) {
			return -1;
		}
	}
	*VECTOR_PUSH(operands) = NULL;
	operands->count--;
	return 0;
}

char **options_first_operand(command_list commands, char **arguments)
{
	for (size_t i = 0; commands[i]; i++) {
		struct parser parser = { commands, commands[i], arguments, NULL };
		struct error unused;
		bool fits = true;

		while (fits && *parser.next && is_option(*parser.next))
			fits = take_option(&parser, &unused) == 0;
		if (fits)
			return *parser.next ? parser.next : NULL;
	}
	return NULL;
}

int take_flag(void *boolean, const char *value, struct error *err)
{
	(void)value;
	(void)err;
	*(bool *)boolean = true;
	return 0;
}

int take_text(void *string, const char *value, struct error *err)
{
	*(const char **)string = value;
	return *value ? 0 : error_usage(err, "the value is empty; is a shell variable unset?");
}

int take_count(void *int64, const char *value, struct error *err)
{
	int64_t *count = int64;

	if (!span_to_number(span_trim(span_of(value)), count) || *count < 1 ||
	    *count > LARGEST_COUNT)
		return error_usage(err, "\"%.80s\" is not a whole number from 1 to %d", value,
				   LARGEST_COUNT);
	return 0;
}
