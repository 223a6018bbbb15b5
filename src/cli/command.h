/* Commands and their options, as tables. Parsing, --help and completion all walk them. */
#pragma once

#include "gpuacct/base/choice.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_FINDINGS = 3,	     /* a finding of check, or a warning under --strict */
	STATUS_WRAPPER_FAILED = 125, /* our own failure, where a CMD's status is passed on */
};

struct settings;

struct option_row {
	const char *name;  /* NULL if it has only a letter */
	char letter;	   /* 0 if none */
	const char *value; /* what --help calls it; NULL if it takes none */
	const char *help;
	int (*take)(void *target, const char *value, struct error *err);
	size_t at; /* of the target in struct settings */
	/* In place of `take`: the words, what one is called, and what to do with its number. */
	choice_list *choices;
	const char *noun;
	void (*choose)(void *target, size_t index);
	bool is_rare;	    /* a long --help only names it */
	bool hides_choices; /* there are too many for --help */
	const char *alias;
};

struct option_group {
	const char *title; /* NULL if it goes on from the one before */
	const struct option_row *rows;
	size_t count;
};

#define OPTION_GROUP(title, rows)                                                                  \
	{                                                                                          \
		title, rows, ARRAY_LEN(rows)                                                       \
	}

struct command {
	const char *name; /* NULL for the report */
	const char *operands;
	const char *summary;
	const char *examples; /* lines, as --help shows them */
	/* Ends in NULL. Where two rows share a letter, the first has it. */
	const struct option_group *const *groups;
	choice_list *operand_choices;
	const char *manual;    /* its page, unless that is gpuacct(1) */
	bool has_many_options; /* so that its --help is long */
	bool wraps_program;    /* options end at the first operand */
	/* If not NULL, it reports bad usage, and returns the exit status. */
	int (*refuse)(const struct error *err);
	/* `operands` ends in NULL. Returns the exit status. */
	int (*run)(struct settings *settings, char **operands, size_t count);
};

extern const struct command report_command, recent_command, check_command, archive_command,
	meter_command, ray_command, record_command;

/* All commands, ending in NULL. The first is the report. */
typedef const struct command *const command_list[];
