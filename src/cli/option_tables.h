/* The option tables that commands share, and their ways to take a value. */
#pragma once

#include "cli/command.h"
#include "cli/settings.h"

#define SETTING(member) offsetof(struct settings, member)

/* The general ones end every command's list of groups. */
extern const struct option_group period_options, time_options, filter_options, source_options,
	busy_options, foreign_options, breakdown_options, output_options, mail_options,
	general_options;

/* Call `add` with the number of each `what` in a comma-separated list, which must have one. */
int take_choices(const char *list, choice_list *choices, const char *what,
		 void (*add)(void *target, size_t index), void *target, struct error *err);
void add_bit(void *bits, size_t index);

int take_names(void *names, const char *list, struct error *err);
int take_path(void *paths, const char *path, struct error *err);

/* For what is no report: text or JSON. */
const char *plain_format_at(size_t index);
int take_plain_format(void *format, const char *name, struct error *err);
