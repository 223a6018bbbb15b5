#include "cli/options.h"

#include <getopt.h>

#include "cli/settings.h"

#define LARGEST_COUNT 100000000

/* What getopt_long() returns, besides a letter, or ? or : for a mistake. */
enum {
	FOUND_END = -1,
	FOUND_OPERAND = 1,
	FOUND_LONG = 256, /* plus the index of its row */
};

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
		if (letter && row->letter == letter)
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

bool options_takes_list(const struct option_row *row)
{
	return row->value && (strcmp(row->value, "LIST") == 0 || strcmp(row->value, "CODES") == 0);
}

void options_add_spelling(struct buffer *out, const struct command *command,
			  const struct option_row *row)
{
	if (row == options_row_lettered(command, row->letter))
		buffer_printf(out, "-%c%s", row->letter, row->name ? ", " : "");
	if (row->name)
		buffer_printf(out, "--%s", row->name);
}

static int take_choice(const struct option_row *row, void *target, struct span word,
		       struct error *err)
{
	const int index = choice_find(row->choices, row->noun, word, err);

	if (index >= 0)
		row->choose(target, (size_t)index);
	return LESSER(index, 0);
}

int options_take(const struct option_row *row, struct settings *settings, const char *value,
		 struct error *err)
{
	void *target = (char *)settings + row->at;
	SCOPED(intern) words = { 0 };
	int result;

	if (row->take)
		return row->take(target, value, err);
	if (!options_takes_list(row))
		return take_choice(row, target, span_of(value), err);
	result = take_names(&words, value, err);
	for (uint32_t id = 1; id <= words.count && result == 0; id++)
		result = take_choice(row, target, intern_span(&words, id), err);
	return result;
}

struct parser {
	const struct command *const *commands, *command;
	char **argv;
	int argc;
	struct buffer letters;
	VECTOR(struct option) names;
};

static struct parser parser_start(command_list commands, const struct command *command, char **argv)
{
	struct parser parser = { commands, command, .argv = argv };
	const struct option_row *row;

	while (argv[parser.argc])
		parser.argc++;
	/* "-" returns operands in place, even with POSIXLY_CORRECT, and ":" prints nothing. */
	buffer_add_string(&parser.letters, "-:");
	for (int i = 0; (row = options_row_at(command, (size_t)i)); i++) {
		const int has_arg = row->value ? required_argument : no_argument;

		if (row->letter)
			buffer_printf(&parser.letters, "%c%s", row->letter, row->value ? ":" : "");
		if (row->name)
			*VECTOR_PUSH(&parser.names) =
				(struct option){ row->name, has_arg, NULL, FOUND_LONG + i };
		if (row->alias)
			*VECTOR_PUSH(&parser.names) =
				(struct option){ row->alias, has_arg, NULL, FOUND_LONG + i };
	}
	*VECTOR_PUSH(&parser.names) = (struct option){ 0 };
	optind = 0; /* glibc then forgets any earlier scan */
	return parser;
}

static int parser_next(struct parser *parser)
{
	return getopt_long(parser->argc, parser->argv, buffer_string(&parser->letters),
			   parser->names.items, NULL);
}

static void parser_release(struct parser *parser)
{
	buffer_release(&parser->letters);
	free(parser->names.items);
}

/* getopt_long() does not tell a name that fits several options from one that fits none. */
static int refuse_name(const struct parser *parser, const char *word, struct error *err)
{
	OWNED char *typed = span_copy(span_between(word + strlen("--"), strchrnul(word, '=')));
	const struct command *const *owner = parser->commands;
	SCOPED(buffer) fitting = { 0 };
	const char *nearest = NULL;
	size_t least = SIZE_MAX;

	for (const struct option *option = parser->names.items; option->name; option++) {
		const size_t distance = choice_distance(span_of(typed), option->name);

		if (*typed && span_starts(span_of(option->name), typed))
			buffer_join(&fitting, " or --", option->name);
		if (distance < least) {
			least = distance;
			nearest = option->name;
		}
	}
	while (*owner && !options_row_named(*owner, typed))
		owner++;

	if (fitting.len)
		error_usage(err, "--%s could be --%s; spell it out", typed, fitting.data);
	else if (*owner)
		error_usage(err, "--%s is not an option here, but of gpuacct %s", typed,
			    (*owner)->name ? (*owner)->name : "PERIOD");
	else if (nearest)
		error_usage(err, "unknown option --%.80s; did you mean --%s?", typed, nearest);
	else
		error_usage(err, "unknown option --%.80s; --help lists the options", typed);
	return -1;
}

static bool is_mistake(int found)
{
	return found == '?' || found == ':';
}

/* The old script reads -g=8 as -g 8. */
static const char *value_of(const struct parser *parser, int key)
{
	return optarg + (key < FOUND_LONG && *optarg == '=' && optarg != parser->argv[optind - 1]);
}

static int take_option(const struct parser *parser, int found, struct settings *settings,
		       struct error *err)
{
	const int key = is_mistake(found) ? optopt : found;
	const struct option_row *row =
		key < FOUND_LONG ? options_row_lettered(parser->command, (char)key)
				 : options_row_at(parser->command, (size_t)(key - FOUND_LONG));
	SCOPED(buffer) spelling = { 0 };

	if (!row && key)
		return error_usage(err, "unknown option -%c; --help lists the options", key);
	if (!row)
		return refuse_name(parser, parser->argv[optind - 1], err);
	if (row->name)
		intern_add_string(&settings->config.given, row->name);
	if (found == '?')
		error_set(err, "it takes no value");
	else if (found == ':')
		error_set(err, "it needs a value: %s", row->value);
	else if (options_take(row, settings, row->value ? value_of(parser, key) : "", err) == 0)
		return 0;
	options_add_spelling(&spelling, parser->command, row);
	error_prefix(err, "%s", spelling.data);
	return error_as_usage(err);
}

int options_parse(command_list commands, const struct command *command, char **argv,
		  struct settings *settings, struct operands *operands, struct error *err)
{
	SCOPED(parser) parser = parser_start(commands, command, argv);
	bool awaits_name = command->name != NULL;
	int result = 0, found;

	while (result == 0 && !(command->wraps_program && operands->count) &&
	       (found = parser_next(&parser)) != FOUND_END) {
		if (found != FOUND_OPERAND)
			result = take_option(&parser, found, settings, err);
		else if (awaits_name)
			awaits_name = false;
		else
			*VECTOR_PUSH(operands) = optarg;
	}
	for (int i = optind; i <= parser.argc; i++)
		*VECTOR_PUSH(operands) = argv[i];
	operands->count--;
	return result;
}

char **options_first_operand(command_list commands, char **argv)
{
	int found = '?';

	for (size_t i = 0; commands[i] && is_mistake(found); i++) {
		SCOPED(parser) parser = parser_start(commands, commands[i], argv);

		do
			found = parser_next(&parser);
		while (found != FOUND_OPERAND && found != FOUND_END && !is_mistake(found));
	}
	return found == FOUND_OPERAND ? &argv[optind - 1] : NULL;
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

int take_names(void *names, const char *list, struct error *err)
{
	struct span rest = span_of(list), item;
	bool has_any = false;

	while (span_split(&rest, ',', &item))
		has_any |= intern_add(names, span_trim(item)) != 0;
	return has_any ? 0 : error_usage(err, "the list is empty; is a shell variable unset?");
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
