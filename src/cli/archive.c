/* gpuacct archive [DIR] [PERIOD] */
#include <time.h>
#include <unistd.h>

#include "cli/option_tables.h"
#include "cli/options.h"
#include "cli/request.h"
#include "gpuacct/query/archive.h"

static const struct option_row archive_rows[] = {
	{ "clusters", 'M', "LIST", "these clusters, or all", take_names,
	  .at = SETTING(names[FACET_CLUSTER]) },
	{ "refresh", 0, NULL, "ask Slurm again for the weeks of PERIOD", take_flag,
	  .at = SETTING(refresh) },
	{ "replace", 0, NULL, "take its answer whole, and set the old entries aside", take_flag,
	  .at = SETTING(replace) },
	{ "import", 0, "PATH", "take in what -r can read; repeats", take_path,
	  .at = SETTING(paths) },
	{ "rename", 0, "OLD=NEW", "give a user's runs another name", take_text,
	  .at = SETTING(rename) },
	{ "forget", 0, "USER", "erase a user's name, job names and WCKeys", take_text,
	  .at = SETTING(forget) },
};

static const struct option_group archive_options = OPTION_GROUP("Archive", archive_rows);

/* With a configured archive, "gpuacct archive 2025-03" must not make a folder of that name. */
static bool is_period(const char *operand)
{
	SCOPED(zone) zone = { 0 };
	struct period period;
	struct error unused;

	return access(operand, F_OK) < 0 && zone_load(&zone, "UTC", 0, &unused) == 0 &&
	       period_parse(operand, &(struct period_clock){ &zone, time(NULL), 0 }, &period,
			    &unused) == 0;
}

static int check_options(const struct settings *settings, bool has_period, struct error *err)
{
	const bool renews = settings->refresh || settings->replace;
	const bool imports = settings->paths.count > 0;
	const char *sign = settings->rename ? strchr(settings->rename, '=') : NULL;

	if (renews + imports + !!settings->rename + !!settings->forget > 1)
		return error_usage(err,
				   "give one of --refresh or --replace, --import, --rename and "
				   "--forget at a time");
	if (renews && !has_period)
		return error_usage(err, "--refresh and --replace ask again for a period; give one "
					"after the folder");
	if ((settings->rename || settings->forget) && has_period)
		return error_usage(err, "--rename and --forget are for all time; give no period");
	if (settings->rename &&
	    (!sign || sign == settings->rename || !sign[1] || strchr(sign + 1, '=')))
		return error_usage(err, "--rename %.80s: give two names, as in alice=asmith",
				   settings->rename);
	if (!imports && (settings->columns || settings->delimiter || settings->dump_zone ||
			 settings->skip_bad_rows))
		return error_usage(err, "--columns, --delimiter, --dump-tz and --skip-bad-rows are "
					"about saved output; give --import too");
	return 0;
}

static int take_operands(struct report_request *request, struct archive_update *update,
			 char **operands, size_t count, struct error *err)
{
	struct settings *settings = request->settings;

	if (count == 0 || (config_peek(&settings->config, "archive") && is_period(operands[0]))) {
		settings->archive = config_use(&settings->config, "archive");
	} else {
		settings->archive = *operands++;
		count--;
	}
	if (!settings->archive || !*settings->archive)
		return error_usage(err, "which folder? Try \"gpuacct archive /var/lib/gpuacct\"");
	*update = (struct archive_update){ count || settings->since, settings->replace };
	if (check_options(settings, update->has_period, err) < 0)
		return -1;
	if (count || settings->since || settings->until)
		return request_take_operands(request, operands, count, err);
	request->period = "this-week";
	return 0;
}

static void say_trouble(const char *note)
{
	struct error err;

	error_set(&err, "%s", note);
	console_fail(&err);
}

static int rename_user(struct query *query, const char *names, struct error *err)
{
	const char *sign = strchr(names, '=');
	OWNED char *user = span_copy(span_between(names, sign));

	return archive_rename(query, user, sign + 1, err);
}

static int edit_archive(struct report_request *request, struct archive_update update,
			struct error *err)
{
	const struct settings *settings = request->settings;
	struct query *query = &request->query;

	if (settings->rename)
		return rename_user(query, settings->rename, err);
	if (settings->forget)
		return archive_rename(query, settings->forget, NULL, err);
	if (settings->paths.count == 0)
		return archive_update(query, update, err);
	query->reading.zone = &request->zone;
	if (request_set_files_zone(request, err) < 0)
		return -1;
	return archive_import(query, settings->paths.items, settings->paths.count,
			      update.has_period, err);
}

static int run_archive(struct settings *settings, char **operands, size_t count)
{
	struct report_request request = { .settings = settings };
	struct archive_update update = { 0 };
	struct error err;
	int result = take_operands(&request, &update, operands, count, &err);

	settings_make_filter(settings);
	if (result == 0)
		result = request_prepare(&request, &err);
	request.query.notice = say_trouble;
	if (result == 0)
		result = request_take_archives_zone(&request, &err);
	if (result == 0)
		result = edit_archive(&request, update, &err);
	request_release(&request);
	return result < 0 ? console_fail(&err) : STATUS_DONE;
}

const struct command archive_command = {
	.name = "archive",
	.operands = "[DIR] [PERIOD]",
	.summary = "Keep a folder of Slurm's weeks that outlasts its purging",
	.examples = " gpuacct archive weeks                     bring it up to date, each night\n"
		    " gpuacct archive weeks 2025-03 --refresh   after correcting Slurm's records\n"
		    " gpuacct 2025-03 --archive weeks           report from it\n",
	.groups = (const struct option_group *const[]){ &archive_options, &busy_options,
							&foreign_options, &time_options,
							&period_options, &general_options,
							&config_options, NULL },
	.manual = "gpuacct-archive(1)",
	.run = run_archive,
};
