/* What the command line and the configuration say. */
#pragma once

#include "cli/command.h"
#include "cli/config.h"
#include "cli/console.h"
#include "gpuacct/busy/busy_source.h"
#include "gpuacct/ledger/plan.h"
#include "gpuacct/mail/addressing.h"
#include "gpuacct/mail/mail.h"
#include "gpuacct/meter/nvidia/probe.h"
#include "gpuacct/meter/ray/probe.h"
#include "gpuacct/render/format.h"
#include "gpuacct/tables/table_file.h"

struct path_list {
	const char **items;
	size_t count, room;
};

struct metering_settings {
	int64_t interval_ns, duration_ns; /* 0 if not given */
	const char *dump, *summary, *samples, *label;
};

struct settings {
	char *const *arguments; /* all of the command line, ending in NULL */
	enum log_level log_level;
	bool help, version;
	const struct shell *completion;
	struct config config;

	const char *since, *until, *now, *zone, *compare_with;
	int year_starts;

	int64_t recent_days, recent_at_s;

	struct intern names[FACET_COUNT]; /* as they were typed */
	struct filter filter;
	bool all_clusters;

	struct path_list paths;
	const char *dump, *cache, *archive;
	bool refresh, replace;
	const char *rename, *forget;
	struct busy_options busy;
	const char *columns, *delimiter, *dump_zone;
	bool skip_bad_rows;
	int64_t gpus;
	const char *sinfo;
	int timeout_s;

	struct plan plan;
	const char *tables[TABLE_KIND_COUNT];
	const char *journal;
	bool closes;

	const struct format *format;
	const char *output;
	struct series_labels labels;
	bool no_header, strict;
	unsigned allowed; /* BIT(number) of a warning or a check */

	struct mail_options mail;
	struct contacts contacts;
	bool dry_run;

	struct metering_settings metering;
	struct gpu_options gpus_metered;
	struct ray_options ray;
};

struct settings settings_default(char *const *arguments);

/* For a report: fill in what follows from other options. Contradictions are a usage error. */
int settings_complete(struct settings *settings, struct error *err);

/* The part of that which turns `names` into the filter. */
void settings_make_filter(struct settings *settings);

bool settings_have_mail(const struct settings *settings);
bool settings_give_capacity(const struct settings *settings);
void settings_release(struct settings *settings);
