/* gpuacct PERIOD */
#include "cli/deliver.h"
#include "cli/option_tables.h"

static int run_report(struct settings *settings, char **operands, size_t count)
{
	struct report_request request = { .settings = settings };

	return request_run(&request, operands, count, deliver_report);
}

static const char examples[] =
	" gpuacct 2025 2                              February 2025, by user\n"
	" gpuacct last-month -e admins@example.org    the same by mail, for cron\n"
	" gpuacct 2025-Q1 --by gpu-type --show capacity\n"
	" gpuacct 2025-03 --by account --rates rates.csv -o invoice.csv\n"
	"\n"
	"PERIOD: 2025 2, 2025-02, 2025, 2025-Q1, 2025-W07, 2025-02-14, 2024-07..2025-06,\n"
	"today, yesterday, or this- or last- and week, month, quarter or year.\n";

static const struct option_group *const groups[] = {
	&filter_options,  &breakdown_options,
	&price_options,	  &bill_options,
	&output_options,  &mail_options,
	&source_options,  &busy_options,
	&foreign_options, &time_options,
	&period_options,  &general_options,
	&config_options,  NULL,
};

const struct command report_command = {
	.operands = "PERIOD",
	.summary = "Report who held which GPUs for how long, out of how many",
	.examples = examples,
	.groups = groups,
	.operand_choices = period_name_at,
	.has_many_options = true,
	.run = run_report,
};
