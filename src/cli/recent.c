/* gpuacct recent: the last days as one percentage. */
#include <sys/stat.h>
#include <sys/utsname.h>

#include "cli/deliver.h"
#include "cli/option_tables.h"
#include "cli/options.h"
#include "cli/secrets.h"
#include "gpuacct/base/iso_time.h"

static int take_time_of_day(void *seconds, const char *value, struct error *err)
{
	struct span rest = span_of(value);
	struct spelt_time time;

	if (!iso_take_clock(&rest, 2, &time) || time.has_seconds || rest.len || time.wall >= DAY_S)
		return error_usage(err, "\"%.80s\" is not a time from 00:00 to 23:59", value);
	*(int64_t *)seconds = time.wall;
	return 0;
}

/* Existing crontab lines say -r for the partition, as sacct does. */
static int take_partitions(void *names, const char *list, struct error *err)
{
	struct stat status;

	if (strchr(list, '/') || strcmp(list, "-") == 0 ||
	    (stat(list, &status) == 0 && S_ISREG(status.st_mode)))
		return error_usage(
			err,
			"\"%.200s\" looks like a file, but for recent -r is the partition; "
			"use --read for a dump, or -p for a partition of that name",
			list);
	return take_names(names, list, err);
}

static const struct option_row recent_rows[] = {
	{ "days", 0, "N", "how many days (14)", take_count, .at = SETTING(recent_days) },
	{ "at", 0, "HH:MM", "the time of day at which they end (08:00)", take_time_of_day,
	  .at = SETTING(recent_at_s) },
	{ "no-correction", 0, NULL, "count whole every run that touches them", take_flag,
	  .at = SETTING(plan.is_unclipped) },
	{ NULL, 'r', "LIST", "the same as -p; for a dump, use --read", take_partitions,
	  .at = SETTING(names[FACET_PARTITION]) },
};

static const struct option_group recent_options = OPTION_GROUP("The days", recent_rows);

static int make_period(const struct settings *settings, const struct period_clock *clock,
		       struct period *period, struct error *err)
{
	if (period_recent(settings->recent_days, settings->recent_at_s, clock, period, err) < 0)
		return error_prefix(err, "--days");
	return 0;
}

/* As a shell would take it back. */
static void add_argument(struct buffer *line, const char *argument)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./_-";

	if (*argument && argument[strspn(argument, plain)] == '\0') {
		buffer_printf(line, " %s", argument);
		return;
	}
	buffer_add_string(line, " '");
	for (; *argument; argument++)
		buffer_add(line,
			   *argument == '\'' ? span_of("'\\''") : (struct span){ argument, 1 });
	buffer_add_byte(line, '\'');
}

static int deliver_with_banner(struct report_request *request)
{
	const struct settings *settings = request->settings;
	SCOPED(buffer) command = { 0 }, shown = { 0 };
	struct utsname system;

	buffer_add_string(&command, "gpuacct");
	for (char *const *argument = settings->arguments + 1; *argument; argument++) {
		buffer_reset(&shown);
		secrets_add_hidden(&shown, *argument, "");
		add_argument(&command, buffer_string(&shown));
	}
	request->report.banner =
		(struct banner){ settings->recent_days,
				 uname(&system) == 0 ? system.nodename : "localhost",
				 buffer_string(&command) };
	return deliver_report(request);
}

static int run_recent(struct settings *settings, char **operands, size_t count)
{
	struct report_request request = { settings, .make_period = make_period };

	return request_run(&request, operands, count, deliver_with_banner);
}

const struct command recent_command = {
	.name = "recent",
	.operands = "",
	.summary = "Report the last days as one percentage",
	.examples = " gpuacct recent -r h100\n"
		    " gpuacct recent -r h100 --days 14 -e pi@example.org -s \"H100 usage\"\n"
		    " gpuacct recent --days 7 --by account\n",
	.groups =
		(const struct option_group *const[]){
			&recent_options, &filter_options, &mail_options, &breakdown_options,
			&price_options, &output_options, &source_options, &busy_options,
			&foreign_options, &time_options, &general_options, &config_options, NULL },
	.has_many_options = true,
	.run = run_recent,
};
