/* The option tables that commands share, and their ways to take a value. */
#pragma once

#include "cli/command.h"
#include "cli/settings.h"

#define SETTING(member) offsetof(struct settings, member)

extern const struct option_group period_options, time_options, filter_options, source_options,
	busy_options, foreign_options, breakdown_options, price_options, bill_options,
	output_options, mail_options, general_options;

void add_bit(void *bits, size_t index);
int take_path(void *paths, const char *path, struct error *err);

/* For what is no report: text or JSON. `path` is that of -o, or NULL. */
#define PLAIN_FORMAT_NOUN "format for this command"
const char *plain_format_at(size_t index);
void set_plain_format(void *format, size_t index);
int plain_format_for_path(const struct format **format, const char *path, struct error *err);
