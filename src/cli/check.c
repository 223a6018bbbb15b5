/* gpuacct check PERIOD: can these figures be trusted? */
#include <unistd.h>

#include "cli/console.h"
#include "cli/deliver.h"
#include "cli/option_tables.h"
#include "cli/options.h"
#include "gpuacct/render/checks.h"

static const struct option_row check_rows[] = {
	{ "format", 'f', "NAME", "one of", .at = SETTING(format), plain_format_at,
	  PLAIN_FORMAT_NOUN, set_plain_format },
	{ "output", 'o', "FILE", "write here, as JSON if it ends in .json", take_text,
	  .at = SETTING(output) },
	{ "allow", 0, "CODES", "list these findings, but exit with 0", .at = SETTING(allowed),
	  check_code_at, "check", add_bit, .hides_choices = true },
	{ "strict", 0, NULL, "as check always is", take_flag, .at = SETTING(strict) },
};

static const struct option_group check_options = OPTION_GROUP("Output", check_rows);

static int deliver_checks(struct report_request *request)
{
	const struct settings *settings = request->settings;
	SCOPED(checklist) list = { 0 };
	SCOPED(audit) audit = { 0 };
	SCOPED(buffer) text = { 0 };
	struct error err;
	int status;

	if (request->query.is_live)
		audit_make(&audit, &request->query);
	checklist_make(&list, &request->data, &request->question, &request->report,
		       request->query.is_live ? &audit : NULL, settings->allowed);
	if (settings->format->render == render_json)
		checks_add_json(&list, &text);
	else
		checks_add_text(&list, !settings->output && isatty(STDOUT_FILENO), &text);

	status = checklist_count(&list, VERDICT_FOUND) ? STATUS_FINDINGS : STATUS_DONE;
	if (deliver_text(request, text, &err) < 0)
		status = console_fail(&err);
	return status;
}

static int run_check(struct settings *settings, char **operands, size_t count)
{
	struct report_request request = { settings, .doubts_pending = settings->paths.count == 0 };
	struct error err;

	if (!settings->format &&
	    plain_format_for_path(&settings->format, settings->output, &err) < 0)
		return console_fail(&err);
	if (settings->busy.from && !settings->paths.count)
		plan_show_busy(&settings->plan);
	return request_run(&request, operands, count, deliver_checks);
}

const struct command check_command = {
	.name = "check",
	.operands = "PERIOD",
	.summary = "Say whether a period's figures can be trusted",
	.examples = " gpuacct check last-month           also reconciles each user with sreport\n"
		    " gpuacct check 2025-02 -r old.txt   checks a saved file\n",
	.groups = (const struct option_group *const[]){ &check_options, &filter_options,
							&source_options, &busy_options,
							&foreign_options, &time_options,
							&period_options, &general_options,
							&config_options, NULL },
	.operand_choices = period_name_at,
	.has_many_options = true,
	.run = run_check,
};
