#include "cli/deliver.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "gpuacct/base/io.h"
#include "gpuacct/dump/dump.h"

#define DRAINED_BYTES 65536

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

/* Where a report goes while it is rendered: a file, or with none standard output. */
struct sink {
	struct atomic_file *file;
	struct error *err;
	int result;
};

static void write_out(struct sink *sink, struct buffer *out)
{
	if (sink->result == 0)
		sink->result = sink->file
				       ? atomic_file_write(sink->file, buffer_span(out), sink->err)
				       : console_print(buffer_span(out), sink->err);
	buffer_reset(out);
}

static void drain(void *sink, struct buffer *out)
{
	if (out->len >= DRAINED_BYTES)
		write_out(sink, out);
}

/* A report is complete before it is rendered, so only the writing itself can still fail. */
static int render_into(const struct report_request *request, struct atomic_file *file,
		       struct error *err)
{
	struct render_options options = deliver_options(request->settings);
	struct sink sink = { .file = file, .err = err };
	struct buffer out = { 0 };

	options.drain = drain;
	options.sink = &sink;
	request->settings->format->render(&request->report, &options, &out);
	write_out(&sink, &out);
	buffer_release(&out);
	return sink.result;
}

/* With no `result`, the report is rendered as it is written, to the file or else to the screen. */
static int deliver(const struct report_request *request, const struct span *result,
		   struct span shown, struct error *err)
{
	const struct settings *settings = request->settings;
	struct atomic_file dump = { 0 }, output = { 0 };
	bool has_failed =
		(settings->dump &&
		 (atomic_file_open(&dump, settings->dump, 0666, err) < 0 ||
		  dump_write(&dump, &request->data, &request->question, err) < 0 ||
		  atomic_file_sync(&dump, err) < 0)) ||
		(settings->output && (atomic_file_open(&output, settings->output, 0666, err) < 0 ||
				      (result ? atomic_file_write(&output, *result, err)
					      : render_into(request, &output, err)) < 0 ||
				      atomic_file_sync(&output, err) < 0)) ||
		(result || settings->output ? console_print(shown, err)
					    : render_into(request, NULL, err)) < 0 ||
		atomic_file_commit(&dump, err) < 0 || atomic_file_commit(&output, err) < 0;

	atomic_file_release(&dump);
	atomic_file_release(&output);
	return has_failed ? -1 : 0;
}

int deliver_bytes(const struct report_request *request, struct span result, struct span shown,
		  struct error *err)
{
	return deliver(request, &result, shown, err);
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

	if (has_mail)
		settings->format->render(report, &options, &rendered);
	if (has_mail && !is_quiet && mail_compose(report, &settings->mail, &message, &err) < 0)
		status = console_fail(&err);
	if (has_mail && settings->dry_run)
		shown = buffer_span(&message);

	if (status != STATUS_FAILED &&
	    (has_mail ? deliver_bytes(request, buffer_span(&rendered), shown, &err)
		      : deliver(request, NULL, shown, &err)) < 0)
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
