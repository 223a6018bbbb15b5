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
};

static const struct option_group archive_options = OPTION_GROUP("Archive", archive_rows);

/* With a configured archive, "gpuacct archive 2025-03" must not make a folder of that name. */
static bool is_period(const char *operand)
{
	struct zone zone = { 0 };
	struct period period;
	struct error unused;
	bool is = access(operand, F_OK) < 0 && zone_load(&zone, "UTC", 0, &unused) == 0 &&
		  period_parse(operand, &(struct period_clock){ &zone, time(NULL), 0 }, &period,
			       &unused) == 0;

	zone_release(&zone);
	return is;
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
	if (count || settings->since || settings->until)
		return request_take_operands(request, operands, count, err);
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
	struct archive_update update = { 0 };
	struct error err;
	int result = take_operands(&request, &update, operands, count, &err);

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
	.operands = "[DIR] [PERIOD]",
	.summary = "Keep a folder of Slurm's weeks that outlasts its purging",
	.examples = " gpuacct archive weeks                     bring it up to date, each night\n"
		    " gpuacct archive weeks 2025-03 --refresh   after correcting Slurm's records\n"
		    " gpuacct 2025-03 --archive weeks           report from it\n",
	.groups = (const struct option_group *const[]){ &archive_options, &busy_options,
							&time_options, &period_options,
							&config_options, &general_options, NULL },
	.manual = "gpuacct-archive(1)",
	.run = run_archive,
};
