/* The configuration files, which say where things are and never what is asked: gpuacct.conf(5). */
#pragma once

#include "cli/command.h"
#include "gpuacct/base/map.h"

struct config_line {
	const char *value; /* "" takes back what an earlier file said */
	const char *file;
	size_t number;
};

struct config {
	const char *path; /* of --config */
	bool is_off;
	const struct command *report;  /* whose options check the lines */
	const struct command *command; /* that is run */
	struct intern given;	       /* the options that the command line had */
	MAP(struct config_line) lines; /* by name; the last file's stands */
	struct intern texts;
};

/* A command that has these reads the configuration. */
extern const struct option_group config_options;

/*
 * Set the command's options that neither its line nor the environment did. `report` is the command
 * that has an option for every setting.
 */
int config_apply(const struct command *report, const struct command *command,
		 struct settings *settings, struct error *err);

/* The value of a setting that waits until it is needed, or NULL. */
const char *config_use(const struct config *config, const char *name);

/* The same, without saying under -l DEBUG that it is used. */
const char *config_peek(const struct config *config, const char *name);

void config_release(struct config *config);
