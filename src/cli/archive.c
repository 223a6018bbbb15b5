/* gpuacct archive DIR [PERIOD] */
#include "gpuacct/query/archive.h"
#include "cli/option_tables.h"
#include "cli/options.h"
#include "cli/request.h"

static const struct option_row archive_rows[] = {
	{ "clusters", 'M', "LIST", "these clusters, or all", take_names,
	  .at = SETTING(names[FACET_CLUSTER]) },
	{ "refresh", 0, NULL, "ask Slurm again for the weeks of PERIOD", take_flag,
	  .at = SETTING(refresh) },
	{ "replace", 0, NULL, "take its answer whole, and set the old entries aside", take_flag,
	  .at = SETTING(replace) },
};

static const struct option_group archive_options = OPTION_GROUP("Archive", archive_rows);

static int take_operands(struct report_request *request, char **operands, size_t count,
			 struct error *err)
{
	struct settings *settings = request->settings;

	if (count == 0 || !*operands[0])
		return error_usage(err, "which folder? Try \"gpuacct archive /var/lib/gpuacct\"");
	settings->archive = operands[0];
	if (count > 1 || settings->since || settings->until)
		return request_take_operands(request, operands + 1, count - 1, err);
	if (settings->refresh || settings->replace)
		return error_usage(err, "--refresh and --replace ask again for a period; give one "
					"after the folder");
	request->period = "this-week";
	return 0;
}

static void say_trouble(const char *note)
{
	struct error err;

	error_set(&err, "%s", note);
	console_fail(&err);
}

static int run_archive(struct settings *settings, char **operands, size_t count)
{
	struct report_request request = { .settings = settings };
	struct archive_update update = { count > 1 || settings->since, settings->replace };
	struct error err;
	int result = take_operands(&request, operands, count, &err);

	settings_make_filter(settings);
	if (result == 0)
		result = request_prepare(&request, &err);
	request.query.notice = say_trouble;
	if (result == 0)
		result = archive_update(&request.query, update, &err);
	request_release(&request);
	return result < 0 ? console_fail(&err) : STATUS_DONE;
}

const struct command archive_command = {
	.name = "archive",
	.operands = "DIR [PERIOD]",
	.summary = "Keep a folder of Slurm's weeks that outlasts its purging",
	.examples = " gpuacct archive weeks                     bring it up to date, each night\n"
		    " gpuacct archive weeks 2025-03 --refresh   after correcting Slurm's records\n"
		    " gpuacct 2025-03 --archive weeks           report from it\n",
	.groups = (const struct option_group *const[]){ &archive_options, &time_options,
							&period_options, &general_options, NULL },
	.manual = "gpuacct-archive(1)",
	.run = run_archive,
};
