/* What the command line says, for the commands that report: the report, recent and check. */
#ifndef GPUACCT_CLI_SETTINGS_H
#define GPUACCT_CLI_SETTINGS_H

#include "cli/command.h"
#include "gpuacct/ledger/plan.h"
#include "gpuacct/mail/mail.h"
#include "gpuacct/render/format.h"
#include "gpuacct/tables/table_file.h"

struct settings {
	const char *since, *until, *now, *zone;
	int year_starts;

	struct filter filter;
	bool all_clusters;

	VECTOR(const char *) paths;
	const char *dump, *cache;
	bool refresh;
	const char *columns, *delimiter, *dump_zone;
	bool skip_bad_rows;
	int64_t gpus;
	const char *sinfo;
	int timeout_s;

	struct plan plan;
	const char *tables[TABLE_KIND_COUNT];

	const struct format *format;
	const char *output;
	bool no_header, strict;
	unsigned allowed; /* BIT(number) of a warning or a check */

	struct mail_options mail;
	bool dry_run;
};

extern struct settings settings;

extern const struct option_group period_options, time_options, filter_options, source_options,
	foreign_options, breakdown_options, output_options, mail_options;

/* Call `take` on each item of a comma-separated list, which must have one. */
int each_item(const char *list, int (*take)(void *target, struct span item, struct error *err),
	      void *target, struct error *err);

/* Fill in what follows from other options. Options that contradict each other are a usage error. */
int settings_complete(struct error *err);
bool settings_give_capacity(void);
void settings_release(void);

#endif
