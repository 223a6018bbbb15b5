#include "cli/deliver.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/dump/dump.h"

int deliver_bytes(const struct report_request *request, struct span result, struct span shown,
		  struct error *err)
{
	const struct settings *settings = request->settings;
	struct atomic_file dump = { 0 }, output = { 0 };
	bool has_failed =
		(settings->dump &&
		 (atomic_file_open(&dump, settings->dump, 0666, err) < 0 ||
		  dump_write(&dump, &request->data, &request->question, err) < 0 ||
		  atomic_file_sync(&dump, err) < 0)) ||
		(settings->output && (atomic_file_open(&output, settings->output, 0666, err) < 0 ||
				      atomic_file_write(&output, result, err) < 0 ||
				      atomic_file_sync(&output, err) < 0)) ||
		console_print(shown, err) < 0 || atomic_file_commit(&dump, err) < 0 ||
		atomic_file_commit(&output, err) < 0;

	atomic_file_release(&dump);
	atomic_file_release(&output);
	return has_failed ? -1 : 0;
}

struct render_options deliver_options(const struct settings *settings)
{
	const char *locale = io_variable("LC_ALL"), *terminal = io_variable("TERM");
	struct render_options options = { .no_header = settings->no_header,
					  .labels = &settings->labels };
	struct winsize size;

	if (settings->output || !isatty(STDOUT_FILENO))
		return options;
	if (!locale)
		locale = io_variable("LC_CTYPE") ? io_variable("LC_CTYPE") : io_variable("LANG");
	options.is_terminal = true;
	options.has_colour =
		!io_variable("NO_COLOR") && !(terminal && strcmp(terminal, "dumb") == 0);
	options.is_utf8 = locale && (strcasestr(locale, "utf-8") || strcasestr(locale, "utf8"));
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
		options.width = size.ws_col;
	return options;
}

/* Mail goes last, since it cannot be taken back. If it fails, cron's own mail has the report. */
static int mail_or_print(const struct settings *settings, struct span message, struct span rendered)
{
	struct error err;

	if (mail_send(message, &settings->mail, &err) == 0)
		return STATUS_DONE;
	error_advise(&err, "the report is on standard output instead");
	console_fail(&err);
	return console_print(rendered, &err) < 0 ? console_fail(&err) : STATUS_FAILED;
}

int deliver_report(const struct report_request *request)
{
	const struct settings *settings = request->settings;
	const struct report *report = &request->report;
	const struct render_options options = deliver_options(settings);
	bool fails_strict =
		settings->strict && (warnings_met(&report->warnings) & ~settings->allowed);
	bool has_mail = settings->mail.recipients.count && !fails_strict;
	bool is_quiet = has_mail && report->has_none_over;
	struct buffer rendered = { 0 }, message = { 0 };
	int status = fails_strict ? STATUS_FINDINGS : STATUS_DONE;
	struct span shown = { 0 };
	struct error err;

	settings->format->render(report, &options, &rendered);
	if (has_mail && !is_quiet && mail_compose(report, &settings->mail, &message, &err) < 0)
		status = console_fail(&err);
	if (has_mail ? settings->dry_run : !settings->output)
		shown = buffer_span(has_mail ? &message : &rendered);

	if (status != STATUS_FAILED &&
	    deliver_bytes(request, buffer_span(&rendered), shown, &err) < 0)
		status = console_fail(&err);
	if (status != STATUS_FAILED)
		console_warn(&report->warnings, ~settings->allowed);
	if (status == STATUS_FINDINGS && settings->mail.recipients.count)
		console_notice(
			"nothing was mailed, because of --strict; --allow accepts a warning");
	if (is_quiet && settings->dry_run)
		console_notice("no row reaches --over, so nothing would be mailed");
	if (status == STATUS_DONE && has_mail && !is_quiet && !settings->dry_run)
		status = mail_or_print(settings, buffer_span(&message), buffer_span(&rendered));

	buffer_release(&rendered);
	buffer_release(&message);
	return status;
}
